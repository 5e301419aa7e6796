"""Calls whose errors are logged and returned as None, as this package's users expect."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from heliostat import Client, Error
from heliostat.builders import Manifest
from heliostat.errors import translated
from heliostat.resource import Resource
from kubernetes import client

log = logging.getLogger("python_client")


class LenientApi:
    plural: str

    def __init__(self) -> None:
        self.api = client.CustomObjectsApi(Client().api_client)

    def _path(self, namespace: str) -> tuple[str, str, str, str]:
        """The first arguments of a call that goes straight to `api`, without the checks of heliostat's own client."""
        return ("ray.io", "v1", namespace, self.plural)

    def _try(self, namespace: str, call: Callable[[Resource], Any]) -> Any:
        try:
            with translated():
                return call(Resource(self.api.api_client, namespace, self.plural))
        except Error as error:
            log.error("%s", error)
            return None

    def _list(self, namespace: str, **options: Any) -> Any:
        path = self._path(namespace)
        return self._try(namespace, lambda _: self.api.list_namespaced_custom_object(*path, **options))

    def _create(self, namespace: str, body: Manifest) -> Any:
        path = self._path(namespace)
        return self._try(namespace, lambda _: self.api.create_namespaced_custom_object(*path, body))

    def _delete(self, name: str, namespace: str) -> bool:
        def delete(resource: Resource) -> bool:
            resource.delete(name)
            return True

        return bool(self._try(namespace, delete))

    def _status(self, name: str, namespace: str, timeout: float, until: Callable[[Manifest], Any] = bool) -> Any:
        """The status once `until` is true of it."""

        def reached(found: Manifest) -> bool:
            return bool(until(found.get("status", {})))

        return self._try(namespace, lambda resource: resource.wait(name, timeout, until=reached)["status"])

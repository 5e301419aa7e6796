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

    def _try(self, namespace: str, call: Callable[[Resource], Any]) -> Any:
        try:
            with translated():
                return call(Resource(self.api.api_client, namespace, self.plural))
        except Error as error:
            log.error("%s", error)
            return None

    def _list(self, namespace: str, **options: Any) -> Any:
        return self._try(
            namespace, lambda _: self.api.list_namespaced_custom_object("ray.io", "v1", namespace, self.plural, **options)
        )

    def _create(self, namespace: str, body: Manifest) -> Any:
        return self._try(
            namespace, lambda _: self.api.create_namespaced_custom_object("ray.io", "v1", namespace, self.plural, body)
        )

    def _delete(self, name: str, namespace: str) -> bool:
        def delete(resource: Resource) -> bool:
            resource.delete(name)
            return True

        return bool(self._try(namespace, delete))

    def _status(self, name: str, namespace: str, timeout: float, until: Callable[[Manifest], Any] = bool) -> Any:
        """The status once `until` is true of it."""
        return self._try(
            namespace, lambda each: each.wait(name, timeout, until=lambda found: until(found.get("status", {})))["status"]
        )

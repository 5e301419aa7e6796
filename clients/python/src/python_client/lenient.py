"""Calls whose errors are logged and returned as None, as this package's users expect."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from typing import Any

from heliostat import Client, Error, _owner, _parts
from heliostat.builders import Manifest
from heliostat.errors import translated
from heliostat.resource import Resource
from kubernetes import client

from python_client import constants

log = logging.getLogger("python_client")

# The CRD gives a cluster this status until the operator has seen it.
_UNSEEN = {"observedGeneration": 0}


class _PatientResource(Resource):
    """Its waits go on while the object does not exist, since another process may be about to create it."""

    def _follow(self, name: str, timeout: float | None) -> Iterator[Manifest | None]:
        exists = True
        for found in super()._follow(name, timeout):
            exists = found is not None
            if exists:
                yield found
        if not exists:
            yield None


class LenientApi:
    plural: str

    def __init__(self) -> None:
        connection = Client().api_client
        # Scripts go on to make Kubernetes clients of their own, without loading a configuration.
        client.Configuration.set_default(connection.configuration)
        self.api = client.CustomObjectsApi(connection)

    def _path(self, namespace: str) -> tuple[str, str, str, str]:
        """The first arguments of a call that goes straight to `api`, without the checks of heliostat's own client."""
        return (constants.GROUP, constants.CLUSTER_VERSION, namespace, self.plural)

    def _try(self, namespace: str, call: Callable[[Resource], Any]) -> Any:
        try:
            with translated():
                return call(_PatientResource(self.api.api_client, namespace, self.plural))
        except Error as error:
            log.error("%s", error)
            return None

    def _list(self, namespace: str, **options: Any) -> Any:
        path = self._path(namespace)
        return self._try(namespace, lambda _: self.api.list_namespaced_custom_object(*path, **options))

    def _create(self, namespace: str, body: Manifest) -> Any:
        def create(_: Resource) -> Any:
            owned = _parts.copied(self.api.api_client, body)
            _owner.stamp(self.api.api_client, owned)
            return self.api.create_namespaced_custom_object(*self._path(namespace), owned)

        return self._try(namespace, create)

    def _delete(self, name: str, namespace: str) -> Any:
        return self._try(namespace, lambda resource: resource._delete(name))

    def _status(self, name: str, namespace: str, timeout: float, until: Callable[[Manifest], Any] = bool) -> Any:
        """The status once `until` is true of it."""

        def reached(found: Manifest) -> bool:
            status = found.get("status", {})
            return status != _UNSEEN and bool(until(status))

        return self._try(namespace, lambda resource: resource.wait(name, timeout, until=reached)["status"])

"""The calls that only pools have."""

from __future__ import annotations

from typing import Any

from kubernetes import client

from heliostat import _pooled
from heliostat.builders import Manifest
from heliostat.errors import Error, NotFound
from heliostat.resource import Resource

# Kubernetes answers with one of these for a kind that it does not have. For a missing object, it names the object.
_UNKNOWN_KIND = ("Not Found", "the server could not find the requested resource")


class Pools(Resource):
    """The RayClusterPools of one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        super().__init__(connection, namespace, "rayclusterpools", api_version=_pooled.API_VERSION)

    def _call(self, verb: str, *arguments: Any, **options: Any) -> Manifest:
        try:
            return super()._call(verb, *arguments, **options)
        except NotFound as missing:
            if str(missing) not in _UNKNOWN_KIND:
                raise
            cure = "have the operator and its CRDs upgraded"
            raise NotFound(f"Kubernetes does not have the CRD rayclusterpools.heliostat.ray.io: {cure}", missing.code) from None

    def resize(self, name: str, size: int, *, max_clusters: int | None = None) -> Manifest:
        """Sets how many ready clusters a pool keeps, and its maximum if one is given. No job loses its cluster."""
        limit = self.get(name)["spec"].get("maxClusters") if max_clusters is None else max_clusters
        if limit is not None and size > limit:
            raise Error(f"size ({size}) is more than max_clusters ({limit}): raise that too")

        spec = {"size": size}
        if max_clusters is not None:
            spec["maxClusters"] = max_clusters
        return self.patch(name, {"spec": spec})

    def suspend(self, name: str) -> Manifest:
        raise Error(f"a pool cannot be suspended: to keep no idle cluster, call resize({name!r}, 0)")

    def resume(self, name: str) -> Manifest:
        raise Error("a pool is never suspended: to keep more clusters ready, call resize")

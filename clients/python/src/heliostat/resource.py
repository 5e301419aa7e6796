"""The calls that all four kinds share."""

from __future__ import annotations

import builtins
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import urllib3
from kubernetes import client, watch

from heliostat import states
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, NotFound, Timeout, translated

CALL_SECONDS = 60
CONFLICT_TRIES = 10


class Resource:
    """One kind in one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str, plural: str) -> None:
        self._connection, self._namespace, self._plural = connection, namespace, plural
        self._api, self._path = client.CustomObjectsApi(connection), ("ray.io", "v1", namespace, plural)

    def _call(self, verb: str, *arguments: Any, **options: Any) -> Manifest:
        with translated():
            method = getattr(self._api, f"{verb}_namespaced_custom_object")
            return dict(method(*self._path, *arguments, _request_timeout=CALL_SECONDS, **options))

    def create(self, manifest: Manifest) -> Manifest:
        """Creates an object. A misspelt field is refused."""
        return self._call("create", manifest, field_validation="Strict")

    def get(self, name: str) -> Manifest:
        return self._call("get", _checked(name))

    def list(self, label_selector: str = "") -> builtins.list[Manifest]:
        return builtins.list(self._call("list", label_selector=label_selector)["items"])

    def patch(self, name: str, patch: Manifest) -> Manifest:
        """Applies a merge patch, in which a list replaces the whole list."""
        return self._call("patch", _checked(name), patch, field_validation="Strict")

    def suspend(self, name: str) -> Manifest:
        return self.patch(name, {"spec": {"suspend": True}})

    def resume(self, name: str) -> Manifest:
        return self.patch(name, {"spec": {"suspend": False}})

    def delete(self, name: str, *, wait: bool = False, timeout: float | None = None) -> None:
        self._call("delete", _checked(name))
        if wait and not any(found is None for found in self._follow(name, timeout)):
            raise Timeout(f"{self._plural}/{name} is not gone after {timeout} s: see its events")

    def scale(
        self,
        name: str,
        group: str,
        replicas: int | None = None,
        *,
        min_replicas: int | None = None,
        max_replicas: int | None = None,
    ) -> Manifest:
        """Sets a worker group's size or bounds: a running job's on its cluster, and a cron job's for its later runs."""
        wanted = {"replicas": replicas, "minReplicas": min_replicas, "maxReplicas": max_replicas}
        for _ in range(CONFLICT_TRIES):
            found = self.get(name)
            running_on = self._plural == "rayjobs" and found.get("status", {}).get("rayClusterName")
            if running_on and "rayClusterSpec" in found["spec"]:
                clusters = Resource(self._connection, self._namespace, "rayclusters")
                return clusters.scale(running_on, group, replicas, min_replicas=min_replicas, max_replicas=max_replicas)
            _resize(_groups(found), group, {field: count for field, count in wanted.items() if count is not None})
            try:
                # The resource version keeps this from undoing what the autoscaler has just written.
                return self._call("replace", name, found)
            except ApiError as refusal:
                if refusal.code != 409:
                    raise
        raise ApiError(f"{self._plural}/{name} keeps changing: try again", 409)

    def wait(self, name: str, timeout: float | None = None, *, until: Callable[[Manifest], bool] | None = None) -> Manifest:
        """Waits until a job has succeeded, or anything else is ready; or until `until` is true of the object."""
        done = until or (states.succeeded if self._plural == "rayjobs" else states.ready)
        cause = "Kubernetes could not be reached"
        for found in self._follow(name, timeout):
            if found is None:
                raise NotFound(f"{self._plural}/{name} does not exist in the namespace {self._namespace}", 404)
            if done(found):
                return found
            cause = states.cause(found)
        raise Timeout(f"gave up on {self._plural}/{name} after {timeout} s: {cause}")

    def _follow(self, name: str, timeout: float | None) -> Iterator[Manifest | None]:
        """Yields the object at each change, and None if it is absent. It outlasts a restart of the API server."""
        selector, end = f"metadata.name={_checked(name)}", time.monotonic() + (math.inf if timeout is None else timeout)
        reached = False
        while True:
            try:
                listed = self._call("list", field_selector=selector)
                reached = True
                yield next(iter(listed["items"]), None)
                yield from self._changes(selector, listed["metadata"]["resourceVersion"], min(end - time.monotonic(), 300))
            except (ApiError, urllib3.exceptions.HTTPError) as trouble:
                if not reached or isinstance(trouble, ApiError) and trouble.code in (400, 401, 403, 404):
                    raise
                time.sleep(max(0, min(1, end - time.monotonic())))
            if time.monotonic() >= end:
                return

    def _changes(self, selector: str, version: str, seconds: float) -> Iterator[Manifest | None]:
        if seconds <= 0:
            return
        with translated():
            for event in watch.Watch().stream(
                self._api.list_namespaced_custom_object,
                *self._path,
                field_selector=selector,
                resource_version=version,
                timeout_seconds=math.ceil(seconds),
                _request_timeout=math.ceil(seconds) + 10,
            ):
                if event["type"] == "DELETED":
                    yield event["raw_object"]  # a job with no time to live ends and goes at once
                yield None if event["type"] == "DELETED" else event["raw_object"]


def _checked(name: str) -> str:
    # With an empty name, a deletion would go to the whole collection.
    if not name or name.strip(".") == "" or set(name) & set("/,=\\"):
        raise Error(f"{name!r} is no name of an object")
    return name


def _groups(found: Manifest) -> Sequence[Manifest]:
    spec = found["spec"].get("jobTemplate", found["spec"])
    return list(spec.get("rayClusterSpec", spec.get("rayClusterConfig", spec)).get("workerGroupSpecs", []))


def _resize(groups: Sequence[Manifest], name: str, counts: dict[str, int]) -> None:
    group = next((each for each in groups if each["groupName"] == name), None)
    if group is None:
        raise Error(f"there is no worker group {name!r}: choose from {[each['groupName'] for each in groups]}")
    group.update(counts)
    least, most = group.get("minReplicas", 0), group.get("maxReplicas", math.inf)
    if not 0 <= least <= counts.get("replicas", least) <= most:
        raise Error(f"replicas must lie between min_replicas ({least}) and max_replicas ({most}): change those too")

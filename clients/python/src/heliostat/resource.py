"""The calls that all kinds share."""

from __future__ import annotations

import builtins
import math
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

import urllib3
from kubernetes import client, watch

from heliostat import _cargo, _defaults_apply, _defaults_read, _groups, _owner, _parts, _pooled, _rights, states
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, NotFound, Timeout, translated

CONFLICT_TRIES = 10
_WATCH_SECONDS = 300
# Trying again does not change these answers.
_FINAL_CODES = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class Resource:
    """One kind in one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str, plural: str, *, api_version: str = "ray.io/v1") -> None:
        self._connection = connection
        self._namespace = namespace
        self._plural = plural
        self._api = client.CustomObjectsApi(connection)
        self._group, version = api_version.split("/")
        self._path = (self._group, version, namespace, plural)

    def _call(self, verb: str, *arguments: Any, **options: Any) -> Manifest:
        with translated():
            method = getattr(self._api, f"{verb}_namespaced_custom_object")
            return dict(method(*self._path, *arguments, _request_timeout=CALL_SECONDS, **options))

    def _require(self, name: str, *verbs: str) -> None:
        _rights.require(self._connection, self._namespace, self._group, self._plural, _checked(name), verbs)

    def create(self, manifest: Manifest, *, defaults: bool = True) -> Manifest:
        """Creates an object, with the team's defaults and with the caller as its owner. A misspelt field is refused.

        The local code and secret variables that the builders put in it are stored first.
        """
        manifest = self._with_defaults(manifest, defaults)
        _owner.stamp(self._connection, manifest)
        return self._write("create", body=manifest)

    def _with_defaults(self, manifest: Manifest, defaults: bool) -> Manifest:
        manifest = _parts.copied(self._connection, manifest)
        team_defaults = _defaults_read.read(self._connection, self._namespace) if defaults else None
        if team_defaults is not None:
            _defaults_apply.apply(team_defaults, manifest)
        return manifest

    def _write(self, verb: str, *name: str, body: Manifest) -> Manifest:
        """Stores what the body names, once Kubernetes has said that it would take the body, and then writes that."""
        _cargo.unload(self._connection, self._namespace, body, lambda trial: self._try(verb, *name, body=trial))
        return self._call(verb, *name, body, field_validation="Strict")

    def _try(self, verb: str, *name: str, body: Manifest) -> Manifest:
        return self._call(verb, *name, body, field_validation="Strict", dry_run="All")

    def get(self, name: str) -> Manifest:
        return self._call("get", _checked(name))

    def list(self, label_selector: str = "", *, owner: str | None = None, mine: bool = False) -> builtins.list[Manifest]:
        """Lists all objects, or one user's, or the caller's own. An empty `owner` finds those that have none."""
        owner = _owner.chosen(self._connection, owner, mine)
        items = self._call("list", label_selector=label_selector)["items"]
        return [found for found in items if owner is None or _owner.owner_of(found) == owner]

    def patch(self, name: str, patch: Manifest) -> Manifest:
        """Applies a merge patch, in which a list replaces the whole list."""
        return self._write("patch", _checked(name), body=patch)

    def suspend(self, name: str) -> Manifest:
        return self.patch(name, {"spec": {"suspend": True}})

    def resume(self, name: str) -> Manifest:
        return self.patch(name, {"spec": {"suspend": False}})

    def delete(self, name: str, *, wait: bool = False, timeout: float | None = None) -> None:
        if wait:
            self._require(name, "delete", "list", "watch")
        self._delete(name)
        if not wait:
            return
        for found in self._follow(name, timeout):
            if found is None:
                return
        raise Timeout(f"{self._plural}/{name} still exists after {timeout} s: see its events")

    def _delete(self, name: str) -> Manifest:
        return self._call("delete", _checked(name))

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
        counts = {field: count for field, count in wanted.items() if count is not None}
        # A job that has a cluster of its own is only read, so the right to update it may not be needed.
        if self._plural != "rayjobs":
            self._require(name, "get", "update")

        for _ in range(CONFLICT_TRIES):
            found = self.get(name)
            own_cluster = self._own_cluster_of_job(found)
            if own_cluster:
                clusters = Resource(self._connection, self._namespace, "rayclusters")
                return clusters.scale(own_cluster, group, replicas, min_replicas=min_replicas, max_replicas=max_replicas)

            _groups.resize(found, group, counts)
            try:
                # The resource version keeps this from undoing what the autoscaler has just written.
                return self._call("replace", name, found)
            except ApiError as refusal:
                if refusal.code != HTTPStatus.CONFLICT:
                    raise
        raise ApiError(f"{self._plural}/{name} keeps changing: try again", HTTPStatus.CONFLICT.value)

    def _own_cluster_of_job(self, found: Manifest) -> str | None:
        """The name of the cluster that a job has made for itself or taken from a pool, if it has one."""
        if self._plural != "rayjobs":
            return None
        if "rayClusterSpec" not in found["spec"] and not _pooled.pool_of(found["spec"]):
            return None
        name: str | None = found.get("status", {}).get("rayClusterName")
        return name

    def wait(self, name: str, timeout: float | None = None, *, until: Callable[[Manifest], bool] | None = None) -> Manifest:
        """Waits until a job has succeeded, or anything else is ready; or until `until` is true of the object."""
        if until is None:
            until = states.succeeded if self._plural == "rayjobs" else states.ready

        cause = "Kubernetes could not be reached"
        for found in self._follow(name, timeout):
            if found is None:
                message = f"{self._plural}/{name} does not exist in the namespace {self._namespace}"
                raise NotFound(message, HTTPStatus.NOT_FOUND.value)
            if until(found):
                return found
            cause = states.cause(found)
        raise Timeout(f"the wait for {self._plural}/{name} timed out after {timeout} s: {cause}")

    def _follow(self, name: str, timeout: float | None) -> Iterator[Manifest | None]:
        """Yields the object at each change, and None if it is absent. It outlasts a restart of the API server."""
        selector = f"metadata.name={_checked(name)}"
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        ever_answered = False

        while True:
            try:
                listed = self._call("list", field_selector=selector)
                ever_answered = True
                yield listed["items"][0] if listed["items"] else None

                seconds = min(_seconds_until(deadline), _WATCH_SECONDS)
                yield from self._changes(selector, listed["metadata"]["resourceVersion"], seconds)
            except (ApiError, urllib3.exceptions.HTTPError) as error:
                final = isinstance(error, ApiError) and error.code in _FINAL_CODES
                if final or not ever_answered:
                    raise
                time.sleep(min(_seconds_until(deadline), 1))

            if time.monotonic() >= deadline:
                return

    def _changes(self, selector: str, version: str, seconds: float) -> Iterator[Manifest | None]:
        if seconds <= 0:
            return
        with translated():
            events = watch.Watch().stream(
                self._api.list_namespaced_custom_object,
                *self._path,
                field_selector=selector,
                resource_version=version,
                timeout_seconds=math.ceil(seconds),
                _request_timeout=math.ceil(seconds) + 10,
            )
            for event in events:
                # A deleted object's last state counts too: a job with no time to live ends and goes at once.
                yield event["raw_object"]
                if event["type"] == "DELETED":
                    yield None


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _checked(name: str) -> str:
    """Refuses a name that would change a request's meaning. With an empty one, a deletion would go to the whole collection."""
    empty_or_dots = not name or name.strip(".") == ""
    if empty_or_dots or set(name) & set("/,=\\"):
        raise Error(f"{name!r} is not a valid object name")
    return name

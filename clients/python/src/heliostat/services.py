"""The calls that only services have."""

from __future__ import annotations

import time
from copy import copy, deepcopy

from kubernetes import client

from heliostat import _cargo, _deploy, _environment, _marks, _parts, _rollout, _serve_version, _store
from heliostat.builders import Manifest
from heliostat.errors import Error

_ROLLOUT_ANNOTATION = "heliostat.ray.io/serve-code-rollout"
_ROLLOUTS = {"new-cluster": "NewCluster", "in-place": "InPlace"}
# After this, the operator gives up a new cluster whose code does not start, and so frees its resources.
_PROGRESS_DEADLINE_SECONDS = 3600
# This lets the nodes learn of a Service's new endpoints. Kubernetes does not report when they have.
_ROUTING_DELAY_SECONDS = 2


class Services(_deploy.Deployable):
    """The RayServices of one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        super().__init__(connection, namespace, "rayservices")

    def deploy(
        self,
        manifest: Manifest,
        *,
        wait: bool = True,
        timeout: float | None = None,
        rollout: str | None = None,
        defaults: bool = True,
    ) -> Manifest:
        """Creates a service, or replaces the fields of its spec that the manifest has, and waits until that version serves.

        Changed code gets a new cluster. `rollout="in-place"` is quicker and can drop requests, and lasts until a deploy
        says `rollout="new-cluster"`.
        """
        name = self._name_to_deploy(manifest)
        if rollout is not None and rollout not in _ROLLOUTS:
            raise Error(f"rollout {rollout!r} is unknown: use new-cluster or in-place")
        if wait:
            self._require(name, "get", "list", "watch")

        def write() -> Manifest:
            current = self._find(name)
            if current is None:
                return self.create(self._new_service(manifest, rollout), defaults=defaults)
            updated = self._updated(current, manifest, defaults)
            self._keep_cluster_unless_given(current, manifest, updated)
            _set_rollout(updated, rollout)
            return self._replace(current, updated)

        service = self._despite_conflicts(name, write)
        return self._await_serving(service, timeout) if wait else service

    def rollback(self, name: str, *, wait: bool = True, timeout: float | None = None) -> Manifest:
        """Returns to the last version that served before the present one, and waits until it serves."""
        if wait:
            self._require(name, "get", "list", "watch")

        def write() -> Manifest:
            current = self._get_to_edit(name)
            return self._replace(current, _rolled_back(current))

        service = self._despite_conflicts(name, write)
        return self._await_serving(service, timeout) if wait else service

    def _new_service(self, manifest: Manifest, rollout: str | None) -> Manifest:
        service: Manifest = _parts.copied(self._connection, manifest)
        _set_rollout(service, rollout)
        _parts.part(service, "spec").setdefault("upgradeStrategy", {"progressDeadlineSeconds": _PROGRESS_DEADLINE_SECONDS})
        return service

    def _keep_cluster_unless_given(self, current: Manifest, manifest: Manifest, updated: Manifest) -> None:
        """A manifest that was built without a cluster only adds its environment to the one that is there."""
        cargo = _marks.cargo_in(_parts.part(manifest, "spec", "rayClusterConfig"))
        for environment in cargo:
            if isinstance(environment, _environment.Environment):
                store = _store.Store(self._connection, self._namespace)
                cluster = _with_environment(current["spec"]["rayClusterConfig"], environment, store)
                updated["spec"]["rayClusterConfig"] = _cargo.reuse_variables(store, cluster, current["spec"])

    def _replace(self, current: Manifest, updated: Manifest) -> Manifest:
        """Fails with a conflict if somebody has written the service since it was read."""
        name = current["metadata"]["name"]
        _keep_what_is_no_change(current["spec"], updated["spec"])
        # Only Kubernetes knows which defaults it will fill in.
        new_spec = self._try("replace", name, body=updated)["spec"]
        _serve_version.remember(current, new_spec, updated)
        return self._write("replace", name, body=updated)

    def _await_serving(self, service: Manifest, timeout: float | None) -> Manifest:
        if service["spec"].get("suspend"):
            return service

        serving = self.wait(service["metadata"]["name"], timeout, until=_rollout.Rollout(service).is_done)
        if not _rollout.has_served(service):
            time.sleep(_ROUTING_DELAY_SECONDS)
        return serving


def _set_rollout(service: Manifest, rollout: str | None) -> None:
    annotations = _parts.ensure_part(service, "metadata", "annotations")
    if rollout:
        annotations[_ROLLOUT_ANNOTATION] = _ROLLOUTS[rollout]
    annotations.setdefault(_ROLLOUT_ANNOTATION, _ROLLOUTS["new-cluster"])


def _with_environment(cluster: Manifest, given: _environment.Environment, store: _store.Store) -> Manifest:
    """A copy of a cluster's spec, in which earlier variables stay unless they are given again."""
    cluster = deepcopy(cluster)
    environment = copy(given)
    if given.hidden:
        earlier: dict[str, str] = {}
        for name in _environment.take_env_secrets(cluster):
            earlier.update(store.variables(name))
        # A variable in the head's env has replaced the stored one of that name.
        replaced = {own["name"] for own in _environment.pods_of(cluster)[0]["containers"][0].get("env", [])}
        kept = {name: value for name, value in earlier.items() if name not in {*replaced, *given.plain, *given.keys}}
        environment.hidden = {**kept, **given.hidden}
    environment.add_to_cluster(cluster)
    return cluster


def _rolled_back(current: Manifest) -> Manifest:
    refusal = f"rayservices/{current['metadata']['name']} cannot be rolled back"
    cure = "deploy the version that you want"
    try:
        version = _serve_version.previous(current)
    except Error as why:
        raise Error(f"{refusal}, because {why}: {cure}") from None

    restored = deepcopy(current)
    restored["spec"].update({field: version[field] for field in ("serveConfigV2", "rayClusterConfig") if field in version})
    _keep_what_is_no_change(current["spec"], restored["spec"])
    if restored == current and _rollout.has_served(current):
        raise Error(f"{refusal}, because it is at the only earlier version that is kept: {cure}")
    return restored


def _keep_what_is_no_change(current: Manifest, spec: Manifest) -> None:
    """A config that means the same keeps its text, and so its comments. The cluster's suspension is for a queue to decide."""
    text = current.get("serveConfigV2", "")
    meaning = _rollout.meaning_of(text)
    if meaning is not None and meaning == _rollout.meaning_of(spec.get("serveConfigV2", "")):
        # The cargo stays, which puts back code that has gone missing.
        spec["serveConfigV2"] = _marks.carrying(text, *_marks.cargo_in(spec["serveConfigV2"]))

    cluster = _parts.part(spec, "rayClusterConfig")
    suspend = _parts.part(current, "rayClusterConfig").get("suspend")
    cluster.pop("suspend", None)
    if suspend is not None:
        cluster["suspend"] = suspend

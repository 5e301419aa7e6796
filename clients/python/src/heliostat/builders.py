"""Manifests from a few arguments. Any other field of a spec is passed under its own name, as in `backoffLimit=2`.

For an argument that is left out, `create` puts the team's default in place of the built-in one. Local code is
packed when a builder is called, and is stored when the object is written.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Dict

from heliostat import _environment, _local_code, _marks, _payload, _pooled
from heliostat._images import stock_version
from heliostat._marks import BuiltIn, Marked
from heliostat.errors import Error

Manifest = Dict[str, Any]
DEFAULT_IMAGE = "rayproject/ray:2.54.0"
_IMAGE = BuiltIn(DEFAULT_IMAGE)
_CPU = BuiltIn("2")
_MEMORY = BuiltIn("4Gi")


def _manifest(kind: str, name: str, spec: Manifest) -> Manifest:
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": {"name": name}, "spec": deepcopy(spec)}


def _template(role: str, image: str | None, cpu: float | str, memory: str, gpus: int | None) -> Manifest:
    cpu_text = cpu if isinstance(cpu, BuiltIn) else str(cpu)
    limits = Marked({"cpu": cpu_text, "memory": memory}, gpu=gpus is None)
    if gpus:
        limits["nvidia.com/gpu"] = str(gpus)

    container: Manifest = {"name": f"ray-{role}", "resources": {"limits": limits}}
    if image:
        container["image"] = image
    return {"spec": {"containers": [container]}}


def worker_group(
    name: str,
    replicas: int = 1,
    *,
    min_replicas: int = 0,
    max_replicas: int | None = None,
    cpu: float | str = _CPU,
    memory: str = _MEMORY,
    gpus: int | None = None,
    image: str | None = None,
    **fields: Any,
) -> Manifest:
    """A group for `cluster`, whose image it takes unless it has its own."""
    group: Manifest = {"groupName": name, "replicas": replicas, "minReplicas": min_replicas}
    if max_replicas is not None:
        group["maxReplicas"] = max_replicas
    # The autoscaler of a Ray before 2.45 needs this key in each group, even if it is empty.
    group["rayStartParams"] = {}
    group["template"] = _template("worker", image, cpu, memory, gpus)
    return {**group, **fields}


def cluster(
    name: str = "",
    *,
    workers: Sequence[Manifest] = (),
    image: str = _IMAGE,
    cpu: float | str = _CPU,
    memory: str = _MEMORY,
    autoscale: bool = False,
    tls: bool | None = None,
    auth: bool | None = None,
    env: Mapping[str, str] | None = None,
    secret_env: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
    volumes: Sequence[str] = (),
    **fields: Any,
) -> Manifest:
    """A RayCluster. `cpu` and `memory` are the head's. It needs no name if it is for another builder."""
    spec: Manifest = {"headGroupSpec": {"rayStartParams": {}, "template": _template("head", image, cpu, memory, gpus=None)}}
    if workers:
        spec["workerGroupSpecs"] = deepcopy(list(workers))
        for group in spec["workerGroupSpecs"]:
            group["template"]["spec"]["containers"][0].setdefault("image", image)

    version = stock_version(image)
    if version:
        spec["rayVersion"] = BuiltIn(version)

    if autoscale:
        spec["enableInTreeAutoscaling"] = True
    if tls:
        spec["tlsOptions"] = {"enabled": True}
    if auth:
        spec["authOptions"] = {"mode": "token"}

    manifest = _manifest("RayCluster", name, Marked({**spec, **fields}, tls=tls is None, auth=auth is None))
    _environment.Environment(env, secret_env, secrets, volumes).add_to_cluster(manifest["spec"])
    return manifest


def pool(
    name: str,
    size: int = 1,
    *,
    cluster: Manifest,
    max_clusters: int | None = None,
    shrink_after_seconds: int | None = None,
    **fields: Any,
) -> Manifest:
    """A RayClusterPool that keeps `size` copies of a cluster ready, each for one job.

    `max_clusters` limits those and the taken ones together. After `shrink_after_seconds` without a job, it keeps none.
    """
    if not isinstance(cluster, Mapping):
        raise Error("a pool's cluster is not a manifest: build it with cluster(…)")

    spec: Manifest = {"size": size, "rayClusterSpec": cluster["spec"]}
    if max_clusters is not None:
        spec["maxClusters"] = max_clusters
    if shrink_after_seconds is not None:
        spec["shrinkAfterSeconds"] = shrink_after_seconds

    metadata = {key: value for key, value in cluster.get("metadata", {}).items() if key in ("labels", "annotations")}
    if metadata:
        spec["clusterMetadata"] = metadata
    return {**_manifest("RayClusterPool", name, {**spec, **fields}), "apiVersion": _pooled.API_VERSION}


def job(
    name: str,
    command: str | Sequence[str],
    *,
    cluster: str | Manifest | None = None,
    pool: str | None = None,
    working_dir: str | os.PathLike[str] | None = None,
    runtime_env: Mapping[str, Any] | None = None,
    env: Mapping[str, str] | None = None,
    secret_env: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
    volumes: Sequence[str] = (),
    output: bool | Mapping[str, Any] | None = None,
    **fields: Any,
) -> Manifest:
    """A RayJob, on the cluster of that name, or on a new one or one from a pool, which is deleted afterwards.

    A string is a shell command. The words of a list arrive as they are. With `output=True`, what the job writes to
    $HELIOSTAT_OUTPUT_DIR is saved for `jobs.download_output`.
    """
    entrypoint = command if isinstance(command, str) else shlex.join(command)
    spec: Manifest = {"submissionMode": "HTTPMode", "entrypoint": entrypoint}
    spec.update(_choice_of_cluster(cluster, pool))

    if isinstance(output, Mapping):
        spec["output"] = dict(output)
    elif output:
        spec["output"] = {}

    manifest = _manifest("RayJob", name, Marked({**spec, **fields}, ttl="shutdownAfterJobFinishes" not in fields))
    environment = _environment.Environment(env, secret_env, secrets, volumes)
    _payload.fill_job(manifest["spec"], runtime_env, _local_code.LocalCode(working_dir), environment)
    return manifest


def _choice_of_cluster(cluster: str | Manifest | None, pool: str | None) -> Manifest:
    """The fields of a job's spec that say where it runs."""
    if cluster is not None and pool is not None:
        raise Error("cluster and pool both say where the job runs: pass only one of them")
    if isinstance(cluster, str):
        return {"clusterSelector": {"ray.io/cluster": cluster}}
    if cluster is not None:
        return {"rayClusterSpec": cluster["spec"], "shutdownAfterJobFinishes": True}

    if pool is None:
        raise Error("the job has nowhere to run: pass cluster or pool")
    if not isinstance(pool, str) or not pool:
        raise Error('pool is not a name: create the pool with pools.create, and write pool="NAME"')
    return {"clusterSelector": {_pooled.LABEL: pool}}


def service(
    name: str,
    serve_config: str | Mapping[str, Any],
    *,
    cluster: Manifest | None = None,
    working_dir: str | os.PathLike[str] | None = None,
    runtime_env: Mapping[str, Any] | None = None,
    env: Mapping[str, str] | None = None,
    secret_env: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
    volumes: Sequence[str] = (),
    **fields: Any,
) -> Manifest:
    """A RayService. The config is Ray Serve's, as YAML or as a dict, or else the import path of one application.

    `working_dir` and the keys of `runtime_env` go to each application that lacks them. Without a `cluster`, a new service
    gets a head and no workers, and `services.deploy` leaves an existing one its cluster.
    """
    environment = _environment.Environment(env, secret_env, secrets, volumes)
    config = _payload.serve_config(serve_config, runtime_env, _local_code.LocalCode(working_dir), environment)
    shape = _shape_for_service(environment) if cluster is None else cluster["spec"]

    manifest = _manifest("RayService", name, {"serveConfigV2": config, "rayClusterConfig": shape, **fields})
    environment.add_to_cluster(manifest["spec"]["rayClusterConfig"])
    return manifest


def _shape_for_service(environment: _environment.Environment) -> Manifest:
    """A cluster that nobody chose. It carries the environment, for a deploy to give to the cluster that is there."""
    spec: Manifest = cluster()["spec"]
    head = spec["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["name"] = _marks.carrying(head["name"], environment)
    return spec


def cron_job(name: str, schedule: str, *, job: Manifest, **fields: Any) -> Manifest:
    """A RayCronJob that runs copies of a job, with that job's code and environment."""
    return _manifest("RayCronJob", name, {"schedule": schedule, "jobTemplate": job["spec"], **fields})

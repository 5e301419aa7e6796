"""Finds and resizes the worker groups in an object of any kind."""

from __future__ import annotations

import math

from heliostat._pooled import pool_of
from heliostat.builders import Manifest
from heliostat.errors import Error


def resize(found: Manifest, name: str, counts: dict[str, int]) -> None:
    """Sets some of a group's replicas, minReplicas and maxReplicas, in place."""
    group = _find(found, name)
    group.update(counts)

    least = group.get("minReplicas", 0)
    most = group.get("maxReplicas", math.inf)
    # The group's present replicas may lie outside new bounds: the operator then keeps to the bounds.
    replicas = counts.get("replicas", least)
    if not 0 <= least <= replicas <= most:
        raise Error(f"replicas must lie between min_replicas ({least}) and max_replicas ({most}): change those too")


def _find(found: Manifest, name: str) -> Manifest:
    spec = _cluster_spec(found)
    pool = pool_of(spec)
    if pool:
        raise Error(f"the job has no cluster yet, and will take one from rayclusterpools/{pool}: scale that pool's group")

    groups: list[Manifest] = spec.get("workerGroupSpecs", [])
    for group in groups:
        if group["groupName"] == name:
            return group
    names = [group["groupName"] for group in groups]
    raise Error(f"there is no worker group {name!r}: choose from {names}")


def _cluster_spec(found: Manifest) -> Manifest:
    spec: Manifest = found["spec"]
    # A cron job holds a job's spec, and a job, a service or a pool holds a cluster's.
    for field in ("jobTemplate", "rayClusterSpec", "rayClusterConfig"):
        spec = spec.get(field, spec)
    return spec

"""The names that pools go by. The rule for jobs is that of the Go package internal/rayspec."""

from __future__ import annotations

from typing import Any

from heliostat._parts import part

API_VERSION = "heliostat.ray.io/v1alpha1"
LABEL = "heliostat.ray.io/pool"


def pool_of(job_spec: dict[str, Any]) -> str:
    """The name of the pool that a job takes its clusters from. It is empty if there is none."""
    selector = part(job_spec, "clusterSelector")
    return "" if selector.get("ray.io/cluster") else str(selector.get(LABEL, ""))

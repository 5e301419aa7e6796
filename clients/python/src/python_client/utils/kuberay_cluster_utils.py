"""Edits to a RayCluster's manifest. Most return it with whether the edit was made."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import Any

from heliostat.builders import Manifest

from python_client.lenient import log

_HEAD_PORTS = {"gcs-server": 6379, "dashboard": 8265, "client": 10001}
# A command that ends in one of these is a bare shell.
_SHELL_ENDINGS = ("-c", "-lc", "--")


class _BadInput(AssertionError, ValueError):
    """Scripts for KubeRay's client catch the first, and scripts for this package's first release the second."""


def _check_bounds(min_replicas: int, max_replicas: int) -> None:
    if not 0 <= min_replicas <= max_replicas:
        raise _BadInput(f"min_replicas: {min_replicas} must lie between 0 and max_replicas ({max_replicas})")


def _resources(cpu_requests: str, memory_requests: str, cpu_limits: str, memory_limits: str) -> Manifest:
    return {
        "requests": {"cpu": cpu_requests, "memory": memory_requests},
        "limits": {"cpu": cpu_limits, "memory": memory_limits},
    }


def _groups(cluster: Manifest) -> list[Manifest]:
    groups: list[Manifest] = cluster["spec"].get("workerGroupSpecs", [])
    return groups


def _group(cluster: Manifest, name: str) -> Manifest | None:
    """The group of that name. If there is none, that is logged."""
    for group in _groups(cluster):
        if group["groupName"] == name:
            return group
    log.error("there is no worker group %r", name)
    return None


class ClusterUtils:
    def populate_meta(
        self, cluster: Manifest, name: str, k8s_namespace: str, labels: dict[str, str] | None, ray_version: str
    ) -> Manifest:
        self._check_name("name", name)
        metadata = {"name": name, "namespace": k8s_namespace, "labels": dict(labels or {})}
        cluster.update(apiVersion="ray.io/v1", kind="RayCluster", metadata=metadata, spec={"rayVersion": ray_version})
        return cluster

    def populate_ray_head(
        self,
        cluster: Manifest,
        ray_image: str,
        service_type: str,
        cpu_requests: str,
        memory_requests: str,
        cpu_limits: str,
        memory_limits: str,
        ray_start_params: dict[str, str] | None,
    ) -> tuple[Manifest, bool]:
        if "spec" not in cluster:
            log.error("the cluster has no spec: call populate_meta first")
            return cluster, False

        container = {
            "name": "ray-head",
            "image": ray_image,
            "ports": [{"name": name, "containerPort": port} for name, port in _HEAD_PORTS.items()],
            "resources": _resources(cpu_requests, memory_requests, cpu_limits, memory_limits),
        }
        cluster["spec"]["headGroupSpec"] = {
            "serviceType": service_type,
            "rayStartParams": dict(ray_start_params or {}),
            "template": {"spec": {"containers": [container]}},
        }
        return cluster, True

    def populate_worker_group(
        self,
        group_name: str,
        ray_image: str,
        ray_command: Any,
        init_image: str | None,
        cpu_requests: str,
        memory_requests: str,
        cpu_limits: str,
        memory_limits: str,
        replicas: int,
        min_replicas: int,
        max_replicas: int,
        ray_start_params: dict[str, str] | None,
    ) -> tuple[Manifest, bool]:
        """Returns the group alone. `init_image` is ignored, since the operator makes workers wait for the head."""
        self._check_name("group_name", group_name)
        _check_bounds(min_replicas, max_replicas)

        container: Manifest = {
            "name": "ray-worker",
            "image": ray_image,
            "resources": _resources(cpu_requests, memory_requests, cpu_limits, memory_limits),
            "lifecycle": {"preStop": {"exec": {"command": ["/bin/sh", "-c", "ray stop"]}}},
            "volumeMounts": [{"name": "ray-logs", "mountPath": "/tmp/ray"}],
        }
        # The operator runs a command before `ray start`, and a bare shell would be an error there.
        if ray_command and list(ray_command)[-1] not in _SHELL_ENDINGS:
            container["command"] = [ray_command] if isinstance(ray_command, str) else list(ray_command)

        group = {
            "groupName": group_name,
            "replicas": replicas,
            "minReplicas": min_replicas,
            "maxReplicas": max_replicas,
            "rayStartParams": dict(ray_start_params or {}),
            "template": {"spec": {"containers": [container], "volumes": [{"name": "ray-logs", "emptyDir": {}}]}},
        }
        return group, True

    def update_worker_group_replicas(
        self, cluster: Manifest, group_name: str, max_replicas: int, min_replicas: int, replicas: int
    ) -> tuple[Manifest, bool]:
        _check_bounds(min_replicas, max_replicas)
        group = _group(cluster, group_name)
        if group is None:
            return cluster, False

        group.update(maxReplicas=max_replicas, minReplicas=min_replicas, replicas=replicas)
        return cluster, True

    def update_worker_group_resources(
        self,
        cluster: Manifest,
        group_name: str,
        cpu_requests: str,
        memory_requests: str,
        cpu_limits: str,
        memory_limits: str,
        container_name: str = "unspecified",
    ) -> tuple[Manifest, bool]:
        """Changes the named container, "all_containers", or else the first. Other resources, such as GPUs, are kept."""
        group = _group(cluster, group_name)
        if group is None:
            return cluster, False

        containers = group["template"]["spec"]["containers"]
        if container_name == "unspecified":
            containers = containers[:1]
        elif container_name != "all_containers":
            containers = [each for each in containers if each["name"] == container_name]

        for container in containers:
            resources = container.setdefault("resources", {})
            for bound, amounts in _resources(cpu_requests, memory_requests, cpu_limits, memory_limits).items():
                resources.setdefault(bound, {}).update(amounts)
        return cluster, bool(containers)

    def duplicate_worker_group(self, cluster: Manifest, group_name: str, new_group_name: str) -> tuple[Manifest, bool]:
        self._check_name("new_group_name", new_group_name)
        group = _group(cluster, group_name)
        if group is None:
            return cluster, False
        if any(each["groupName"] == new_group_name for each in _groups(cluster)):
            return cluster, False

        duplicate = deepcopy(group)
        duplicate["groupName"] = new_group_name
        _groups(cluster).append(duplicate)
        return cluster, True

    def delete_worker_group(self, cluster: Manifest, group_name: str) -> tuple[Manifest, bool]:
        group = _group(cluster, group_name)
        if group is None:
            return cluster, False

        _groups(cluster).remove(group)
        return cluster, True

    def _check_name(self, parameter: str, name: str) -> None:
        if not self.is_valid_name(name):
            raise _BadInput(f"{parameter}: {name!r} must be up to 63 lower-case letters, digits, dots and dashes")

    def is_valid_name(self, name: str) -> bool:
        return bool(re.fullmatch(r"[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?", name))

    def is_valid_label(self, name: str) -> bool:
        return bool(re.fullmatch(r"([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?", name))

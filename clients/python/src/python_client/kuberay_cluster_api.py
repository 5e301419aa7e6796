"""RayClusters. Waits watch, so `delay_between_attempts` has no effect."""

from __future__ import annotations

from typing import Any

from heliostat.builders import Manifest
from kubernetes import client

from python_client import constants
from python_client.lenient import LenientApi


class RayClusterApi(LenientApi):
    plural = constants.CLUSTER_PLURAL

    def __init__(self) -> None:
        super().__init__()
        self.core_v1_api = client.CoreV1Api(self.api.api_client)

    def list_ray_clusters(self, k8s_namespace: str = "default", label_selector: str = "", async_req: bool = False) -> Any:
        return self._list(k8s_namespace, label_selector=label_selector, async_req=async_req)

    def get_ray_cluster(self, name: str, k8s_namespace: str = "default") -> Any:
        return self._try(k8s_namespace, lambda clusters: clusters.get(name))

    def get_ray_cluster_status(
        self, name: str, k8s_namespace: str = "default", timeout: float = 60, delay_between_attempts: float = 5
    ) -> Any:
        return self._status(name, k8s_namespace, timeout)

    def wait_until_ray_cluster_running(
        self, name: str, k8s_namespace: str = "default", timeout: float = 60, delay_between_attempts: float = 5
    ) -> bool:
        return bool(self._status(name, k8s_namespace, timeout, lambda status: status.get("state") == "ready"))

    def create_ray_cluster(self, body: Manifest, k8s_namespace: str = "default") -> Any:
        return self._create(k8s_namespace, body)

    def patch_ray_cluster(self, name: str, ray_patch: Manifest, k8s_namespace: str = "default") -> bool:
        path = self._path(k8s_namespace)
        patched = self._try(k8s_namespace, lambda _: self.api.patch_namespaced_custom_object(*path, name, ray_patch))
        return bool(patched)

    def delete_ray_cluster(self, name: str, k8s_namespace: str = "default") -> Any:
        """Kubernetes' answer, or None after an error."""
        return self._delete(name, k8s_namespace)

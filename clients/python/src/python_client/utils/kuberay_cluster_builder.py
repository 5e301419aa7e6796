"""A chained builder of RayClusters, and four ready sizes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any

from heliostat.builders import DEFAULT_IMAGE, Manifest

from python_client.lenient import log
from python_client.utils.kuberay_cluster_utils import ClusterUtils


class IClusterBuilder(ABC):
    """What a Director needs of its builder."""

    @abstractmethod
    def build_meta(self, *args: Any, **kwargs: Any) -> IClusterBuilder: ...

    @abstractmethod
    def build_head(self, *args: Any, **kwargs: Any) -> IClusterBuilder: ...

    @abstractmethod
    def build_worker(self, *args: Any, **kwargs: Any) -> IClusterBuilder: ...

    @abstractmethod
    def get_cluster(self) -> Manifest: ...


class ClusterBuilder(IClusterBuilder):
    def __init__(self) -> None:
        self.cluster: Manifest = {}
        self.succeeded = False
        self.cluster_utils = ClusterUtils()

    def build_meta(
        self,
        name: str,
        k8s_namespace: str = "default",
        labels: dict[str, str] | None = None,
        ray_version: str = DEFAULT_IMAGE.split(":")[1],
    ) -> ClusterBuilder:
        self.cluster = self.cluster_utils.populate_meta({}, name, k8s_namespace, labels, ray_version)
        return self

    def build_head(
        self,
        ray_image: str = DEFAULT_IMAGE,
        service_type: str = "ClusterIP",
        cpu_requests: str = "2",
        memory_requests: str = "3G",
        cpu_limits: str = "2",
        memory_limits: str = "3G",
        ray_start_params: dict[str, str] | None = None,
    ) -> ClusterBuilder:
        self.cluster, self.succeeded = self.cluster_utils.populate_ray_head(
            self.cluster,
            ray_image,
            service_type,
            cpu_requests,
            memory_requests,
            cpu_limits,
            memory_limits,
            ray_start_params,
        )
        return self

    def build_worker(
        self,
        group_name: str,
        ray_image: str = DEFAULT_IMAGE,
        ray_command: Any = None,
        init_image: str | None = None,
        cpu_requests: str = "1",
        memory_requests: str = "1G",
        cpu_limits: str = "2",
        memory_limits: str = "2G",
        replicas: int = 1,
        min_replicas: int = -1,
        max_replicas: int = -1,
        ray_start_params: dict[str, str] | None = None,
    ) -> ClusterBuilder:
        """A bound of -1 follows `replicas`: the minimum is half of it, rounded up, and the maximum is three times it."""
        if "spec" not in self.cluster:
            log.error("the cluster has no spec: call build_meta first")
            return self

        if min_replicas < 0:
            min_replicas = math.ceil(replicas / 2)
        if max_replicas < 0:
            max_replicas = 3 * replicas

        group, self.succeeded = self.cluster_utils.populate_worker_group(
            group_name,
            ray_image,
            ray_command,
            init_image,
            cpu_requests,
            memory_requests,
            cpu_limits,
            memory_limits,
            replicas,
            min_replicas,
            max_replicas,
            ray_start_params,
        )
        if self.succeeded:
            self.cluster["spec"].setdefault("workerGroupSpecs", []).append(group)
        return self

    def get_cluster(self) -> Manifest:
        return deepcopy(self.cluster)


class Director:
    def __init__(self) -> None:
        self.cluster_builder: IClusterBuilder = ClusterBuilder()

    def build_basic_cluster(self, name: str, k8s_namespace: str = "default", labels: dict[str, str] | None = None) -> Manifest:
        return self.cluster_builder.build_meta(name, k8s_namespace, labels).build_head().get_cluster()

    def build_small_cluster(self, name: str, k8s_namespace: str = "default", labels: dict[str, str] | None = None) -> Manifest:
        return self._sized(name, k8s_namespace, labels, replicas=1, cpus=1, gigabytes=1)

    def build_medium_cluster(self, name: str, k8s_namespace: str = "default", labels: dict[str, str] | None = None) -> Manifest:
        return self._sized(name, k8s_namespace, labels, replicas=3, cpus=2, gigabytes=2)

    def build_large_cluster(self, name: str, k8s_namespace: str = "default", labels: dict[str, str] | None = None) -> Manifest:
        return self._sized(name, k8s_namespace, labels, replicas=6, cpus=3, gigabytes=4)

    def _sized(
        self, name: str, namespace: str, labels: dict[str, str] | None, replicas: int, cpus: int, gigabytes: int
    ) -> Manifest:
        builder = self.cluster_builder.build_meta(name, namespace, labels).build_head()
        builder.build_worker(
            f"{name}-workers",
            cpu_requests=str(cpus),
            memory_requests=f"{gigabytes}G",
            cpu_limits=str(2 * cpus),
            memory_limits=f"{2 * gigabytes}G",
            replicas=replicas,
            min_replicas=0,
            max_replicas=2 * replicas,
        )
        return builder.get_cluster()

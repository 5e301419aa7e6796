"""A cluster, with its spec, its autoscaler and its events."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from python_apiserver_client.params import _wire
from python_apiserver_client.params.environmentvariables import EnvironmentVariables, environment_variables_decoder
from python_apiserver_client.params.headnode import HeadNodeSpec, head_node_spec_decoder
from python_apiserver_client.params.volumes import BaseVolume, volume_decoder
from python_apiserver_client.params.workernode import WorkerNodeSpec, worker_node_spec_decoder


class Environment(Enum):
    DEV = 0
    TESTING = 1
    STAGING = 2
    PRODUCTION = 3


class UpscalingMode(Enum):
    Conservative = "Conservative"
    Default = "Default"
    Aggressive = "Aggressive"


@dataclass
class AutoscalerOptions(_wire.Message):
    """`idle_tmout` is in seconds. `cpus` and `memory` are quantities, such as "500m" and "512Mi"."""

    upscaling_mode: UpscalingMode | str = UpscalingMode.Default
    idle_tmout: int | None = None
    image: str | None = None
    image_pull_policy: str | None = None
    cpus: str | None = None
    memory: str | None = None
    environment: EnvironmentVariables | None = None
    volumes: list[BaseVolume] | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            upscalingMode=self.upscaling_mode,
            idleTimeoutSeconds=self.idle_tmout,
            image=self.image,
            imagePullPolicy=self.image_pull_policy,
            cpu=self.cpus,
            memory=self.memory,
            envs=self.environment,
            volumes=self.volumes,
        )


@dataclass
class ClusterSpec(_wire.Message):
    """The cluster has an autoscaler if `autoscaling_options` is given."""

    head_node: HeadNodeSpec
    worker_groups: list[WorkerNodeSpec] | None = None
    autoscaling_options: AutoscalerOptions | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            headGroupSpec=self.head_node,
            workerGroupSpec=self.worker_groups,
            enableInTreeAutoscaling=self.autoscaling_options is not None,
            autoscalerOptions=self.autoscaling_options,
        )


@dataclass(init=False)
class ClusterEvent(_wire.Message):
    """A Kubernetes event about a cluster, read from the API's JSON object. Times are RFC 3339 text."""

    id: str
    name: str
    created_at: str | None
    first_timestamp: str | None
    last_timestamp: str | None
    reason: str
    message: str
    type: str
    count: int

    def __init__(self, dst: _wire.Json) -> None:
        self.id = dst.get("id", "")
        self.name = dst.get("name", "")
        self.created_at = dst.get("createdAt")
        self.first_timestamp = dst.get("firstTimestamp")
        self.last_timestamp = dst.get("lastTimestamp")
        self.reason = dst.get("reason", "")
        self.message = dst.get("message", "")
        self.type = dst.get("type", "")
        # An event that was seen once may have no count.
        self.count = int(dst.get("count", 1))

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            id=self.id,
            name=self.name,
            createdAt=self.created_at,
            firstTimestamp=self.first_timestamp,
            lastTimestamp=self.last_timestamp,
            reason=self.reason,
            message=self.message,
            type=self.type,
            count=self.count,
        )


@dataclass(init=False)
class Cluster(_wire.Message):
    name: str
    namespace: str
    user: str
    version: str
    cluster_spec: ClusterSpec
    environment: Environment
    annotations: dict[str, str] | None
    envs: EnvironmentVariables | None

    # The server sets these.
    created_at: str | None
    deleted_at: str | None
    cluster_status: str | None
    events: list[ClusterEvent]
    service_endpoint: dict[str, str]

    def __init__(
        self,
        name: str,
        namespace: str,
        user: str,
        version: str,
        cluster_spec: ClusterSpec,
        deployment_environment: Environment | None = None,
        annotations: dict[str, str] | None = None,
        cluster_environment: EnvironmentVariables | None = None,
    ) -> None:
        self.name = name
        self.namespace = namespace
        self.user = user
        self.version = version
        self.cluster_spec = cluster_spec
        self.environment = deployment_environment or Environment.DEV
        self.annotations = annotations
        self.envs = cluster_environment

        self.created_at = None
        self.deleted_at = None
        self.cluster_status = None
        self.events = []
        self.service_endpoint = {}

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            name=self.name,
            namespace=self.namespace,
            user=self.user,
            version=self.version,
            clusterSpec=self.cluster_spec,
            environment=self.environment,
            annotations=self.annotations,
            envs=self.envs,
            createdAt=self.created_at,
            deletedAt=self.deleted_at,
            clusterState=self.cluster_status,
            events=self.events or None,
            serviceEndpoint=self.service_endpoint or None,
        )


def autoscaling_decoder(dst: _wire.Json) -> AutoscalerOptions:
    return AutoscalerOptions(
        upscaling_mode=_wire.enum_or_text(UpscalingMode, dst.get("upscalingMode") or "Default"),
        idle_tmout=dst.get("idleTimeoutSeconds"),
        image=dst.get("image"),
        image_pull_policy=dst.get("imagePullPolicy"),
        cpus=dst.get("cpu"),
        memory=dst.get("memory"),
        environment=_wire.optional(environment_variables_decoder, dst.get("envs")),
        volumes=_wire.optional_list(volume_decoder, dst.get("volumes")),
    )


def cluster_spec_decoder(dst: _wire.Json) -> ClusterSpec:
    spec = ClusterSpec(
        head_node=head_node_spec_decoder(dst.get("headGroupSpec") or {}),
        worker_groups=_wire.optional_list(worker_node_spec_decoder, dst.get("workerGroupSpec")),
    )
    if dst.get("enableInTreeAutoscaling"):
        spec.autoscaling_options = autoscaling_decoder(dst.get("autoscalerOptions") or {})
    return spec


def cluster_decoder(dst: _wire.Json) -> Cluster:
    cluster = Cluster(
        name=dst.get("name", ""),
        namespace=dst.get("namespace", ""),
        user=dst.get("user", ""),
        version=dst.get("version", ""),
        cluster_spec=cluster_spec_decoder(dst.get("clusterSpec") or {}),
        deployment_environment=_wire.enum(Environment, dst.get("environment")),
        annotations=dst.get("annotations"),
        cluster_environment=_wire.optional(environment_variables_decoder, dst.get("envs")),
    )
    cluster.created_at = dst.get("createdAt")
    cluster.deleted_at = dst.get("deletedAt")
    cluster.cluster_status = dst.get("clusterState")
    cluster.events = [ClusterEvent(event) for event in dst.get("events") or []]
    cluster.service_endpoint = dst.get("serviceEndpoint") or {}
    return cluster


def clusters_decoder(dst: _wire.Json) -> list[Cluster]:
    return [cluster_decoder(cluster) for cluster in dst.get("clusters") or []]

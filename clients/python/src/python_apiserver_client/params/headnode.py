"""The head of a cluster."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from python_apiserver_client.params import _wire
from python_apiserver_client.params.environmentvariables import EnvironmentVariables, environment_variables_decoder
from python_apiserver_client.params.volumes import BaseVolume, volume_decoder

DEFAULT_HEAD_START_PARAMS = {"dashboard-host": "0.0.0.0", "metrics-export-port": "8080", "num-cpus": "0"}


class ServiceType(Enum):
    ClusterIP = "ClusterIP"
    NodePort = "NodePort"
    LoadBalancer = "LoadBalancer"


@dataclass
class HeadNodeSpec(_wire.Message):
    compute_template: str
    image: str
    ray_start_params: dict[str, str] = field(default_factory=DEFAULT_HEAD_START_PARAMS.copy)
    service_type: ServiceType | str = ServiceType.ClusterIP
    enable_ingress: bool = False
    volumes: list[BaseVolume] | None = None
    service_account: str | None = None
    image_pull_secret: str | None = None
    environment: EnvironmentVariables | None = None
    annotations: dict[str, str] | None = None
    labels: dict[str, str] | None = None
    image_pull_policy: str | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            computeTemplate=self.compute_template,
            image=self.image,
            rayStartParams=self.ray_start_params,
            serviceType=self.service_type,
            enableIngress=self.enable_ingress,
            volumes=self.volumes,
            serviceAccount=self.service_account,
            imagePullSecret=self.image_pull_secret,
            environment=self.environment,
            annotations=self.annotations,
            labels=self.labels,
            imagePullPolicy=self.image_pull_policy,
        )


def head_node_spec_decoder(dst: _wire.Json) -> HeadNodeSpec:
    return HeadNodeSpec(
        compute_template=dst.get("computeTemplate", ""),
        image=dst.get("image", ""),
        ray_start_params=dst.get("rayStartParams", {}),
        service_type=_wire.enum_or_text(ServiceType, dst.get("serviceType") or "ClusterIP"),
        enable_ingress=dst.get("enableIngress", False),
        volumes=_wire.optional_list(volume_decoder, dst.get("volumes")),
        service_account=dst.get("serviceAccount"),
        image_pull_secret=dst.get("imagePullSecret"),
        environment=_wire.optional(environment_variables_decoder, dst.get("environment")),
        annotations=dst.get("annotations"),
        labels=dst.get("labels"),
        image_pull_policy=dst.get("imagePullPolicy"),
    )

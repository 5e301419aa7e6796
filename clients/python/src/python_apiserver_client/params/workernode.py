"""A group of workers."""

from __future__ import annotations

from dataclasses import dataclass, field

from python_apiserver_client.params import _wire
from python_apiserver_client.params.environmentvariables import EnvironmentVariables, environment_variables_decoder
from python_apiserver_client.params.volumes import BaseVolume, volume_decoder

DEFAULT_WORKER_START_PARAMS = {"node-ip-address": "$MY_POD_IP"}


@dataclass
class WorkerNodeSpec(_wire.Message):
    group_name: str
    compute_template: str
    image: str
    max_replicas: int
    replicas: int = 1
    min_replicas: int = 0
    ray_start_params: dict[str, str] = field(default_factory=DEFAULT_WORKER_START_PARAMS.copy)
    volumes: list[BaseVolume] | None = None
    service_account: str | None = None
    image_pull_secret: str | None = None
    environment: EnvironmentVariables | None = None
    annotations: dict[str, str] | None = None
    labels: dict[str, str] | None = None
    image_pull_policy: str | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            groupName=self.group_name,
            computeTemplate=self.compute_template,
            image=self.image,
            maxReplicas=self.max_replicas,
            replicas=self.replicas,
            minReplicas=self.min_replicas,
            rayStartParams=self.ray_start_params,
            volumes=self.volumes,
            serviceAccount=self.service_account,
            imagePullSecret=self.image_pull_secret,
            environment=self.environment,
            annotations=self.annotations,
            labels=self.labels,
            imagePullPolicy=self.image_pull_policy,
        )


def worker_node_spec_decoder(dst: _wire.Json) -> WorkerNodeSpec:
    return WorkerNodeSpec(
        group_name=dst.get("groupName", ""),
        compute_template=dst.get("computeTemplate", ""),
        image=dst.get("image", ""),
        max_replicas=int(dst.get("maxReplicas", 0)),
        replicas=int(dst.get("replicas", 0)),
        min_replicas=int(dst.get("minReplicas", 0)),
        ray_start_params=dst.get("rayStartParams", {}),
        volumes=_wire.optional_list(volume_decoder, dst.get("volumes")),
        service_account=dst.get("serviceAccount"),
        image_pull_secret=dst.get("imagePullSecret"),
        environment=_wire.optional(environment_variables_decoder, dst.get("environment")),
        annotations=dst.get("annotations"),
        labels=dst.get("labels"),
        image_pull_policy=dst.get("imagePullPolicy"),
    )

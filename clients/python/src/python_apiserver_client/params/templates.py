"""Compute templates, which give the pods of a group their resources and tolerations."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from python_apiserver_client.params import _wire


class TolerationOperation(Enum):
    Exists = "Exists"
    Equal = "Equal"


class TolerationEffect(Enum):
    NoSchedule = "NoSchedule"
    PreferNoSchedule = "PreferNoSchedule"
    NoExecute = "NoExecute"


@dataclass
class Toleration(_wire.Message):
    key: str
    operator: TolerationOperation
    effect: TolerationEffect
    value: str | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(key=self.key, operator=self.operator, effect=self.effect, value=self.value)


@dataclass
class Template(_wire.Message):
    """`memory` is in Gi, unless `memory_unit` names another unit."""

    name: str
    namespace: str
    cpu: int
    memory: int
    gpu: int = 0
    gpu_accelerator: str | None = None
    extended_resources: dict[str, int] | None = None
    tolerations: list[Toleration] | None = None
    memory_unit: str | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            name=self.name,
            namespace=self.namespace,
            cpu=self.cpu,
            memory=self.memory,
            gpu=self.gpu,
            gpuAccelerator=self.gpu_accelerator,
            extendedResources=self.extended_resources,
            tolerations=self.tolerations,
            memoryUnit=self.memory_unit,
        )


def toleration_decoder(dct: _wire.Json) -> Toleration:
    # The server stores any text, and gives pods these two defaults for what it does not know.
    return Toleration(
        key=dct.get("key", ""),
        operator=TolerationOperation.__members__.get(dct.get("operator", ""), TolerationOperation.Equal),
        effect=TolerationEffect.__members__.get(dct.get("effect", ""), TolerationEffect.PreferNoSchedule),
        value=dct.get("value"),
    )


def template_decoder(dct: _wire.Json) -> Template:
    return Template(
        name=dct.get("name", ""),
        namespace=dct.get("namespace", ""),
        cpu=int(dct.get("cpu", 0)),
        memory=int(dct.get("memory", 0)),
        gpu=int(dct.get("gpu", 0)),
        gpu_accelerator=dct.get("gpuAccelerator"),
        extended_resources=dct.get("extendedResources"),
        tolerations=_wire.optional_list(toleration_decoder, dct.get("tolerations")),
        memory_unit=dct.get("memoryUnit"),
    )


def templates_decoder(dct: _wire.Json) -> list[Template]:
    return [template_decoder(template) for template in dct.get("computeTemplates") or []]

"""The environment variables of a container."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from python_apiserver_client.params import _wire


class EnvVarSource(Enum):
    CONFIGMAP = 0
    SECRET = 1
    RESOURCE_FIELD = 2
    RESOURCEFIELD = 2  # The API's own spelling.
    FIELD = 3


@dataclass
class EnvVarFrom(_wire.Message):
    """The key `key` of a ConfigMap or Secret `name`, the resource `key` of a container `name`, or the pod's field `key`."""

    source: EnvVarSource
    name: str
    key: str

    def to_dict(self) -> _wire.Json:
        return _wire.encode(source=self.source, name=self.name, key=self.key)


@dataclass(init=False)
class EnvironmentVariables(_wire.Message):
    key_val: dict[str, str] | None
    from_ref: dict[str, EnvVarFrom] | None

    def __init__(self, key_value: dict[str, str] | None = None, from_ref: dict[str, EnvVarFrom] | None = None) -> None:
        self.key_val = key_value
        self.from_ref = from_ref

    def to_dict(self) -> _wire.Json:
        return _wire.encode(values=self.key_val, valuesFrom=self.from_ref)


def env_var_from_decoder(dct: _wire.Json) -> EnvVarFrom:
    return EnvVarFrom(_wire.enum(EnvVarSource, dct.get("source")), dct.get("name", ""), dct.get("key", ""))


def environment_variables_decoder(dst: _wire.Json) -> EnvironmentVariables:
    return EnvironmentVariables(dst.get("values"), _wire.optional(_decode_references, dst.get("valuesFrom")))


def _decode_references(references: _wire.Json) -> dict[str, EnvVarFrom]:
    return {variable: env_var_from_decoder(reference) for variable, reference in references.items()}

"""Volumes. Each is both a volume of the pod and a mount in its Ray container."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import ClassVar

from python_apiserver_client.params import _wire


class VolumeType(IntEnum):
    PERSISTENT_VOLUME_CLAIM = 0
    HOST_PATH = 1
    EPHEMERAL = 2
    CONFIGMAP = 3
    SECRET = 4
    EMPTY_DIR = 5


class HostPath(Enum):
    DIRECTORY = 0
    FILE = 1


class MountPropagationMode(Enum):
    NONE = 0
    HOSTTOCONTAINER = 1
    BIDIRECTIONAL = 2


class AccessMode(Enum):
    RWO = 0
    ROX = 1
    RWX = 2


@dataclass
class BaseVolume(_wire.Message):
    volume_type: ClassVar[VolumeType]

    name: str
    mount_path: str

    def _encode(self, **fields: object) -> _wire.Json:
        return _wire.encode(name=self.name, mountPath=self.mount_path, volumeType=self.volume_type, **fields)


@dataclass
class PVCVolume(BaseVolume):
    """`source` is the name of an existing claim."""

    volume_type = VolumeType.PERSISTENT_VOLUME_CLAIM

    source: str
    read_only: bool = False
    mount_propagation: MountPropagationMode | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(source=self.source, readOnly=self.read_only, mountPropagationMode=self.mount_propagation)


@dataclass
class HostPathVolume(BaseVolume):
    """`source` is a path on the node."""

    volume_type = VolumeType.HOST_PATH

    source: str
    host_path_type: HostPath | None = None
    mount_propagation: MountPropagationMode | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(source=self.source, hostPathType=self.host_path_type, mountPropagationMode=self.mount_propagation)


@dataclass
class EphemeralVolume(BaseVolume):
    """A claim for `storage`, such as "10Gi", that lasts as long as its pod."""

    volume_type = VolumeType.EPHEMERAL

    storage: str
    storage_class: str | None = None
    access_mode: AccessMode | None = None
    mount_propagation: MountPropagationMode | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(
            storage=self.storage,
            storageClassName=self.storage_class,
            accessMode=self.access_mode,
            mountPropagationMode=self.mount_propagation,
        )


@dataclass
class ConfigMapVolume(BaseVolume):
    """`source` is the ConfigMap's name, and `items` maps its keys to paths."""

    volume_type = VolumeType.CONFIGMAP

    source: str
    items: dict[str, str] | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(source=self.source, items=self.items)


@dataclass
class SecretVolume(BaseVolume):
    """`source` is the Secret's name, and `items` maps its keys to paths."""

    volume_type = VolumeType.SECRET

    source: str
    items: dict[str, str] | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(source=self.source, items=self.items)


@dataclass
class EmptyDirVolume(BaseVolume):
    """`storage` limits the directory's size."""

    volume_type = VolumeType.EMPTY_DIR

    storage: str | None = None

    def to_dict(self) -> _wire.Json:
        return self._encode(storage=self.storage)


def volume_decoder(dst: _wire.Json) -> BaseVolume:
    kind = _wire.enum(VolumeType, dst.get("volumeType"))
    name = dst.get("name", "")
    mount_path = dst.get("mountPath", "")
    source = dst.get("source", "")
    propagation = _wire.optional_enum(MountPropagationMode, dst.get("mountPropagationMode"))

    if kind is VolumeType.PERSISTENT_VOLUME_CLAIM:
        return PVCVolume(name, mount_path, source, dst.get("readOnly", False), propagation)
    if kind is VolumeType.HOST_PATH:
        host_path_type = _wire.optional_enum(HostPath, dst.get("hostPathType"))
        return HostPathVolume(name, mount_path, source, host_path_type, propagation)
    if kind is VolumeType.EPHEMERAL:
        access_mode = _wire.optional_enum(AccessMode, dst.get("accessMode"))
        return EphemeralVolume(name, mount_path, dst.get("storage", ""), dst.get("storageClassName"), access_mode, propagation)
    if kind is VolumeType.CONFIGMAP:
        return ConfigMapVolume(name, mount_path, source, dst.get("items"))
    if kind is VolumeType.SECRET:
        return SecretVolume(name, mount_path, source, dst.get("items"))
    return EmptyDirVolume(name, mount_path, dst.get("storage"))

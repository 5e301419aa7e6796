"""Checks the fields of a team's defaults.yaml."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any

from kubernetes import client
from kubernetes.utils import parse_quantity

from heliostat.builders import Manifest

# A rule takes a field's path and value, and returns what is kept of the value.
Rule = Callable[[str, Any], Any]

_MOST_SECONDS = 2**31 - 1
# This also refuses the curly quotes and invisible characters that come with pasted text.
_ONE_WORD = r"[!-~]*"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_DNS_NAME = r"([a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?)?"
_LABEL_VALUE = r"([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?"
_QUANTITY = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?")
# The oldest `kubernetes` package that this client runs on lacks image volumes.
_VOLUME_KINDS = {"image", *client.V1Volume.attribute_map.values()} - {"name"}


class Checker:
    """Collects all that is wrong, so that one correction can mend it."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.unknown: list[str] = []

    def defaults(self, document: Any) -> Manifest:
        """The fields that are known and have a value."""
        rules = {
            "image": self._text(_ONE_WORD, "is not an image's name: write it as in registry.example.com/ray:1"),
            "rayVersion": self._text(_ONE_WORD, "is not a version: write it as in 2.54.0"),
            "serviceAccount": self._text(_DNS_NAME, "is not a valid name: use a-z and 0-9, with '-' or '.' between them"),
            "head": self._size,
            "worker": self._size,
            "tls": self._switch,
            "auth": self._switch,
            "idleTimeoutSeconds": self._seconds,
            "ttlSecondsAfterFinished": self._seconds,
            "activeDeadlineSeconds": self._seconds,
            "queue": self._text(_LABEL_VALUE, "is not a valid name: use at most 63 characters of a-z, 0-9, '-' and '.'"),
            "volumes": self._volumes,
        }
        return self._mapping("", document, rules)

    def _mapping(self, path: str, value: Any, rules: Mapping[str, Rule]) -> Manifest:
        if not isinstance(value, dict):
            self.faults.append(f"{path or 'defaults.yaml'} is not a mapping: write it as `key: value`")
            return {}

        kept = {}
        for key, entry in value.items():
            field = f"{path}.{key}" if path else str(key)
            if key not in rules:
                self.unknown.append(field)
            elif entry is not None:
                kept[key] = rules[key](field, entry)
        return kept

    def _text(self, pattern: str, fault: str) -> Rule:
        def rule(field: str, value: Any) -> str:
            if not isinstance(value, str):
                self.faults.append(f"{field} must be text: put it in quotes")
                return ""
            if not re.fullmatch(pattern, value):
                self.faults.append(f'{field} "{value}" {fault}')
            return value

        return rule

    def _switch(self, field: str, value: Any) -> Any:
        if not isinstance(value, bool):
            self.faults.append(f"{field} must be true or false, without quotes")
        return value

    def _seconds(self, field: str, value: Any) -> int:
        is_number = type(value) in (int, float)
        if not is_number or value % 1 != 0 or value > _MOST_SECONDS:
            self.faults.append(f"{field} must be a whole number, up to {_MOST_SECONDS}: write it as in 3600")
            return 0
        if value < 0:
            self.faults.append(f"{field} is negative: use 0 or more")
        return int(value)

    def _size(self, field: str, value: Any) -> Manifest:
        rules = {"cpu": self._quantity("2 or 500m"), "memory": self._quantity("4Gi"), "gpu": self._gpus}
        return self._mapping(field, value, rules)

    def _quantity(self, example: str) -> Rule:
        def rule(field: str, value: Any) -> Any:
            if value != "" and not _QUANTITY.fullmatch(str(value)):
                self.faults.append(f'{field} "{value}" is not a valid quantity: write it as in {example}')
            return value

        return rule

    def _gpus(self, field: str, value: Any) -> Any:
        is_whole = _QUANTITY.fullmatch(str(value)) and parse_quantity(value) == int(parse_quantity(value))
        if value != "" and not is_whole:
            self.faults.append(f'{field} "{value}" is not a whole number: write it as in 1')
        return value

    def _volumes(self, field: str, value: Any) -> list[Manifest]:
        if not isinstance(value, list):
            self.faults.append(f"{field} is not a list: start each volume with `- name:`")
            return []

        volumes: list[Manifest] = []
        for index, entry in enumerate(value):
            volume = self._volume(f"{field}[{index}]", entry)
            if any(earlier["name"] == volume["name"] or same_path(earlier, volume) for earlier in volumes):
                self.faults.append(f"{field}[{index}] has the name or mountPath of an earlier volume: give it its own")
            volumes.append(volume)
        return volumes

    def _volume(self, field: str, value: Any) -> Manifest:
        rules = {
            "name": self._text(_DNS_LABEL, "is not a valid name: use at most 63 characters of a-z, 0-9 and '-'"),
            "mountPath": self._text("/.*", "is not an absolute path: write it as in /data"),
            "readOnly": self._switch,
            "source": self._source,
        }
        volume = self._mapping(field, value, rules)

        # A required field that is absent has the fault of an empty one.
        for key, empty in (("name", ""), ("mountPath", ""), ("source", {})):
            if key not in volume:
                volume[key] = rules[key](f"{field}.{key}", empty)
        return volume

    def _source(self, field: str, value: Any) -> Manifest:
        source = self._mapping(field, value, dict.fromkeys(_VOLUME_KINDS, lambda _, settings: settings))
        # Kubernetes would take a misspelt source for an emptyDir.
        if len(source) != 1 or not all(isinstance(settings, dict) for settings in source.values()):
            self.faults.append(f"{field} needs one kind of volume: write it as in {{persistentVolumeClaim: {{claimName: data}}}}")
        return source


def same_path(mount: Manifest, other: Manifest) -> bool:
    return posixpath.normpath(str(mount.get("mountPath"))) == posixpath.normpath(str(other.get("mountPath")))

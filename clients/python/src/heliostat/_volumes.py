"""The volumes that a caller mounts in every Ray pod, written as for the plugin's --volume."""

from __future__ import annotations

import hashlib
import posixpath
import re
from dataclasses import dataclass
from typing import Any

from heliostat._marks import Reference, carrying
from heliostat.errors import Error

OBJECT_NAME = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?"
_FORM = re.compile(rf"(?:(?P<kind>(?i:configmap|secret)):)?(?P<name>{OBJECT_NAME}):(?P<path>/[^:]*)(?::(?P<mode>ro|rw))?")
_LABEL = re.compile(r"[a-z0-9-]{1,63}")
# For each kind: its name in Kubernetes, the field of a pod's volume, and the key in that field.
_SOURCES = {
    "claim": ("PersistentVolumeClaim", "persistentVolumeClaim", "claimName"),
    "configmap": ("ConfigMap", "configMap", "name"),
    "secret": ("Secret", "secret", "secretName"),
}


@dataclass(frozen=True)
class Volume:
    kind: str
    name: str
    path: str
    read_only: bool

    def mount_in(self, pod: dict[str, Any]) -> None:
        """Replaces whatever the Ray container has at the path."""
        kind, field, key = _SOURCES[self.kind]
        volumes = pod.setdefault("volumes", [])
        # The kubelet can hang on a pod that has one claim as two volumes.
        own = next((each for each in volumes if _is_whole(each.get(field), key, self.name)), None)
        if own is None:
            own = {"name": self._volume_name(), field: {key: carrying(self.name, Reference(kind, self.name))}}
            volumes.append(own)

        mount = {"name": own["name"], "mountPath": self.path}
        if self.read_only:
            mount["readOnly"] = True
        put(pod["containers"][0].setdefault("volumeMounts", []), "mountPath", mount)

    def _volume_name(self) -> str:
        """It is the same on every run, so that a service that is deployed again keeps its pods."""
        name = f"{self.kind}-{self.name}"
        return name if _LABEL.fullmatch(name) else f"{self.kind}-{hashlib.sha256(self.name.encode()).hexdigest()[:16]}"


def parse(text: str) -> Volume:
    form = _FORM.fullmatch(text)
    if not form:
        forms = "CLAIM:/path, CLAIM:/path:ro, configmap:NAME:/path or secret:NAME:/path"
        raise Error(f"volumes: {text!r} is not a volume: write {forms}. Local files go in working_dir")

    kind = (form["kind"] or "claim").lower()
    path = posixpath.normpath("/" + form["path"].lstrip("/"))
    if path == "/":
        raise Error(f"volumes: {text!r} needs a path below /: write it as in /data")
    if form["mode"] == "rw" and kind != "claim":
        raise Error(f"volumes: {text!r} cannot be written to, as only a claim can: leave out :rw")
    return Volume(kind, form["name"], path, read_only=form["mode"] == "ro" or kind != "claim")


def put(entries: list[dict[str, Any]], key: str, entry: dict[str, Any]) -> None:
    """Puts an entry in the place of those with the same key, or else last. Another order would be a change to the pod."""
    place = next((index for index, own in enumerate(entries) if own.get(key) == entry[key]), len(entries))
    entries[place:] = [entry, *(own for own in entries[place:] if own.get(key) != entry[key])]


def _is_whole(source: dict[str, Any] | None, key: str, name: str) -> bool:
    return source is not None and source.get(key) == name and not source.get("items")

"""The version that a rollback returns to. The rules are those of the Go package internal/serveversion."""

from __future__ import annotations

import base64
import gzip
import io
import json
import warnings
import zlib
from contextlib import suppress

from heliostat import _rollout, _stored
from heliostat._parts import ensure_part, part
from heliostat.builders import Manifest
from heliostat.errors import Error

_ANNOTATION = "heliostat.ray.io/serve-previous"
_MAX_ANNOTATIONS = 256 << 10
# This is above the size of any object that the API server stores.
_MAX_UNPACKED = 4 << 20


def previous(service: Manifest) -> Manifest:
    """The kept version: a serveConfigV2, and a rayClusterConfig if a deploy has changed that since."""
    text = part(service, "metadata", "annotations").get(_ANNOTATION)
    if text is None:
        raise Error("no earlier version has served")

    version = None
    with suppress(ValueError, TypeError, KeyError, OSError, EOFError, zlib.error):
        packed = io.BytesIO(base64.b64decode(json.loads(text)["spec"]))
        version = json.loads(gzip.GzipFile(fileobj=packed).read(_MAX_UNPACKED))
    if not isinstance(version, dict) or not isinstance(version.get("serveConfigV2"), str):
        raise Error(f"the annotation {_ANNOTATION} cannot be read")
    return version


def remember(current: Manifest, new_spec: Manifest, updated: Manifest) -> None:
    """Has `updated` keep the last version that has served. `new_spec` is its spec as Kubernetes would store it."""
    spec = current["spec"]
    changes_cluster = spec.get("rayClusterConfig") != new_spec.get("rayClusterConfig")
    if not changes_cluster and spec.get("serveConfigV2") == new_spec.get("serveConfigV2"):
        return

    try:
        version = {"serveConfigV2": spec.get("serveConfigV2", "")} if _rollout.has_served(current) else previous(current)
    except Error:
        return
    if changes_cluster:
        version.setdefault("rayClusterConfig", spec["rayClusterConfig"])

    annotations = ensure_part(updated, "metadata", "annotations")
    annotations[_ANNOTATION] = _annotation_for(version)
    if sum(len(key.encode()) + len(value.encode()) for key, value in annotations.items()) > _MAX_ANNOTATIONS:
        # An older version would be the wrong one to return to.
        del annotations[_ANNOTATION]
        warnings.warn("this change cannot be rolled back: the version that served does not fit in an annotation", stacklevel=2)


def _annotation_for(version: Manifest) -> str:
    text = json.dumps(version)
    # In plain text, these names keep what they name from being deleted as unused.
    uses = [*dict.fromkeys(_stored.PACKAGE_URI.findall(text)), *sorted(set(_stored.ENV_NAME.findall(text)))]
    return json.dumps({"uses": uses, "spec": base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()})

"""Reads and edits a caller's manifest, in which any part can be absent, None or of the wrong type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from kubernetes import client

from heliostat._marks import Marked
from heliostat.errors import Error

# The builders use this module too.
if TYPE_CHECKING:
    from heliostat.builders import Manifest


def copied(connection: client.ApiClient, value: Any) -> Any:
    """A copy to edit. Unlike a deepcopy it shares no part between two groups, and has dicts for Kubernetes' models."""
    if isinstance(value, dict):
        entries = {key: copied(connection, each) for key, each in value.items()}
        return Marked(entries, **value.takes) if isinstance(value, Marked) else entries
    if isinstance(value, (list, tuple)):
        return [copied(connection, each) for each in value]
    return connection.sanitize_for_serialization(value)


def part(parent: Manifest, *path: str) -> Manifest:
    """The dict at a path. If it is absent, this is an empty one that belongs to nothing."""
    for key in path:
        child = parent.get(key)
        if child is not None and not isinstance(child, dict):
            raise Error(f"the manifest's {key} is a {type(child).__name__}: write it as a dict")
        parent = {} if child is None else child
    return parent


def ensure_part(parent: Manifest, *path: str) -> Manifest:
    """The dict at a path, which is added if it is absent."""
    for key in path:
        parent[key] = part(parent, key)
        parent = parent[key]
    return parent


def parts(parent: Manifest, key: str) -> list[Manifest]:
    """The list of dicts under a key."""
    children = parent.get(key) or []
    if not isinstance(children, list) or not all(isinstance(child, dict) for child in children):
        raise Error(f"the manifest's {key} is not a list of dicts: write it as in [{{...}}]")
    return children

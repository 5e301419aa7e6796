"""How `create` tells a builder's own choices from its caller's.

A builder knows no namespace, so it returns a complete manifest, and marks where a team's defaults may go, and
what has to be stored. Marked values compare, copy and serialise as plain ones do.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Dict

from yaml.representer import Representer, SafeRepresenter


class BuiltIn(str):
    """A value that the caller did not choose. Whatever is assigned in its place is the caller's."""


class Marked(Dict[str, Any]):
    """A dict that knows which defaults it takes, where its entries cannot show that: `tls=False` adds no entry."""

    def __init__(self, entries: Mapping[str, Any], **takes: bool) -> None:
        super().__init__(entries)
        self.takes = takes


class Carrier(str):
    """A text that names things which must be in the namespace, and brings them along. It shows only the names."""

    cargo: tuple[object, ...] = ()


@dataclass(frozen=True)
class Reference:
    """The cargo for a Secret, a ConfigMap or a claim that the caller expects to exist."""

    kind: str
    name: str
    key: str = ""


def carrying(text: str, *cargo: object) -> str:
    if not cargo:
        return text
    carrier = Carrier(text)
    carrier.cargo = cargo
    return carrier


def cargo_in(value: object) -> list[object]:
    """All that the texts in a manifest carry, each once."""
    if isinstance(value, Carrier):
        return list(value.cargo)
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, (list, tuple)):
        return []

    found: list[object] = []
    for each in value:
        found += [item for item in cargo_in(each) if item not in found]
    return found


def is_unset(value: object) -> bool:
    return not value or isinstance(value, BuiltIn)


def takes(part: Mapping[str, Any], default: str, *, if_unmarked: bool) -> bool:
    """Whether a part of a manifest takes that default. A hand-written part has no marks."""
    if isinstance(part, Marked):
        return part.takes.get(default, if_unmarked)
    return if_unmarked


# PyYAML goes by the exact type, and would refuse these or tag them as Python objects.
for _representer in (SafeRepresenter, Representer):
    for _text in (BuiltIn, Carrier):
        _representer.add_representer(_text, lambda dumper, value: dumper.represent_str(str(value)))
    _representer.add_representer(Marked, SafeRepresenter.represent_dict)

"""How `create` tells a builder's own choices from its caller's.

A builder knows no namespace, so it returns a complete manifest, and marks where a team's defaults may go. Marked
values compare, copy and serialise as plain ones do.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Dict

from yaml.representer import Representer, SafeRepresenter


class BuiltIn(str):
    """A value that the caller did not choose. Whatever is assigned in its place is the caller's."""


class Marked(Dict[str, Any]):
    """A dict that knows which defaults it takes, where its entries cannot show that: `tls=False` adds no entry."""

    def __init__(self, entries: Mapping[str, Any], **takes: bool) -> None:
        super().__init__(entries)
        self.takes = takes


def is_unset(value: object) -> bool:
    return not value or isinstance(value, BuiltIn)


def takes(part: Mapping[str, Any], default: str, *, if_unmarked: bool) -> bool:
    """Whether a part of a manifest takes that default. A hand-written part has no marks."""
    if isinstance(part, Marked):
        return part.takes.get(default, if_unmarked)
    return if_unmarked


# PyYAML goes by the exact type, and would refuse these two or tag them as Python objects.
for _representer in (SafeRepresenter, Representer):
    _representer.add_representer(BuiltIn, lambda dumper, value: dumper.represent_str(str(value)))
    _representer.add_representer(Marked, SafeRepresenter.represent_dict)

"""Protobuf's JSON, in which the server leaves out every zero value."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar

Json = dict[str, Any]

T = TypeVar("T")
E = TypeVar("E", bound=Enum)


class Message(ABC):
    @abstractmethod
    def to_dict(self) -> Json:
        """Gives the message as the API's JSON object."""

    def to_string(self) -> str:
        """Gives the message as text for people to read."""
        return repr(self)


def encode(**fields: object) -> Json:
    """Makes a JSON object of the fields that are not None."""
    return {name: _plain(value) for name, value in fields.items() if value is not None}


def _plain(value: object) -> object:
    if isinstance(value, Message):
        return value.to_dict()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value


def optional(decoder: Callable[[Json], T], value: Json | None) -> T | None:
    return None if value is None else decoder(value)


def optional_list(decoder: Callable[[Json], T], values: list[Json] | None) -> list[T] | None:
    return None if values is None else [decoder(value) for value in values]


def enum(kind: type[E], value: int | str | None) -> E:
    """Reads a protobuf enum from its number or its name. An absent one is number 0."""
    if isinstance(value, str) and value in kind.__members__:
        return kind[value]
    return kind(int(value or 0))


def optional_enum(kind: type[E], value: int | str | None) -> E | None:
    return None if value is None else enum(kind, value)


def enum_or_text(kind: type[E], value: str) -> E | str:
    """Reads a field that is free text in the API, so that one unusual cluster does not make a whole list fail."""
    return kind.__members__.get(value, value)

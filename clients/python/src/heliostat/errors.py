"""What the client raises."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from kubernetes.client.exceptions import ApiException

# The API server's sentence for a missing right. A policy or a quota refuses with the same code, in other words.
_NO_RIGHT = re.compile(
    r'\S+( "[^"]*")? is forbidden: User ".*?" cannot (?P<verb>\w+) resource "(?P<resource>[^"]+)" '
    r'in API group "[^"]*" in the namespace "(?P<namespace>[^"]+)"'
)


class Error(Exception):
    """The base of this package's errors."""


class ApiError(Error):
    """Kubernetes refused a call. `code` is the HTTP status."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class NotFound(ApiError):
    """The object does not exist."""


class NoHistory(NotFound):
    """History is off, or nothing has run in the namespace."""


class MissingRight(ApiError):
    """The caller lacks the `rights` in the `namespace`. Each right reads as in "create rayjobs"."""

    rights: Sequence[str] = ()
    namespace: str = ""

    @classmethod
    def _of(cls, rights: Sequence[str], namespace: str, answer: str = "") -> MissingRight:
        message = (
            f"you may not {', '.join(rights)} in namespace {namespace}: "
            "check the namespace, or ask for the Role ray-team-user of charts/ray-team (see docs/teams.md)"
        )
        error = cls(f"{message}. Kubernetes said: {answer}" if answer else message, HTTPStatus.FORBIDDEN.value)
        error.rights = list(rights)
        error.namespace = namespace
        return error


class Failed(Error):
    """What was waited for will not happen. `reason` and `object` are as the operator reported them."""

    def __init__(self, message: str, reason: str = "", found: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.object = found


class Timeout(Error, TimeoutError):
    """A wait ran out of time. The message has the last cause from status."""


@contextmanager
def translated() -> Iterator[None]:
    """Keeps Kubernetes' own sentence, where ApiException would print every header."""
    try:
        yield
    except ApiException as refusal:
        raise _error_for(_message_of(refusal), refusal.status or 0) from None


def _error_for(message: str, code: int) -> ApiError:
    if code == HTTPStatus.NOT_FOUND:
        return NotFound(message, code)

    lacking = _NO_RIGHT.match(str(message))
    if code == HTTPStatus.FORBIDDEN and lacking:
        return MissingRight._of([f"{lacking['verb']} {lacking['resource']}"], lacking["namespace"], message)
    return ApiError(message, code)


def _message_of(refusal: ApiException) -> Any:
    try:
        return json.loads(refusal.body)["message"]
    except (TypeError, ValueError, KeyError):
        return refusal.reason

"""What the client raises."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from kubernetes.client.exceptions import ApiException


class Error(Exception):
    """The base of this package's errors."""


class ApiError(Error):
    """Kubernetes refused a call. `code` is the HTTP status."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class NotFound(ApiError):
    """The object does not exist."""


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
        kind = NotFound if refusal.status == HTTPStatus.NOT_FOUND else ApiError
        raise kind(_message_of(refusal), refusal.status or 0) from None


def _message_of(refusal: ApiException) -> Any:
    try:
        return json.loads(refusal.body)["message"]
    except (TypeError, ValueError, KeyError):
        return refusal.reason

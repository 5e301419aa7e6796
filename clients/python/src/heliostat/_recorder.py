"""Calls to the recorder, through Kubernetes' proxy. The rules are those of the Go package internal/historyclient."""

from __future__ import annotations

import base64
import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes import client

from heliostat import _channel
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, NoHistory, NotFound, translated

_RECORDS_SECRET = "ray-history"
_OUTPUT_SECRET = "ray-history-output"
_SECRET_TYPE = "heliostat.ray.io/history-ticket"
_TICKET_HEADER = "X-History-Ticket"
# Every answer of the recorder has this header, and none of Kubernetes' proxy.
_FORMAT_HEADER = "X-History-Format"
_PORT = 8443

_MAX_ANSWER = 256 << 20
_MAX_REFUSAL = 16 << 10
# These come before each new reading of a Secret whose ticket was refused. The recorder renews a ticket as it refuses it.
RENEWAL_PAUSES = (0.0, 0.5, 2.0)
# A Secret is read again after this long, so that a caller who has lost the right to it loses the history too.
KEEP_TICKET_SECONDS = 60

_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_TICKET = re.compile(r"[-\w.]{1,200}", re.ASCII)
_SEGMENT = re.compile(r"[a-zA-Z0-9][-a-zA-Z0-9.]*")


@dataclass(frozen=True)
class _Ticket:
    text: str = field(repr=False)
    namespace: str
    service: str
    expires: datetime
    read_at: float = field(default_factory=time.monotonic)


class _Refusal(ApiError):
    """The recorder has refused a call, for a `reason`."""

    reason = ""


class Recorder:
    """The history of one namespace. It keeps each ticket that works for a minute."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        self._connection = connection
        self._namespace = namespace
        self._tickets: dict[str, _Ticket] = {}

    def get(self, segments: Sequence[object], query: Mapping[str, Any] | None = None) -> Manifest:
        with self.open(segments, query) as response:
            body = response.read(_MAX_ANSWER)
        answer = _object_in(body)
        if answer is None:
            raise _unavailable("the recorder's answer is not a JSON object")
        return answer

    @contextmanager
    def open(self, segments: Sequence[object], query: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """The answer of the route with these segments after /history/NAMESPACE/. Reading fails if it is cut short."""
        words = [str(segment) for segment in segments]
        for word in words:
            if not _SEGMENT.fullmatch(word):
                raise NotFound(f"{word!r} is not in the history", HTTPStatus.NOT_FOUND.value)
        route = f"/history/{self._namespace}/{'/'.join(words)}?{urlencode(query or {}, doseq=True)}"

        try:
            response = self._call(route)
            try:
                yield response
            finally:
                _channel.close(response)
        except urllib3.exceptions.HTTPError as error:
            raise _unavailable(f"the history could not be read to its end: {error}") from None

    def _call(self, route: str) -> Any:
        try:
            return self._call_with(_RECORDS_SECRET, route)
        except _Refusal as refusal:
            if refusal.reason != "NeedsOutputTicket":
                raise
        return self._call_with(_OUTPUT_SECRET, route)

    def _call_with(self, secret: str, route: str) -> Any:
        for pause in (0.0, *RENEWAL_PAUSES):
            time.sleep(pause)
            ticket = self._ticket_of(secret)
            try:
                return self._send(ticket, route)
            except Exception as error:
                reason = error.reason if isinstance(error, _Refusal) else ""
                # A client may outlive the recorder's Service as well as its tickets.
                if reason != "NeedsOutputTicket":
                    self._tickets.pop(secret, None)
                if reason != "BadTicket":
                    raise
        raise _unavailable(f"the recorder has not renewed the ticket in the Secret {secret}: try again")

    def _ticket_of(self, secret: str) -> _Ticket:
        ticket = self._tickets.get(secret)
        if ticket is None or time.monotonic() - ticket.read_at >= KEEP_TICKET_SECONDS:
            ticket = self._read_ticket(secret)
            self._tickets[secret] = ticket
        return ticket

    def _send(self, ticket: _Ticket, route: str) -> Any:
        """Whoever may edit the Secret chooses the Service, but not the method, the port or the path."""
        proxy = f"/api/v1/namespaces/{ticket.namespace}/services/https:{ticket.service}:{_PORT}/proxy"
        response = _channel.send(self._connection, proxy + route, {_TICKET_HEADER: ticket.text})
        is_recorders = _FORMAT_HEADER in response.headers
        if is_recorders and response.status == HTTPStatus.OK:
            return response

        try:
            if is_recorders:
                raise _refusal_in(response)
            raise self._refusal_of_proxy(response.status, ticket)
        finally:
            _channel.close(response)

    def _refusal_of_proxy(self, code: int, ticket: _Ticket) -> ApiError:
        """It leaves out the answer's body, which may be any Service's."""
        # Turning history off removes the Service and the right to call it, and leaves the Secrets to expire.
        is_abandoned = code == HTTPStatus.FORBIDDEN and datetime.now(timezone.utc) > ticket.expires
        if code == HTTPStatus.NOT_FOUND or is_abandoned:
            return self._no_history("the recorder has been removed. The chart's value history.enabled turns it on")

        service = f"{ticket.namespace}/{ticket.service}"
        if code == HTTPStatus.FORBIDDEN:
            why = "history has been turned off, or none of your groups is in the chart's value history.callerGroups"
            return ApiError(f"you may not get services/proxy of the recorder, {service}: {why}", code)
        return _unavailable(f"the recorder, behind the Service {service}, is not answering (code {code}): try again")

    def _read_ticket(self, name: str) -> _Ticket:
        core = client.CoreV1Api(self._connection)
        try:
            with translated():
                secret = core.read_namespaced_secret(name, self._namespace, _request_timeout=CALL_SECONDS)
        except NotFound:
            if name == _OUTPUT_SECRET:
                raise _unavailable(f"the Secret {name} is missing. The recorder writes it again within a minute") from None
            raise self._no_history("nothing has run in it, or the chart's value history.enabled is off") from None

        if secret.type != _SECRET_TYPE:
            raise self._no_history(f"its Secret {name} is not the recorder's. Give that Secret another name")
        ticket = _ticket_in(secret.data or {})
        if ticket is None:
            raise _unavailable(f"the Secret {name} is damaged. The recorder writes it again within a minute")
        return ticket

    def _no_history(self, why: str) -> NoHistory:
        return NoHistory(f"the namespace {self._namespace} has no history: {why}", HTTPStatus.NOT_FOUND.value)


def _ticket_in(data: Mapping[str, str]) -> _Ticket | None:
    """The namespace's users may have edited the Secret, so each value is checked before it goes anywhere."""
    try:
        values = {key: base64.b64decode(value).decode() for key, value in data.items()}
        expires = datetime.strptime(values["expires"], "%Y-%m-%dT%H:%M:%S%z")
        ticket = _Ticket(values["ticket"], values["namespace"], values["service"], expires)
    except (KeyError, ValueError):
        return None
    names_a_service = _LABEL.fullmatch(ticket.namespace) and _LABEL.fullmatch(ticket.service)
    return ticket if names_a_service and _TICKET.fullmatch(ticket.text) else None


def _refusal_in(response: Any) -> ApiError:
    status = _object_in(response.read(_MAX_REFUSAL))
    if status is None or response.status < HTTPStatus.BAD_REQUEST:
        return _unavailable(f"the recorder's answer, with the code {response.status}, cannot be read")
    if response.status == HTTPStatus.NOT_FOUND:
        return NotFound(str(status.get("message")), response.status)

    refusal = _Refusal(str(status.get("message")), response.status)
    refusal.reason = str(status.get("reason"))
    return refusal


def _object_in(body: bytes) -> Manifest | None:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None


def _unavailable(message: str) -> ApiError:
    return ApiError(message, HTTPStatus.SERVICE_UNAVAILABLE.value)

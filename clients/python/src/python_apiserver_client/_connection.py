"""HTTP calls that return a status and a message for every failure, as this package's users expect."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, Optional, TypeVar
from urllib.parse import quote

import requests

from python_apiserver_client.params._wire import Json

T = TypeVar("T")

# The HTTP status, and a message unless the call succeeded.
Outcome = tuple[int, Optional[str]]
# An outcome, and a value if the call succeeded.
Result = tuple[int, Optional[str], Optional[T]]

OK = HTTPStatus.OK.value
TIMEOUT_SECONDS = 50
# A proxy's error page can be of any length.
MAX_QUOTED_CHARACTERS = 1000


class Connection:
    def __init__(self, token: str | None, ca_file: str | os.PathLike[str] | None) -> None:
        # A token that was read from a file often ends with a line break.
        self._token = (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            # The HTTP library would refuse it too, but would quote it.
            raise ValueError("the token may have only printable ASCII characters")
        self._verify = os.fspath(ca_file) if ca_file else True

    def call(self, method: str, server_url: str, path: Sequence[str], body: Json | None, read: Callable[[Json], T]) -> Result[T]:
        """Calls the route with these segments under /apis/v1, and gives a successful answer to `read`."""
        for segment in path:
            # Quoting cannot keep these from selecting another route.
            if segment in (None, "", ".", ".."):
                return HTTPStatus.BAD_REQUEST.value, f"{segment!r} is not a valid namespace, name or submission ID", None
        route = "/".join(quote(str(segment), safe="") for segment in path)

        try:
            response = self._send(method, f"{server_url.rstrip('/')}/apis/v1/{route}", body)
        except requests.Timeout:
            return HTTPStatus.GATEWAY_TIMEOUT.value, f"the API server did not answer in {TIMEOUT_SECONDS} seconds", None
        except (OSError, ValueError) as error:
            return HTTPStatus.SERVICE_UNAVAILABLE.value, self._redact(f"cannot reach the API server: {error}"), None

        if response.status_code != OK:
            return response.status_code, self._error_message(response), None
        try:
            return OK, None, read(_json_object(response))
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            return HTTPStatus.BAD_GATEWAY.value, self._redact(f"cannot read the API server's answer: {error}"), None

    def _send(self, method: str, url: str, body: Json | None) -> requests.Response:
        return requests.request(
            method,
            url,
            json=body,
            # A .netrc file would replace a token that was passed in `headers`.
            auth=self._authorize if self._token else None,
            verify=self._verify,
            timeout=TIMEOUT_SECONDS,
            # A redirect can lead to another host, or turn a write into a GET that then seems to have succeeded.
            allow_redirects=False,
        )

    def _authorize(self, request: Any) -> Any:
        request.headers["Authorization"] = self._token
        return request

    def _error_message(self, response: requests.Response) -> str:
        if response.is_redirect:
            return self._redact(f"the API server redirects to {response.headers['Location']}: correct server_url")
        try:
            return self._redact(str(_json_object(response)["message"]))
        except (KeyError, ValueError):
            text = response.content.decode("utf-8", errors="replace").strip()
            return self._redact(text)[:MAX_QUOTED_CHARACTERS] or f"HTTP status {response.status_code}"

    def _redact(self, message: str) -> str:
        """Removes the token, which a server or a proxy may have echoed."""
        if not self._token:
            return message
        return message.replace(self._token.removeprefix("Bearer "), "<token>")


def _json_object(response: requests.Response) -> Json:
    value = json.loads(response.content)
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value

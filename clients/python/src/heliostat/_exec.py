"""The output of a command that runs in a pod."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from kubernetes import client

from heliostat import _channel
from heliostat.errors import Error

_PROTOCOLS = ("v5.channel.k8s.io", "v4.channel.k8s.io")
# The first byte of each message says what it is.
_STDOUT = b"\1"
_STDERR = b"\2"
_OUTCOME = b"\3"
_MAX_COMPLAINT = 1000


class Output(io.RawIOBase):
    """Standard output, as a file. At its end it raises Error, unless the command has succeeded."""

    _socket: Any = None

    def __init__(self, connection: client.ApiClient, pod: Any, command: Sequence[str]) -> None:
        query = {"container": pod.spec.containers[0].name, "command": command, "stdout": "true", "stderr": "true"}
        path = f"/api/v1/namespaces/{pod.metadata.namespace}/pods/{pod.metadata.name}/exec?{urlencode(query, doseq=True)}"
        self._socket = _channel.open_socket(connection, path, {}, _PROTOCOLS)
        self._unread = memoryview(b"")
        self._complaint = b""
        self._succeeded = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and not self._succeeded:
            self._receive()
        count = min(len(buffer), len(self._unread))
        buffer[:count] = self._unread[:count]
        self._unread = self._unread[count:]
        return count

    def close(self) -> None:
        if self._socket:
            self._socket.shutdown()
        super().close()

    def _receive(self) -> None:
        message = _channel.receive(self._socket)
        if message is None:
            raise Error("the connection ended before the command did")

        kind = message[:1]
        body = message[1:]
        if kind == _STDOUT:
            self._unread = memoryview(body)
        elif kind == _STDERR:
            self._complaint = (self._complaint + body)[-_MAX_COMPLAINT:]
        elif kind == _OUTCOME and body:
            outcome = json.loads(body)
            if outcome.get("status") != "Success":
                raise Error(f"{outcome.get('message')}: {self._complaint.decode(errors='replace')!r}")
            self._succeeded = True

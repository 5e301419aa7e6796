"""Stands in for as much of aiohttp's WebSocket client as submit.py uses. Ray's images have the real one."""

import asyncio
import select
import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

WSMsgType = SimpleNamespace(TEXT=1, CLOSED=257)


class ClientSession:
    def __init__(self, headers):
        self.headers = headers
        self.connection = socket.socket()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.connection.close()

    async def ws_connect(self, url, max_msg_size):
        url = urlsplit(url)
        headers = {
            "Host": url.netloc,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
            **self.headers,
        }
        lines = [f"GET {url.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        self.connection.connect((url.hostname, url.port))
        self.connection.sendall("\r\n".join(lines).encode())

        stream = self.connection.makefile("rb", buffering=0)
        status = stream.readline()
        if b" 101 " not in status:
            raise ConnectionError(status)
        while stream.readline().strip():
            pass
        return Stream(self.connection)


class Stream:
    def __init__(self, connection):
        self.connection = connection

    def read(self, length):
        return self.connection.recv(length, socket.MSG_WAITALL)

    async def receive(self, timeout):
        # The time-out is shortened as the script's pauses are.
        readable, _, _ = select.select([self.connection], [], [], timeout / 100)
        if not readable:
            raise asyncio.TimeoutError

        # As in aiohttp, a dropped connection ends the messages just as a close frame does.
        header = self.read(2)
        if len(header) < 2 or header[0] & 15 != WSMsgType.TEXT:
            return SimpleNamespace(type=WSMsgType.CLOSED)
        length = header[1]
        if length >= 126:
            length = int.from_bytes(self.read(2 if length == 126 else 8), "big")
        return SimpleNamespace(type=WSMsgType.TEXT, data=self.read(length).decode())

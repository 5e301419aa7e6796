"""Stands in for as much of aiohttp's WebSocket client as submit.py uses. Ray's images have the real one."""

import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

TEXT = 1


class ClientSession:
    def __init__(self, headers):
        self.headers = headers
        self.connection = socket.socket()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.connection.close()

    async def ws_connect(self, url, heartbeat, max_msg_size):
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

        stream = self.connection.makefile("rb")
        status = stream.readline()
        if b" 101 " not in status:
            raise ConnectionError(status)
        while stream.readline().strip():
            pass
        return messages(stream)


async def messages(stream):
    # As in aiohttp, a dropped connection ends the messages just as a close frame does.
    while True:
        header = stream.read(2)
        if len(header) < 2 or header[0] & 15 != TEXT:
            return
        length = header[1]
        if length >= 126:
            length = int.from_bytes(stream.read(2 if length == 126 else 8), "big")
        yield SimpleNamespace(data=stream.read(length).decode())

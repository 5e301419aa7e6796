"""Requests that Kubernetes passes on to a pod. The package kubernetes would drop Ray's token, and follow redirects."""

from __future__ import annotations

import ssl
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import urlparse

import urllib3
import websocket
from kubernetes import client

from heliostat._timeouts import CALL_SECONDS
from heliostat.errors import ApiError, translated

# What a broken connection raises.
BROKEN = (OSError, urllib3.exceptions.HTTPError, websocket.WebSocketException)
_MAX_REFUSAL = 4 << 10


def get(connection: client.ApiClient, path: str, headers: Mapping[str, str], limit: int) -> bytes:
    """Reads at most `limit` bytes of an answer. Users' code runs in the pod, so an answer can be anything."""
    response = send(connection, path, headers)
    try:
        if response.status != HTTPStatus.OK:
            refusal = client.ApiException(response.status, f"the request was answered with the status {response.status}")
            refusal.body = response.read(_MAX_REFUSAL, decode_content=False)
            with translated():
                raise refusal
        return bytes(response.read(limit, decode_content=False))
    finally:
        close(response)


def send(connection: client.ApiClient, path: str, headers: Mapping[str, str]) -> Any:
    """Gives an answer whose body is still to be read, and then closed."""
    return connection.rest_client.pool_manager.request(
        "GET",
        _url(connection, path),
        headers={**_credentials(connection), **headers},
        timeout=CALL_SECONDS,
        retries=False,
        redirect=False,
        preload_content=False,
        decode_content=False,
        enforce_content_length=True,
    )


def close(response: Any) -> None:
    response.close()
    response.release_conn()


def open_socket(connection: client.ApiClient, path: str, headers: Mapping[str, str], protocols: Sequence[str] = ()) -> Any:
    settings = connection.configuration
    socket = websocket.WebSocket(sslopt=_tls_options(settings), skip_utf8_validation=True)
    try:
        socket.connect(
            "ws" + _url(connection, path)[len("http") :],
            header={**_credentials(connection), **headers},
            subprotocols=list(protocols) or None,
            timeout=CALL_SECONDS,
            redirect_limit=0,
            suppress_origin=True,
            **_proxy_options(settings),
        )
        code = socket.getstatus()
    except websocket.WebSocketBadStatusException as refusal:
        code = refusal.status_code

    if code != HTTPStatus.SWITCHING_PROTOCOLS:
        socket.shutdown()
        raise ApiError(f"the request for a stream was answered with the status {code}", code)
    return socket


def receive(socket: Any) -> bytes | None:
    """The next message, or None once the other side has closed the stream in good order."""
    kind, data = socket.recv_data()
    if kind == websocket.ABNF.OPCODE_CLOSE:
        return None
    return data.encode() if isinstance(data, str) else bytes(data)


def _url(connection: client.ApiClient, path: str) -> str:
    return f"{connection.configuration.host.rstrip('/')}{path}"


def _credentials(connection: client.ApiClient) -> dict[str, str]:
    """Reading the settings renews a token that has expired."""
    headers = {name.lower(): value for name, value in connection.default_headers.items()}
    for setting in connection.configuration.auth_settings().values():
        if setting["in"] == "header" and setting["value"]:
            headers[setting["key"].lower()] = setting["value"]
    return headers


def _tls_options(settings: client.Configuration) -> dict[str, Any]:
    given = {
        "ca_certs": settings.ssl_ca_cert,
        "certfile": settings.cert_file,
        "keyfile": settings.key_file,
        "server_hostname": settings.tls_server_name,
    }
    options = {name: value for name, value in given.items() if value}
    if not settings.verify_ssl:
        options["cert_reqs"] = ssl.CERT_NONE
    if not settings.verify_ssl or settings.assert_hostname is False:
        options["check_hostname"] = False
    return options


def _proxy_options(settings: client.Configuration) -> dict[str, Any]:
    if not settings.proxy:
        return {"http_no_proxy": ["*"]}
    proxy = urlparse(settings.proxy)
    return {
        "http_proxy_host": proxy.hostname,
        "http_proxy_port": proxy.port or 80,
        "http_proxy_auth": (proxy.username, proxy.password) if proxy.username else None,
        "http_no_proxy": settings.no_proxy.split(",") if settings.no_proxy else None,
    }

"""Reads and writes stored code and variables. The rules are those of the Go package internal/codestore."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from kubernetes import client

from heliostat import _stored
from heliostat._timeouts import CALL_SECONDS
from heliostat.errors import ApiError, Error, NotFound, translated

_CHUNK_SIZE = 768 << 10
_LABEL = "heliostat.ray.io/stored"
_PACKAGE_SIZE = "heliostat.ray.io/package-size"
_UNUSED_SINCE = "heliostat.ray.io/unused-since"


class Store:
    """The stored code of one namespace. Whatever is put or kept stays for at least an hour."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        self._core = client.CoreV1Api(connection)
        self._namespace = namespace

    def put_package(self, package: _stored.Package) -> None:
        """Uploads only the chunks that are missing."""
        data = package.data
        digest = _stored.digest_of(data)
        for index, start in enumerate(range(0, len(data), _CHUNK_SIZE)):
            chunk = {"chunk": data[start : start + _CHUNK_SIZE]}
            self._put(_chunk_name(digest, index), "code", chunk, {_PACKAGE_SIZE: str(len(data))})

    def put_variables(self, variables: _stored.Variables) -> None:
        self._put(variables.name, "env", {name: value.encode() for name, value in variables.values.items()}, {})

    def keep_package(self, digest: str) -> None:
        """Raises NotFound if a part of it has gone."""
        first = self.keep_secret(_chunk_name(digest, 0))
        for index in range(1, _count_chunks(first)):
            self.keep_secret(_chunk_name(digest, index))

    def keep_secret(self, name: str) -> Any:
        """Calls off a Secret's deletion, if the operator has found it unused."""
        secret = self._read(name)
        if _UNUSED_SINCE in (secret.metadata.annotations or {}):
            patch = {"metadata": {"annotations": {_UNUSED_SINCE: None}}}
            with translated():
                self._core.patch_namespaced_secret(name, self._namespace, patch, _request_timeout=CALL_SECONDS)
        return secret

    def package(self, digest: str) -> bytes:
        first = self._read(_chunk_name(digest, 0))
        others = [self._read(_chunk_name(digest, index)) for index in range(1, _count_chunks(first))]
        data = b"".join(_data_of(chunk).get("chunk", b"") for chunk in [first, *others])
        if _stored.digest_of(data) != digest:
            raise Error(f"the package {digest} is not what was stored under that name")
        return data

    def variables(self, name: str) -> dict[str, str]:
        """The variables of an env Secret. One that has gone has none."""
        try:
            return {key: value.decode(errors="replace") for key, value in self.entries(name).items()}
        except NotFound:
            return {}

    def entries(self, name: str) -> dict[str, bytes]:
        """The data of any Secret."""
        return _data_of(self._read(name))

    def _read(self, name: str) -> Any:
        with translated():
            return self._core.read_namespaced_secret(name, self._namespace, _request_timeout=CALL_SECONDS)

    def _put(self, name: str, kind: str, data: Mapping[str, bytes], annotations: Mapping[str, str]) -> None:
        try:
            self.keep_secret(name)
        except NotFound:
            self._create(name, kind, data, annotations)

    def _create(self, name: str, kind: str, data: Mapping[str, bytes], annotations: Mapping[str, str]) -> None:
        secret = {
            "metadata": {"name": name, "labels": {_LABEL: kind}, "annotations": annotations},
            "type": f"heliostat.ray.io/{kind}",
            "immutable": True,
            "data": {key: base64.b64encode(value).decode() for key, value in data.items()},
        }
        try:
            with translated():
                self._core.create_namespaced_secret(self._namespace, secret, _request_timeout=CALL_SECONDS)
        except ApiError as refusal:
            # A quota that was changed meanwhile gives a conflict too, so the Secret has to be there.
            if refusal.code != HTTPStatus.CONFLICT or "already exists" not in str(refusal):
                raise


def _chunk_name(digest: str, index: int) -> str:
    return f"ray-code-{digest}-{index}"


def _count_chunks(chunk: Any) -> int:
    size = (chunk.metadata.annotations or {}).get(_PACKAGE_SIZE, "")
    if not size.isdecimal() or not 0 < int(size) <= _stored.MAX_PACKAGE:
        raise Error(f"the Secret {chunk.metadata.name} is not what was stored under that name")
    return math.ceil(int(size) / _CHUNK_SIZE)


def _data_of(secret: Any) -> dict[str, bytes]:
    return {key: base64.b64decode(value or "") for key, value in (secret.data or {}).items()}

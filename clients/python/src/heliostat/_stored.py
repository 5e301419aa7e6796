"""What is kept in a namespace's Secrets, and how objects name it. See docs/stored-code.md for the format."""

from __future__ import annotations

import hashlib
import re
import secrets
import string
from collections.abc import Mapping
from dataclasses import dataclass, field

from heliostat.errors import Error

MAX_PACKAGE = 8 << 20
MAX_VARIABLES = 256 << 10

PACKAGE_URI = re.compile(r"gcs://[\w.+!-]{0,150}heliostat_[0-9a-f]{40}[\w.+-]{0,150}\.(?:zip|whl)", re.ASCII)
DIGEST = re.compile(r"heliostat_([0-9a-f]{40})")
ENV_NAME = re.compile(r"ray-env-[0-9a-z]{20}")


@dataclass(frozen=True)
class Package:
    """A zip file or a wheel."""

    uri: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Variables:
    """The contents of an env Secret."""

    name: str
    values: Mapping[str, str] = field(repr=False)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


def zip_package(data: bytes) -> Package:
    return Package(f"gcs://heliostat_{digest_of(data)}.zip", data)


def wheel_package(data: bytes, file_name: str) -> Package:
    """pip reads a wheel's file name, so the digest goes in the part that is free: the build tag."""
    words = file_name.split("-")
    uri = "gcs://" + "-".join([*words[:2], f"0heliostat_{digest_of(data)}", *words[-3:]])
    if len(words) < 5 or not PACKAGE_URI.fullmatch(uri):
        raise Error(f"{file_name} is not named as a wheel: name it as in tool-1.0-py3-none-any.whl")
    return Package(uri, data)


def new_variables(values: Mapping[str, str]) -> Variables:
    """The name is random, since a digest would let whoever sees it guess the values."""
    if sum(len(name) + len(value.encode()) for name, value in values.items()) > MAX_VARIABLES:
        raise Error(f"the secret variables take more than {MAX_VARIABLES >> 10} KiB: pass large values as files")
    suffix = "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(20))
    return Variables(f"ray-env-{suffix}", dict(values))

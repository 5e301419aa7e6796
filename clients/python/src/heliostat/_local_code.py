"""Replaces the local paths in a runtime environment with what Ray can reach."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path
from typing import Any

import yaml

from heliostat import _pack
from heliostat._stored import Package
from heliostat.errors import Error

_URL = re.compile(r"(?P<scheme>[a-zA-Z][\w+.-]*://)(?:(?P<user>[^/?#\s]+)@)?(?P<rest>[^?#\s]*)(?:\?(?P<query>[^#\s;]+))?")
# The installer takes the secret part of such a password, token or query from a variable.
_ENDS_IN_VARIABLE = re.compile(r"(^|[:=])\$\{[A-Z0-9_]+\}$")


class LocalCode:
    """What the runtime environments of one object take from this machine.

    Without a `working_dir`, a path that is not on this machine stays as it is, since it may be in the image.
    """

    def __init__(self, working_dir: str | os.PathLike[str] | None) -> None:
        self.working_dir = None if working_dir is None else os.fspath(working_dir)
        self.packages: list[Package] = []
        # These variables stand in for the credentials in the URLs of requirements.
        self.credentials: dict[str, str] = {}

        if self.working_dir == "":
            raise Error('working_dir is empty: write "." for the current directory, or leave it out')
        if self.working_dir and _without_credentials(self.working_dir, {}) != self.working_dir:
            raise Error("working_dir has a password or a query, which anyone who reads the object would see: use a local path")

    def pack(self, env: dict[str, Any]) -> None:
        """Edits a runtime environment in place."""
        excludes = [str(pattern) for pattern in _list_in(env, "excludes")]

        path = self._local_path(env.get("working_dir"))
        if path:
            env["working_dir"] = self._add(_pack.working_dir(path, excludes))

        modules = _list_in(env, "py_modules")
        for index, module in enumerate(modules):
            path = self._local_path(module)
            if path:
                modules[index] = self._add(_pack.module(path, excludes))

        for installer in ("pip", "uv"):
            if isinstance(env.get(installer), dict):
                self._inline_requirements(env[installer], "packages")
            else:
                self._inline_requirements(env, installer)
        self._inline_conda(env)

    def _add(self, package: Package) -> str:
        if package not in self.packages:
            self.packages.append(package)
        return package.uri

    def _local_path(self, value: object) -> Path | None:
        if not isinstance(value, str) or not value or "://" in value:
            return None
        path = Path(value).expanduser()
        return path if self.working_dir or os.path.exists(path) else None

    def _inline_requirements(self, fields: dict[str, Any], key: str) -> None:
        path = self._local_path(fields.get(key))
        if path:
            fields[key] = [line for line in _read_text(path).splitlines() if line]

        uses_local_code = path or self.working_dir
        if uses_local_code and isinstance(fields.get(key), list):
            fields[key] = [_without_credentials(str(line), self.credentials) for line in fields[key]]

    def _inline_conda(self, env: dict[str, Any]) -> None:
        path = self._local_path(env.get("conda"))
        # Any other string is the name of a conda environment in the image.
        if path and path.suffix in (".yml", ".yaml"):
            env["conda"] = parse_mapping(_read_text(path), str(path))


def parse_mapping(text: str, source: str) -> dict[str, Any]:
    """The parser's error is left out, since it may quote a secret."""
    line = ""
    try:
        parsed = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        parsed = None
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
    if not isinstance(parsed, dict):
        raise Error(f"{source} is not a YAML mapping: correct it{line}")
    return parsed


def _list_in(env: dict[str, Any], key: str) -> list[Any]:
    entries = env.get(key) or []
    if not isinstance(entries, list):
        raise Error(f'the runtime environment\'s {key} is not a list: write it as in ["name"]')
    return entries


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror}: give its path from the current directory") from None
    # PowerShell writes `pip freeze > requirements.txt` in UTF-16.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def _without_credentials(text: str, variables: dict[str, str]) -> str:
    """Moves each URL's user and password into a variable, and its query, which may be a signature."""

    def hide(credential: str) -> str:
        if _ENDS_IN_VARIABLE.search(credential):
            return credential
        name = f"HELIOSTAT_URL_CREDENTIAL_{len(variables) + 1}"
        variables[name] = credential
        return f"${{{name}}}"

    def rewrite(url: re.Match[str]) -> str:
        # Before the @, ssh has the name of an account, and Azure that of a container.
        takes_a_name = "ssh" in url["scheme"] or url["scheme"] == "abfss://"
        user = ""
        if url["user"]:
            is_only_a_name = takes_a_name and ":" not in url["user"]
            user = f"{url['user'] if is_only_a_name else hide(url['user'])}@"
        query = f"?{hide(url['query'])}" if url["query"] else ""
        return f"{url['scheme']}{user}{url['rest']}{query}"

    return _URL.sub(rewrite, text)

"""Writes the files of an archive that a job made, and so cannot be trusted, under one directory."""

from __future__ import annotations

import io
import os
import secrets
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from heliostat.errors import Error

# The operator saves no more than this.
_MAX_ENTRIES = 1000
_MAX_BYTES = 128 << 20


class Unpacker:
    """It replaces files of the same name, makes no link, and leaves no part of a file behind."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._root = directory.resolve()
        self.files: set[Path] = set()

    def unpack_zip(self, data: bytes) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._unpack_entries(archive)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise Error(f"the saved output is damaged: {error}") from None

    def _unpack_entries(self, archive: zipfile.ZipFile) -> None:
        entries = archive.infolist()
        # zipfile reads no more of a file than the list says.
        if len(entries) > _MAX_ENTRIES or sum(entry.file_size for entry in entries) > _MAX_BYTES:
            raise Error(f"the saved output has more than {_MAX_ENTRIES} entries or {_MAX_BYTES >> 20} MiB, so it is refused")

        paths = [self._path_of(entry.filename) for entry in entries]
        for entry, path in zip(entries, paths):
            if entry.is_dir():
                path.mkdir(parents=True, exist_ok=True)
                continue
            with archive.open(entry) as contents:
                self._write(path, contents, 0o666)

    def unpack_tar(self, stream: IO[bytes]) -> list[str]:
        """Keeps the files that an earlier archive gave, and returns the names that both have."""
        earlier = set(self.files)
        repeated = []
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                path = self._path_of(member.name)
                contents = archive.extractfile(member) if member.isfile() else None
                if member.isdir():
                    path.mkdir(parents=True, exist_ok=True)
                elif path in earlier:
                    repeated.append(member.name)
                elif contents:
                    self._write(path, contents, member.mode & 0o777)
        return repeated

    def add_file(self, name: str, contents: IO[bytes]) -> None:
        self._write(self._path_of(name), contents, 0o666)

    def _path_of(self, name: str) -> Path:
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise Error(f"the output has the name {name!r}, which is not that of a file in its directory")

        path = self._directory / relative
        # A link that is there already could lead anywhere.
        if relative.parts and not path.parent.resolve().is_relative_to(self._root):
            raise Error(f"{path} lies outside {self._directory}, by way of a link: choose another directory")
        return path

    def _write(self, path: Path, contents: IO[bytes], mode: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".heliostat-{secrets.token_hex(8)}")
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                shutil.copyfileobj(contents, file)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        self.files.add(path)

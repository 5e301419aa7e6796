"""Makes a package of a local path. The same contents make the same package, whatever their times and the umask."""

from __future__ import annotations

import io
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from heliostat import _walk
from heliostat._stored import MAX_PACKAGE, Package, wheel_package, zip_package
from heliostat.errors import Error

_LARGEST_LISTED = 5
_UNIX = 3


@dataclass(frozen=True)
class _Entry:
    name: str
    mode: int
    size: int
    # A directory has nothing to open.
    open: Callable[[], IO[bytes] | None] | None


def working_dir(path: Path, excludes: Sequence[str]) -> Package:
    with _reading(path):
        if path.is_dir():
            return _zip_directory(path, [*_walk.default_excludes(), *excludes], prefix="")
        return _pack_archive(path, "cannot be a working directory: name a directory, or a .zip or .tar.gz file")


def module(path: Path, excludes: Sequence[str]) -> Package:
    """A module keeps its directory's or its file's name."""
    with _reading(path):
        if path.is_dir():
            # Python's cache changes with each local run, and the package would change with it.
            return _zip_directory(path, ["__pycache__", *excludes], prefix=os.path.basename(os.path.abspath(path)))
        if path.suffix == ".whl":
            return wheel_package(_read_archive(path), path.name)
        if path.suffix == ".py":
            return _zip(path, [_entry_of(path, path.name)])
        return _pack_archive(path, "cannot be in py_modules: name a directory, or a .py, .whl, .zip or .tar.gz file")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not os.path.exists(path):
        raise Error(f"{path} does not exist: name a path on this machine, or a remote URI")
    try:
        yield
    except (OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise Error(f"{path} cannot be read: {error}") from None
    except UnicodeEncodeError as error:
        raise Error(f"{path} has a file whose name is not UTF-8, {error.object!r}: rename it") from None


def _pack_archive(path: Path, refusal: str) -> Package:
    if path.suffix == ".zip":
        return zip_package(_read_archive(path))
    if not path.name.endswith((".tar.gz", ".tgz")):
        raise Error(f"{path} {refusal}")

    # Only newer versions of Ray can unpack a tarball.
    with tarfile.open(path, "r:gz") as tarball:
        members = [member for member in tarball if posixpath.normpath(member.name) != "."]
        return _zip(path, [_entry_in(path, tarball, member) for member in members])


def _read_archive(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        if path.stat().st_size > MAX_PACKAGE:
            raise _too_large(path, {entry.filename: entry.compress_size for entry in archive.infolist()})
    return path.read_bytes()


def _entry_in(path: Path, tarball: tarfile.TarFile, member: tarfile.TarInfo) -> _Entry:
    name = posixpath.normpath(member.name)
    if name.split("/")[0] in ("", ".."):
        raise Error(f"{path}: {member.name!r} lies outside the archive's directory: make the archive with relative paths")
    if not member.isfile() and not member.isdir():
        raise Error(f"{path}: {member.name!r} is a link or a special file: unpack the archive, and name the directory")
    return _Entry(name, member.mode, member.size, partial(tarball.extractfile, member) if member.isfile() else None)


def _zip_directory(root: Path, excludes: Sequence[str], prefix: str) -> Package:
    paths = _walk.list_files(root, excludes)
    return _zip(root, [_entry_of(path, posixpath.join(prefix, path.relative_to(root).as_posix())) for path in paths])


def _entry_of(path: Path, name: str) -> _Entry:
    facts = path.stat()
    if path.is_dir():
        return _Entry(name, facts.st_mode, 0, None)
    return _Entry(name, facts.st_mode, facts.st_size, lambda: path.open("rb"))


def _zip(source: Path, entries: Sequence[_Entry]) -> Package:
    """Gives up as soon as the archive outgrows the limit."""
    out = io.BytesIO()

    def check_size() -> None:
        if out.tell() > MAX_PACKAGE:
            raise _too_large(source, {entry.name: entry.size for entry in entries})

    with zipfile.ZipFile(out, "w") as archive:
        for entry in entries:
            contents = entry.open() if entry.open else None
            if contents is None:
                archive.writestr(_header_of(entry), b"")
                continue
            with contents, archive.open(_header_of(entry), "w") as zipped:
                while block := contents.read(1 << 20):
                    zipped.write(block)
                    check_size()
    check_size()
    return zip_package(out.getvalue())


def _header_of(entry: _Entry) -> zipfile.ZipInfo:
    """Keeps no time, and of the mode only whether a file is executable, as git does."""
    if entry.open:
        header = zipfile.ZipInfo(entry.name)
        header.compress_type = zipfile.ZIP_DEFLATED
        mode = stat.S_IFREG | (0o755 if entry.mode & stat.S_IXUSR else 0o644)
    else:
        header = zipfile.ZipInfo(f"{entry.name}/")
        mode = stat.S_IFDIR | 0o755
    header.create_system = _UNIX
    header.external_attr = mode << 16
    header.file_size = entry.size
    return header


def _too_large(path: Path, sizes: dict[str, int]) -> Error:
    largest = sorted(sizes, key=lambda name: -sizes[name])[:_LARGEST_LISTED]
    listing = "".join(f"{_size_in_words(sizes[name]):>12}  {name}\n" for name in largest)
    return Error(
        f"the code in {path} is larger than the limit of {MAX_PACKAGE >> 20} MiB for stored code, when zipped. "
        f"Its largest files:\n{listing}List what Ray does not need in .rayignore, and put the rest in the image, "
        "on a volume, or at a remote URI such as s3://bucket/code.zip"
    )


def _size_in_words(size: int) -> str:
    return f"{size / (1 << 10):.1f} KiB" if size < 1 << 20 else f"{size / (1 << 20):.1f} MiB"

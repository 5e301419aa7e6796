"""Chooses the files of a directory's package. The rules are those of the Go package internal/workdir."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

# These mark a file of variables that is written to be shared, as .env.example is.
_EXAMPLE_WORDS = {"example", "examples", "sample", "template", "tmpl", "dist"}


class _Patterns:
    """The lines of one ignore file, which are relative to its directory."""

    def __init__(self, directory: Path, lines: Sequence[str]) -> None:
        self._directory = directory
        self._for_files = GitIgnoreSpec.from_lines(_usable(lines))
        # pathspec knows only files, so a directory is matched as one, by patterns without their last slash.
        self._for_directories = GitIgnoreSpec.from_lines(_usable(line.rstrip("/") for line in lines))

    def match(self, path: Path) -> bool:
        spec = self._for_directories if path.is_dir() else self._for_files
        return spec.match_file(path.relative_to(self._directory).as_posix())


@dataclass(frozen=True)
class _Level:
    """What the directories above one have said about it."""

    lineage: Sequence[Path]
    ignored: Sequence[_Patterns]
    # These are the lines of each .rayignore that ask for a .env file.
    asked_for: Sequence[_Patterns]


def default_excludes() -> list[str]:
    return os.environ.get("RAY_OVERRIDE_RUNTIME_ENV_DEFAULT_EXCLUDES", ".git,.venv,venv,__pycache__").split(",")


def list_files(root: Path, excludes: Sequence[str]) -> list[Path]:
    """Lists files and empty directories, in a fixed order. It follows links as Ray does, but not back into a parent."""
    kept = []
    left_out = []
    for path, is_private in _walk(root, _Level(lineage=[], ignored=[_Patterns(root, excludes)], asked_for=[])):
        if is_private:
            left_out.append(path.relative_to(root).as_posix())
        else:
            kept.append(path)

    if left_out:
        cure = "pass their variables as secret_env, or upload one with a line such as !.env in .rayignore"
        warnings.warn(f"these files in {root} may hold secrets, and are left out: {', '.join(left_out)}: {cure}", stacklevel=2)
    return kept


def _walk(directory: Path, above: _Level) -> Iterator[tuple[Path, bool]]:
    entries = sorted(directory.iterdir(), key=lambda entry: entry.name)
    if not entries and above.lineage:
        yield directory, False

    level = _enter(directory, above)
    for path in entries:
        # A broken link does not exist.
        if not os.path.exists(path) or any(patterns.match(path) for patterns in level.ignored):
            continue
        if path.is_file():
            yield path, _is_env_file(path.name) and not any(patterns.match(path) for patterns in level.asked_for)
        elif path.is_dir() and path.resolve() not in level.lineage:
            yield from _walk(path, level)


def _enter(directory: Path, above: _Level) -> _Level:
    skips_git = os.environ.get("RAY_RUNTIME_ENV_IGNORE_GITIGNORE") == "1"
    git_lines = [] if skips_git else _lines_of(directory / ".gitignore")
    ray_lines = _lines_of(directory / ".rayignore")
    # A wider line, such as !src/, asks for no .env file.
    requests = [line[1:] for line in ray_lines if line.startswith("!") and ".env" in line.rpartition("/")[2].lower()]

    return _Level(
        lineage=[*above.lineage, directory.resolve()],
        ignored=[*above.ignored, *(_Patterns(directory, lines) for lines in (git_lines, ray_lines) if lines)],
        asked_for=[*above.asked_for, _Patterns(directory, requests)] if requests else above.asked_for,
    )


def _lines_of(path: Path) -> list[str]:
    if not path.is_file():
        return []
    return [line.strip() for line in path.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")]


def _usable(lines: Iterable[str]) -> Iterator[str]:
    """Passes over a malformed line, as git does."""
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            yield line


def _is_env_file(name: str) -> bool:
    name = name.lower()
    is_named_so = name.endswith(".env") or name.startswith(".env.")
    return is_named_so and _EXAMPLE_WORDS.isdisjoint(re.split(r"[._-]", name))

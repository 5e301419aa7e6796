"""The end of an attempt's log, as the operator saved it, and how that joins what was streamed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from kubernetes import client

from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import NotFound, translated

# The operator ends a log with one of these if it could not read it after the job's end.
_NOTES = ("[the log may go on: the job had not been seen to end when this was read]", "[the log could not be read]")
_MAX_LINES = 500
_MAX_BYTES = 64 << 10
# This much text must match to join a saved log to the stream.
_OVERLAP = 200


@dataclass(frozen=True)
class SavedLog:
    text: str
    # The cluster tells which attempt it is of.
    cluster: str
    lacks_end: bool

    def may_lack_start(self) -> bool:
        # The last line may have no end, and bytes that are not UTF-8 were replaced by fewer.
        return self.text.count("\n") >= _MAX_LINES - 1 or len(self.text.encode()) >= _MAX_BYTES * 15 // 16


class Cursor:
    """How far a log has been passed on, while its stream can start again from the beginning."""

    def __init__(self) -> None:
        self._seen = 0
        self._passed = 0
        self._lines = 0
        self._last = ""

    def restart(self) -> None:
        self._seen = 0

    def take(self, text: str) -> str:
        """What is new in the stream's next text."""
        fresh = text[max(self._passed - self._seen, 0) :]
        self._seen += len(text)
        self._passed += len(fresh)
        self._lines += fresh.count("\n")
        self._last = (self._last + fresh)[-_OVERLAP:]
        return fresh

    def take_by_lines(self, texts: Iterable[str]) -> Iterator[str]:
        """What is new in another copy of the log, whose lines may differ. A line that was begun comes again, whole."""
        to_skip = self._lines
        if self.is_within_a_line():
            yield "\n"
        self._seen = self._passed
        for text in texts:
            *skipped, rest = text.split("\n", to_skip)
            to_skip -= len(skipped)
            if to_skip == 0:
                yield self.take(rest)

    def rest_of(self, saved: SavedLog) -> str | None:
        """The part of a saved log that comes after what was passed on, or None if the two do not meet."""
        text = with_plain_line_ends(saved.text)
        is_whole = not saved.may_lack_start()
        if is_whole and text[: self._passed].endswith(self._last):
            return text[self._passed :]
        if self._last and self._last in text:
            return text.rpartition(self._last)[2]
        # The operator masks secrets in what it saves, which changes the text of a line and leaves the count of lines.
        if is_whole:
            return "\n".join(text.split("\n")[self._lines :])
        return None

    def has_begun(self) -> bool:
        return self._passed > 0

    def is_within_a_line(self) -> bool:
        return self.has_begun() and not self._last.endswith("\n")


def with_plain_line_ends(text: str) -> str:
    """Changes line ends as Ray does in the stream."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_result(connection: client.ApiClient, namespace: str, job_name: str) -> Any:
    """The ConfigMap in which the operator keeps a job's exit code and log."""
    core = client.CoreV1Api(connection)
    with translated():
        return core.read_namespaced_config_map(f"{job_name}-result", namespace, _request_timeout=CALL_SECONDS)


def read(connection: client.ApiClient, job: Manifest) -> SavedLog | None:
    metadata = job["metadata"]
    try:
        result = read_result(connection, metadata["namespace"], metadata["name"])
    except NotFound:
        return None
    # That of an earlier job of the same name may not have been collected yet.
    if not any(owner.uid == metadata["uid"] for owner in result.metadata.owner_references or []):
        return None

    data = result.data or {}
    text = data.get("log", "")
    note = next((note for note in _NOTES if text.endswith(note)), "")
    return SavedLog(text[: len(text) - len(note)], data.get("rayClusterName", ""), lacks_end=bool(note))

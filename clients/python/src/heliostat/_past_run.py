"""One record of the history, with its lists and files."""

from __future__ import annotations

import codecs
import io
import re
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from heliostat._parts import part
from heliostat._recorder import Recorder
from heliostat._unpack import Unpacker
from heliostat.builders import Manifest
from heliostat.errors import Error, NotFound

_MAX_LOG = 32 << 20
_PIECE = 64 << 10
# A name with one of these could lead elsewhere on Windows, or command a terminal.
_ODD_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\\]")


class PastRun:
    def __init__(self, recorder: Recorder, run_id: str, among: int = 1) -> None:
        self._recorder = recorder
        self.id = run_id
        # This is how many runs its name could stand for.
        self.among = among
        self.record = recorder.get([run_id])

    def __str__(self) -> str:
        return f"run {self.id}, the latest of {self.among} of that name" if self.among > 1 else f"run {self.id}"

    def refresh(self) -> None:
        self.record = self._recorder.get([self.id])

    def objects(self) -> list[Manifest]:
        return list(self._recorder.get([self.id, "objects"])["items"] or [])

    def attempts(self, number: int | None = None) -> list[Manifest]:
        """All attempts with the latest first, or the one of that number."""
        attempts = [each for each in reversed(self.record.get("attempts") or []) if number in (None, each["number"])]
        if number is not None and not attempts:
            raise Error(f"attempt={number} is not an attempt of {self}: see the attempts of its record")
        return attempts

    def items(self, attempt: Manifest, name: str, search: str = "", limit: int = 0) -> list[Manifest]:
        try:
            page = self._recorder.get([self.id, "attempts", attempt["number"], name], {"search": search, "limit": limit})
        except NotFound:
            self.refresh()  # this fails if it is the whole record that has gone
            return []
        return list(page["items"] or [])

    def driver_log(self, attempts: Sequence[Manifest]) -> RecordedLog | None:
        """The log of the first of the attempts that has one. A cluster's is that of its latest job."""
        for attempt in attempts:
            for file in reversed(self.items(attempt, "files")):
                if file["role"] == "driver" and attempt.get("submission") in (None, file.get("submission")):
                    return RecordedLog(self._recorder, self, attempt, file)
        return None

    def download(self, attempt: Manifest, files: Sequence[tuple[str, Manifest]], directory: Path) -> list[Path]:
        """Writes each file under its name, which the job's own code may have chosen."""
        into = Unpacker(directory)
        for name, file in files:
            if not _is_plain(name):
                warnings.warn(f"{name!r} is left out, because it is not a safe name for a file", stacklevel=3)
                continue
            with self._recorder.open([self.id, "attempts", attempt["number"], "files", file["number"]]) as contents:
                into.add_file(name, contents)
        return sorted(into.files)

    def download_output(self, directory: Path) -> list[Path]:
        """What the latest attempt wrote. It is empty if the record has none."""
        for attempt in self.attempts()[:1]:
            for cut in part(attempt, "ray").get("cuts", []):
                if cut["what"] == "output":
                    warnings.warn(f"{self}: {cut['why']}", stacklevel=3)
            files = [(file["name"], file) for file in self.items(attempt, "files") if file["role"] == "output"]
            if files:
                return self.download(attempt, files, directory)
        return []


@dataclass(frozen=True)
class RecordedLog:
    """A driver's log. Its line ends are changed as Ray changes them."""

    recorder: Recorder
    run: PastRun
    attempt: Manifest
    file: Manifest

    def may_lack_end(self) -> bool:
        """It is true unless the head was read after the attempt's end."""
        pulled = part(self.attempt, "ray").get("pulled")
        end = self.attempt.get("end")
        return not pulled or not end or _whole_seconds(pulled) < _whole_seconds(end)

    def pieces(self, tail: int | None = None) -> Generator[str, None, None]:
        if tail == 0:
            return
        route = [self.run.id, "attempts", self.attempt["number"], "files", self.file["number"]]
        with self.recorder.open(route, {"tail": tail} if tail else None) as contents:
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(errors="replace"), translate=True)
            while data := contents.read(_PIECE):
                yield decoder.decode(data)
            yield decoder.decode(b"", final=True)

    def text(self, tail: int | None = None) -> str:
        too_large = Error(f"the log is larger than {_MAX_LOG >> 20} MiB: read it with jobs.follow, or download it")
        if tail is None and self.file["size"] > _MAX_LOG:
            raise too_large

        text = io.StringIO()
        with closing(self.pieces(tail)) as pieces:
            for piece in pieces:
                text.write(piece)
                if text.tell() > _MAX_LOG:
                    raise too_large
        if not tail:
            return text.getvalue()
        # The recorder counts only line feeds, and carriage returns have become more of them.
        text.seek(0)
        return "".join(text.readlines()[-tail:])


def _whole_seconds(time: str) -> datetime:
    return datetime.strptime(re.sub(r"\.\d+", "", time), "%Y-%m-%dT%H:%M:%S%z")


def _is_plain(name: str) -> bool:
    """Whether a name leads only downwards."""
    climbs = any(step in ("", ".", "..") for step in name.split("/"))
    return not climbs and not Path(name).drive and not _ODD_CHARACTER.search(name)

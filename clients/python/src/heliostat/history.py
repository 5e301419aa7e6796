"""The recorded runs of jobs and clusters, which outlive their objects."""

from __future__ import annotations

import builtins
import os
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from http import HTTPStatus
from pathlib import Path

from kubernetes import client

from heliostat import _owner
from heliostat._past_run import PastRun
from heliostat._recorder import Recorder
from heliostat.builders import Manifest
from heliostat.errors import Error, NotFound

_OUTCOMES = ("Running", "Suspended", "Succeeded", "Failed", "Stopped", "Ended", "Unknown")
_KINDS = ("RayJob", "RayCluster")
_LISTS = ("jobs", "nodes", "actors", "tasks", "failed-tasks", "files")


class History:
    """The past runs of one namespace. A `run` is an ID, or a name, which stands for its latest run."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        self._connection = connection
        self._namespace = namespace
        self._recorder = Recorder(connection, namespace)

    def list(
        self,
        search: str = "",
        *,
        name: str = "",
        kind: str | None = None,
        outcome: str | Sequence[str] = (),
        owner: str | None = None,
        mine: bool = False,
        since: datetime | timedelta | None = None,
        until: datetime | timedelta | None = None,
        limit: int | None = 100,
    ) -> builtins.list[Manifest]:
        """Lists summaries of runs, with the latest start first. A timedelta is a time that long ago."""
        outcomes = [outcome] if isinstance(outcome, str) else outcome
        _check_count("limit", limit)
        owner = _owner.chosen(self._connection, owner, mine)
        query = {
            "search": search,
            "name": name,
            "kind": kind and _one_of("kind", kind, _KINDS),
            "outcome": [_one_of("outcome", each, _OUTCOMES) for each in outcomes],
            "owner": owner,
            "since": _time_of("since", since),
            "until": _time_of("until", until),
        }

        # The recorder cannot choose the runs that have no owner.
        page = {"limit": 0 if limit is None or owner == "" else limit}
        runs = self._recorder.get([], {**{key: value for key, value in query.items() if value}, **page})["items"] or []
        return [run for run in runs if owner != "" or not run.get("owner")][:limit]

    def get(self, run: str) -> Manifest:
        """A run's record: its outcome and cause, diagnosis, attempts, pods, events and usage, and what it lacks."""
        return self._find(run).record

    def objects(self, run: str) -> builtins.list[Manifest]:
        """The last seen copies of a run's Ray objects, without their secret values."""
        return self._find(run).objects()

    def items(
        self, run: str, of: str, *, attempt: int | None = None, search: str = "", limit: int | None = None
    ) -> builtins.list[Manifest]:
        """An attempt's jobs, nodes, actors, tasks, failed-tasks or files. The default attempt is the latest."""
        of = _one_of("of", of, _LISTS)
        _check_count("limit", limit)
        found = self._find(run)
        attempts = found.attempts(attempt)
        return found.items(attempts[0], of, search, limit or 0)[:limit] if attempts else []

    def logs(self, run: str, *, attempt: int | None = None, tail: int | None = None) -> str:
        """The driver's log, or its last lines. The default attempt is the latest that has a log."""
        _check_count("tail", tail)
        found = self._find(run)
        log = found.driver_log(found.attempts(attempt))
        if log is None:
            raise Error(f"the history has no driver's log of {found}: its record says what happened")
        return log.text(tail)

    def download_logs(self, run: str, directory: str | os.PathLike[str], *, attempt: int | None = None) -> builtins.list[Path]:
        """Copies an attempt's logs to a directory for each pod, and returns the files. The default attempt is the latest."""
        found = self._find(run)
        attempts = found.attempts(attempt)
        if not attempts:
            return []
        logs = [file for file in found.items(attempts[0], "files") if file["role"] != "output"]
        named = [(f"{file.get('pod', 'unknown-pod')}/{file['name']}", file) for file in logs]
        return found.download(attempts[0], named, Path(directory))

    def download_output(self, run: str, directory: str | os.PathLike[str]) -> builtins.list[Path]:
        """Copies what a job's latest attempt wrote to $HELIOSTAT_OUTPUT_DIR, and returns the files."""
        return self._find(run).download_output(Path(directory))

    def _find(self, name: str) -> PastRun:
        """An ID fits better than a run's own name, and that than the name of its parent or of one of its clusters."""
        runs = self.list(name=name, limit=None) if name else []
        fitting = [run for run in runs if run["id"] == name] or [run for run in runs if run["name"] == name] or runs
        if not fitting:
            raise NotFound(f"no run of {name!r} is recorded in the namespace {self._namespace}", HTTPStatus.NOT_FOUND.value)
        return PastRun(self._recorder, fitting[0]["id"], len(fitting))


def _one_of(argument: str, word: str, known: Sequence[str]) -> str:
    for each in known:
        if each.lower() == word.lower():
            return each
    raise Error(f"{argument}={word!r} is unknown: use one of {', '.join(known)}")


def _check_count(argument: str, count: int | None) -> None:
    if count is not None and count < 0:
        raise Error(f"{argument}={count} is negative: give a number, or None for all")


def _time_of(argument: str, time: datetime | timedelta | None) -> str:
    """A datetime without a zone is local."""
    if time is None:
        return ""
    if isinstance(time, timedelta):
        time = datetime.now(timezone.utc) - time
    if not isinstance(time, datetime):
        raise Error(f"{argument}={time!r} is not a time: pass a datetime, or a timedelta for that long ago")
    return time.astimezone(timezone.utc).isoformat()

"""What a job's methods take from the history, once the job or its cluster has gone."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from kubernetes import client

from heliostat._dashboard import id_of
from heliostat._parts import part
from heliostat._past_run import PastRun, RecordedLog
from heliostat._recorder import Recorder
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Failed, NotFound

POLL_SECONDS = 0.5
# The recorder takes its last snapshot of a deleted job within this time.
CLOSING_SECONDS = 35
_ID_SUFFIX = 8


class JobHistory:
    """Each method gives None where there is no history to fall back on."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        self._recorder = Recorder(connection, namespace)
        # This has the ID of the run that each name last stood for.
        self._seen: dict[str, str] = {}

    def note(self, job: Manifest) -> None:
        """Keeps an earlier job's success from passing for that of this one, if the recorder misses it."""
        if "uid" in job["metadata"]:
            self._seen[job["metadata"]["name"]] = _id_of_run(job)

    def of_job(self, job: Manifest) -> PastRun | None:
        """The run of this very job, and never that of another of the same name."""
        with _optional():
            return PastRun(self._recorder, _id_of_run(job))
        return None

    def of_gone(self, name: str) -> PastRun | None:
        """The run of an ID, or of a job that no longer exists: the one that was seen, or else the latest of that name."""
        with _optional():
            run = PastRun(self._recorder, self._seen[name]) if name in self._seen else self._latest(name)
            if run and (run.id != name or run.record.get("deleted")):
                _await_closing(run)
            return run
        return None

    def _latest(self, name: str) -> PastRun | None:
        runs = self._recorder.get([], {"name": name, "kind": "RayJob", "limit": 0})["items"] or []
        fitting = [run for run in runs if run["id"] == name] or [run for run in runs if run["name"] == name]
        return PastRun(self._recorder, fitting[0]["id"], len(fitting)) if fitting else None

    def latest_log(self, job: Manifest) -> RecordedLog | None:
        run = self.of_job(job)
        with _optional():
            return run.driver_log(run.attempts()) if run else None
        return None

    def log_of_attempt(self, job: Manifest) -> RecordedLog | None:
        """Names tell the job's present attempt, since a record numbers only those that the recorder saw."""
        run = self.of_job(job)
        if run is None:
            return None
        names = (part(job, "status").get("rayClusterName"), id_of(job))
        with _optional():
            return run.driver_log([each for each in run.attempts() if (each.get("cluster"), each.get("submission")) == names])
        return None


def _id_of_run(job: Manifest) -> str:
    return f"{job['metadata']['name']}-{job['metadata']['uid'][:_ID_SUFFIX]}"


@contextmanager
def _optional() -> Iterator[None]:
    """It is silent about a refusal, because a caller who may not read the ticket gets one even where history is off."""
    try:
        yield
    except ApiError as error:
        if error.code not in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
            warnings.warn(f"the history cannot be read: {error}", stacklevel=5)


def _await_closing(run: PastRun) -> None:
    deadline = time.monotonic() + CLOSING_SECONDS
    while not run.record.get("closed"):
        if time.monotonic() > deadline:
            warnings.warn(f"the recorder has not finished {run}, so its record may be incomplete", stacklevel=4)
            return
        time.sleep(POLL_SECONDS)
        run.refresh()


def announce(what: str, run: PastRun) -> None:
    warnings.warn(f"from the history: {what} of {run}", stacklevel=3)


def announce_log(log: RecordedLog) -> None:
    attempts = log.run.record["attemptCount"]
    announce(
        f"the driver's log in attempt {log.attempt['number']} of {attempts}" if attempts > 1 else "the driver's log", log.run
    )
    if log.file.get("omitted"):
        warnings.warn(f"the log lacks {log.file['omitted']} bytes that were not recorded: a line marks each gap", stacklevel=3)


def outcome_of(run: PastRun, gone: NotFound) -> Manifest:
    """The last seen copy of a job that succeeded. Raises Failed for one that did not."""
    record = run.record
    outcome = record["outcome"]
    if outcome not in ("Succeeded", "Failed", "Stopped"):
        raise NotFound(f"{gone}, and the history does not have the end of {run}: its outcome is {outcome}", gone.code)

    announce("the outcome", run)
    try:
        objects = run.objects()
    except NotFound:
        objects = []
    bare = {"kind": "RayJob", "metadata": {key: record[key] for key in ("namespace", "name", "uid")}}
    job = next((each for each in objects if each.get("kind") == "RayJob"), bare)
    if outcome == "Succeeded":
        return job

    # A script gets the same reason as if the job still existed.
    reason = "Stopped" if outcome == "Stopped" else str(part(job, "status").get("reason") or record.get("cause", outcome))
    raise Failed(f"RayJob {record['name']}: {record.get('cause', reason)}: {record.get('message', '')}", reason, job)

"""The calls that only jobs have."""

from __future__ import annotations

import builtins
import os
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

from kubernetes import client

from heliostat import _job_copies, _job_history, _job_log, _job_output, states
from heliostat._parts import part
from heliostat._past_run import PastRun, RecordedLog
from heliostat._pooled import pool_of
from heliostat.builders import Manifest
from heliostat.errors import Error, MissingRight, NotFound
from heliostat.pools import Pools
from heliostat.resource import Resource


class Jobs(Resource):
    """The RayJobs of one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        super().__init__(connection, namespace, "rayjobs")
        self._history = _job_history.JobHistory(connection, namespace)

    def create(self, manifest: Manifest, *, defaults: bool = True) -> Manifest:
        """Creates a job as any other object. Once it is deleted, its name stands for this run in the history."""
        job = super().create(manifest, defaults=defaults)
        self._history.note(job)
        return job

    def logs(self, name: str) -> str:
        """The output of a job's latest attempt so far. Once its cluster has gone, that is the recorded log, or the saved end."""
        try:
            job = self.get(name)
        except NotFound as gone:
            return self._log_of_gone(name, gone).text()
        self._history.note(job)
        return _job_log.read(self._connection, self._history, job)

    def follow(self, name: str, timeout: float | None = None) -> Generator[str, None, None]:
        """Yields a job's output line by line, through all its attempts, until it has ended. `wait` tells how it ended."""
        try:
            job = self.get(name)
        except NotFound as gone:
            return _job_log.split_into_lines(self._log_of_gone(name, gone).pieces())
        self._history.note(job)
        return _job_log.Follower(self._connection, self, self._history, job, timeout).lines()

    def _log_of_gone(self, name: str, gone: NotFound) -> RecordedLog:
        run = self._history.of_gone(name)
        if run is None:
            raise gone
        log = run.driver_log(run.attempts())
        if log is None:
            raise NotFound(f"{gone}, and the history has no driver's log of {run}", gone.code)
        _job_history.announce_log(log)
        if log.may_lack_end():
            warnings.warn(f"{run}: {_job_log.LACKS_END}", stacklevel=3)
        return log

    def wait(self, name: str, timeout: float | None = None, *, until: Callable[[Manifest], bool] | None = None) -> Manifest:
        """Waits until a job has succeeded, or until `until` is true of it. A deleted job's outcome comes from the history."""
        if until is not None:
            return super().wait(name, timeout, until=self._noting(until))

        try:
            return super().wait(name, timeout, until=self._noting(states.succeeded))
        except NotFound as gone:
            run = self._history.of_gone(name)
            if run is None:
                raise
            return _job_history.outcome_of(run, gone)

    def stop(self, name: str, *, wait: bool = True, timeout: float | None = None) -> Manifest:
        """Stops a job for good. The RayJob and its saved log stay, and a job that has ended is left as it is."""
        if wait:
            self._require(name, "get", "patch", "list", "watch")
        job = self.get(name)
        self._history.note(job)
        if not part(job, "status").get("endTime"):
            job = self.patch(name, {"spec": {"stop": True}})

        if wait:
            # A job with no time to live may be deleted as it ends.
            with suppress(NotFound):
                job = self.wait(name, timeout, until=_has_ended_and_saved)
        return job

    def rerun(self, name: str, new_name: str | None = None) -> Manifest:
        """Creates a job with the same spec and code, and returns it."""
        old = self.get(name)
        if old["spec"].get("submissionMode") == "InteractiveMode":
            raise Error(f"rayjobs/{name} was sent from its submitter's machine, so its code is not stored: submit it again")

        shared = part(old, "spec", "clusterSelector").get("ray.io/cluster")
        if shared:
            Resource(self._connection, self._namespace, "rayclusters").get(shared)
        pool = pool_of(old["spec"])
        if pool:
            # A job can use a pool that its maker may not read.
            with suppress(MissingRight):
                Pools(self._connection, self._namespace).get(pool)
        return self.create(_job_copies.rerun_of(self._connection, old, new_name), defaults=False)

    def download_output(self, name: str, directory: str | os.PathLike[str], timeout: float | None = None) -> builtins.list[Path]:
        """Waits for a job's end, however it ends, and copies what it wrote to $HELIOSTAT_OUTPUT_DIR. It returns the files."""
        try:
            job = self.wait(name, timeout, until=_job_output.is_settled)
        except NotFound as gone:
            return _recorded_output(self._history.of_gone(name), Path(directory), gone)
        try:
            return _job_output.download(self._connection, self, job, Path(directory))
        except (NotFound, _job_output.Gone) as gone:
            return _recorded_output(self._history.of_job(job), Path(directory), gone)

    def _noting(self, condition: Callable[[Manifest], bool]) -> Callable[[Manifest], bool]:
        def note_and_test(job: Manifest) -> bool:
            self._history.note(job)
            return condition(job)

        return note_and_test


def _recorded_output(run: PastRun | None, directory: Path, gone: Error) -> list[Path]:
    files = run.download_output(directory) if run else []
    if run is None or not files:
        raise gone
    _job_history.announce("the output", run)
    return files


def _has_ended_and_saved(job: Manifest) -> bool:
    status = part(job, "status")
    return bool(status.get("endTime")) and not status.get("savingResult")

"""The calls that only jobs have."""

from __future__ import annotations

import builtins
import os
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from kubernetes import client

from heliostat import _job_copies, _job_log, _job_output
from heliostat._parts import part
from heliostat.builders import Manifest
from heliostat.errors import Error, NotFound
from heliostat.resource import Resource


class Jobs(Resource):
    """The RayJobs of one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        super().__init__(connection, namespace, "rayjobs")

    def logs(self, name: str) -> str:
        """The output of a job's latest attempt so far. Once its cluster has gone, that is the saved end of it."""
        return _job_log.read(self._connection, self.get(name))

    def follow(self, name: str, timeout: float | None = None) -> Generator[str, None, None]:
        """Yields a job's output line by line, through all its attempts, until it has ended. `wait` tells how it ended."""
        return _job_log.Follower(self._connection, self, self.get(name), timeout).lines()

    def stop(self, name: str, *, wait: bool = True, timeout: float | None = None) -> Manifest:
        """Stops a job for good. The RayJob and its saved log stay, and a job that has ended is left as it is."""
        if wait:
            self._require(name, "get", "patch", "list", "watch")
        job = self.get(name)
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
        return self.create(_job_copies.rerun_of(self._connection, old, new_name), defaults=False)

    def download_output(self, name: str, directory: str | os.PathLike[str], timeout: float | None = None) -> builtins.list[Path]:
        """Waits for a job's end, however it ends, and copies what it wrote to $HELIOSTAT_OUTPUT_DIR. It returns the files."""
        job = self.wait(name, timeout, until=_job_output.is_settled)
        return _job_output.download(self._connection, self, job, Path(directory))


def _has_ended_and_saved(job: Manifest) -> bool:
    status = part(job, "status")
    return bool(status.get("endTime")) and not status.get("savingResult")

"""RayJobs. Waits watch, so `delay_between_attempts` has no effect."""

from __future__ import annotations

from typing import Any

from heliostat.builders import Manifest

from python_client import constants
from python_client.lenient import LenientApi

# These are Ray's own words, as in status.jobStatus.
TERMINAL_JOB_STATUSES = ["STOPPED", "SUCCEEDED", "FAILED"]
# Suspended is no end: a job is suspended while it waits in a queue.
_ENDS = ("Complete", "Failed", "ValidationFailed")


class RayjobApi(LenientApi):
    plural = constants.JOB_PLURAL

    def submit_job(self, k8s_namespace: str = "default", job: Manifest | None = None) -> Any:
        return self._create(k8s_namespace, job or {})

    def get_job(self, name: str, k8s_namespace: str = "default") -> Any:
        return self._try(k8s_namespace, lambda jobs: jobs.get(name))

    def list_jobs(self, k8s_namespace: str = "default") -> Any:
        return self._list(k8s_namespace)

    def get_job_status(
        self, name: str, k8s_namespace: str = "default", timeout: float = 60, delay_between_attempts: float = 5
    ) -> Any:
        return self._status(name, k8s_namespace, timeout)

    def wait_until_job_running(
        self, name: str, k8s_namespace: str = "default", timeout: float = 60, delay_between_attempts: float = 5
    ) -> bool:
        return self._stage(name, k8s_namespace, timeout, "Running") == "Running"

    def wait_until_job_finished(
        self, name: str, k8s_namespace: str = "default", timeout: float = 60, delay_between_attempts: float = 5
    ) -> bool:
        """True once the job has ended, whether it succeeded or not."""
        return self._stage(name, k8s_namespace, timeout) in ("Complete", "Failed")

    def suspend_job(self, name: str, k8s_namespace: str = "default") -> bool:
        return bool(self._try(k8s_namespace, lambda jobs: jobs.suspend(name)))

    def resubmit_job(self, name: str, k8s_namespace: str = "default") -> bool:
        return bool(self._try(k8s_namespace, lambda jobs: jobs.resume(name)))

    def delete_job(self, name: str, k8s_namespace: str = "default") -> bool:
        return self._delete(name, k8s_namespace) is not None

    def _stage(self, name: str, namespace: str, timeout: float, *wanted: str) -> str | None:
        """Waits for a wanted stage or an end, and returns the stage. It is None after an error or a timeout."""

        def reached(found: Manifest) -> bool:
            return found.get("status", {}).get("jobDeploymentStatus") in _ENDS + wanted

        found = self._try(namespace, lambda jobs: jobs.wait(name, timeout, until=reached))
        return found["status"]["jobDeploymentStatus"] if found else None

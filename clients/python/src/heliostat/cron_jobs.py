"""The calls that only cron jobs have."""

from __future__ import annotations

from kubernetes import client

from heliostat import _deploy, _job_copies
from heliostat.builders import Manifest
from heliostat.errors import Error
from heliostat.resource import Resource

_ENDED_STAGES = ("Complete", "Failed", "ValidationFailed")


class CronJobs(_deploy.Deployable):
    """The RayCronJobs of one namespace."""

    def __init__(self, connection: client.ApiClient, namespace: str) -> None:
        super().__init__(connection, namespace, "raycronjobs")
        self._jobs = Resource(connection, namespace, "rayjobs")

    def deploy(self, manifest: Manifest, *, defaults: bool = True) -> Manifest:
        """Creates a cron job, or replaces the fields of its spec that the manifest has. Runs that have begun go on."""
        name = self._name_to_deploy(manifest)

        def write() -> Manifest:
            current = self._find(name)
            if current is None:
                return self.create(manifest, defaults=defaults)
            return self._write("replace", name, body=self._updated(current, manifest, defaults))

        return self._despite_conflicts(name, write)

    def run(self, name: str) -> Manifest:
        """Starts a run now, even if the cron job is suspended, and returns its RayJob."""
        cron = self._get_to_edit(name)
        self._check_concurrency(cron)
        return self._jobs.create(_job_copies.run_of(cron), defaults=False)

    def _check_concurrency(self, cron: Manifest) -> None:
        """Refuses under Replace too, since a trial run should not delete a scheduled one unasked."""
        policy = cron["spec"].get("concurrencyPolicy")
        if policy not in ("Forbid", "Replace"):
            return

        # status.active may not have a run that was made a moment ago.
        runs = self._jobs.list(f"{_job_copies.CRON_JOB_LABEL}={cron['metadata']['name']}")
        active = [run["metadata"]["name"] for run in runs if _is_active_run(run, cron)]
        other = active[0] if active else cron.get("status", {}).get("startingJob")
        if other:
            raise Error(f"rayjobs/{other} is still active, and concurrencyPolicy is {policy}: wait for it, or stop it")


def _is_active_run(job: Manifest, cron: Manifest) -> bool:
    is_its_own = any(owner["uid"] == cron["metadata"]["uid"] for owner in job["metadata"].get("ownerReferences", []))
    has_ended = job.get("status", {}).get("jobDeploymentStatus") in _ENDED_STAGES
    return is_its_own and not has_ended and not job["metadata"].get("deletionTimestamp")

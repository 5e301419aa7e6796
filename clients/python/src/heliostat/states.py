"""What an object's status means to someone who waits."""

from __future__ import annotations

from heliostat.builders import Manifest
from heliostat.errors import Failed


def _condition(found: Manifest, kind: str) -> Manifest:
    return next((each for each in found.get("status", {}).get("conditions", []) if each["type"] == kind), {})


def _current(found: Manifest, kind: str) -> Manifest:
    """A condition that was written before the last edit says nothing about it."""
    condition = _condition(found, kind)
    return condition if condition.get("observedGeneration", 0) >= found["metadata"]["generation"] else {}


def _failed(found: Manifest, reason: str, message: str) -> Failed:
    return Failed(f"{found['kind']} {found['metadata']['name']}: {reason}: {message}", reason, found)


def cause(found: Manifest) -> str:
    """Why the object is where it is."""
    status = found.get("status", {})
    why = status if found["kind"] == "RayService" else _condition(found, "Ready") or _condition(found, "Complete")
    return f"{why['reason']}: {why.get('message', '')}" if why.get("reason") else "it has no status: is the operator running?"


def ready(found: Manifest) -> bool:
    """Whether a cluster, service or cron job does what its latest spec asks."""
    invalid, condition, status = _current(found, "SpecInvalid"), _current(found, "Ready"), found.get("status", {})
    if invalid.get("status") == "True":
        raise _failed(found, invalid["reason"], invalid["message"])
    if condition.get("reason") in ("InvalidRayCronJobSpec", "InitializingTimeout"):
        raise _failed(found, condition["reason"], condition["message"])
    if found["kind"] != "RayService":
        return condition.get("status") == "True"
    abandoned = _current(found, "UpgradeFailed")
    if abandoned.get("status") == "True":
        raise _failed(found, abandoned["reason"], abandoned["message"])
    return condition.get("status") == "True" and status.get("reason") == "Serving"


def succeeded(found: Manifest) -> bool:
    """Whether a job has ended well."""
    status = found.get("status", {})
    stage, current = status.get("jobDeploymentStatus"), status.get("observedGeneration", 0) >= found["metadata"]["generation"]
    if stage == "Failed" or stage == "ValidationFailed" and current:
        raise _failed(found, status.get("reason", stage), status.get("message", ""))
    if stage == "Complete" and status.get("jobStatus") == "STOPPED":
        raise _failed(found, "Stopped", "the job was stopped through Ray")
    return bool(stage == "Complete")

"""What an object's status means to someone who waits."""

from __future__ import annotations

from heliostat.builders import Manifest
from heliostat.errors import Failed

# A Ready condition with one of these reasons does not become true by waiting.
_FINAL_REASONS = ("InvalidRayCronJobSpec", "InvalidRayClusterPoolSpec", "InitializingTimeout")


def cause(found: Manifest) -> str:
    """Why the object is where it is."""
    if found["kind"] == "RayService":
        why = _status(found)
    else:
        why = _condition(found, "Ready") or _condition(found, "Complete")

    if not why.get("reason"):
        return "it has no status: is the operator running?"
    return f"{why['reason']}: {why.get('message', '')}"


def ready(found: Manifest) -> bool:
    """Whether a cluster, service, cron job or pool does what its latest spec asks. Raises Failed if it never will."""
    _raise_if_true(found, "SpecInvalid")

    condition = _current_condition(found, "Ready")
    if condition.get("reason") in _FINAL_REASONS:
        raise _failed(found, condition["reason"], condition["message"])
    if found["kind"] != "RayService":
        return _is_true(condition)

    _raise_if_true(found, "UpgradeFailed")
    is_rolling_out = _condition(found, "RolledOut").get("status") == "False"
    return _is_true(condition) and _status(found).get("reason") == "Serving" and not is_rolling_out


def succeeded(found: Manifest) -> bool:
    """Whether a job has ended well. Raises Failed if it has ended otherwise."""
    status = _status(found)
    stage = status.get("jobDeploymentStatus")

    # A job that is told to stop ends at once, while its driver still runs and its log is not yet saved.
    if status.get("reason") == "Stopped" and status.get("savingResult") and not found["metadata"].get("deletionTimestamp"):
        return False

    still_invalid = stage == "ValidationFailed" and _is_current(found, status)
    if stage == "Failed" or still_invalid:
        raise _failed(found, str(status.get("reason", stage)), status.get("message", ""))
    if stage == "Complete" and status.get("jobStatus") == "STOPPED":
        raise _failed(found, "Stopped", "the job was stopped through Ray")
    return bool(stage == "Complete")


def _status(found: Manifest) -> Manifest:
    status: Manifest = found.get("status", {})
    return status


def _condition(found: Manifest, kind: str) -> Manifest:
    conditions = _status(found).get("conditions", [])
    return next((each for each in conditions if each["type"] == kind), {})


def _is_true(condition: Manifest) -> bool:
    return condition.get("status") == "True"


def _is_current(found: Manifest, report: Manifest) -> bool:
    """Whether a status or a condition was written after the object's last edit."""
    return bool(report.get("observedGeneration", 0) >= found["metadata"]["generation"])


def _current_condition(found: Manifest, kind: str) -> Manifest:
    condition = _condition(found, kind)
    return condition if _is_current(found, condition) else {}


def _raise_if_true(found: Manifest, kind: str) -> None:
    condition = _current_condition(found, kind)
    if _is_true(condition):
        raise _failed(found, condition["reason"], condition["message"])


def _failed(found: Manifest, reason: str, message: str) -> Failed:
    return Failed(f"{found['kind']} {found['metadata']['name']}: {reason}: {message}", reason, found)

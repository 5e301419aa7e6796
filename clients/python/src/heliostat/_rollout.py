"""What a service's status says about the version in its spec."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from heliostat import _stored
from heliostat._local_code import parse_mapping
from heliostat._parts import part
from heliostat.builders import Manifest
from heliostat.errors import Error, Failed

# The operator is given this long to notice that code has just been stored again.
_STORED_CODE_PATIENCE_SECONDS = 15
_TRACEBACK_LINES = 12
# A node has a package's files in such a directory.
_UNPACKED_CODE = re.compile(r"/\S*/runtime_resources/\w+_files/[^/\s]+/")
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Rollout:
    """One version of a service, from its write until it serves or fails."""

    def __init__(self, service: Manifest) -> None:
        # Kueue edits the cluster's config, so that tells nothing of the version.
        self._config = service["spec"].get("serveConfigV2", "")
        self._began = time.monotonic()

    def is_done(self, service: Manifest) -> bool:
        """Raises Failed if the version will not serve."""
        status = part(service, "status")
        if service["spec"].get("serveConfigV2", "") != self._config:
            raise _failed(service, "Superseded", "somebody has given it another version meanwhile")
        if not _is_observed(service):
            return False

        if _stored.PACKAGE_URI.search(self._config) and not _condition(service, "RolledOut"):
            raise _failed(service, "OperatorTooOld", "the operator is too old to hand stored code to Ray: have it upgraded")

        stalled = _condition(service, "Stalled")
        is_early = time.monotonic() - self._began < _STORED_CODE_PATIENCE_SECONDS
        may_pass = stalled.get("reason") == "StoredCodeMissing" and is_early
        if stalled.get("status") == "True" and not may_pass:
            raise _failed(service, stalled["reason"], _why_stalled(service, stalled))
        if status.get("reason") == "ClusterOutdated":
            raise _failed(service, status["reason"], status.get("message", ""))
        return _serves(service)


def has_served(service: Manifest) -> bool:
    """Whether the spec's version has served, even if its cluster is down now."""
    return _is_observed(service) and (_is(service, "RolledOut", "True") or _serves(service))


def meaning_of(config: str) -> Manifest | None:
    """It is None for a Serve config that cannot be read."""
    with suppress(Error):
        return parse_mapping(config, "serveConfigV2")
    return None


def _serves(service: Manifest) -> bool:
    status = part(service, "status")
    unfinished = _is(service, "Reconciling", "True") or _is(service, "Stalled", "True") or _is(service, "RolledOut", "False")
    if unfinished or status.get("reason") == "ClusterOutdated":
        return False

    # Without proxies a service is never Ready.
    if (meaning_of(service["spec"].get("serveConfigV2", "")) or {}).get("proxy_location") == "Disabled":
        return bool(part(status, "activeServiceStatus").get("rayClusterName"))
    return _is(service, "Ready", "True")


def _is_observed(service: Manifest) -> bool:
    return bool(part(service, "status").get("observedGeneration") == service["metadata"]["generation"])


def _condition(service: Manifest, kind: str) -> Manifest:
    return next((each for each in part(service, "status").get("conditions", []) if each["type"] == kind), {})


def _is(service: Manifest, kind: str, status: str) -> bool:
    return _condition(service, kind).get("status") == status


def _why_stalled(service: Manifest, stalled: Manifest) -> str:
    cluster = part(service, "status", "pendingServiceStatus")
    if not cluster.get("rayClusterName"):
        cluster = part(service, "status", "activeServiceStatus")
    failures = _failures_on(cluster) if stalled["reason"] == "ApplicationDeployFailed" else []
    return "\n".join(failures) or str(stalled.get("message", ""))


def _failures_on(cluster: Manifest) -> list[str]:
    """Quotes a deployment's error if there is one, since its application then only names it."""
    failures = []
    for name, application in _failed_in(cluster, "applicationStatuses"):
        own = [
            f"deployment {deployment} of application {name} failed to start:\n{_quote_end(status)}"
            for deployment, status in _failed_in(application, "serveDeploymentStatuses")
        ]
        failures += own or [f"application {name} failed:\n{_quote_end(application)}"]
    return failures


def _failed_in(parent: Manifest, key: str) -> list[tuple[str, Manifest]]:
    return [(name, each) for name, each in sorted(part(parent, key).items()) if each.get("status") == "DEPLOY_FAILED"]


def _quote_end(status: Manifest) -> str:
    """The end of a traceback, from the user's first frame on, with paths as the user knows them."""
    lines = [line for line in status.get("message", "").split("\n") if line.strip()]
    first = next((index for index, line in enumerate(lines) if _UNPACKED_CODE.search(line)), 0)
    return "\n".join(f"  | {_UNPACKED_CODE.sub('', line)}" for line in lines[first:][-_TRACEBACK_LINES:])


def _what_serves(service: Manifest) -> str:
    active = part(service, "status", "activeServiceStatus")
    if not active.get("rayClusterName") or not _is(service, "Ready", "True"):
        return "Nothing is serving."
    if _failures_on(active):
        return "It was deployed in place, so only the earlier replicas that Serve has not stopped still answer."
    return f"The earlier version is still serving, on RayCluster {active['rayClusterName']}. Deploy again, or roll back."


def _failed(service: Manifest, reason: str, why: str) -> Failed:
    message = f"the new version of rayservices/{service['metadata']['name']} does not serve: {why}\n{_what_serves(service)}"
    return Failed(_CONTROLS.sub("", message), reason, service)

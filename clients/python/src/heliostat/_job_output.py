"""Fetches what a job wrote to its output directory. The steps are those of docs/rayjob.md."""

from __future__ import annotations

import io
import tarfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from kubernetes import client

from heliostat import _channel, _exec, _rights, _stored, states
from heliostat._parts import part
from heliostat._store import Store
from heliostat._timeouts import CALL_SECONDS
from heliostat._unpack import Unpacker
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, translated
from heliostat.resource import Resource

_FETCHED = "heliostat.ray.io/output-fetched"
_LONGEST_KEEP_SECONDS = 3600
# A download asks for more time this long before its cluster would go.
_EXTENSION_MARGIN_SECONDS = 60

# This runs in a pod, since Ray's dashboard would give up on a file after 5 minutes. It takes what the operator would:
# a link to a file as that file, and a link to a directory as an empty one.
_ARCHIVE_OUTPUT = r"""[ -d "$1" ] || exit 0; cd "$1" || exit 2
find . \( -xtype d -o -xtype f -readable \) -print0 | tar -chf - --hard-dereference --no-recursion --null -T - || [ $? = 1 ]"""

_FAILURES: tuple[type[Exception], ...] = (Error, tarfile.TarError, *_channel.BROKEN)


class Gone(Error):
    """Neither the operator nor the cluster has the output any more."""


def is_settled(job: Manifest) -> bool:
    """Whether the job has ended, and the operator has said where its output is."""
    status = part(job, "status")
    if job["spec"].get("output") is None and "output" not in status:
        raise Error(f"rayjobs/{job['metadata']['name']} keeps no output: build the job with output=True")
    if status.get("jobDeploymentStatus") == "ValidationFailed":
        states.succeeded(job)
    return bool(status.get("endTime")) and part(status, "output").get("state") not in ("Pending", "Saving")


def download(connection: client.ApiClient, jobs: Resource, job: Manifest, directory: Path) -> list[Path]:
    name = job["metadata"]["name"]
    output = part(job, "status", "output")
    state = output.get("state")
    message = output.get("message", "")
    if not state:
        raise Error(f"rayjobs/{name} has no output: it never had a cluster, or spec.output was set after it started")
    if state not in ("Saved", "OnCluster", "Empty"):
        raise Gone(f"the output of rayjobs/{name} is gone ({state}): {message}")

    into = Unpacker(directory)
    if state == "Saved":
        into.unpack_zip(_saved_package(connection, job))
    if state == "OnCluster":
        with _cluster_kept(jobs, job):
            _fetch_from_pods(connection, job, into)
    elif message:
        warnings.warn(f"rayjobs/{name}: {message}", stacklevel=3)

    if state == "OnCluster" or output.get("keptUntil"):
        # Without this, the operator only waits until keptUntil.
        with suppress(ApiError):
            jobs.patch(name, {"metadata": {"annotations": {_FETCHED: job["metadata"]["uid"]}}})
    return sorted(into.files)


def _saved_package(connection: client.ApiClient, job: Manifest) -> bytes:
    digest = _stored.DIGEST.search(job["status"]["output"].get("package", ""))
    if not digest:
        raise Error("status.output.package names no stored package")
    return Store(connection, job["metadata"]["namespace"]).package(digest[1])


@contextmanager
def _cluster_kept(jobs: Resource, job: Manifest) -> Iterator[None]:
    """Keeps a slow download's cluster for as long as a RayJob can."""
    kept_until = job["status"]["output"].get("keptUntil")
    if not kept_until:
        yield
        return

    def extend() -> None:
        with suppress(*_FAILURES):
            jobs.patch(job["metadata"]["name"], {"spec": {"output": {"keepSeconds": _LONGEST_KEEP_SECONDS}}})

    left = datetime.strptime(kept_until, "%Y-%m-%dT%H:%M:%S%z") - datetime.now(timezone.utc)
    timer = threading.Timer(left.total_seconds() - _EXTENSION_MARGIN_SECONDS, extend)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _fetch_from_pods(connection: client.ApiClient, job: Manifest, into: Unpacker) -> None:
    """Goes on past a pod that fails, so that the caller has all that can be had."""
    source = job["status"]["output"]["directory"]
    _rights.require_to_exec(connection, job["metadata"]["namespace"])

    failures = []
    for pod in _running_pods(connection, job):
        try:
            _fetch_from_pod(connection, pod, source, into)
        except _FAILURES as error:
            failures.append(f"the output on pod {pod.metadata.name} was not fetched whole: {error}")

    if failures:
        raise Error("; ".join(failures))
    if not into.files:
        raise Gone(f"no pod of the job's cluster has a file in {source}")


def _fetch_from_pod(connection: client.ApiClient, pod: Any, source: str, into: Unpacker) -> None:
    with io.BufferedReader(_exec.Output(connection, pod, ["sh", "-c", _ARCHIVE_OUTPUT, "sh", source])) as archive:
        repeated = into.unpack_tar(archive) if archive.peek() else []
        # The command's outcome comes after the archive's end.
        while archive.read1():
            pass
    if repeated:
        warnings.warn(f"several nodes wrote {repeated}, and the copy on pod {pod.metadata.name} is left out", stacklevel=5)


def _running_pods(connection: client.ApiClient, job: Manifest) -> list[Any]:
    """The head comes first."""
    selector = f"ray.io/cluster={job['status']['rayClusterName']},ray.io/node-type in (head,worker)"
    with translated():
        pods = client.CoreV1Api(connection).list_namespaced_pod(
            job["metadata"]["namespace"], label_selector=selector, _request_timeout=CALL_SECONDS
        )
    running = [pod for pod in pods.items if pod.status.phase == "Running" and not pod.metadata.deletion_timestamp]
    return sorted(running, key=lambda pod: pod.metadata.labels["ray.io/node-type"] != "head")

"""New jobs that are made from an earlier job, or from a cron job's template, as the plugin makes them."""

from __future__ import annotations

import re
import secrets
import warnings
from contextlib import suppress
from copy import deepcopy

from kubernetes import client

from heliostat._environment import templates_of
from heliostat._parts import ensure_part, part
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, translated

CRON_JOB_LABEL = "ray.io/cronjob-name"
LOG_WANTED = "heliostat.ray.io/log-wanted"

# A random suffix has no vowels.
_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_GENERATED_SUFFIX = re.compile(rf"-([{_SUFFIX_LETTERS}]{{5}}|\d{{8,}})$")
# This leaves room for a suffix in a job's name, which has at most 47 characters.
_MAX_STEM = 41

# These start the keys that tie a job to its maker, or to one run. A GitOps tool would prune a copy that had its keys.
_NOT_INHERITED = (
    CRON_JOB_LABEL,
    LOG_WANTED,
    "ray.io/cronjob-scheduled-timestamp",
    "kubectl.kubernetes.io/last-applied-configuration",
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
    "meta.helm.sh/",
)

_KUEUE = "kueue.x-k8s.io"
_POD_SET = f"{_KUEUE}/podset"
# These tie a job or its pods to one admission.
_KUEUES_OWN = {
    f"{_KUEUE}/{key}"
    for key in "podset workload cluster-queue-name local-queue-name prebuilt-workload-name multikueue-origin tas".split()
}


def run_of(cron: Manifest) -> Manifest:
    """Its name is one that no tick can have, so it stands for none."""
    name = cron["metadata"]["name"]
    given = part(cron, "spec", "jobMetadata")
    # blockOwnerDeletion would take a right on the cron job's finalizers, which a team's users lack.
    owner = {"apiVersion": "ray.io/v1", "kind": "RayCronJob", "name": name, "uid": cron["metadata"]["uid"], "controller": True}
    metadata = {
        "name": _with_suffix(f"{name}-run"),
        "labels": {**part(given, "labels"), CRON_JOB_LABEL: name},
        "annotations": part(given, "annotations"),
        "ownerReferences": [owner],
    }
    return {"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": metadata, "spec": cron["spec"]["jobTemplate"]}


def rerun_of(connection: client.ApiClient, old: Manifest, name: str | None) -> Manifest:
    stem = _GENERATED_SUFFIX.sub("", old["metadata"]["name"])[:_MAX_STEM].rstrip("-")
    name = name or _with_suffix(stem)
    metadata: Manifest = {"name": name}
    for marks in ("labels", "annotations"):
        own = _without_kueue(part(old, "metadata", marks))
        metadata[marks] = {key: value for key, value in own.items() if not key.startswith(_NOT_INHERITED)}

    spec = {field: deepcopy(value) for field, value in old["spec"].items() if field not in ("stop", "suspend")}
    if spec.get("jobId"):
        spec["jobId"] = _with_suffix(name)
    if _POD_SET in part(spec, "rayClusterSpec", "headGroupSpec", "template", "metadata", "labels"):
        _undo_admission(spec, _templates_before_admission(connection, old))
    return {"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": metadata, "spec": spec}


def _with_suffix(stem: str) -> str:
    return f"{stem}-{''.join(secrets.choice(_SUFFIX_LETTERS) for _ in range(5))}"


def _without_kueue(marks: Manifest) -> Manifest:
    return {key: value for key, value in marks.items() if key not in _KUEUES_OWN}


def _undo_admission(spec: Manifest, originals: dict[str, Manifest]) -> None:
    """Takes out what Kueue put in a job's spec, which would tie the copy to the same nodes."""
    templates = templates_of(spec["rayClusterSpec"])
    if spec.get("submitterPodTemplate"):
        templates.append(spec["submitterPodTemplate"])

    for template in templates:
        original = originals.get(part(template, "metadata", "labels").get(_POD_SET, ""), template)
        for marks in ("labels", "annotations"):
            ensure_part(template, "metadata")[marks] = _without_kueue(part(original, "metadata", marks))

        pod = ensure_part(template, "spec")
        placement = {field: part(original, "spec").get(field) for field in ("nodeSelector", "tolerations")}
        placement["schedulingGates"] = [gate for gate in pod.get("schedulingGates", []) if not gate["name"].startswith(_KUEUE)]
        for field, value in placement.items():
            pod.pop(field, None)
            if value:
                pod[field] = value


def _templates_before_admission(connection: client.ApiClient, job: Manifest) -> dict[str, Manifest]:
    """The template of each pod set in the job's Workload, by its name."""
    metadata = job["metadata"]
    selector = f"{_KUEUE}/job-uid={metadata['uid']}"
    for version in ("v1beta2", "v1beta1"):
        with suppress(ApiError), translated():
            workloads = client.CustomObjectsApi(connection).list_namespaced_custom_object(
                _KUEUE, version, metadata["namespace"], "workloads", label_selector=selector, _request_timeout=CALL_SECONDS
            )["items"]
            if workloads:
                return {pod_set["name"]: pod_set["template"] for pod_set in workloads[0]["spec"]["podSets"]}

    kept = "the new job keeps any node selectors and tolerations that Kueue added"
    warnings.warn(f"Kueue's Workload of rayjobs/{metadata['name']} cannot be read, so {kept}", stacklevel=4)
    return {}

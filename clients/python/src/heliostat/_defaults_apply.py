"""Fills a team's defaults into a new object, in place. The rules are those of the Go package internal/teamdefaults."""

from __future__ import annotations

from heliostat._defaults_pods import fill_pod, ray_container
from heliostat._images import stock_version
from heliostat._marks import is_unset, takes
from heliostat._parts import ensure_part, part, parts
from heliostat.builders import Manifest

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
# Kueue accepts the autoscaler only on a workload that has this annotation.
_ELASTIC_ANNOTATION = "kueue.x-k8s.io/elastic-job"


def apply(defaults: Manifest, manifest: Manifest) -> None:
    """Sets what the manifest leaves unset, or has only from a builder's built-in values."""
    kind = manifest.get("kind")
    spec = part(manifest, "spec")
    if kind == "RayCluster":
        _fill_cluster(defaults, spec)
        _fill_queue(defaults, manifest, "metadata", spec)
        _fill_idle_policy(defaults, manifest)
    elif kind == "RayService":
        cluster = part(spec, "rayClusterConfig")
        _fill_cluster(defaults, cluster)
        _fill_queue(defaults, manifest, "metadata", cluster)
    elif kind == "RayClusterPool":
        _fill_pool(defaults, spec)
    elif kind == "RayJob":
        _fill_job(defaults, spec, manifest, "metadata")
    elif kind == "RayCronJob":
        _fill_job(defaults, part(spec, "jobTemplate"), spec, "jobMetadata")


def _fill_cluster(defaults: Manifest, spec: Manifest) -> None:
    head = part(spec, "headGroupSpec", "template", "spec")
    fill_pod(defaults, head, "head")
    for group in parts(spec, "workerGroupSpecs"):
        fill_pod(defaults, part(group, "template", "spec"), "worker")
        if spec.get("enableInTreeAutoscaling"):
            _bound_replicas(group)

    _fill_version(defaults, spec, ray_container(head))
    if defaults.get("tls") and not _decides_tls(spec, ray_container(head)):
        ensure_part(spec, "tlsOptions")["enabled"] = True
    if defaults.get("auth") and not _decides_auth(spec):
        spec["authOptions"] = {"mode": "token"}


def _bound_replicas(group: Manifest) -> None:
    """The team's policy counts an autoscaling group at its maxReplicas, whose default in the CRD is past any limit."""
    if group.get("maxReplicas") is None:
        counts = [group.get("replicas"), group.get("minReplicas"), 1]
        group["maxReplicas"] = max(count for count in counts if isinstance(count, int))


def _fill_version(defaults: Manifest, spec: Manifest, head: Manifest) -> None:
    # The team's version describes the team's image, and would be false of another. So would the built-in version.
    image = defaults.get("image")
    if not image or head.get("image") != image or not is_unset(spec.get("rayVersion")):
        return

    spec.pop("rayVersion", None)
    version = defaults.get("rayVersion") or stock_version(image)
    if version:
        spec["rayVersion"] = version


def _decides_tls(spec: Manifest, head: Manifest) -> bool:
    is_hand_made = any(variable.get("name") == "RAY_USE_TLS" for variable in parts(head, "env"))
    is_stated = part(spec, "tlsOptions").get("enabled") is not None
    return is_hand_made or is_stated or not takes(spec, "tls", if_unmarked=True)


def _decides_auth(spec: Manifest) -> bool:
    return spec.get("authOptions") is not None or not takes(spec, "auth", if_unmarked=True)


def _fill_idle_policy(defaults: Manifest, cluster: Manifest) -> None:
    seconds = defaults.get("idleTimeoutSeconds")
    if not seconds:
        return

    # Kueue would resume a suspended cluster.
    action = "Delete" if part(cluster, "metadata", "labels").get(_QUEUE_LABEL) else "Suspend"
    part(cluster, "spec").setdefault("idlePolicy", {"after": f"{seconds}s", "action": action})


def _fill_pool(defaults: Manifest, spec: Manifest) -> None:
    """Kueue queues a pool's clusters. They are meant to be idle, so the idle timeout is for the pool as a whole."""
    cluster = part(spec, "rayClusterSpec")
    _fill_cluster(defaults, cluster)
    _fill_queue(defaults, spec, "clusterMetadata", cluster)
    if defaults.get("idleTimeoutSeconds"):
        spec.setdefault("shrinkAfterSeconds", defaults["idleTimeoutSeconds"])


def _fill_job(defaults: Manifest, spec: Manifest, parent: Manifest, metadata_key: str) -> None:
    """`parent[metadata_key]` is the job's metadata, which a cron job keeps in its spec."""
    if defaults.get("activeDeadlineSeconds"):
        spec.setdefault("activeDeadlineSeconds", defaults["activeDeadlineSeconds"])

    cluster = part(spec, "rayClusterSpec")
    if spec.get("clusterSelector") or not cluster:
        return
    _fill_cluster(defaults, cluster)

    # Kueue takes only a job whose cluster is shut down, so a queue implies a TTL.
    wants_shutdown = "ttlSecondsAfterFinished" in defaults or _can_queue(defaults, part(parent, metadata_key), cluster)
    if wants_shutdown and not _says_how_it_ends(spec):
        spec["shutdownAfterJobFinishes"] = True
        spec.setdefault("ttlSecondsAfterFinished", defaults.get("ttlSecondsAfterFinished", 0))
    if spec.get("shutdownAfterJobFinishes"):
        _fill_queue(defaults, parent, metadata_key, cluster)


def _says_how_it_ends(job: Manifest) -> bool:
    if job.get("ttlSecondsAfterFinished") or job.get("deletionStrategy") is not None:
        return True
    shutdown = job.get("shutdownAfterJobFinishes")
    is_built_in = shutdown and takes(job, "ttl", if_unmarked=False)
    return shutdown is not None and not is_built_in


def _can_queue(defaults: Manifest, metadata: Manifest, cluster: Manifest) -> bool:
    has_queue = _QUEUE_LABEL in part(metadata, "labels")
    is_elastic = part(metadata, "annotations").get(_ELASTIC_ANNOTATION) == "true"
    kueue_refuses = cluster.get("enableInTreeAutoscaling") and not is_elastic
    return bool(defaults.get("queue")) and not has_queue and not kueue_refuses


def _fill_queue(defaults: Manifest, parent: Manifest, metadata_key: str, cluster: Manifest) -> None:
    if _can_queue(defaults, part(parent, metadata_key), cluster):
        ensure_part(parent, metadata_key, "labels")[_QUEUE_LABEL] = defaults["queue"]

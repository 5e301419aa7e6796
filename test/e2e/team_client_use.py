"""Uses the client with only a team's Role: team_client_use.py NAMESPACE OTHER_TEAMS_NAMESPACE.

The namespace has defaults with sizes, TLS, a token, an idle timeout, a TTL and a deadline, and a limit of 4 workers.
"""

import sys

import heliostat
import pytest
from kubernetes import client
from kubernetes.utils import parse_quantity

namespace, other_namespace = sys.argv[1:]
ray = heliostat.Client(namespace)
defaults = ray.defaults()
me = client.AuthenticationV1Api(ray.api_client).create_self_subject_review({}).status.user_info.username


def names(objects):
    return sorted(found["metadata"]["name"] for found in objects)


def assert_has_defaults(spec):
    assert spec["tlsOptions"]["enabled"] is True
    assert spec["authOptions"]["mode"] == "token"
    for role, group in (("head", spec["headGroupSpec"]), ("worker", spec["workerGroupSpecs"][0])):
        container = group["template"]["spec"]["containers"][0]
        assert container["image"] == defaults.get("image", heliostat.builders.DEFAULT_IMAGE)
        for resource in ("cpu", "memory"):
            assert parse_quantity(container["resources"]["limits"][resource]) == parse_quantity(defaults[role][resource])
        mounted = [mount["mountPath"] for mount in container.get("volumeMounts", [])]
        assert mounted == [volume["mountPath"] for volume in defaults.get("volumes", [])]


# This is the example of docs/python.md, with no workers and with a command that needs no file.
square = ["python", "-c", "import ray; print(ray.get(ray.remote(lambda: 7 * 7).remote()))"]
dev = ray.clusters.create(heliostat.cluster("dev", workers=[heliostat.worker_group("cpu", 0)], tls=True))
ray.jobs.create(heliostat.job("train", square, cluster="dev"))
train = ray.jobs.wait("train", timeout=240)
assert "\n49\n" in "\n" + ray.job_log("train")

assert_has_defaults(dev["spec"])
assert dev["spec"]["idlePolicy"]["after"] == f"{defaults['idleTimeoutSeconds']}s"
assert train["spec"]["activeDeadlineSeconds"] == defaults["activeDeadlineSeconds"]

# A suspended job starts no second cluster.
shape = heliostat.cluster(workers=[heliostat.worker_group("cpu", 0)])
held = ray.jobs.create(heliostat.job("held", "true", cluster=shape, suspend=True))
assert_has_defaults(held["spec"]["rayClusterSpec"])
assert held["spec"]["ttlSecondsAfterFinished"] == defaults["ttlSecondsAfterFinished"]

assert heliostat.owner_of(dev) == heliostat.owner_of(train) == me
assert names(ray.jobs.list(mine=True)) == names(ray.jobs.list(owner=me)) == ["held", "train"]
assert ray.jobs.list(owner="somebody-else") == []

for past_the_limit in (
    lambda: ray.clusters.scale("dev", "cpu", 5),
    lambda: ray.clusters.create(heliostat.cluster("big", workers=[heliostat.worker_group("cpu", 5)])),
):
    with pytest.raises(heliostat.ApiError, match="limits.maxWorkers: .* the limit is 4: lower replicas") as refusal:
        past_the_limit()
    assert not isinstance(refusal.value, heliostat.MissingRight)

other = heliostat.Client(other_namespace)
with pytest.raises(heliostat.MissingRight, match=f"may not create rayclusters in namespace {other_namespace}: .*ray-team-user"):
    other.clusters.create(heliostat.cluster("dev"))
with pytest.raises(heliostat.MissingRight, match="may not delete rayjobs, list rayjobs, watch rayjobs"):
    other.jobs.delete("train", wait=True)

ray.jobs.delete("held", wait=True, timeout=120)
ray.jobs.delete("train", wait=True, timeout=120)
ray.clusters.delete("dev", wait=True, timeout=120)
assert ray.jobs.list() == [] == ray.clusters.list()

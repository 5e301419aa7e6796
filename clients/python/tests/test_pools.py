"""Pools, and the jobs that use them. Those that take `ray` run against a real API server, as a team's user."""

import json
import re
from pathlib import Path

import heliostat
import pytest
from heliostat import _job_log, states

POOL = "heliostat.ray.io/pool"
TEAM = """
users: {names: [alice]}
viewers: {names: [victor]}
defaults:
  image: example.com/ml/ray:7
  tls: true
  idleTimeoutSeconds: 600
  ttlSecondsAfterFinished: 600
  activeDeadlineSeconds: 7200
  queue: ml
"""


def shape(name=""):
    return heliostat.cluster(name, workers=[heliostat.worker_group("cpu")])


@pytest.fixture(scope="module")
def ray(kube):
    kube.onboard("pools", TEAM)
    alice = heliostat.Client("pools", api_client=kube.connect("alice"))
    kube.eventually(alice.pools.list)
    alice.pools.create(heliostat.pool("small", cluster=shape()))
    return alice


def set_status(kube, name, **status):
    kube.kubectl("-n", "pools", "patch", name, "--subresource=status", "--type=merge", "--patch", json.dumps({"status": status}))


def set_ready(kube, pool, status, reason):
    metadata = pool["metadata"]
    condition = {"type": "Ready", "status": status, "reason": reason, "message": "why"}
    condition.update(observedGeneration=metadata["generation"], lastTransitionTime=metadata["creationTimestamp"])
    set_status(kube, f"rayclusterpool/{metadata['name']}", conditions=[condition])


def test_a_user_keeps_a_pool(kube, ray):
    cluster = shape()
    cluster["metadata"]["labels"] = {"team": "ml"}
    created = ray.pools.create(heliostat.pool("mine", 2, cluster=cluster, max_clusters=3, shrink_after_seconds=60))
    template = created["spec"].pop("rayClusterSpec")
    assert created["spec"] == {
        "size": 2,
        "maxClusters": 3,
        "shrinkAfterSeconds": 60,
        "clusterMetadata": {"labels": {"team": "ml", "kueue.x-k8s.io/queue-name": "ml"}},
    }
    assert template["tlsOptions"]["enabled"]
    assert "example.com/ml/ray:7" in json.dumps(template)
    assert "idlePolicy" not in template
    assert "labels" not in created["metadata"]
    assert "mine" in [pool["metadata"]["name"] for pool in ray.pools.list(mine=True)]

    set_ready(kube, created, "True", "Filled")
    ray.pools.wait("mine", 30)
    with pytest.raises(heliostat.Error, match=r"size \(4\) is more than max_clusters \(3\)"):
        ray.pools.resize("mine", 4)
    resized = ray.pools.resize("mine", 4, max_clusters=5)
    assert (resized["spec"]["size"], resized["spec"]["maxClusters"]) == (4, 5)
    with pytest.raises(heliostat.Timeout):
        ray.pools.wait("mine", 0)
    assert ray.pools.resize("mine", 0)["spec"]["maxClusters"] == 5

    scaled = ray.pools.scale("mine", "cpu", 2)
    assert scaled["spec"]["rayClusterSpec"]["workerGroupSpecs"][0]["replicas"] == 2
    set_ready(kube, scaled, "False", "InvalidRayClusterPoolSpec")
    with pytest.raises(heliostat.Failed, match="InvalidRayClusterPoolSpec: why"):
        ray.pools.wait("mine", 30)
    with pytest.raises(heliostat.Error, match="call resize"):
        ray.pools.suspend("mine")

    ray.pools.delete("mine", wait=True, timeout=30)
    with pytest.raises(heliostat.NotFound, match='"mine" not found'):
        ray.pools.get("mine")


def test_a_viewer_only_reads_pools(kube, ray):
    pools = heliostat.Client("pools", api_client=kube.connect("victor")).pools
    assert pools.get("small")["spec"]["size"] == 1
    with pytest.raises(heliostat.MissingRight, match="may not delete rayclusterpools in"):
        pools.delete("small", wait=True)


def test_a_missing_crd_is_named(kube, monkeypatch):
    monkeypatch.setattr("heliostat._pooled.API_VERSION", "absent.heliostat.ray.io/v1alpha1")
    with pytest.raises(heliostat.NotFound, match="does not have the CRD rayclusterpools"):
        heliostat.Client("default", api_client=kube.connect("admin")).pools.list()


def test_a_pool_shrinks_after_the_teams_idle_timeout(ray):
    created = ray.pools.create(heliostat.pool("shrinking", 1, cluster=shape()))
    assert created["spec"]["shrinkAfterSeconds"] == 600


def test_a_pooled_job_gets_its_code_and_only_the_teams_deadline(ray, tmp_path):
    (tmp_path / "train.py").write_text("print(49)")
    manifest = heliostat.job("train", "python train.py", pool="small", working_dir=tmp_path, secret_env={"TOKEN": "t"})
    job = ray.jobs.create(manifest)
    cron = ray.cron_jobs.create(heliostat.cron_job("nightly", "0 3 * * *", job=manifest))
    assert "jobMetadata" not in cron["spec"]

    for each in (job, ray.jobs.rerun("train"), ray.cron_jobs.run("nightly")):
        spec = each["spec"]
        assert spec["clusterSelector"] == {POOL: "small"}
        assert spec["activeDeadlineSeconds"] == 7200
        assert "gcs://" in spec["runtimeEnvYAML"]
        assert spec["envSecret"]
        assert not any(spec.get(field) for field in ("rayClusterSpec", "ttlSecondsAfterFinished"))
        assert "kueue" not in json.dumps(each["metadata"].get("labels"))


def test_a_job_whose_pool_is_gone_is_not_run_again(ray):
    ray.jobs.create(heliostat.job("orphan", "true", pool="gone"))
    with pytest.raises(heliostat.NotFound, match='"gone" not found'):
        ray.jobs.rerun("orphan")


def test_a_pooled_job_is_scaled_once_it_has_a_cluster(kube, ray):
    ray.jobs.create(heliostat.job("scaled", "true", pool="small"))
    with pytest.raises(heliostat.Error, match="no cluster yet, and will take one from rayclusterpools/small"):
        ray.jobs.scale("scaled", "cpu", 2)

    ray.clusters.create(shape("small-x"))
    set_status(kube, "rayjob/scaled", rayClusterName="small-x")
    assert ray.jobs.scale("scaled", "cpu", 2)["metadata"]["name"] == "small-x"


@pytest.mark.parametrize(
    "arguments,refusal",
    [
        ({}, "pass cluster or pool"),
        ({"cluster": "c", "pool": "small"}, "pass only one"),
        ({"pool": ""}, "pool is not a name"),
        ({"pool": {"kind": "RayClusterPool"}}, "pool is not a name"),
        ({"pool": "small", "volumes": ["data:/data"]}, "to the pods of a pool"),
    ],
)
def test_a_bad_choice_of_pool_is_refused(arguments, refusal):
    with pytest.raises(heliostat.Error, match=refusal):
        heliostat.job("j", "true", **arguments)


def test_a_follower_holds_a_cluster_from_a_pool():
    assert _job_log._cluster_may_go(heliostat.job("j", "true", pool="small"))
    assert not _job_log._cluster_may_go(heliostat.job("j", "true", cluster="shared"))


def test_the_final_reasons_are_the_operators():
    sources = (Path(__file__).parents[3] / "internal/reasons").glob("*.go")
    known = set(re.findall(r'= "(\w+)"', "".join(source.read_text() for source in sources)))
    assert known >= set(states._FINAL_REASONS)

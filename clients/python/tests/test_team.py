"""The client against a real API server, as the people of a team that the chart ray-team has set up."""

import json
import pickle
from copy import deepcopy

import heliostat
import pytest
from kubernetes import client
from python_client import lenient
from python_client.kuberay_cluster_api import RayClusterApi
from python_client.kuberay_job_api import RayjobApi
from python_client.utils.kuberay_cluster_builder import Director

OWNER = "heliostat.ray.io/owner"
QUEUE = "kueue.x-k8s.io/queue-name"
STRICT = """
users: {names: [alice, bob]}
viewers: {names: [victor]}
limits:
  images: ["example.com/ml/*"]
  maxWorkers: 4
  requireTLS: true
  requireToken: true
  requireOwner: true
  maxIdleSeconds: 3600
  maxDeadlineSeconds: 7200
defaults:
  image: example.com/ml/ray:7
  rayVersion: 2.53.0
  serviceAccount: ray
  head: {cpu: 1, memory: 3Gi}
  worker: {cpu: 0.5, memory: 1Gi}
  ttlSecondsAfterFinished: 600
  queue: ml
  volumes: [{name: data, mountPath: /data, source: {persistentVolumeClaim: {claimName: data}}}]
"""


def shape(name="", replicas=1, **arguments):
    return heliostat.cluster(name, workers=[heliostat.worker_group("cpu", replicas)], **arguments)


def manifests(name):
    job = heliostat.job(name, "true", cluster=shape())
    return {
        "clusters": shape(name),
        "jobs": job,
        "services": heliostat.service(name, {"applications": []}, cluster=shape()),
        "cron_jobs": heliostat.cron_job(name, "0 3 * * *", job=job),
    }


def names(objects):
    return [found["metadata"]["name"] for found in objects]


@pytest.fixture(scope="module")
def team(kube):
    """Gives a user's client. The namespace `ml` is strict, and `open` has no limits."""

    def sign_in(user, namespace="ml"):
        return heliostat.Client(namespace, api_client=kube.connect(user))

    def is_enforced():
        api = client.CustomObjectsApi(kube.connect("alice"))
        probe = shape("probe")
        probe["metadata"]["annotations"] = {OWNER: "alice"}
        with pytest.raises(client.ApiException, match="limits.images"):
            api.create_namespaced_custom_object("ray.io", "v1", "ml", "rayclusters", probe, dry_run="All")

    kube.onboard("open", "users: {names: [alice]}")
    kube.onboard("ml", STRICT)
    kube.eventually(is_enforced)
    return sign_in


@pytest.fixture
def limited(kube, team):
    """Gives carol some verbs in a new namespace, which has the cluster `dev` and no defaults."""

    def grant(verbs):
        namespace = f"limited-{verbs.replace(',', '-')}"
        kube.kubectl("create", "namespace", namespace)
        kube.kubectl("-n", namespace, "create", "role", "r", f"--verb={verbs}", "--resource=rayclusters,rayjobs")
        kube.kubectl("-n", namespace, "create", "rolebinding", "r", "--role=r", "--user=carol")
        team("admin", namespace).clusters.create(shape("dev"))
        kube.eventually(lambda: kube.kubectl("-n", namespace, "auth", "can-i", "--as=carol", verbs.split(",")[0], "rayjobs"))
        return team("carol", namespace)

    return grant


@pytest.mark.parametrize("kind", manifests(""))
def test_a_user_calls_every_method_under_strict_limits(team, kind):
    objects = getattr(team("alice"), kind)
    manifest = manifests("every")[kind]
    before = deepcopy(manifest)

    created = objects.create(manifest)
    assert manifest == before
    stored = json.dumps([created["spec"], created["metadata"].get("labels")])
    for default in ("example.com/ml/ray:7", '"2.53.0"', '"3Gi"', '"0.5"', '"/data"', '"serviceAccountName": "ray"', QUEUE):
        assert default in stored

    teammate = getattr(team("bob"), kind)
    teammate.scale("every", "cpu", 3)
    teammate.patch("every", {"metadata": {"labels": {"a": "b"}}})
    assert teammate.suspend("every")["spec"]["suspend"] is True
    assert not teammate.resume("every")["spec"]["suspend"]
    assert names(objects.list("a=b", mine=True)) == ["every"]
    with pytest.raises(heliostat.Timeout):
        objects.wait("every", 1)
    assert heliostat.owner_of(objects.get("every")) == "alice"

    objects.delete("every", wait=True, timeout=60)
    with pytest.raises(heliostat.NotFound):
        objects.get("every")


def test_a_user_scales_a_jobs_cluster_and_reads_its_log(kube, team):
    ray = team("alice")
    ray.jobs.create(manifests("started")["jobs"])
    ray.clusters.create(shape("started-x"))
    status = '--patch={"status": {"rayClusterName": "started-x"}}'
    kube.kubectl("-n", "ml", "patch", "rayjob", "started", "--subresource=status", "--type=merge", status)
    kube.kubectl("-n", "ml", "create", "configmap", "started-result", "--from-literal=log=49")

    assert ray.jobs.scale("started", "cpu", 2)["metadata"]["name"] == "started-x"
    assert ray.job_log("started") == "49"


def test_a_viewer_sees_the_defaults(team):
    assert team("victor").defaults()["worker"] == {"cpu": 0.5, "memory": "1Gi"}
    assert team("victor").defaults()["activeDeadlineSeconds"] == 7200
    assert team("victor", "open").defaults() == {}
    assert team("admin", "default").defaults() == {}


def test_malformed_defaults_create_nothing_unless_they_are_turned_off(kube, team):
    kube.kubectl("create", "namespace", "typo")
    kube.kubectl("-n", "typo", "create", "configmap", "ray-defaults", "--from-literal=defaults.yml=tls: true")
    clusters = team("admin", "typo").clusters

    with pytest.raises(heliostat.Error, match=r"ConfigMap ray-defaults in namespace typo\): data has no key defaults.yaml"):
        clusters.create(shape("c"))
    assert clusters.list() == []
    assert "tlsOptions" not in clusters.create(shape("c"), defaults=False)["spec"]


def test_none_turns_a_default_off(kube, team):
    kube.kubectl("create", "namespace", "timed")
    defaults = "--from-literal=defaults.yaml={idleTimeoutSeconds: 60, activeDeadlineSeconds: 60}"
    kube.kubectl("-n", "timed", "create", "configmap", "ray-defaults", defaults)
    ray = team("admin", "timed")

    assert ray.clusters.create(shape("on"))["spec"]["idlePolicy"]["after"] == "60s"
    assert "idlePolicy" not in ray.clusters.create(shape("off", idlePolicy=None))["spec"]
    endless = heliostat.job("off", "true", cluster="off", activeDeadlineSeconds=None)
    assert "activeDeadlineSeconds" not in ray.jobs.create(endless)["spec"]


def test_lists_filter_by_owner(kube, team):
    def job(name):
        return {**heliostat.job(name, "true", cluster="c"), "metadata": {"name": name, "annotations": {OWNER: "eve", "a": "b"}}}

    jobs = team("alice", "open").jobs
    assert jobs.create(job("hers"))["metadata"]["annotations"] == {OWNER: "alice", "a": "b"}
    team("admin", "open").jobs.create(job("admins"))
    kube.kubectl("-n", "open", "create", "-f-", stdin=json.dumps(heliostat.job("nobodys", "true", cluster="c")))

    assert names(jobs.list()) == ["admins", "hers", "nobodys"]
    assert names(jobs.list(mine=True)) == ["hers"]
    assert names(jobs.list(owner="admin")) == ["admins"]
    assert names(jobs.list(owner="")) == ["nobodys"]
    with pytest.raises(heliostat.Error, match="pass only one"):
        jobs.list(owner="admin", mine=True)


def test_the_old_classes_record_the_owner_and_log_a_missing_right(team, monkeypatch, caplog):
    monkeypatch.setattr(lenient, "Client", lambda: team("alice"))
    monkeypatch.setattr(client.Configuration, "_default", None)
    cluster = Director().build_small_cluster("old", "open")
    before = deepcopy(cluster)

    assert heliostat.owner_of(RayClusterApi().create_ray_cluster(cluster, "open")) == "alice"
    assert cluster == before
    assert heliostat.owner_of(RayjobApi().submit_job("open", heliostat.job("old", "true", cluster="old"))) == "alice"
    assert RayjobApi().delete_job("old", "open")
    assert RayjobApi().list_jobs("default") is None
    assert "you may not list rayjobs in namespace default" in caplog.text


@pytest.mark.parametrize(
    "call,rights",
    [
        (lambda ray: ray.clusters.create(shape("c")), "create rayclusters"),
        (lambda ray: ray.jobs.get("j"), "get rayjobs"),
        (lambda ray: ray.services.list(mine=True), "list rayservices"),
        (lambda ray: ray.cron_jobs.suspend("c"), "patch raycronjobs"),
        (lambda ray: ray.clusters.scale("c", "cpu", 1), "get rayclusters, update rayclusters"),
        (lambda ray: ray.jobs.scale("j", "cpu", 1), "get rayjobs"),
        (lambda ray: ray.jobs.wait("j"), "list rayjobs"),
        (lambda ray: ray.jobs.delete("j"), "delete rayjobs"),
        (lambda ray: ray.jobs.delete("j", wait=True), "delete rayjobs, list rayjobs, watch rayjobs"),
        (lambda ray: ray.job_log("j"), "get configmaps"),
    ],
)
def test_another_teams_namespace_names_the_rights(team, call, rights):
    with pytest.raises(heliostat.MissingRight, match=f"^you may not {rights} in namespace open: .* ray-team-user") as raised:
        call(team("bob", "open"))

    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.rights, error.namespace, error.code) == (rights.split(", "), "open", 403)


def test_a_deletion_that_could_not_be_waited_for_deletes_nothing(limited):
    clusters = limited("delete,list").clusters
    with pytest.raises(heliostat.MissingRight, match="may not watch rayclusters in"):
        clusters.delete("dev", wait=True)
    with pytest.raises(heliostat.MissingRight, match="may not watch rayclusters in"):
        clusters.wait("dev", 30)
    assert names(clusters.list()) == ["dev"]


def test_a_right_to_one_object_is_enough(kube, team, limited):
    ray = limited("create")
    by_name = ["--verb=get,update,delete,list,watch", "--resource=rayclusters", "--resource-name=dev"]
    kube.kubectl("-n", ray.namespace, "create", "role", "dev", *by_name)
    kube.kubectl("-n", ray.namespace, "create", "rolebinding", "dev", "--role=dev", "--user=carol")
    kube.eventually(lambda: ray.clusters.get("dev"))

    assert ray.clusters.scale("dev", "cpu", 2)["spec"]["workerGroupSpecs"][0]["replicas"] == 2
    ray.clusters.delete("dev", wait=True, timeout=60)
    assert heliostat.owner_of(ray.clusters.create(shape("other"))) == "carol"


@pytest.mark.parametrize(
    "manifest,cure",
    [
        (shape("big", replicas=5), "limits.maxWorkers: the cluster can have 5 workers, .* with the autoscaler maxReplicas$"),
        (shape("plain", tls=False), "limits.requireTLS: the cluster has no TLS: set tlsOptions.enabled to true$"),
        (shape("sly", image='x is forbidden: User "a" cannot get resource "b" in API group "" in the namespace "c"'), "images"),
    ],
)
def test_a_policys_refusal_is_shown_whole_and_is_no_missing_right(team, manifest, cure):
    with pytest.raises(heliostat.ApiError, match=cure) as raised:
        team("alice").clusters.create(manifest)
    assert (type(raised.value), raised.value.code) == (heliostat.ApiError, 403)


def test_scaling_past_a_limit_is_no_missing_right(team):
    clusters = team("alice").clusters
    clusters.create(shape("small"))
    with pytest.raises(heliostat.ApiError, match="limits.maxWorkers") as raised:
        clusters.scale("small", "cpu", 5)
    assert type(raised.value) is heliostat.ApiError

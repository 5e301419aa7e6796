import json
import pickle
from copy import deepcopy
from pathlib import Path

import heliostat
import pytest
import yaml
from heliostat import _defaults_apply, _defaults_read, _parts
from heliostat.builders import DEFAULT_IMAGE
from kubernetes import client

QUEUE = "kueue.x-k8s.io/queue-name"
# The Go reader's tests use the same file.
SAMPLE = (Path(__file__).parents[3] / "internal/teamdefaults/testdata/defaults.yaml").read_text()


def parse(text):
    return _defaults_read.parse(text, "SOURCE")


def filled(manifest, defaults=SAMPLE):
    manifest = _parts.copied(client.ApiClient(), manifest)
    _defaults_apply.apply(parse(defaults), manifest)
    return manifest


def container(group):
    return group["template"]["spec"]["containers"][0]


def shape(name="", **arguments):
    return heliostat.cluster(name, workers=[heliostat.worker_group("cpu", 3)], **arguments)


def written(template):
    groups = {"headGroupSpec": {"template": template}, "workerGroupSpecs": [{"groupName": "a", "template": template}]}
    return {"kind": "RayCluster", "spec": groups}


def test_a_builders_manifest_is_complete_and_serialises_as_plain_data():
    def template(role):
        resources = {"limits": {"cpu": "2", "memory": "4Gi"}}
        return {"spec": {"containers": [{"name": f"ray-{role}", "resources": resources, "image": DEFAULT_IMAGE}]}}

    group = {"groupName": "cpu", "replicas": 3, "minReplicas": 0, "rayStartParams": {}, "template": template("worker")}
    spec = {"headGroupSpec": {"rayStartParams": {}, "template": template("head")}, "workerGroupSpecs": [group]}
    want = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "c"}, "spec": {**spec, "rayVersion": "2.54.0"}}

    for built in (shape("c"), shape("c", tls=False, auth=False, cpu=2)):
        assert built == want == json.loads(json.dumps(built))
        assert yaml.dump(built) == yaml.safe_dump(built) == yaml.safe_dump(want)


@pytest.mark.parametrize("copy", [lambda same: same, deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_built_cluster_takes_every_default(copy):
    cluster = filled(copy(shape("dev")))
    spec = cluster["spec"]

    size = {"cpu": "0.5", "memory": "3Gi", "nvidia.com/gpu": "1"}
    assert spec["workerGroupSpecs"][0]["template"]["spec"] == {
        "serviceAccountName": "ray",
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        "containers": [
            {
                "name": "ray-worker",
                "image": "example.com/ml/ray:7",
                "resources": {"requests": size, "limits": size},
                "volumeMounts": [{"name": "data", "mountPath": "/data", "readOnly": True}],
            }
        ],
    }
    assert container(spec["headGroupSpec"])["resources"]["limits"] == {"cpu": "1", "memory": "2Gi"}
    assert (spec["tlsOptions"], spec["authOptions"]) == ({"enabled": True}, {"mode": "token"})
    assert spec["idlePolicy"] == {"after": "3600s", "action": "Delete"}
    assert cluster["metadata"]["labels"] == {QUEUE: "ml"}
    assert filled(cluster) == cluster


def test_an_argument_wins_even_if_it_equals_the_built_in_value():
    group = heliostat.worker_group("cpu", cpu=2, memory="4Gi", gpus=0)
    cluster = heliostat.cluster(workers=[group], image=DEFAULT_IMAGE, cpu=2, memory="4Gi", tls=False, auth=False)
    cron_job = heliostat.cron_job("c", "@daily", job=heliostat.job("j", "true", cluster=cluster))

    spec = filled(cron_job)["spec"]["jobTemplate"]["rayClusterSpec"]
    assert not {"tlsOptions", "authOptions", "idlePolicy"} & set(spec)
    for each in (spec["headGroupSpec"], spec["workerGroupSpecs"][0]):
        assert container(each)["image"] == DEFAULT_IMAGE
        assert container(each)["resources"] == {"limits": {"cpu": "2", "memory": "4Gi"}}


def test_each_argument_wins_by_itself():
    group = heliostat.worker_group("cpu", cpu=2, memory="1Gi", image="own")
    spec = filled(heliostat.cluster(workers=[group], cpu=2, tls=False))["spec"]
    assert container(spec["headGroupSpec"])["resources"]["limits"] == {"cpu": "2", "memory": "2Gi"}
    assert container(spec["workerGroupSpecs"][0])["resources"]["limits"] == {"cpu": "2", "memory": "1Gi", "nvidia.com/gpu": "1"}
    assert container(spec["workerGroupSpecs"][0])["image"] == "own"
    assert "authOptions" in spec


def test_an_edit_of_a_built_manifest_wins():
    cluster = shape()
    container(cluster["spec"]["headGroupSpec"])["resources"]["requests"] = {"cpu": "1500m"}
    container(cluster["spec"]["workerGroupSpecs"][0])["resources"]["limits"].update({"cpu": "2", "google.com/tpu": "4"})

    spec = filled(cluster)["spec"]
    assert container(spec["headGroupSpec"])["resources"]["limits"]["cpu"] == "2"
    assert container(spec["workerGroupSpecs"][0])["resources"]["limits"] == {"cpu": "2", "memory": "3Gi", "google.com/tpu": "4"}


@pytest.mark.parametrize(
    "arguments,defaults,version",
    [
        ({}, "{image: own, rayVersion: 2.53.0}", "2.53.0"),
        ({}, "{image: own}", None),
        ({}, "{image: 'rayproject/ray:2.52.1-gpu'}", "2.52.1"),
        ({}, "{rayVersion: 2.53.0}", "2.54.0"),
        ({"image": "own"}, "{image: own, rayVersion: 2.53.0}", "2.53.0"),
        ({"image": "other"}, "{image: own, rayVersion: 2.53.0}", None),
        ({"rayVersion": "2.54.0"}, "{image: own, rayVersion: 2.53.0}", "2.54.0"),
    ],
)
def test_the_version_goes_with_the_image(arguments, defaults, version):
    assert filled(shape(**arguments), defaults)["spec"].get("rayVersion") == version


def test_a_written_manifest_keeps_what_it_sets():
    own = {
        "image": "own",
        "volumeMounts": [{"name": "own", "mountPath": "/data/"}],
        "resources": {"requests": {"cpu": 8}, "limits": {"memory": "1Gi"}},
    }
    cluster = written({"spec": {"serviceAccount": "own", "containers": [own]}})
    cluster["metadata"] = {"labels": {QUEUE: ""}}
    cluster["spec"].update(tlsOptions={"enabled": False}, authOptions={"mode": "disabled"}, idlePolicy={"after": "5m"})
    cluster["spec"]["workerGroupSpecs"].append({"groupName": "no-container"})
    assert filled(cluster) == cluster


@pytest.mark.parametrize(
    "template",
    [
        {"spec": {"containers": [{"name": "ray", "resources": None}], "volumes": None}},
        client.V1PodTemplateSpec(spec=client.V1PodSpec(containers=[client.V1Container(name="ray")])),
    ],
)
def test_groups_that_share_a_bare_template_get_their_own_sizes(template):
    spec = filled(written(template))["spec"]
    assert container(spec["headGroupSpec"])["resources"]["limits"] == {"cpu": "1", "memory": "2Gi"}
    assert container(spec["workerGroupSpecs"][0])["resources"]["limits"] == {"cpu": "0.5", "memory": "3Gi", "nvidia.com/gpu": "1"}


def test_hand_made_tls_is_left_alone():
    cluster = written({"spec": {"containers": [{"env": [{"name": "RAY_USE_TLS", "value": "1"}]}]}})
    assert "tlsOptions" not in filled(cluster)["spec"]


@pytest.mark.parametrize(
    "fields,fault", [({"tlsOptions": True}, "tlsOptions is a bool"), ({"workerGroupSpecs": ["a"]}, "a list")]
)
def test_a_part_of_the_wrong_type_is_named(fields, fault):
    with pytest.raises(heliostat.Error, match=fault):
        filled(shape(**fields))


def test_an_autoscaling_cluster_is_bounded_and_queued_only_if_elastic():
    groups = [heliostat.worker_group("a", 3), heliostat.worker_group("b", 0), heliostat.worker_group("c", max_replicas=9)]
    manifest = heliostat.cluster("c", workers=groups, autoscale=True)

    cluster = filled(manifest)
    assert [group["maxReplicas"] for group in cluster["spec"]["workerGroupSpecs"]] == [3, 1, 9]
    assert "labels" not in cluster["metadata"]
    assert cluster["spec"]["idlePolicy"]["action"] == "Suspend"

    manifest["metadata"]["annotations"] = {"kueue.x-k8s.io/elastic-job": "true"}
    assert filled(manifest)["metadata"]["labels"] == {QUEUE: "ml"}


@pytest.mark.parametrize(
    "arguments,shutdown,ttl,queue",
    [
        ({}, True, 600, "ml"),
        ({"ttlSecondsAfterFinished": 0}, True, 0, "ml"),
        ({"ttlSecondsAfterFinished": 5}, True, 5, "ml"),
        ({"shutdownAfterJobFinishes": True}, True, None, "ml"),
        ({"shutdownAfterJobFinishes": False}, False, None, None),
        ({"shutdownAfterJobFinishes": None, "deletionStrategy": {}}, None, None, None),
        ({"cluster": shape(autoscale=True)}, True, 600, None),
        ({"cluster": "dev"}, None, None, None),
    ],
)
def test_a_job_and_a_cron_jobs_runs(arguments, shutdown, ttl, queue):
    built = heliostat.job("j", "true", **{"cluster": shape(), **arguments})
    job = filled(built)
    cron_job = filled(heliostat.cron_job("c", "@daily", job=built))

    assert job["spec"]["activeDeadlineSeconds"] == 86400
    assert (job["spec"].get("shutdownAfterJobFinishes"), job["spec"].get("ttlSecondsAfterFinished")) == (shutdown, ttl)
    assert job["metadata"].get("labels", {}).get(QUEUE) == queue
    assert cron_job["spec"]["jobTemplate"] == job["spec"]
    assert cron_job["spec"].get("jobMetadata") == (queue and {"labels": {QUEUE: queue}})
    assert "labels" not in cron_job["metadata"]


def test_a_queue_alone_shuts_a_written_jobs_cluster_down():
    spec = filled({"kind": "RayJob", "spec": {"rayClusterSpec": shape()["spec"]}}, "queue: ml")["spec"]
    assert (spec["shutdownAfterJobFinishes"], spec["ttlSecondsAfterFinished"]) == (True, 0)


def test_a_service_gets_all_but_the_idle_policy():
    service = filled(heliostat.service("s", "applications: []", cluster=shape()))
    cluster = filled(shape())["spec"]
    del cluster["idlePolicy"]
    assert service["spec"]["rayClusterConfig"] == cluster
    assert service["metadata"]["labels"] == {QUEUE: "ml"}


@pytest.mark.parametrize(
    "defaults", ["", "# none\n", "{}", "head:\nworker: {cpu: null, memory: '', gpu: '0'}", "{tls: false, idleTimeoutSeconds: 0}"]
)
def test_empty_defaults_change_nothing(defaults):
    for manifest in (shape("c"), heliostat.job("j", "true", cluster=shape())):
        assert filled(manifest, defaults) == manifest


@pytest.mark.parametrize(
    "text,fault",
    [
        ("head: {memory: 2GB}", 'head.memory "2GB" is not a valid quantity: write it as in 4Gi'),
        ("head: 2", "head is not a mapping"),
        ("worker: {cpu: -1}", 'worker.cpu "-1" is not a valid quantity'),
        ("worker: {cpu: [1]}", 'worker.cpu "[1]" is not a valid quantity'),
        ("worker: {cpu: .nan}", "worker.cpu"),
        ('worker: {cpu: "1e999999999"}', "worker.cpu"),
        ("worker: {gpu: 0.5}", 'worker.gpu "0.5" is not a whole number'),
        ("rayVersion: 2.50", "rayVersion must be text: put it in quotes"),
        ("idleTimeoutSeconds: 1h", "idleTimeoutSeconds must be a whole number"),
        ("idleTimeoutSeconds: true", "idleTimeoutSeconds must be a whole number"),
        ("activeDeadlineSeconds: 9999999999", "activeDeadlineSeconds must be a whole number"),
        ("ttlSecondsAfterFinished: -1", "ttlSecondsAfterFinished is negative"),
        ('tls: "true"', "tls must be true or false"),
        ("queue: a b", 'queue "a b" is not a valid name'),
        ("serviceAccount: Ray", 'serviceAccount "Ray" is not a valid name'),
        ("image: “ray”", "is not an image's name"),
        ("tls: true\n---\nauth: true", "expected a single document"),
        ("- image", "defaults.yaml is not a mapping"),
        ("tls: true\ntls: false", 'the key "tls" is repeated'),
        ("head:\n\tcpu: 1", "line 2"),
        ("volumes: {name: a}", "volumes is not a list"),
        ("volumes: [a]", "volumes[0] is not a mapping"),
        ("volumes: [{mountPath: data}]", 'volumes[0].mountPath "data" is not an absolute path'),
        ("volumes: [{source: {pvc: {}}}]", "volumes[0].source needs one kind of volume"),
        ("volumes: [{name: a}, {name: a}]", "volumes[1] has the name or mountPath of an earlier volume"),
    ],
)
def test_a_fault_names_the_field_and_the_cure(text, fault):
    with pytest.raises(heliostat.Error, match="^SOURCE: ") as raised:
        parse(text)
    assert fault in str(raised.value)


def test_an_unknown_key_is_a_warning():
    with pytest.warns(UserWarning, match='^SOURCE: unknown field "head.tpu" is ignored$'):
        assert parse("queue: a\nhead: {tpu: 1}") == {"queue": "a", "head": {}}

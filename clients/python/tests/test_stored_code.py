"""Stored code against a real API server, with only a team's Role. The tests write the status that the operator would."""

import base64
import gzip
import io
import json
import os
import threading
import zipfile

import heliostat
import pytest
from heliostat import _stored
from heliostat._store import Store
from kubernetes import client

NAMESPACE = "code"
TEAM = """
users: {names: [alice, bob]}
viewers: {names: [victor]}
limits: {maxWorkers: 2, requireOwner: true}
defaults:
  volumes: [{name: data, mountPath: /data, source: {persistentVolumeClaim: {claimName: data}}}]
"""
OWNER = "heliostat.ray.io/owner"
PREVIOUS = "heliostat.ray.io/serve-previous"
UNUSED = "heliostat.ray.io/unused-since"
NOW = "2027-01-01T00:00:00Z"
SECRET = "hunter2"


class Operator:
    def __init__(self, connection):
        self.core = client.CoreV1Api(connection)
        self.objects = client.CustomObjectsApi(connection)
        self.store = Store(connection, NAMESPACE)

    def secrets(self):
        return {secret.metadata.name: secret for secret in self.core.list_namespaced_secret(NAMESPACE).items}

    def report(self, found, **status):
        path = ("ray.io", "v1", NAMESPACE, f"{found['kind'].lower()}s", found["metadata"]["name"])
        status["observedGeneration"] = found["metadata"]["generation"]
        return self.objects.patch_namespaced_custom_object_status(*path, {"status": status})

    def report_conditions(self, found, conditions, **status):
        listed = [
            {"type": kind, "status": value, "reason": reason, "message": "", "lastTransitionTime": NOW}
            for kind, value, reason in conditions
        ]
        return self.report(found, conditions=listed, activeServiceStatus={"rayClusterName": "old"}, **status)

    def report_serving(self, found):
        return self.report_conditions(found, [("Ready", "True", "Serving"), ("RolledOut", "True", "Serving")], reason="Serving")


@pytest.fixture(scope="module")
def sign_in(kube):
    def connect(user):
        return heliostat.Client(NAMESPACE, api_client=kube.connect(user))

    def is_enforced():
        probe = {**too_large_cluster(), "metadata": {"name": "probe", "annotations": {OWNER: "alice"}}}
        api = client.CustomObjectsApi(kube.connect("alice"))
        with pytest.raises(client.ApiException, match="limits.maxWorkers"):
            api.create_namespaced_custom_object("ray.io", "v1", NAMESPACE, "rayclusters", probe, dry_run="All")

    kube.onboard(NAMESPACE, TEAM)
    kube.kubectl("-n", NAMESPACE, "create", "role", "jobs", "--verb=create,get", "--resource=rayjobs")
    kube.kubectl("-n", NAMESPACE, "create", "rolebinding", "jobs", "--role=jobs", "--user=carol")
    kube.kubectl("-n", NAMESPACE, "create", "secret", "generic", "postgres", "--from-literal=password=x")
    kube.eventually(is_enforced)
    connect("alice").clusters.create(heliostat.cluster("dev"))
    return connect


@pytest.fixture
def ray(sign_in):
    return sign_in("alice")


@pytest.fixture
def operator(kube, sign_in):
    return Operator(kube.connect("admin"))


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Gives the current directory code that no other test has, and changes it at each call."""

    def write(size=16):
        (tmp_path / "main.py").write_bytes(os.urandom(size))

    monkeypatch.chdir(tmp_path)
    write()
    return write


def too_large_cluster():
    return heliostat.cluster(workers=[heliostat.worker_group("cpu", 3)])


def job(name, **arguments):
    return heliostat.job(name, "python main.py", **{"cluster": "dev", "working_dir": ".", **arguments})


def service(name, **arguments):
    return heliostat.service(name, "main:app", working_dir=".", **arguments)


def digest_in(found):
    return _stored.DIGEST.search(json.dumps(found["spec"]))[1]


def head_of(found):
    return found["spec"]["rayClusterConfig"]["headGroupSpec"]["template"]["spec"]["containers"][0]


def test_code_is_stored_once_in_the_permanent_format(ray, operator, edit):
    edit(size=1 << 20)
    created = ray.jobs.create(job("first", secret_env={"TOKEN": SECRET}))
    assert SECRET not in json.dumps(created)

    secrets = operator.secrets()
    chunks = [secrets[f"ray-code-{digest_in(created)}-{index}"] for index in range(2)]
    data = [base64.b64decode(chunk.data["chunk"]) for chunk in chunks]
    assert len(data[0]) == 768 << 10
    assert zipfile.ZipFile(io.BytesIO(b"".join(data))).namelist() == ["main.py"]
    for chunk in chunks:
        assert (chunk.type, chunk.immutable) == ("heliostat.ray.io/code", True)
        assert chunk.metadata.labels == {"heliostat.ray.io/stored": "code"}
        assert chunk.metadata.annotations == {"heliostat.ray.io/package-size": str(len(b"".join(data)))}
    variables = secrets[created["spec"]["envSecret"]]
    assert (variables.type, base64.b64decode(variables.data["TOKEN"])) == ("heliostat.ray.io/env", SECRET.encode())

    # Storing it again puts back a chunk that has gone, and calls off the deletion of the other.
    operator.core.delete_namespaced_secret(chunks[0].metadata.name, NAMESPACE)
    operator.core.patch_namespaced_secret(chunks[1].metadata.name, NAMESPACE, {"metadata": {"annotations": {UNUSED: NOW}}})
    ray.jobs.create(job("second"))
    assert operator.secrets().keys() == secrets.keys()
    assert UNUSED not in operator.secrets()[chunks[1].metadata.name].metadata.annotations


@pytest.mark.parametrize(
    ("user", "arguments", "words"),
    [
        ("alice", {"cluster": too_large_cluster()}, "limits.maxWorkers"),
        ("alice", {"backofLimit": 1}, "unknown field"),
        ("alice", {"cluster": heliostat.cluster(), "secrets": ["absent"]}, "there is no Secret absent"),
        ("alice", {"cluster": heliostat.cluster(), "secrets": ["A=postgres/user"]}, r"no key user: .*\['password'\]"),
        ("alice", {"cluster": heliostat.cluster(), "volumes": ["configmap:absent:/a"]}, "there is no ConfigMap absent"),
        ("carol", {}, "may not get secrets, create secrets, patch secrets"),
    ],
)
def test_nothing_is_stored_for_an_object_that_is_refused(sign_in, operator, edit, user, arguments, words):
    before = operator.secrets().keys()
    with pytest.raises(heliostat.Error, match=words):
        sign_in(user).jobs.create(job("refused", secret_env={"TOKEN": SECRET}, **arguments))
    assert operator.secrets().keys() == before
    with pytest.raises(heliostat.NotFound):
        sign_in(user).jobs.get("refused")


def test_a_manifest_that_has_lost_its_code_is_refused(ray, edit):
    with pytest.raises(heliostat.Error, match="not stored here.*build the manifest again"):
        ray.jobs.create(json.loads(json.dumps(job("saved"))))


def test_a_claim_that_the_team_mounts_too_is_one_volume(ray):
    with pytest.warns(UserWarning, match="no PersistentVolumeClaim data"):
        created = ray.clusters.create(heliostat.cluster("claims", volumes=["data:/mine"]))
    pod = created["spec"]["headGroupSpec"]["template"]["spec"]
    assert [volume["name"] for volume in pod["volumes"]] == ["claim-data"]
    assert pod["containers"][0]["volumeMounts"] == [{"name": "claim-data", "mountPath": path} for path in ("/mine", "/data")]


def test_a_job_is_stopped_and_run_again(ray, sign_in, operator, edit):
    manifest = job("train-x7k2p", jobId="mine")
    manifest["metadata"]["labels"] = {"project": "a", "ray.io/cronjob-name": "c", "argocd.argoproj.io/instance": "a"}
    old = ray.jobs.create(manifest)

    with pytest.raises(heliostat.MissingRight, match="patch rayjobs"):
        sign_in("victor").jobs.stop("train-x7k2p")
    assert ray.jobs.stop("train-x7k2p", wait=False)["spec"]["stop"] is True
    operator.report(old, jobDeploymentStatus="Failed", reason="Stopped", endTime=NOW, savingResult=True)
    for wait in (ray.jobs.stop, ray.jobs.wait):
        with pytest.raises(heliostat.Timeout):
            wait("train-x7k2p", timeout=0)
    operator.report(old, savingResult=False)
    assert ray.jobs.stop("train-x7k2p")["status"]["reason"] == "Stopped"
    with pytest.raises(heliostat.Failed) as failure:
        ray.jobs.wait("train-x7k2p")
    assert failure.value.reason == "Stopped"

    new = sign_in("bob").jobs.rerun("train-x7k2p")
    assert new["metadata"]["name"][:-5] == "train-"
    assert (heliostat.owner_of(new), new["metadata"]["labels"]) == ("bob", {"project": "a"})
    assert new["spec"]["jobId"] != "mine"
    assert {**new["spec"], "jobId": "mine"} == old["spec"]

    operator.core.delete_namespaced_secret(f"ray-code-{digest_in(old)}-0", NAMESPACE)
    with pytest.raises(heliostat.Error, match="not stored here"):
        ray.jobs.rerun("train-x7k2p")


def test_a_rerun_drops_what_kueue_added(ray, edit):
    cluster = heliostat.cluster()
    template = cluster["spec"]["headGroupSpec"]["template"]
    template["metadata"] = {"labels": {"kueue.x-k8s.io/podset": "head", "mine": "a"}}
    template["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/topology"}]
    ray.jobs.create(job("queued", cluster=cluster))

    with pytest.warns(UserWarning, match="Workload of rayjobs/queued cannot be read"):
        template = ray.jobs.rerun("queued", "again")["spec"]["rayClusterSpec"]["headGroupSpec"]["template"]
    assert template["metadata"]["labels"] == {"mine": "a"}
    assert "schedulingGates" not in template["spec"]


def ended_with_output(ray, operator, name, files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for file_name, contents in files.items():
            archive.writestr(file_name, contents)
    package = _stored.zip_package(data.getvalue())
    operator.store.put_package(package)

    created = ray.jobs.create(heliostat.job(name, "true", cluster="dev", output=True))
    output = {"state": "Saved", "package": package.uri[len("gcs://") :], "keptUntil": NOW}
    return operator.report(created, jobDeploymentStatus="Failed", endTime=NOW, output=output)


def test_saved_output_comes_back(ray, operator, tmp_path):
    ended = ended_with_output(ray, operator, "saves", {"a/b.txt": "49", "empty/": "", "link": "new"})
    target = tmp_path / "results"
    target.mkdir()
    (tmp_path / "outside").write_text("old")
    (target / "link").symlink_to(tmp_path / "outside")

    assert ray.jobs.download_output("saves", target) == [target / "a/b.txt", target / "link"]
    assert sorted(os.listdir(target)) == ["a", "empty", "link"]
    assert [path.read_text() for path in (target / "a/b.txt", target / "link", tmp_path / "outside")] == ["49", "new", "old"]
    assert ray.jobs.get("saves")["metadata"]["annotations"]["heliostat.ray.io/output-fetched"] == ended["metadata"]["uid"]


@pytest.mark.parametrize("case", ["up", "absolute", "link", "many"])
def test_output_stays_in_its_directory_and_its_limits(ray, operator, tmp_path, case):
    target = tmp_path / "results"
    target.mkdir()
    (target / "link").symlink_to(tmp_path)
    names = {"up": ["../x"], "absolute": [f"{tmp_path}/x"], "link": ["link/x"], "many": map(str, range(1001))}[case]
    ended_with_output(ray, operator, case, dict.fromkeys(["first", *names], "x"))

    with pytest.raises(heliostat.Error, match="not that of a file|by way of a link|more than 1000"):
        ray.jobs.download_output(case, target)
    assert (os.listdir(tmp_path), os.listdir(target)) == (["results"], ["link"])


def test_output_that_cannot_be_had_says_why(ray, operator, tmp_path):
    created = ray.jobs.create(heliostat.job("silent", "true", cluster="dev"))
    with pytest.raises(heliostat.Error, match="output=True"):
        ray.jobs.download_output("silent", tmp_path)
    operator.report(created, endTime=NOW, output={"state": "Lost", "message": "the head was lost"})
    with pytest.raises(heliostat.Error, match="is gone.*the head was lost"):
        ray.jobs.download_output("silent", tmp_path)


def test_a_cron_job_takes_new_code_and_runs_now(ray, sign_in, operator, edit):
    def nightly(**fields):
        return heliostat.cron_job("nightly", "@daily", job=job("", secret_env={"TOKEN": SECRET}), **fields)

    first = ray.cron_jobs.deploy(nightly(concurrencyPolicy="Forbid", jobMetadata={"labels": {"a": "b"}}))
    same = ray.cron_jobs.deploy(nightly())
    assert (same["spec"], same["metadata"]["generation"]) == (first["spec"], 1)
    ray.cron_jobs.suspend("nightly")

    edit()
    bob = sign_in("bob")
    second = bob.cron_jobs.deploy(nightly())
    assert digest_in(second) != digest_in(first)
    assert operator.store.package(digest_in(second))
    assert (heliostat.owner_of(second), second["spec"]["suspend"]) == ("alice", True)

    run = bob.cron_jobs.run("nightly")
    assert run["metadata"]["name"][:-5] == "nightly-run-"
    assert run["metadata"]["labels"] == {"a": "b", "ray.io/cronjob-name": "nightly"}
    assert [(owner["uid"], owner["controller"]) for owner in run["metadata"]["ownerReferences"]] == [
        (first["metadata"]["uid"], True)
    ]
    assert (heliostat.owner_of(run), run["spec"]) == ("bob", second["spec"]["jobTemplate"])

    with pytest.raises(heliostat.Error, match=f"{run['metadata']['name']} is still active"):
        bob.cron_jobs.run("nightly")
    operator.report(run, jobDeploymentStatus="Complete")
    assert bob.cron_jobs.run("nightly")["metadata"]["name"] != run["metadata"]["name"]


def kept_version(found):
    record = json.loads(found["metadata"]["annotations"][PREVIOUS])
    return record["uses"], json.loads(gzip.decompress(base64.b64decode(record["spec"])))


def test_a_service_is_deployed_again_and_rolled_back(ray, operator, edit):
    def deploy(token):
        return ray.services.deploy(service("shop", cluster=heliostat.cluster(), secret_env={"TOKEN": token}), wait=False)

    first = operator.report_serving(deploy("one"))
    assert first["metadata"]["annotations"]["heliostat.ray.io/serve-code-rollout"] == "NewCluster"
    assert first["spec"]["upgradeStrategy"]["progressDeadlineSeconds"] == 3600
    assert deploy("one") == first
    with pytest.raises(heliostat.Error, match="no earlier version has served"):
        ray.services.rollback("shop")

    edit()
    code = f"gcs://heliostat_{digest_in(first)}.zip"
    assert kept_version(deploy("one")) == ([code], {"serveConfigV2": first["spec"]["serveConfigV2"]})

    # The second version never served, so the first stays the one to return to.
    edit()
    uses, version = kept_version(deploy("two"))
    assert uses == [code, head_of(first)["envFrom"][0]["secretRef"]["name"]]
    assert version == {field: first["spec"][field] for field in ("serveConfigV2", "rayClusterConfig")}

    back = operator.report_serving(ray.services.rollback("shop", wait=False))
    assert back["spec"] == first["spec"]
    with pytest.raises(heliostat.Error, match="only earlier version"):
        ray.services.rollback("shop")


def test_a_deploy_without_a_cluster_keeps_the_one_that_is_there(ray, operator, edit):
    cluster = heliostat.cluster(workers=[heliostat.worker_group("cpu")], image="example.com/ray:7")
    manifest = service("kept", cluster=cluster, env={"MODE": "a"}, secret_env={"A": "1", "B": "2"})
    ray.services.deploy(manifest, wait=False, rollout="in-place")
    before = ray.services.scale("kept", "cpu", 2)

    edit()
    after = ray.services.deploy(service("kept", secret_env={"A": "1"}), wait=False)
    assert after["spec"]["rayClusterConfig"] == before["spec"]["rayClusterConfig"]
    assert digest_in(after) != digest_in(before)
    assert after["metadata"]["annotations"]["heliostat.ray.io/serve-code-rollout"] == "InPlace"

    head = head_of(ray.services.deploy(service("kept", env={"MORE": "b"}, secret_env={"B": "3"}), wait=False))
    (source,) = head["envFrom"]
    assert operator.store.variables(source["secretRef"]["name"]) == {"A": "1", "B": "3"}
    assert [variable["name"] for variable in head["env"]] == ["MODE", "MORE"]


def test_a_deploy_waits_for_its_own_version_and_raises_its_import_error(ray, operator, edit):
    first = operator.report_serving(ray.services.deploy(service("broken"), wait=False))
    assert ray.services.deploy(service("broken"), timeout=10) == first
    edit()
    with pytest.raises(heliostat.Timeout):
        ray.services.deploy(service("broken"), timeout=0)

    traceback = (
        'Traceback (most recent call last):\n  File "/ray/serve/api.py", line 1\n'
        '  File "/tmp/ray/session_1/runtime_resources/working_dir_files/heliostat_1/main.py", line 1, in <module>\n'
        "\x1b[31mModuleNotFoundError: No module named 'nowhere'\n"
    )
    pending = {"rayClusterName": "new", "applicationStatuses": {"default": {"status": "DEPLOY_FAILED", "message": traceback}}}
    conditions = [("Ready", "True", "Serving"), ("RolledOut", "False", "No"), ("Stalled", "True", "ApplicationDeployFailed")]
    report = threading.Timer(
        0.2, operator.report_conditions, [ray.services.get("broken"), conditions], {"pendingServiceStatus": pending}
    )
    report.start()
    with pytest.raises(heliostat.Failed) as failure:
        ray.services.deploy(service("broken"), timeout=30)
    report.join()

    assert str(failure.value).splitlines() == [
        "the new version of rayservices/broken does not serve: application default failed:",
        '  |   File "main.py", line 1, in <module>',
        "  | ModuleNotFoundError: No module named 'nowhere'",
        "The earlier version is still serving, on RayCluster old. Deploy again, or roll back.",
    ]


def test_a_damaged_record_refuses_a_rollback_and_not_a_deploy(ray, edit):
    ray.services.deploy(service("damaged"), wait=False)
    ray.services.patch("damaged", {"metadata": {"annotations": {PREVIOUS: '{"spec": "AAAA"}'}}})
    with pytest.raises(heliostat.Error, match="cannot be read"):
        ray.services.rollback("damaged")
    edit()
    assert ray.services.deploy(service("damaged"), wait=False)["metadata"]["generation"] == 2

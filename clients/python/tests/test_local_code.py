"""What the builders make of local code, variables, Secrets and volumes."""

import hashlib
import io
import json
import os
import pickle
import socket
import tarfile
import zipfile
from copy import deepcopy

import heliostat
import pytest
import yaml
from heliostat._marks import cargo_in
from heliostat._stored import Package, Variables

SECRET = "hunter2$x"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "socket", None)  # no builder may use the network
    write({"main.py": "print(1)"})
    return tmp_path


def write(files):
    for name, contents in files.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(contents.encode() if isinstance(contents, str) else contents)


def job(**arguments):
    return heliostat.job("j", "true", **{"cluster": "dev", **arguments})


def runtime_env(manifest):
    return json.loads(manifest["spec"]["runtimeEnvYAML"])


def packages(manifest):
    return [item for item in cargo_in(manifest) if isinstance(item, Package)]


def hidden(manifest):
    return {name: value for item in cargo_in(manifest) if isinstance(item, Variables) for name, value in item.values.items()}


def names_in(package):
    return zipfile.ZipFile(io.BytesIO(package.data)).namelist()


def packed(working_dir=".", **arguments):
    (package,) = packages(job(working_dir=working_dir, **arguments))
    return package


def test_a_package_is_named_by_its_contents_whatever_their_times_and_modes():
    first = packed()
    assert first.uri == f"gcs://heliostat_{hashlib.sha256(first.data).hexdigest()[:40]}.zip"
    assert runtime_env(job(working_dir=".")) == {"working_dir": first.uri}

    os.utime("main.py", (0, 0))
    os.chmod("main.py", 0o600)
    assert packed() == first
    os.chmod("main.py", 0o700)
    assert zipfile.ZipFile(io.BytesIO(packed().data)).getinfo("main.py").external_attr >> 16 == 0o100755


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ({".gitignore": "*.log\n/top\ndata/\n"}, ["src/b.py", "src/top"]),
        ({".gitignore": "\ufeffdata\r\n# note\r\n  top  \r\n*.log"}, ["src/b.py"]),
        ({".rayignore": "data/**\n!data/keep\n!\nbad\\\n*.log\ntop"}, ["data/keep", "src/b.py"]),
        ({".gitignore": "*\n!*/\n!*.py\n"}, ["src/b.py"]),
        ({"src/.gitignore": "/top\n*.log", ".gitignore": "data"}, ["a.log", "src/b.py", "top"]),
        ({".gitignore": "data\n*.log\ntop", ".rayignore": "!data"}, ["src/b.py"]),
    ],
)
def test_ignore_files(rules, kept):
    write({name: "x" for name in ("a.log", "top", "data/big", "data/keep", "src/b.py", "src/c.log", "src/top")})
    write(rules)
    assert [name for name in names_in(packed()) if name not in {*rules, "main.py"}] == kept


def test_what_is_left_out_by_default_and_what_links_bring():
    write({name: "x" for name in (".git/HEAD", ".venv/a", "venv/a", "src/__pycache__/a.pyc", "src/a.py", "notes.txt")})
    os.mkdir("empty")
    os.symlink("..", "src/parent")
    os.symlink("nowhere", "broken")
    os.symlink("loop", "loop")
    os.symlink("main.py", "alias.py")
    os.mkfifo("pipe")
    assert names_in(packed(runtime_env={"excludes": ["*.txt"]})) == ["alias.py", "empty/", "main.py", "src/a.py"]


def test_env_files_go_only_when_they_are_asked_for():
    write({name: SECRET for name in (".env", ".env.example", "src/.env.local", "src/PROD.ENV", "asked.env")})
    write({".rayignore": "!src/\n!asked.env\n"})
    with pytest.warns(UserWarning, match=r"left out: \.env, src/\.env\.local, src/PROD\.ENV"):
        assert names_in(packed()) == [".env.example", ".rayignore", "asked.env", "main.py"]


def test_large_code_is_refused_with_its_largest_files():
    write({"zeros": bytes(20 << 20)})
    assert "zeros" in names_in(packed())
    write({"data/weights": os.urandom(9 << 20)})
    with pytest.raises(heliostat.Error, match=r"(?s)limit of 8 MiB.* 9\.0 MiB  data/weights\n.*\.rayignore.*s3://"):
        packed()


def test_modules_and_archives(project):
    write({"lib/tool/a.py": "x", "lib/tool/__pycache__/a.pyc": "x"})
    with zipfile.ZipFile("tool-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tool.py", "x")
    modules = (project / "lib/tool", "main.py", "tool-1.0-py3-none-any.whl", "s3://bucket/a.zip")
    manifest = job(runtime_env={"py_modules": modules})

    directory, script, wheel = packages(manifest)
    assert (names_in(directory), names_in(script)) == (["tool/a.py"], ["main.py"])
    assert wheel.uri == f"gcs://tool-1.0-0heliostat_{hashlib.sha256(wheel.data).hexdigest()[:40]}-py3-none-any.whl"
    assert runtime_env(manifest)["py_modules"] == [directory.uri, script.uri, wheel.uri, "s3://bucket/a.zip"]

    with tarfile.open("code.tar.gz", "w:gz") as tarball:
        tarball.add("lib/tool", ".")
    assert names_in(packed("code.tar.gz")) == ["__pycache__/", "__pycache__/a.pyc", "a.py"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_are_inlined_without_their_credentials(encoding):
    lines = ["requests", f"--extra-index-url https://me:{SECRET}@example.com/simple", "git+ssh://git@example.com/a"]
    write({"requirements.txt": "\r\n".join(lines).encode(encoding), "conda.yml": "dependencies: [pip]".encode(encoding)})
    manifest = job(runtime_env={"pip": {"packages": "requirements.txt"}, "conda": "conda.yml"})

    lines[1] = "--extra-index-url https://${HELIOSTAT_URL_CREDENTIAL_1}@example.com/simple"
    assert runtime_env(manifest) == {"pip": {"packages": lines}, "conda": {"dependencies": ["pip"]}}
    assert hidden(manifest) == {"HELIOSTAT_URL_CREDENTIAL_1": f"me:{SECRET}"}
    assert manifest["spec"]["envSecret"].startswith("ray-env-")


def test_paths_that_were_not_local_keep_their_meaning():
    assert job(runtimeEnvYAML="working_dir: .")["spec"]["runtimeEnvYAML"] == "working_dir: ."
    assert runtime_env(job(runtime_env={"working_dir": "."}, submissionMode="K8sJobMode")) == {"working_dir": "."}
    in_the_image = {"pip": "/in/the/image.txt", "env_vars": {"A": "b"}}
    assert runtime_env(job(runtime_env=in_the_image)) == in_the_image
    config = "applications: [{import_path: 'a:b', runtime_env: {working_dir: .}}]"
    assert heliostat.service("s", config)["spec"]["serveConfigV2"] == config


def test_each_application_of_a_service_gets_its_code():
    write({"shop/main.py": "x"})
    config = "applications: [{import_path: 'main:a', runtime_env: {working_dir: shop}}, {import_path: 'main:b'}]"
    manifest = heliostat.service("s", config, working_dir=".", runtime_env={"pip": ["requests"]})
    envs = [application["runtime_env"] for application in json.loads(manifest["spec"]["serveConfigV2"])["applications"]]
    assert envs == [{"pip": ["requests"], "working_dir": packed(path).uri} for path in ("shop", ".")]


def test_the_environment_of_a_job_with_its_own_cluster():
    cluster = heliostat.cluster(workers=[heliostat.worker_group("cpu")], env={"TOKEN": "old", "HOME_DIR": "$(HOME)"})
    before = deepcopy(cluster)
    manifest = job(
        cluster=cluster,
        runtime_env={"env_vars": {"TOKEN": "older", "PATH": "/a:${PATH}"}},
        env={"PRICE": "$5"},
        secret_env={"TOKEN": SECRET},
        secrets=["wandb", "DB=postgres/password"],
        volumes=["data:/data:ro", "data:/again/", "configmap:a.b:/etc/a"],
    )
    assert cluster == before
    assert runtime_env(manifest) == {"env_vars": {"PATH": "/a:${PATH}", "PRICE": "$${HELIOSTAT_UNSET}5"}}
    assert hidden(manifest) == {"TOKEN": SECRET}

    spec = manifest["spec"]["rayClusterSpec"]
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        (container,) = pod["containers"]
        assert [source["secretRef"]["name"][:8] for source in container["envFrom"]] == ["wandb", "ray-env-"]
        assert container["env"] == [
            {"name": "HOME_DIR", "value": "$$(HOME)"},
            {"name": "DB", "valueFrom": {"secretKeyRef": {"name": "postgres", "key": "password"}}},
        ]
        hashed = f"configmap-{hashlib.sha256(b'a.b').hexdigest()[:16]}"
        assert [volume["name"] for volume in pod["volumes"]] == ["claim-data", hashed]
        assert container["volumeMounts"] == [
            {"name": "claim-data", "mountPath": "/data", "readOnly": True},
            {"name": "claim-data", "mountPath": "/again"},
            {"name": hashed, "mountPath": "/etc/a", "readOnly": True},
        ]


def test_a_manifest_shows_no_secret_and_its_copies_keep_what_it_carries():
    manifest = heliostat.cron_job("c", "@daily", job=job(working_dir=".", secret_env={"TOKEN": SECRET}))
    assert hidden(manifest) == {"TOKEN": "hunter2$${HELIOSTAT_UNSET}x"}
    for shown in (repr(manifest), json.dumps(manifest), yaml.dump(manifest), yaml.safe_dump(manifest), repr(cargo_in(manifest))):
        assert "hunter2" not in shown
    assert cargo_in(deepcopy(manifest)) == cargo_in(pickle.loads(pickle.dumps(manifest))) == cargo_in(manifest)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"working_dir": "absent"}, "absent does not exist"),
        ({"working_dir": ""}, "working_dir is empty"),
        ({"working_dir": "main.py"}, "cannot be a working directory"),
        ({"working_dir": f"https://example.com/a.zip?signature={SECRET}"}, "password or a query"),
        ({"working_dir": ".", "runtime_env": {"pip": "absent.txt"}}, "absent.txt cannot be read"),
        ({"working_dir": ".", "runtime_env": {"py_modules": "lib"}}, "py_modules is not a list"),
        ({"working_dir": ".", "runtimeEnvYAML": "{}"}, "pass it as runtime_env"),
        ({"working_dir": ".", "submissionMode": "InteractiveMode"}, "leave out submissionMode"),
        ({"secret_env": {"A": SECRET}, "submissionMode": "K8sJobMode"}, "leave out submissionMode"),
        ({"secret_env": {"A": SECRET}, "envSecret": "other"}, "only one envSecret"),
        ({"secret_env": {f"A={SECRET}": ""}}, "name that is not valid"),
        ({"secret_env": {"A": SECRET.encode()}}, "give a string"),
        ({"secret_env": {"A": SECRET + "\ud800"}}, "is not text"),
        ({"secret_env": {"A": SECRET * 30_000}}, "more than 256 KiB"),
        ({"secret_env": [SECRET]}, "is not a dict"),
        ({"secret_env": {"A": SECRET}, "env": {"A": "b"}}, "give it once"),
        ({"secrets": [f"A={SECRET}"]}, "does not name a Secret"),
        ({"secrets": "wandb"}, "is not a list"),
        ({"secrets": ["wandb"]}, "existing cluster"),
        ({"volumes": ["./data:/data"]}, "is not a volume"),
        ({"volumes": ["data:/"]}, "below /"),
        ({"volumes": ["secret:a:/a:rw"]}, "leave out :rw"),
    ],
)
def test_bad_input_is_refused_without_quoting_a_secret(arguments, words):
    with pytest.raises(heliostat.Error, match=words) as refusal:
        job(**arguments)
    assert "hunter2" not in repr(refusal.value) + repr(refusal.value.__context__)


@pytest.mark.parametrize("config", ["main.py:app", "serve.yaml", "src/main:app", f"a: [{SECRET}"])
def test_what_is_no_application_is_refused(config):
    with pytest.raises(heliostat.Error, match="is not an import path|is not a YAML mapping: correct it at line 1") as refusal:
        heliostat.service("s", config, working_dir=".")
    assert "hunter2" not in repr(refusal.value) + repr(refusal.value.__context__)

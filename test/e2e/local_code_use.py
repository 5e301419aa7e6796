"""Runs one project from Python, with only a team's Role: local_code_use.py DIRECTORY STEP [ARGUMENT]."""

import json
import os
import sys
import time
from pathlib import Path

import heliostat
import pytest

SECRET = "s3cr$t"
PROJECT = {
    "shop/__init__.py": "",
    "shop/maths.py": "def square(number): return number * number\n",
    "train.py": """
import os, pathlib, sys, time
import ray
from shop import maths

print("mode", os.environ["MODE"], "and a secret of", len(os.environ["TOKEN"]), flush=True)
output = pathlib.Path(os.environ["HELIOSTAT_OUTPUT_DIR"])
answer = ray.get(ray.remote(maths.square).remote(7)) if "task" in sys.argv else maths.square(7)
(output / "result.txt").write_text(str(answer))
if "large" in sys.argv:
    (output / "models").mkdir()
    (output / "models/weights").write_bytes(os.urandom(9 << 20))
for step in range(600):
    print("step", step)
print("the answer is", answer, flush=True)
if "slow" in sys.argv:
    time.sleep(600)
sys.exit(3 if "fail" in sys.argv else 0)
""",
    "main.py": """
import os
from ray import serve
from shop import words

@serve.deployment
class Greeter:
    def __call__(self):
        return f"{words.WORD} {os.environ['TOKEN']}"

app = Greeter.bind()
""",
}
STEPS = [f"step {step}" for step in range(600)]

home = Path(sys.argv[1])
project = home / "project"
ray = heliostat.Client()


def write_project(words: str = "") -> None:
    for name, text in {**PROJECT, "shop/words.py": words}.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


def small_cluster(name: str = "") -> dict:
    cluster = heliostat.cluster(name, cpu=1, memory="3Gi")
    # Ray starts slowly under a limit of one CPU.
    resources = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["resources"]
    resources["requests"] = {"cpu": "200m"}
    resources["limits"]["cpu"] = "2"
    return cluster


def training(name: str, command: str, **fields: object) -> dict:
    environment = {"env": {"MODE": "$fast"}, "secret_env": {"TOKEN": SECRET}}
    return heliostat.job(name, command, working_dir=project, output=True, **environment, **fields)


def check_log(lines: list[str], attempts: int = 1) -> None:
    print("\n".join(line for line in lines if not line.startswith("step ")))
    assert [line for line in lines if line.startswith("step ")] == STEPS * attempts
    assert lines.count(f"mode $fast and a secret of {len(SECRET)}") == attempts
    assert lines.count("the answer is 49") == attempts


def submit_and_exit() -> None:
    write_project()
    ray.jobs.create(training("detached", "python train.py fail", cluster=small_cluster(), backoffLimit=1))


def come_back() -> None:
    """Each attempt prints more than is saved, and its cluster has no time to live."""
    check_log(list(ray.jobs.follow("detached", timeout=240)), attempts=2)
    with pytest.raises(heliostat.Failed) as failure:
        ray.jobs.wait("detached", timeout=60)
    assert failure.value.object["status"]["failed"] == 2
    assert failure.value.object["spec"]["rayClusterSpec"]["authOptions"]["mode"] == "token"

    (result,) = ray.jobs.download_output("detached", home / "detached", timeout=60)
    assert result.read_text() == "49"
    assert SECRET not in json.dumps(ray.jobs.list())


def use_a_shared_cluster() -> None:
    ray.clusters.create(small_cluster("dev"))
    ray.jobs.create(training("train", "python train.py task large", cluster="dev"))
    check_log(list(ray.jobs.follow("train", timeout=180)))
    ray.jobs.wait("train", timeout=60)
    check_log(ray.jobs.logs("train").splitlines())

    files = ray.jobs.download_output("train", home / "results", timeout=60)
    assert ray.jobs.get("train")["status"]["output"]["state"] == "OnCluster"
    assert {file.name: os.path.getsize(file) for file in files} == {"result.txt": 2, "weights": 9 << 20}


def use_a_pool() -> None:
    write_project()
    ray.pools.create(heliostat.pool("warm", 1, cluster=small_cluster(), max_clusters=1))
    assert ray.pools.wait("warm", timeout=180)["status"]["ready"] == 1

    ray.jobs.create(training("pooled", "python train.py task", pool="warm"))
    check_log(list(ray.jobs.follow("pooled", timeout=180)))
    assert ray.jobs.wait("pooled", timeout=60)["status"]["pool"]["warm"]
    (result,) = ray.jobs.download_output("pooled", home / "results", timeout=60)
    assert result.read_text() == "49"


def remove_the_pool() -> None:
    ray.pools.resize("warm", 0)
    ray.pools.wait("warm", timeout=60, until=lambda pool: not any(pool["status"][key] for key in ("ready", "starting", "taken")))
    ray.pools.delete("warm", wait=True, timeout=60)


def stop_and_rerun() -> None:
    ray.jobs.create(training("slow", "python train.py slow", cluster="dev"))
    assert "the answer is 49" in ray.jobs.follow("slow", timeout=60)
    ray.jobs.stop("slow", timeout=60)
    with pytest.raises(heliostat.Failed) as failure:
        ray.jobs.wait("slow", timeout=10)
    assert failure.value.reason == "Stopped"
    assert "the answer is 49" in ray.job_log("slow")

    again = ray.jobs.rerun("slow")["metadata"]["name"]
    assert "the answer is 49" in ray.jobs.follow(again, timeout=60)
    ray.jobs.stop(again, wait=False)


def run_on_a_schedule() -> None:
    ray.cron_jobs.deploy(heliostat.cron_job("often", "* * * * *", job=training("", "python train.py", cluster="dev")))
    cron = ray.cron_jobs.wait("often", timeout=120, until=lambda found: "lastResult" in found.get("status", {}))
    assert cron["status"]["lastResult"]["outcome"] == "Succeeded"
    check_log(ray.jobs.logs(cron["status"]["lastResult"]["jobName"]).splitlines())

    (project / "shop/maths.py").write_text("def square(number): return 'new'\n")
    job = training("", "python train.py", cluster="dev")
    ray.cron_jobs.deploy(heliostat.cron_job("often", "* * * * *", job=job, suspend=True))
    run = ray.cron_jobs.run("often")["metadata"]["name"]
    assert "the answer is new" in list(ray.jobs.follow(run, timeout=60))
    assert SECRET not in json.dumps(ray.jobs.list() + ray.cron_jobs.list())


def deploy(words: str) -> dict:
    write_project(words)
    service = heliostat.service("s", "main:app", cluster=small_cluster(), working_dir=project, secret_env={"TOKEN": SECRET})
    return ray.services.deploy(service, timeout=180)


def serve(word: str) -> None:
    served = deploy(f"WORD = {word!r}\n")
    began = time.monotonic()
    assert deploy(f"WORD = {word!r}\n")["metadata"]["generation"] == served["metadata"]["generation"]
    print(f"deploying the same code took {time.monotonic() - began:.1f} s")
    assert SECRET not in json.dumps(ray.services.list() + ray.clusters.list())


def serve_broken_code() -> None:
    with pytest.raises(heliostat.Failed, match="ModuleNotFoundError: No module named 'nowhere'") as failure:
        deploy("import nowhere\n")
    print(failure.value)
    assert "The earlier version is still serving" in str(failure.value)


def roll_back() -> None:
    ray.services.rollback("s", timeout=180)


globals()[sys.argv[2]](*sys.argv[3:])

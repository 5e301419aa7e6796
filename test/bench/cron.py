"""How late the ticks of many RayCronJobs run, in a namespace that keeps many ended jobs.

usage: lab.sh run python3 cron.py OPERATOR_BINARY CRD_DIR ticks [CRON_JOBS [KEPT_JOBS]]   (needs a fresh `lab.sh up api`)

All cron jobs are due at the same moment. The run fails unless each has made its job within 30 s, with no list of RayJobs.
"""

import concurrent.futures
import json
import os
import re
import subprocess
import sys
import threading
import time
from typing import Any

import rig

TARGET_SECONDS = 30
PATIENCE_SECONDS = 75
# A date that is not today.
NOT_DUE = f"0 0 1 {(time.gmtime().tm_mon + 5) % 12 + 1} *"
JOB = {"entrypoint": "true", "submissionMode": "HTTPMode", "rayClusterSpec": rig.cluster_spec(1)}

kube = rig.Kube()
pool = concurrent.futures.ThreadPoolExecutor(4)


def keep_ended_job(path: str, cron: dict[str, Any], number: int) -> None:
    name = cron["metadata"]["name"]
    owner = {"apiVersion": "ray.io/v1", "kind": "RayCronJob", "name": name, "uid": cron["metadata"]["uid"], "controller": True}
    job = rig.resource("RayJob", f"{name}-{number}", JOB)
    job["metadata"].update(labels={"ray.io/cronjob-name": name}, ownerReferences=[owner])
    kube.create(path, job)

    status = {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED", "endTime": "2026-01-01T00:00:00Z"}
    kube.patch(f"{path}/{name}-{number}/status", {"status": status})


def job_lists() -> int:
    """Counts the lists of RayJobs that the API server has answered, for any client."""
    text = subprocess.check_output(["kubectl", "get", "--raw", "/metrics"], text=True)
    counts = re.findall(r'^apiserver_request_total\{.*resource="rayjobs".*verb="LIST".*\} (\S+)$', text, re.M)
    return sum(int(float(count)) for count in counts)


def await_quiet(operator: rig.Operator) -> None:
    def quiet() -> bool:
        before = operator.requests()
        time.sleep(3)
        return operator.requests() == before

    rig.until(quiet, 900)


def note_runs(path: str, started: dict[str, float]) -> None:
    """Records when each cron job's first new job appears."""
    for _, job in kube.watch(f"{path}?labelSelector=bench=new"):
        started.setdefault(job["metadata"]["labels"]["ray.io/cronjob-name"], time.time())


def ticks(binary: str, crds: str, cron_jobs: int = 200, kept_jobs: int = 2000) -> dict[str, Any]:
    rig.install_crds(crds)
    namespace = f"{rig.RAY}/namespaces/{kube.namespace('cron')}"
    cron_path = f"{namespace}/raycronjobs"
    job_path = f"{namespace}/rayjobs"
    spec = {
        "schedule": NOT_DUE,
        "timeZone": "UTC",
        "concurrencyPolicy": "Forbid",
        "jobMetadata": {"labels": {"bench": "new"}},
        "jobTemplate": JOB,
    }
    crons = list(pool.map(lambda i: kube.create(cron_path, rig.resource("RayCronJob", f"c{i}", spec)), range(cron_jobs)))
    list(pool.map(lambda i: keep_ended_job(job_path, crons[i % cron_jobs], i), range(kept_jobs)))

    started: dict[str, float] = {}
    threading.Thread(target=note_runs, args=(job_path, started), daemon=True).start()
    kube.simulate_kubelet()
    with rig.operator(binary, crds) as operator:
        await_quiet(operator)

        # The first whole minute that leaves time to edit every schedule.
        tick = (time.time() + 20) // 60 * 60 + 60
        due = time.gmtime(tick)
        edit = {"spec": {"schedule": f"{due.tm_min} {due.tm_hour} * * *"}}
        list(pool.map(lambda i: kube.patch(f"{cron_path}/c{i}", edit), range(cron_jobs)))
        lists = job_lists()

        while len(started) < cron_jobs and time.time() < tick + PATIENCE_SECONDS:
            time.sleep(0.1)
        late = [moment - tick for moment in list(started.values())]
        return {
            "cron_jobs": cron_jobs,
            "ticked": len(late),
            "last_after_seconds": round(max(late), 1) if late else None,
            "live_lists": job_lists() - lists,
            "peak_mib": round(operator.peak_mib()),
        }


def meets_target(result: dict[str, Any]) -> bool:
    all_ticked = result["ticked"] == result["cron_jobs"]
    return all_ticked and result["last_after_seconds"] <= TARGET_SECONDS and result["live_lists"] == 0


if __name__ == "__main__":
    binary, crds, scenario, *sizes = sys.argv[1:]
    result = {"ticks": ticks}[scenario](binary, crds, *map(int, sizes))
    print(json.dumps(result), flush=True)
    os._exit(0 if meets_target(result) else 1)

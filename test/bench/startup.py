"""Seconds until real Ray is usable, beside the floor: the same Ray in hand-made pods with no operator.

usage: lab.sh run python3 startup.py OPERATOR_BINARY CRD_DIR [ROUNDS [MEASURE...]]      (needs `lab.sh up`)

The floor is in every round. These are the measures, and all are taken if none is named:

cluster  create -> head and one worker Ready.
tls      the same with mutual TLS.
job      create -> a one-task RayJob is Complete, in the default mode.
warm     the same on a cluster from a pool of one, which refills meanwhile. Also: create -> the entrypoint runs.
worker   one more worker Ready, in the clusters of `cluster` and `tls`.
"""

import contextlib
import http.client
import json
import math
import re
import statistics
import sys
import time
import urllib.request
from pathlib import Path

import rig

# The entrypoint takes the time itself, since Ray's start_time is that of the submission. Pods share this clock.
SCRIPT = "date +began=%s.%N; python -c 'import ray; ray.init(); print(ray.get(ray.remote(lambda: 1).remote()))'"
POOLS = "/apis/heliostat.ray.io/v1alpha1"
# Ray starts its first worker processes after it is ready. A pool's cluster is left this long, to be at rest.
SECONDS_AT_REST = 3
RATIOS = (
    ("cluster", "floor"),
    ("tls", "floor"),
    ("job", "floor job"),
    ("warm", "floor job"),
    ("tls", "cluster"),
    ("tls worker", "cluster worker"),
)
kube = rig.Kube()


def all_ready(ns, count):
    pods = kube.items(f"/api/v1/namespaces/{ns}/pods")
    return sum(rig.condition(p, "Ready").get("status") == "True" for p in pods) >= count


def floor(ns):
    """The head's address reaches the worker by DNS; the worker waits on the TCP port; probes run every second."""

    def pod(name, cpu, memory, command):
        body = rig.template("ray", cpu, memory) | {"metadata": {"name": name, "labels": {"role": name}}}
        body["spec"]["volumes"] = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
        body["spec"]["containers"][0] |= {
            "command": ["bash", "-c", command],
            "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
            "readinessProbe": {"httpGet": {"path": "/api/healthz", "port": 52365}, "periodSeconds": 1},
        }
        kube.create(f"/api/v1/namespaces/{ns}/pods", body)

    start = time.monotonic()
    kube.create(
        f"/api/v1/namespaces/{ns}/services",
        {
            "metadata": {"name": "head"},
            "spec": {
                "selector": {"role": "head"},
                "publishNotReadyAddresses": True,
                "ports": [{"name": "gcs", "port": 6379}, {"name": "dashboard", "port": 8265}],
            },
        },
    )
    pod("head", "2", "4Gi", "ray start --head --block --num-cpus=2 --dashboard-host=0.0.0.0")
    pod(
        "worker",
        "1",
        "2Gi",
        "until (: </dev/tcp/head/6379) 2>/dev/null; do sleep 0.1; done;ray start --address=head:6379 --block --num-cpus=1",
    )
    rig.until(lambda: all_ready(ns, 2), 180)
    ready = time.monotonic() - start
    jobs = f"http://{kube.get(f'/api/v1/namespaces/{ns}/services/head')['spec']['clusterIP']}:8265/api/jobs/"
    urllib.request.urlopen(urllib.request.Request(jobs, json.dumps({"entrypoint": SCRIPT, "submission_id": "j"}).encode()))
    rig.until(lambda: json.load(urllib.request.urlopen(jobs + "j"))["status"] == "SUCCEEDED", 120)
    return {"floor": ready, "floor job": time.monotonic() - start}


def is_running(submission_id):
    """Whether a submitter's process exists. Kubernetes takes seconds to tell, but the lab's node is this machine."""
    variable = f"RAY_JOB_SUBMISSION_ID={submission_id}".encode()
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if variable in environment.read_bytes().split(b"\0"):
                return True
    return False


def submitter_log(ns):
    pods = kube.items(f"/api/v1/namespaces/{ns}/pods?labelSelector=job-name%3Dj")
    if not pods:
        return ""
    with contextlib.closing(http.client.HTTPSConnection(kube.host, context=kube.tls, timeout=60)) as connection:
        connection.request("GET", f"/api/v1/namespaces/{ns}/pods/{pods[0]['metadata']['name']}/log")
        return connection.getresponse().read().decode()


def run_job(ns, name, where):
    path = f"{rig.RAY}/namespaces/{ns}/rayjobs"

    def status_once_complete():
        status = kube.get(path + "/j").get("status", {})
        return status if status.get("jobDeploymentStatus") == "Complete" else None

    created = time.time()
    start = time.monotonic()
    kube.create(path, rig.resource("RayJob", "j", {"entrypoint": SCRIPT} | where))
    job_id = rig.until(status_once_complete, 240)["jobId"]
    seconds = time.monotonic() - start
    submitter_ended = not is_running(job_id) and {"1", f"Job {job_id}: SUCCEEDED"} <= set(submitter_log(ns).splitlines())

    log = kube.get(f"/api/v1/namespaces/{ns}/configmaps/j-result")["data"]["log"]
    began = float(re.search(r"^began=([\d.]+)$", log, re.M)[1])
    return {name: seconds, f"{name} entrypoint": began - created, f"{name} submitter ended": submitter_ended}


def job(ns):
    return run_job(ns, "job", {"rayClusterSpec": rig.cluster_spec()})


def warm(ns):
    path = f"{POOLS}/namespaces/{ns}/rayclusterpools"
    pool = rig.resource("RayClusterPool", "p", {"size": 1, "maxClusters": 2, "rayClusterSpec": rig.cluster_spec()})
    kube.create(path, pool | {"apiVersion": POOLS.removeprefix("/apis/")})
    rig.until(lambda: kube.get(path + "/p").get("status", {}).get("ready") == 1, 180)
    time.sleep(SECONDS_AT_REST)
    return run_job(ns, "warm", {"clusterSelector": {"heliostat.ray.io/pool": "p"}})


def cluster(name, adds_worker, **more):
    def measure(ns):
        path = f"{rig.RAY}/namespaces/{ns}/rayclusters"
        start = time.monotonic()
        kube.create(path, rig.resource("RayCluster", "c", rig.cluster_spec() | more))
        rig.until(lambda: all_ready(ns, 2) and kube.get(path + "/c").get("status", {}).get("state") == "ready", 180)
        seen = {name: time.monotonic() - start}
        if not adds_worker:
            return seen

        start = time.monotonic()
        kube.patch(path + "/c", {"spec": {"workerGroupSpecs": [rig.group(replicas=2)]}})
        rig.until(lambda: all_ready(ns, 3), 180)
        return seen | {f"{name} worker": time.monotonic() - start}

    return measure


def clear(ns):
    """Deletes owners before what they own, and waits until no pod is left to take CPU from the next measure."""
    for group, kind in ((POOLS, "rayclusterpools"), (rig.RAY, "rayjobs"), (rig.RAY, "rayclusters"), ("/apis/batch/v1", "jobs")):
        # The garbage collector would give the pods their whole grace period, and the kubelet may keep to that.
        kube.delete(f"{group}/namespaces/{ns}/{kind}?propagationPolicy=Orphan")
    pods = f"/api/v1/namespaces/{ns}/pods"
    rig.until(lambda: not kube.delete(pods + "?gracePeriodSeconds=1")["items"], 90, step=0.25)


def ratio(these, those):
    """The geometric mean of each round's ratio, then two standard errors below and above it."""
    logs = [math.log(a / b) for a, b in zip(these, those, strict=True)]
    error = 2 * statistics.stdev(logs) / math.sqrt(len(logs)) if len(logs) > 1 else 0
    return [round(math.exp(statistics.mean(logs) + offset), 2) for offset in (0, -error, error)]


def summary(seen):
    figures = {}
    for name, values in seen.items():
        is_count = isinstance(values[0], bool)
        figures[name] = f"{sum(values)} of {len(values)}" if is_count else round(statistics.median(values), 2)
    return figures | {f"{a} over {b}": ratio(seen[a], seen[b]) for a, b in RATIOS if a in seen and b in seen}


def choose(names):
    adds_worker = not names or "worker" in names
    measures = {
        "warm": warm,
        "job": job,
        "floor": floor,
        "cluster": cluster("cluster", adds_worker),
        "tls": cluster("tls", adds_worker, tlsOptions={"enabled": True}),
    }
    if unknown := set(names) - {*measures, "worker"}:
        sys.exit(f"there is no measure {unknown.pop()}: choose from cluster, tls, job, warm and worker")
    return [measure for name, measure in measures.items() if not names or name in (*names, "floor")]


def main(binary, crds, rounds="10", *names):
    seen = {}
    measures = choose(names)
    with rig.operator(binary, crds):
        for _ in range(int(rounds)):
            # A shared machine's speed drifts, so what is compared runs side by side, and every other round in reverse.
            measures.reverse()
            for measure in measures:
                ns = kube.namespace("startup")
                try:
                    figures = measure(ns)
                finally:
                    clear(ns)
                for name, value in figures.items():
                    seen.setdefault(name, []).append(value if isinstance(value, bool) else round(value, 2))
            print(json.dumps(summary(seen)), file=sys.stderr)
    print(json.dumps(seen))
    print(json.dumps(summary(seen)))


if __name__ == "__main__":
    main(*sys.argv[1:])

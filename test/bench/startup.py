"""Seconds until real Ray is usable, beside the floor: the same Ray in hand-made pods with no operator.

usage: lab.sh run python3 startup.py OPERATOR_BINARY CRD_DIR [RUNS]      (needs `lab.sh up`)

cluster: create -> head and one worker Ready.   tls: the same with mutual TLS.   worker: one more worker Ready.
job: create -> a one-task RayJob is Complete, in the default mode.
"""

import json
import math
import statistics
import subprocess
import sys
import time
import urllib.request

import rig

SCRIPT = "python -c 'import ray; ray.init(); print(ray.get(ray.remote(lambda: 1).remote()))'"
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


def job(ns):
    start, path = time.monotonic(), f"{rig.RAY}/namespaces/{ns}/rayjobs"
    kube.create(path, rig.resource("RayJob", "j", {"entrypoint": SCRIPT, "rayClusterSpec": rig.cluster_spec()}))
    rig.until(lambda: kube.get(path + "/j").get("status", {}).get("jobDeploymentStatus") == "Complete", 240)
    return {"job": time.monotonic() - start}


def cluster(ns, **more):
    start = time.monotonic()
    kube.create(f"{rig.RAY}/namespaces/{ns}/rayclusters", rig.resource("RayCluster", "c", rig.cluster_spec() | more))
    rig.until(
        lambda: (
            all_ready(ns, 2) and kube.get(f"{rig.RAY}/namespaces/{ns}/rayclusters/c").get("status", {}).get("state") == "ready"
        ),
        180,
    )
    return {"cluster": time.monotonic() - start}


def scaled(name, **more):
    """Like cluster, and then the time to add a second worker."""

    def measure(ns):
        seconds, path = cluster(ns, **more)["cluster"], f"{rig.RAY}/namespaces/{ns}/rayclusters/c"
        start = time.monotonic()
        kube.patch(path, {"spec": {"workerGroupSpecs": [rig.group(replicas=2)]}})
        rig.until(lambda: all_ready(ns, 3), 180)
        return {name: seconds, f"{name} worker": time.monotonic() - start}

    return measure


def ratio(these, those):
    """The geometric mean of each round's ratio, then two standard errors below and above it."""
    logs = [math.log(a / b) for a, b in zip(these, those, strict=True)]
    error = 2 * statistics.stdev(logs) / math.sqrt(len(logs)) if len(logs) > 1 else 0
    return [round(math.exp(statistics.mean(logs) + offset), 2) for offset in (0, -error, error)]


def main(binary, crds, runs="10"):
    seen = {}
    # A shared machine's speed drifts, so what is compared runs side by side, and every other round in reverse.
    measures = [job, floor, scaled("cluster"), scaled("tls", tlsOptions={"enabled": True})]
    with rig.operator(binary, crds):
        for _ in range(int(runs)):
            measures.reverse()
            for measure in measures:
                ns = kube.namespace("startup")
                try:
                    for name, seconds in measure(ns).items():
                        seen.setdefault(name, []).append(round(seconds, 1))
                finally:
                    subprocess.run(
                        f"kubectl -n {ns} delete rayjobs,rayclusters,jobs,pods --all --grace-period=1".split(),
                        capture_output=True,
                    )
                    rig.until(lambda ns=ns: not kube.items(f"/api/v1/namespaces/{ns}/pods"), 90)
    median = {name: statistics.median(values) for name, values in seen.items()}
    print(json.dumps(seen))
    pairs = (("cluster", "floor"), ("job", "floor job"), ("tls", "cluster"), ("tls worker", "cluster worker"))
    print(json.dumps(median | {f"{a} over {b}": ratio(seen[a], seen[b]) for a, b in pairs}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How the operator's cost grows, on a real API server with simulated pods and heads.

usage: lab.sh run python3 growth.py OPERATOR_BINARY CRD_DIR SCENARIO [SIZE]      (needs a fresh `lab.sh up api`)

Each scenario runs at a tenth of SIZE and then at SIZE, with a new operator in a new namespace. It prints both results,
and the ratios of their CPU and peak memory.

redis       delete SIZE clusters that keep their state in Redis
tls         start one TLS cluster of SIZE workers, which share a certificate
podtls      the same with a certificate for each pod
sharedjobs  run SIZE jobs on one cluster, which gains a worker ten times while half of them run and half have ended
"""

import concurrent.futures
import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import jobs
import rig

Result = dict[str, float]
Scenario = Callable[[rig.Operator, str, int], Result]
kube = jobs.kube
pool = concurrent.futures.ThreadPoolExecutor(4)


def count(path: str) -> int:
    page = kube.get(f"{path}?limit=1")
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def create_all(path: str, objects: list[dict[str, Any]]) -> None:
    list(pool.map(lambda item: kube.create(path, item, rig.METADATA_ONLY), objects))


def await_quiet(operator: rig.Operator) -> None:
    """Waits for longer than the operator holds a write back, until it has made none."""
    before = -1
    while before != (writes := operator.requests()[1]):
        before = writes
        time.sleep(3)


@contextlib.contextmanager
def measuring(operator: rig.Operator, size: int) -> Iterator[Result]:
    result: Result = {"size": size}
    cpu, (reads, writes), began = operator.cpu_seconds(), operator.requests(), time.monotonic()
    yield result
    result["seconds"] = round(time.monotonic() - began, 1)
    await_quiet(operator)
    after = operator.requests()
    result["cpu_seconds"] = round(operator.cpu_seconds() - cpu, 2)
    result["peak_mib"] = round(operator.peak_mib())
    result["reads_each"] = round((after[0] - reads) / size, 2)
    result["writes_each"] = round((after[1] - writes) / size, 2)


def complete_cleanups(namespace: str, completed: set[str]) -> None:
    pods = f"/api/v1/namespaces/{namespace}/pods"
    for kind, pod in kube.watch(f"{pods}?labelSelector=batch.kubernetes.io/job-name&fieldSelector=status.phase=Pending"):
        if kind == "ADDED":
            completed.add(pod["metadata"]["labels"]["batch.kubernetes.io/job-name"])
            pool.submit(
                kube.patch, f"{pods}/{pod['metadata']['name']}/status", {"status": {"phase": "Succeeded"}}, rig.METADATA_ONLY
            )


def redis(operator: rig.Operator, namespace: str, size: int) -> Result:
    path = f"{rig.RAY}/namespaces/{namespace}/rayclusters"
    spec = rig.cluster_spec(0) | {"gcsFaultToleranceOptions": {"redisAddress": "redis:6379"}}
    create_all(path, [rig.resource("RayCluster", f"c{i}", spec) for i in range(size)])
    rig.until(lambda: count(f"/api/v1/namespaces/{namespace}/pods") == size, 600, 0.5)
    await_quiet(operator)

    cleaned: set[str] = set()
    threading.Thread(target=complete_cleanups, args=(namespace, cleaned), daemon=True).start()
    with measuring(operator, size) as result:
        list(pool.map(kube.delete, [f"{path}/c{i}" for i in range(size)]))
        rig.until(lambda: count(path) == 0, 600, 0.5)
    return result | {"cleaned": len(cleaned)}


def await_workers(cluster: str, workers: int) -> None:
    rig.until(lambda: kube.get(cluster).get("status", {}).get("readyWorkerReplicas") == workers, 900, 0.5)


def tls(operator: rig.Operator, namespace: str, size: int, own_certificates: bool = False) -> Result:
    kube.simulate_kubelet(lambda pod: pod["metadata"]["namespace"] == namespace)
    path, secrets = f"{rig.RAY}/namespaces/{namespace}/rayclusters", f"/api/v1/namespaces/{namespace}/secrets"
    spec = rig.cluster_spec(size) | {"tlsOptions": {"enabled": True}}
    if own_certificates:
        spec["podFQDN"] = {"mode": "DNSOnly"}

    with measuring(operator, size) as result:
        kube.create(path, rig.resource("RayCluster", "c", spec))
        await_workers(f"{path}/c", size)
        if own_certificates:
            rig.until(lambda: count(secrets) >= size + 4, 900, 0.5)  # the CA, two shared certificates and the head's
    return result | {"secrets": count(secrets)}


def podtls(operator: rig.Operator, namespace: str, size: int) -> Result:
    return tls(operator, namespace, size, own_certificates=True)


def follow_jobs(path: str, latest: dict[str, dict[str, Any]]) -> None:
    for _, job in kube.watch(path):
        latest[job["metadata"]["name"]] = job


def sharedjobs(operator: rig.Operator, namespace: str, size: int) -> Result:
    kube.simulate_kubelet(lambda pod: pod["metadata"]["namespace"] == namespace)
    clusters, path = f"{rig.RAY}/namespaces/{namespace}/rayclusters", f"{rig.RAY}/namespaces/{namespace}/rayjobs"
    kube.create(clusters, rig.resource("RayCluster", "c", rig.cluster_spec(1)))
    await_workers(f"{clusters}/c", 1)
    latest: dict[str, dict[str, Any]] = {}
    threading.Thread(target=follow_jobs, args=(path, latest), daemon=True).start()

    def await_all(names: list[str], field: str, value: str) -> None:
        rig.until(lambda: all(latest.get(name, {}).get("status", {}).get(field) == value for name in names), 600, 0.5)

    def finish(names: list[str]) -> None:
        jobs.done.update(names)
        await_all(names, "jobDeploymentStatus", "Complete")

    names = [f"{namespace}-{i}" for i in range(size)]
    spec = {"entrypoint": "true", "submissionMode": "HTTPMode", "clusterSelector": {"ray.io/cluster": "c"}}
    with measuring(operator, size) as result:
        create_all(path, [rig.resource("RayJob", name, spec | {"jobId": name}) for name in names])
        await_all(names, "jobStatus", "RUNNING")
        finish(names[::2])
        await_quiet(operator)

        versions = {name: job["metadata"]["resourceVersion"] for name, job in latest.items()}
        writes = operator.requests()[1]
        for workers in range(2, 12):
            kube.patch(f"{clusters}/c", {"spec": {"workerGroupSpecs": [rig.group(replicas=workers)]}})
            await_workers(f"{clusters}/c", workers)
        await_quiet(operator)
        result["writes_per_change"] = (operator.requests()[1] - writes) / 10
        result["jobs_rewritten"] = sum(latest[name]["metadata"]["resourceVersion"] != versions[name] for name in names)
        finish(names[1::2])
    return result


def compare(binary: str, crds: str, scenario: Scenario, size: int) -> dict[str, Any]:
    results = []
    for part in (size // 10, size):
        namespace = kube.namespace("growth")
        with rig.operator(binary, crds, f"--watch-namespace={namespace}") as operator:
            results.append(scenario(operator, namespace, part))
    small, large = results
    return {
        "cpu_ratio": round(large["cpu_seconds"] / small["cpu_seconds"], 1),
        "memory_ratio": round(large["peak_mib"] / small["peak_mib"], 1),
        "small": small,
        "large": large,
    }


SCENARIOS: dict[str, tuple[Scenario, int]] = {
    "redis": (redis, 1000),
    "tls": (tls, 10_000),
    "podtls": (podtls, 10_000),
    "sharedjobs": (sharedjobs, 1000),
}

if __name__ == "__main__":
    binary, crds, name, *size = sys.argv[1:]
    scenario, usual_size = SCENARIOS[name]
    if scenario is sharedjobs:
        jobs.serve()
    print(json.dumps({"scenario": name} | compare(binary, crds, scenario, int(size[0]) if size else usual_size)), flush=True)
    os._exit(0)

"""An operator's cost and fairness on a real API server with simulated pods.

usage: lab.sh run python3 scale.py OPERATOR_BINARY CRD_DIR SCENARIO [SIZE [NAMESPACES]] [-- OPERATOR_FLAG...]
Start a fresh `lab.sh up api` for each run.

fleet     SIZE clusters of 1 head + 3 workers, spread over NAMESPACES, beside 2,000 unrelated Secrets of 20 kB
burst     one cluster of SIZE workers; a second, small cluster is created 1 s later
"""

import base64
import concurrent.futures
import json
import os
import sys
import time

import rig

kube = rig.Kube()
pool = concurrent.futures.ThreadPoolExecutor(4)


def create_unrelated_secrets() -> None:
    path = f"/api/v1/namespaces/{kube.namespace('other')}/secrets"

    def create(i: int) -> None:
        data = base64.b64encode(os.urandom(20_000)).decode()
        kube.create(path, {"metadata": {"name": f"s{i}"}, "data": {"k": data}}, rig.METADATA_ONLY)

    list(pool.map(create, range(2000)))


def start_clusters(size: int, namespaces: list[str]) -> None:
    """Returns once all are ready."""
    for i in range(size):
        path = f"{rig.RAY}/namespaces/{namespaces[i % len(namespaces)]}/rayclusters"
        pool.submit(kube.create, path, rig.resource("RayCluster", f"c{i}", rig.cluster_spec(3)), rig.METADATA_ONLY)

    ready = set()
    for _, cluster in kube.watch(f"{rig.RAY}/rayclusters"):
        status = cluster.get("status", {})
        if status.get("state") == "ready" and status.get("readyWorkerReplicas") == 3:
            ready.add(cluster["metadata"]["name"])
        if len(ready) == size:
            return


def count_pods(path: str) -> int:
    page = kube.get(f"{path}/pods?limit=1")
    return len(page["items"]) + page["metadata"].get("remainingItemCount", 0)


def fleet(run, size=500, namespace_count=1):
    create_unrelated_secrets()
    namespaces = list(pool.map(kube.namespace, ["fleet"] * namespace_count))
    kube.simulate_kubelet()
    with run() as operator:
        idle_mib, cpu, (reads, writes), start = operator.peak_mib(), operator.cpu_seconds(), operator.requests(), time.monotonic()
        start_clusters(size, namespaces)
        seconds = time.monotonic() - start
        time.sleep(10)  # events are written late
        after = operator.requests()
        return {
            "seconds": round(seconds, 1),
            "cpu_seconds": round(operator.cpu_seconds() - cpu, 2),
            "idle_mib": round(idle_mib),
            "peak_mib": round(operator.peak_mib(), 1),
            "reads_per_cluster": round((after[0] - reads) / size, 1),
            "writes_per_cluster": round((after[1] - writes) / size, 1),
            "pods": count_pods("/api/v1"),
        }


def burst(run, size=2000):
    big, small = kube.namespace("big"), kube.namespace("small")

    def count(ns):
        return count_pods(f"/api/v1/namespaces/{ns}")

    with run():
        start = time.monotonic()
        kube.create(f"{rig.RAY}/namespaces/{big}/rayclusters", rig.resource("RayCluster", "c", rig.cluster_spec(size)))
        time.sleep(1)
        second = time.monotonic()
        kube.create(f"{rig.RAY}/namespaces/{small}/rayclusters", rig.resource("RayCluster", "c", rig.cluster_spec(1)))
        rig.until(lambda: count(small) == 2, 900, 0.05)
        waited = time.monotonic() - second
        rig.until(lambda: count(big) > size, 900, 0.5)
        return {"seconds": round(time.monotonic() - start, 1), "small_cluster_waited": round(waited, 2), "pods": count(big)}


if __name__ == "__main__":
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    (binary, crds, scenario, *size), flags = sys.argv[1:split], sys.argv[split + 1 :]
    result = {"fleet": fleet, "burst": burst}[scenario](lambda: rig.operator(binary, crds, *flags), *map(int, size))
    print(json.dumps(result), flush=True)
    os._exit(0)

"""What settled RayServices ask of Ray, and how soon a dead Serve proxy is noticed, with simulated pods and heads.

usage: lab.sh run python3 services.py OPERATOR_BINARY CRD_DIR EARLIER_BINARY [SIZE]      (needs a fresh `lab.sh up api`)

Each binary in turn runs SIZE services. Once they have settled, every request to their heads is counted. Then a quarter of
the proxies exit and a quarter hang, one after the other. A delay lasts until the head is out of its serve Service.
"""

import asyncio
import collections
import contextlib
import json
import os
import statistics
import sys
import threading
import time
from typing import Any

import rig

DASHBOARD, PROXY = 8265, 8000
NODE = "simulated"
SETTLING_SECONDS = 14
COUNTING_SECONDS = 40  # a multiple of every poller's interval
DYING_SECONDS = 4
kube = rig.Kube()
loop = asyncio.new_event_loop()


class Heads:
    """One dashboard answers at every simulated address. Each head has a proxy of its own, from its first config on."""

    def __init__(self) -> None:
        self.requests: collections.Counter[str] = collections.Counter()
        self.configs: dict[str, list[dict[str, Any]]] = {}
        self.proxies: dict[str, asyncio.Server] = {}
        self.connections: dict[tuple[str, int], set[asyncio.StreamWriter]] = collections.defaultdict(set)
        self.hanging: set[str] = set()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address, port = writer.get_extra_info("sockname")
        self.connections[address, port].add(writer)
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                request = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                method, path, _ = request.split(" ", 2)
                length = request.partition("content-length:")[2].partition("\r")[0]
                body = await reader.readexactly(int(length or 0))
                self.requests[path.partition("?")[0]] += 1
                if port == PROXY and address in self.hanging:
                    continue
                if method == "put":
                    await self.deploy(address, body)
                answer = self.answer(address, path).encode()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(answer), answer))
        self.connections[address, port].discard(writer)
        writer.close()

    async def deploy(self, address: str, config: bytes) -> None:
        self.configs[address] = json.loads(config)["applications"]
        if address not in self.proxies:
            self.proxies[address] = await asyncio.start_server(self.converse, address, PROXY)

    def answer(self, address: str, path: str) -> str:
        if path.startswith("/api/serve"):
            deployment = {"status": "HEALTHY", "target_num_replicas": 1, "replicas": [{"state": "RUNNING"}]}
            running = {"status": "RUNNING", "deployments": {"main": deployment}}
            applications = {app["name"]: running | {"deployed_app_config": app} for app in self.configs.get(address, [])}
            return json.dumps({"applications": applications, "proxy_location": "EveryNode"})
        if path.startswith("/api/cluster_status"):
            load = f"Autoscaler status: {time.time()}\nPending Demands:\n (no resource demands)"
            return json.dumps({"result": True, "data": {"clusterStatus": load}})
        if path == "/api/version":
            return json.dumps({"ray_version": "2.54.0", "session_name": "session"})
        return "success"

    def exit_proxy(self, address: str) -> None:
        self.proxies[address].close()
        for writer in self.connections[address, PROXY]:
            writer.close()


def simulate_node() -> None:
    """Only a pod on a node becomes a Service's endpoint."""
    kube.create("/api/v1/nodes", {"metadata": {"name": NODE}})
    while True:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now}
        kube.patch(f"/api/v1/nodes/{NODE}/status", {"status": {"conditions": [ready]}})
        time.sleep(10)


def note_removals(pods: str, removed: dict[str, float]) -> None:
    for _, pod in kube.watch(f"{pods}?labelSelector=ray.io/serve=false"):
        removed.setdefault(pod["status"]["podIP"], time.monotonic())


def kill_proxies(heads: Heads, namespace: str) -> dict[str, Any]:
    pods = f"/api/v1/namespaces/{namespace}/pods"
    addresses = [pod["status"]["podIP"] for pod in kube.items(f"{pods}?labelSelector=ray.io/serve=true")]
    removed: dict[str, float] = {}
    threading.Thread(target=note_removals, args=(pods, removed), daemon=True).start()

    victims, died = addresses[: len(addresses) // 2], {}
    for i, address in enumerate(victims):
        time.sleep(DYING_SECONDS / len(victims))
        died[address] = time.monotonic()
        loop.call_soon_threadsafe(heads.hanging.add if i % 2 else heads.exit_proxy, address)
    rig.until(lambda: removed.keys() >= died.keys(), 60)

    def summary(part: list[str]) -> dict[str, float]:
        delays = [removed[address] - died[address] for address in part]
        return {"mean": round(statistics.mean(delays), 2), "longest": round(max(delays), 2)}

    return {"exit": summary(victims[::2]), "hang": summary(victims[1::2]), "wrongly_removed": len(removed) - len(died)}


def await_ready(path: str) -> None:
    def waiting() -> list[dict[str, str]]:
        conditions = [rig.condition(service, "Ready") for service in kube.items(path)]
        return [ready for ready in conditions if ready.get("status") != "True"]

    try:
        rig.until(lambda: not waiting(), 60, 1)
    except TimeoutError:
        sys.exit(f"a service is not ready: {waiting()[0]}")


def measure(heads: Heads, binary: str, crds: str, size: int) -> dict[str, Any]:
    namespace = kube.namespace("services")
    path = f"{rig.RAY}/namespaces/{namespace}/rayservices"
    cluster = rig.cluster_spec(0)
    cluster["headGroupSpec"]["template"]["spec"]["nodeName"] = NODE
    spec = {"serveConfigV2": "applications: [{name: a, import_path: 'a:b'}]", "rayClusterConfig": cluster}
    # A leader reaches Ray through its fence, as an installed operator does.
    leading = ["--enable-leader-election=true", f"--leader-election-namespace={namespace}"]
    with rig.operator(binary, crds, f"--watch-namespace={namespace}", *leading) as operator:
        for i in range(size):
            kube.create(path, rig.resource("RayService", f"s{i}", spec))
        await_ready(path)
        time.sleep(SETTLING_SECONDS)

        before, cpu = heads.requests.copy(), operator.cpu_seconds()
        time.sleep(COUNTING_SECONDS)
        asked = heads.requests.copy() - before
        return {
            "requests_per_second": round(asked.total() / COUNTING_SECONDS, 1),
            "by_path": {path: round(n / COUNTING_SECONDS, 1) for path, n in asked.items()},
            "cores": round((operator.cpu_seconds() - cpu) / COUNTING_SECONDS, 3),
        } | kill_proxies(heads, namespace)


def compare(binary: str, crds: str, earlier_binary: str, size: int = 100) -> dict[str, Any]:
    heads = Heads()
    loop.run_until_complete(
        asyncio.start_server(heads.converse, "0.0.0.0", DASHBOARD)
    )  # simulated addresses are local to the lab
    threading.Thread(target=loop.run_forever, daemon=True).start()
    threading.Thread(target=simulate_node, daemon=True).start()
    kube.simulate_kubelet()

    earlier = measure(heads, earlier_binary, crds, size)
    now = measure(heads, binary, crds, size)
    return {
        "requests_ratio": round(now["requests_per_second"] / earlier["requests_per_second"], 2),
        "exit_delay_ratio": round(now["exit"]["mean"] / earlier["exit"]["mean"], 2),
        "hang_delay_ratio": round(now["hang"]["mean"] / earlier["hang"]["mean"], 2),
        "now": now,
        "earlier": earlier,
    }


if __name__ == "__main__":
    binary, crds, earlier_binary, *size = sys.argv[1:]
    print(json.dumps(compare(binary, crds, earlier_binary, *map(int, size))), flush=True)
    os._exit(0)

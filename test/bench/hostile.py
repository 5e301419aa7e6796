"""The operator's memory under the worst that one tenant can send, on a real API server with simulated pods and heads.

usage: lab.sh run python3 hostile.py OPERATOR_BINARY CRD_DIR SCENARIO [SIZE]      (needs a fresh `lab.sh up api`)

answers SIZE services in 5 namespaces, whose heads send the worst answers that are within the limits; the operator's
        peak memory, and how late a healthy job's success is noticed before and meanwhile; how soon an honest
        service of 18,000 replicas is seen beside them
hosts   one replica of 4,096 hosts whose template takes SIZE KiB; the peak memory over 60 s, and of a restart
"""

import base64
import collections
import contextlib
import itertools
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jobs
import rig

MIB = 2**20
Run = Callable[[], contextlib.AbstractContextManager[rig.Operator]]
kube = jobs.kube


def repeated(count: int, text: str) -> str:
    return ",".join(text.replace("#", str(i)) for i in range(count))


def serve_answer(applications: str) -> bytes:
    return ('{"applications": {' + applications + "}}").encode()


def worst_answers() -> list[bytes]:
    """Each comes close to another of the limits in docs/limits.md. ROUND changes, so that each answer is news."""
    app = '"a": {"status": "DEPLOYING", "message": "ROUND", %s}'
    failed = '{"status": "DEPLOY_FAILED", "message": "ROUND' + "t" * 3900 + '"}'
    tiny_app = '"a#": {"status": "DEPLOYING", "message": "ROUND", "deployments": {"d": {}}}'
    nested = '{"":{"":{"":{"":0}}}}'
    config = '"deployed_app_config": {"tiny": [' + repeated(23_000, nested) + '], "long": "' + "x" * (2 * MIB + 400_000) + '"}'
    return [
        serve_answer(app % ('"deployments": {"d": {"replicas": [' + repeated(2_090_000, "{}") + "]}}")),
        serve_answer(app % config),
        serve_answer(repeated(8_400, '"a#": ' + failed)),
        serve_answer(repeated(400_000, tiny_app)),
        serve_answer('"a": {"status": "DEPLOYING", "message": "' + "x" * (32 * MIB - 100) + 'ROUND"}'),
    ]


def honest_answer() -> bytes:
    """300 applications of 3 deployments, each of 20 replicas: 13 MiB."""
    replica = {"state": "RUNNING"} | {f"detail_{i}": "d" * 30 for i in range(15)}
    deployment = {"status": "HEALTHY", "target_num_replicas": 20, "replicas": [replica] * 20}
    app = {"status": "RUNNING", "deployments": {f"d{i}": deployment for i in range(3)}}
    return json.dumps({"applications": {f"a{i}": app for i in range(300)}}).encode()


class Head(jobs.Dashboard):
    """Also answers for Serve. The first heads, told apart by their addresses, send the worst answers in turn."""

    answers: list[tuple[bytes, bytes, bytes]] = []
    honest = honest_answer()
    hostile_heads = 0
    rounds: dict[str, int] = {}
    sent: collections.Counter[str] = collections.Counter()

    def do_PUT(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, "")

    def do_GET(self) -> None:
        if not self.path.startswith("/api/serve"):
            super().do_GET()
            return
        address = self.connection.getsockname()[0]
        if address in self.rounds or len(self.rounds) < self.hostile_heads:
            self.rounds[address] = self.rounds.get(address, len(self.rounds)) + 1
            turn = self.rounds[address]
            start, _, end = self.answers[turn % len(self.answers)]
            parts = [start, b"%05d" % turn, end]  # joining them would hold up the healthy heads, which share this process
        else:
            parts = [self.honest]
        size = sum(map(len, parts))
        self.send_response(200)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        self.wfile.writelines(parts)
        self.sent.update(answers=1, bytes=size)


def finish_in_turn(path: str, names: list[str], pause: int) -> list[float]:
    """A job is polled each second, so the jobs end at different points of that second."""
    late = []
    for i, name in enumerate(names):
        time.sleep(pause + i / len(names))
        late.append(jobs.finish(path, name))
    return late


def see_honest_service(spec: dict[str, Any]) -> float:
    path = f"{rig.RAY}/namespaces/{kube.namespace('honest')}/rayservices"
    began = time.monotonic()
    kube.create(path, rig.resource("RayService", "large", spec))

    def all_listed() -> bool:
        status = kube.get(f"{path}/large").get("status", {})
        parts = [status.get(part, {}) for part in ("activeServiceStatus", "pendingServiceStatus")]
        return any(len(part.get("applicationStatuses", {})) == 300 for part in parts)

    rig.until(all_listed, 30, 0.5)
    return round(time.monotonic() - began, 1)


def answers(run: Run, size: int = 20) -> dict[str, Any]:
    Head.answers = [answer.partition(b"ROUND") for answer in worst_answers()]
    Head.hostile_heads = size
    jobs.Dashboard = Head
    names = [f"live{i}" for i in range(10)]
    with run() as operator:
        path = jobs.start(names)
        time.sleep(11)  # past the faster polling of a job's first seconds
        before = finish_in_turn(path, names[:5], 0)

        namespaces = [kube.namespace("hostile") for _ in range(5)]
        spec = {"serveConfigV2": "applications: [{import_path: 'a:b'}]", "rayClusterConfig": rig.cluster_spec(0)}
        for i, namespace in zip(range(size), itertools.cycle(namespaces)):
            kube.create(f"{rig.RAY}/namespaces/{namespace}/rayservices", rig.resource("RayService", f"s{i}", spec))
        rig.until(lambda: len(Head.rounds) == size, 40)

        cpu, began = operator.cpu_seconds(), time.monotonic()
        honest = see_honest_service(spec)
        during = finish_in_turn(path, names[5:], 7)
        statuses = [service["status"] for service in kube.items(f"{rig.RAY}/rayservices")]
        return {
            "peak_mib": round(operator.peak_mib()),
            "cores": round((operator.cpu_seconds() - cpu) / (time.monotonic() - began), 2),
            "noticed_after": {"before": statistics.median(before), "during": statistics.median(during), "runs": during},
            "honest_seen_after": honest,
            "answers": Head.sent["answers"],
            "answered_mib": Head.sent["bytes"] // MIB,
            "reasons": collections.Counter(status.get("reason") for status in statuses),
        }


def hosts(run: Run, size: int = 64) -> dict[str, Any]:
    spec = rig.cluster_spec(1)
    group = spec["workerGroupSpecs"][0]
    group["numOfHosts"] = 4096
    variables = [{"name": f"V{i}", "value": base64.b64encode(os.urandom(768)).decode()} for i in range(size)]
    group["template"]["spec"]["containers"][0]["env"] = variables  # 1 KiB each
    path = f"{rig.RAY}/namespaces/{kube.namespace('hosts')}/rayclusters"

    def created() -> int:
        return kube.get(f"{path}/big").get("status", {}).get("workerGroups", [{}])[0].get("replicas", 0)

    with run() as operator:
        began = time.monotonic()
        kube.create(path, rig.resource("RayCluster", "big", spec))
        with contextlib.suppress(TimeoutError):
            rig.until(lambda: created() == 4096, 60, 1)
        result = {"peak_mib": round(operator.peak_mib()), "pods": created(), "seconds": round(time.monotonic() - began)}
    with run() as operator:
        return result | {"restart_peak_mib": round(operator.peak_mib())}


if __name__ == "__main__":
    binary, crds, scenario, *size = sys.argv[1:]
    measure = {"answers": answers, "hosts": hosts}[scenario]
    print(json.dumps(measure(lambda: rig.operator(binary, crds), *map(int, size))), flush=True)
    os._exit(0)

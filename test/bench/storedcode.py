"""The operator's memory while it hands stored code to heads, on a real API server with simulated pods and dashboards.

usage: lab.sh run python3 storedcode.py OPERATOR_BINARY CRD_DIR SCENARIO [SIZE]      (needs a fresh `lab.sh up api`)

packages SIZE jobs start at once, each with a package of 8 MiB of its own; the operator's peak and settled memory
none     the same jobs without packages
"""

import base64
import hashlib
import http.server
import json
import os
import random
import sys
import threading
import time

import jobs
import rig

PACKAGE_SIZE = 8 << 20
CHUNK_SIZE = 768 << 10
# Go gives memory back to the system after a collection, which an idle process runs every two minutes.
SECONDS_TO_SETTLE = 150

kube = jobs.kube
# The digests of what the heads have been sent.
uploaded: set[str] = set()


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


class Dashboard(jobs.Dashboard):
    def do_PUT(self) -> None:
        uploaded.add(digest_of(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer(200, "")

    def do_GET(self) -> None:
        if not self.path.startswith("/api/packages/"):
            super().do_GET()
        elif self.path.removesuffix(".zip").rpartition("_")[2] in uploaded:
            self.answer(200, "")
        else:
            self.answer(404, "Package does not exist")


def store(namespace: str, seed: int) -> str:
    """Stores a package in the format of docs/stored-code.md, and returns its URI."""
    data = random.Random(seed).randbytes(PACKAGE_SIZE)
    digest = digest_of(data)
    for index, start in enumerate(range(0, len(data), CHUNK_SIZE)):
        metadata = {
            "name": f"ray-code-{digest}-{index}",
            "labels": {"heliostat.ray.io/stored": "code"},
            "annotations": {"heliostat.ray.io/package-size": str(len(data))},
        }
        chunk = base64.b64encode(data[start : start + CHUNK_SIZE]).decode()
        secret = {"metadata": metadata, "type": "heliostat.ray.io/code", "immutable": True, "data": {"chunk": chunk}}
        kube.create(f"/api/v1/namespaces/{namespace}/secrets", secret)
    return f"gcs://heliostat_{digest}.zip"


def measure(operator: rig.Operator, scenario: str, size: int = 100) -> dict[str, float]:
    # One namespace gets only some of the operator's turns to upload.
    namespaces = [kube.namespace("code") for _ in range(4)]
    planned = []
    for index in range(size):
        namespace = namespaces[index % len(namespaces)]
        spec = {"entrypoint": "true", "jobId": f"j{index}", "submissionMode": "HTTPMode", "rayClusterSpec": rig.cluster_spec(0)}
        if scenario == "packages":
            spec["runtimeEnvYAML"] = "working_dir: " + store(namespace, index)
        planned.append((f"{rig.RAY}/namespaces/{namespace}/rayjobs", rig.resource("RayJob", f"j{index}", spec)))

    server = http.server.ThreadingHTTPServer(("0.0.0.0", 8265), Dashboard)  # every simulated address is local to the lab
    server.socket.listen(1024)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    kube.simulate_kubelet(lambda pod: pod["metadata"]["namespace"] in namespaces)

    began = time.monotonic()
    for path, job in planned:
        kube.create(path, job)
    rig.until(lambda: len(jobs.submitted) == size, 900)
    seconds = time.monotonic() - began

    time.sleep(SECONDS_TO_SETTLE)
    return {
        "packages_uploaded": len(uploaded),
        "seconds_to_submit": round(seconds, 1),
        "peak_mib": round(operator.peak_mib()),
        "settled_mib": round(operator.resident_mib()),
    }


if __name__ == "__main__":
    binary, crds, scenario, *size = sys.argv[1:]
    if scenario not in ("packages", "none"):
        sys.exit(__doc__)
    with rig.operator(binary, crds) as running:
        result = measure(running, scenario, *map(int, size))
    print(json.dumps(result), flush=True)
    os._exit(0)

"""The operator's cost of following RayJobs, on a real API server with simulated pods and dashboards.

usage: lab.sh run python3 jobs.py OPERATOR_BINARY CRD_DIR SCENARIO [SIZE]      (needs a fresh `lab.sh up api`)

deadheads SIZE running jobs whose dashboards hang; how late a healthy job's success is noticed
following SIZE running jobs; the operator's cores
biglog    a job ends with a log of SIZE MiB on one line; the operator's peak memory
"""

import contextlib
import http.server
import json
import os
import statistics
import sys
import threading
import time

import rig

kube = rig.Kube()
submitted, done, hanging, log_mib = set(), set(), set(), [0]


class Dashboard(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, text, repeat=1):
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text) * repeat))
            self.end_headers()
            for _ in range(repeat):
                self.wfile.write(text.encode())

    def do_POST(self):
        submitted.add(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["submission_id"])
        self.answer(200, "{}")

    def do_GET(self):
        job = self.path.rpartition("/")[2]
        if job in hanging:
            time.sleep(120)
        if self.path == "/api/version":
            self.answer(200, '{"session_name": "session"}')
        elif self.path.startswith("/api/v0/logs/file"):
            self.answer(200, "x" * 2**20, log_mib[0])
        elif job in submitted:
            status = "SUCCEEDED" if job in done else "RUNNING"
            self.answer(200, json.dumps({"status": status, "start_time": 1700000000000, "driver_node_id": "node"}))
        else:
            self.answer(404, f"Job {job} does not exist")

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def serve():
    server = http.server.ThreadingHTTPServer(("0.0.0.0", 8265), Dashboard)  # every simulated address is local to the lab
    server.socket.listen(1024)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def start(names):
    """Runs the jobs, each on a cluster of its own, and returns their path."""
    serve()
    kube.simulate_kubelet()
    path = f"{rig.RAY}/namespaces/{kube.namespace('jobs')}/rayjobs"
    for name in names:
        spec = {"entrypoint": "true", "jobId": name, "submissionMode": "HTTPMode", "rayClusterSpec": rig.cluster_spec(0)}
        kube.create(path, rig.resource("RayJob", name, spec))
    rig.until(lambda: len(submitted) == len(names), 900, 1)
    rig.until(lambda: all(job["status"].get("jobStatus") == "RUNNING" for job in kube.items(path)), 300, 3)
    return path


def finish(path, name):
    began = time.monotonic()
    done.add(name)
    rig.until(lambda: kube.get(f"{path}/{name}")["status"]["jobDeploymentStatus"] == "Complete", 280, 0.05)
    return round(time.monotonic() - began, 2)


def deadheads(_, size=20):
    dead, healthy = [f"dead{i}" for i in range(size)], ["live0", "live1", "live2"]
    path = start(dead + healthy)
    hanging.update(dead)
    time.sleep(10)
    late = [finish(path, name) for name in healthy]
    return {"noticed_after": statistics.median(late), "runs": late}


def following(operator, size=1000):
    start([f"j{i}" for i in range(size)])
    time.sleep(12)  # past the faster polling of a job's first seconds
    before = operator.cpu_seconds()
    time.sleep(20)
    return {"cores": round((operator.cpu_seconds() - before) / 20, 2), "peak_mib": round(operator.peak_mib())}


def biglog(operator, size=1024):
    path, log_mib[0] = start(["j"]), size
    seconds = finish(path, "j")
    saved = kube.get(path.replace(rig.RAY, "/api/v1").replace("rayjobs", "configmaps/j-result"))["data"]["log"]
    return {"seconds": seconds, "saved_bytes": len(saved), "peak_mib": round(operator.peak_mib())}


if __name__ == "__main__":
    binary, crds, scenario, *size = sys.argv[1:]
    with rig.operator(binary, crds) as running:
        result = {"deadheads": deadheads, "following": following, "biglog": biglog}[scenario](running, *map(int, size))
    print(json.dumps(result), flush=True)
    os._exit(0)

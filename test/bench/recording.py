"""What recording history costs a head in CPU, and the recorder in memory, on real Ray.

usage: lab.sh run python3 recording.py RECORDER_BINARY [idle] [busy] [log]      (needs `make lab-deploy`)

idle: a head with no job.   busy: a head with 10,000 finished tasks, and two more each second.
Each gives the head's CPU in percent of a core, without the recorder and then with it. The time with it starts with the
recorder, so it includes a reading of all tasks, which is then not repeated for over eight minutes.
log: the recorder's peak memory while it stores the whole of a driver's log of 1 GiB, with a secret value to mask.
"""

import contextlib
import json
import pathlib
import shlex
import subprocess
import sys
import tempfile
import time
import urllib.request

import rig

GIB = 1 << 30
BUSY = """
import ray, time
ray.init()
task = ray.remote(lambda seconds: time.sleep(seconds))
ray.get([task.remote(0) for _ in range(10000)])
print("finished", "10000", flush=True)
while True:
    ray.get([task.remote(1), task.remote(1)])
"""
LOG = f"""
import os, sys, time
block = ("step 1234567 of epoch 89: loss 0.0421, accuracy 0.9876, lr 3e-4\\n" * 16384).encode()
for _ in range({GIB} // len(block) + 1):
    sys.stdout.buffer.write(block)
print("the last line has", os.environ["API_KEY"], flush=True)
time.sleep(3600)
"""
CPU_SECONDS = """
if [ -f /sys/fs/cgroup/cpu.stat ]; then awk '/^usage_usec/ {print $2 "e-6"}' /sys/fs/cgroup/cpu.stat
else echo $(cat /sys/fs/cgroup/cpuacct/cpuacct.usage)e-9; fi
"""
kube = rig.Kube()


class Head:
    def __init__(self, ns):
        kube.create(f"{rig.RAY}/namespaces/{ns}/rayclusters", rig.resource("RayCluster", "c", rig.cluster_spec(workers=0)))

        def ready():
            pods = kube.items(f"/api/v1/namespaces/{ns}/pods")
            return next((pod for pod in pods if rig.condition(pod, "Ready").get("status") == "True"), None)

        self.ns = ns
        self.pod = rig.until(ready, 180)
        self.jobs = f"http://{self.pod['status']['podIP']}:8265/api/jobs/"

    def run(self, command):
        pod = self.pod["metadata"]["name"]
        return subprocess.check_output(["kubectl", "-n", self.ns, "exec", pod, "-c", "ray-head", "--", "sh", "-c", command])

    def submit(self, name, script):
        environment = {"env_vars": {"API_KEY": "hunter2secret"}}
        job = {"submission_id": name, "entrypoint": "python -c " + shlex.quote(script), "runtime_env": environment}
        urllib.request.urlopen(urllib.request.Request(self.jobs, json.dumps(job).encode()))

    def log(self, name):
        return json.load(urllib.request.urlopen(f"{self.jobs}{name}/logs"))["logs"]

    def stop(self, name):
        urllib.request.urlopen(urllib.request.Request(f"{self.jobs}{name}/stop", b""))

    def percent_of_core(self, seconds):
        before, start = float(self.run(CPU_SECONDS)), time.monotonic()
        time.sleep(seconds)
        return 100 * (float(self.run(CPU_SECONDS)) - before) / (time.monotonic() - start)


class Recorder(rig.Operator):
    def __init__(self, process, directory):
        super().__init__(process)
        self.directory = directory

    def stored(self, name):
        """The items of a list of the cluster's record."""
        if self.process.poll() is not None:
            raise RuntimeError("the recorder exited; see recorder-under-test.log in " + tempfile.gettempdir())
        paths = self.directory.glob(f"records/*/*/*/{name}.json")
        return [item for path in paths for item in json.loads(path.read_text())["items"]]


@contextlib.contextmanager
def recorder(binary, ns):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        flags = [f"--storage=file://{directory}", f"--watch-namespace={ns}", f"--service={ns}/history", "--log-budget=2Gi"]
        flags += ["--address=127.0.0.1:18443", "--metrics-address=127.0.0.1:18080"]
        with open(pathlib.Path(tempfile.gettempdir(), "recorder-under-test.log"), "w") as log:
            process = subprocess.Popen([binary, *flags], stdout=log, stderr=log)
        try:
            yield Recorder(process, pathlib.Path(directory))
        finally:
            process.kill()
            process.wait()


def compare(binary, head, name, seconds_off, seconds_on, evidence):
    off = head.percent_of_core(seconds_off)
    with recorder(binary, head.ns) as running:
        on = head.percent_of_core(seconds_on)
        stored = len(running.stored(evidence))
        if not stored:
            raise RuntimeError(f"the recorder has stored no {evidence}")
        figures = {"off %": off, "on %": on, "extra %": on - off, f"stored {evidence}": stored, "peak MiB": running.peak_mib()}
    return {f"{name} {figure}": round(value, 2) for figure, value in figures.items()}


def idle(binary, head):
    time.sleep(10)  # Ray is still starting its parts
    return compare(binary, head, "idle", 30, 60, "nodes")


def busy(binary, head):
    head.submit("busy", BUSY)
    rig.until(lambda: "finished 10000" in head.log("busy"), 180, step=1)
    time.sleep(10)  # the workers are still reporting their tasks
    figures = compare(binary, head, "busy", 40, 240, "tasks")
    head.stop("busy")
    return figures


def log(binary, head):
    with recorder(binary, head.ns) as running:
        head.submit("log", LOG)
        start = time.monotonic()

        def whole():
            return next((f for f in running.stored("files") if f.get("submission") == "log" and f["size"] > GIB), None)

        file = rig.until(whole, 300, step=1)
        if file.get("omitted"):
            raise RuntimeError(f"the log lacks {file['omitted']} bytes")
        figures = {
            "stored MiB": file["size"] >> 20,
            "seconds": time.monotonic() - start,
            "recorder CPU s": running.cpu_seconds(),
            "peak MiB": running.peak_mib(),
        }
    return {f"log {figure}": round(value, 1) for figure, value in figures.items()}


def main(binary, *chosen):
    ns = kube.namespace("recording")
    try:
        head = Head(ns)
        for measure in (idle, busy, log):
            if measure.__name__ in chosen or not chosen:
                print(json.dumps(measure(binary, head)), flush=True)
    finally:
        kube.delete(f"/api/v1/namespaces/{ns}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Black-box access to an operator under test. Run inside the lab: `lab.sh run python3 ...`."""

import base64
import concurrent.futures
import contextlib
import http.client
import itertools
import json
import os
import re
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request

IMAGE = "rayproject/ray:2.54.0"
RAY = "/apis/ray.io/v1"
JSON = "application/json"
# An answer that nobody reads need not be encoded and decoded whole.
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class ApiError(Exception):
    def __init__(self, code, text):
        super().__init__(f"{code}: {text[:400]}")
        self.code = code


class Kube:
    """The few Kubernetes calls that the measurements need, one connection per thread."""

    def __init__(self):
        config = json.loads(subprocess.check_output("kubectl config view --raw -o json".split()))
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.host = cluster["server"].removeprefix("https://")
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        with tempfile.NamedTemporaryFile() as pem:
            pem.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
            pem.flush()
            self.tls.load_cert_chain(pem.name)
        self.local, self.addresses = threading.local(), itertools.count()

    def call(self, method, path, body=None, kind=JSON, accept=JSON):
        for last in (False, True):
            if not getattr(self.local, "conn", None):
                self.local.conn = http.client.HTTPSConnection(self.host, context=self.tls, timeout=60)
            try:
                self.local.conn.request(method, path, body and json.dumps(body), {"Content-Type": kind, "Accept": accept})
                reply = self.local.conn.getresponse()
                text = reply.read().decode()
                break
            except (OSError, http.client.HTTPException):
                self.local.conn = None
                if last:
                    raise
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text)

    def get(self, path):
        return self.call("GET", path)

    def items(self, path):
        return self.get(path)["items"]

    def create(self, path, body, accept=JSON):
        return self.call("POST", path, body, accept=accept)

    def patch(self, path, body, accept=JSON):
        return self.call("PATCH", path, body, "application/merge-patch+json", accept)

    def delete(self, path):
        return self.call("DELETE", path)

    def watch(self, path):
        """Yields (type, object), starting with what exists, and starts over if the server hangs up."""
        while True:
            conn = http.client.HTTPSConnection(self.host, context=self.tls)
            conn.request("GET", path + ("&" if "?" in path else "?") + "watch=1")
            for line in conn.getresponse():
                event = json.loads(line)
                if event["type"] != "ERROR":
                    yield event["type"], event["object"]

    def namespace(self, prefix):
        name = self.create("/api/v1/namespaces", {"metadata": {"generateName": prefix + "-"}})["metadata"]["name"]
        until(lambda: self.items(f"/api/v1/namespaces/{name}/serviceaccounts"), 30)
        return name

    def mark_ready(self, pod):
        """Does a kubelet's part where there is no node, with an address that is local to the lab."""
        meta, n = pod["metadata"], next(self.addresses)
        ip = f"10.201.{n // 250 % 250}.{n % 250 + 1}"
        running = [
            {"name": c["name"], "image": c["image"], "imageID": "", "ready": True, "restartCount": 0, "state": {"running": {}}}
            for c in pod["spec"]["containers"]
        ]
        self.patch(
            f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}/status",
            {
                "status": {
                    "phase": "Running",
                    "podIP": ip,
                    "podIPs": [{"ip": ip}],
                    "containerStatuses": running,
                    "conditions": [{"type": "Ready", "status": "True"}, {"type": "ContainersReady", "status": "True"}],
                }
            },
            METADATA_ONLY,
        )

    def simulate_kubelet(self, wanted=lambda pod: True):
        """Marks each new pod that `wanted` accepts as Running and Ready, in the background."""

        def mark(pod):
            with contextlib.suppress(ApiError):
                self.mark_ready(pod)

        def loop():
            pool = concurrent.futures.ThreadPoolExecutor(4)
            queued = set()  # a watch that starts over repeats every pod that still waits
            for kind, pod in self.watch("/api/v1/pods?fieldSelector=status.phase=Pending"):
                if kind == "ADDED" and wanted(pod) and pod["metadata"]["uid"] not in queued:
                    queued.add(pod["metadata"]["uid"])
                    with contextlib.suppress(RuntimeError):  # the process is ending
                        pool.submit(mark, pod)

        threading.Thread(target=loop, daemon=True).start()


def until(check, seconds, step=0.1):
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s")
        time.sleep(step)
    return value


def condition(obj, name):
    return next((c for c in obj.get("status", {}).get("conditions", []) if c["type"] == name), {})


def template(name, cpu, memory):
    return {
        "spec": {
            "containers": [
                {
                    "name": name,
                    "image": IMAGE,
                    "resources": {"requests": {"cpu": "100m", "memory": "512Mi"}, "limits": {"cpu": cpu, "memory": memory}},
                }
            ]
        }
    }


def group(name="small", replicas=1):
    return {
        "groupName": name,
        "replicas": replicas,
        "minReplicas": 0,
        "maxReplicas": max(replicas, 10),
        "template": template("ray-worker", "1", "2Gi"),
    }


def cluster_spec(workers=1):
    return {
        "rayVersion": "2.54.0",
        "headGroupSpec": {"template": template("ray-head", "2", "4Gi")},
        "workerGroupSpecs": [group(replicas=workers)],
    }


def resource(kind, name, spec):
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


class Operator:
    def __init__(self, process):
        self.process = process

    def cpu_seconds(self):
        fields = open(f"/proc/{self.process.pid}/stat").read().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self):
        return self.mib("VmHWM")

    def resident_mib(self):
        return self.mib("VmRSS")

    def mib(self, field):
        return int(re.search(field + r":\s+(\d+)", open(f"/proc/{self.process.pid}/status").read())[1]) / 1024

    def requests(self):
        """Kubernetes requests so far as (reads, writes), from the client's own counter."""
        text = urllib.request.urlopen("http://127.0.0.1:8080/metrics", timeout=30).read().decode()
        rows = re.findall(r'^rest_client_requests_total\{.*method="(\w+)".*\} (\S+)$', text, re.M)
        return (sum(int(float(n)) for m, n in rows if m == "GET"), sum(int(float(n)) for m, n in rows if m != "GET"))


def install_crds(crds):
    subprocess.run(["kubectl", "apply", "--server-side", "--force-conflicts", "-f", crds], check=True, capture_output=True)
    subprocess.run("kubectl wait --for=condition=Established crd --all".split(), check=True, capture_output=True)


@contextlib.contextmanager
def operator(binary, crds, *flags):
    """Installs the CRDs and runs the operator as a process, with default settings unless flags say otherwise."""
    install_crds(crds)
    with open(os.path.join(tempfile.gettempdir(), "operator-under-test.log"), "w") as log:
        process = subprocess.Popen(
            [
                binary,
                "--enable-leader-election=false",
                "--metrics-addr=127.0.0.1:8080",
                "--health-probe-bind-address=127.0.0.1:8082",
                *flags,
            ],
            stdout=log,
            stderr=log,
        )
        try:

            def serving():
                if process.poll() is not None:
                    raise RuntimeError(f"the operator exited; see {log.name}")
                with contextlib.suppress(OSError):
                    return urllib.request.urlopen("http://127.0.0.1:8082/readyz", timeout=2)

            until(serving, 120)
            time.sleep(2)
            yield Operator(process)
        finally:
            process.kill()
            process.wait()

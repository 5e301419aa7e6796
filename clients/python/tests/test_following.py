"""A job's log and its large output, against a server on loopback that plays Kubernetes and what it passes on from a pod."""

import base64
import hashlib
import io
import json
import os
import queue
import struct
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import heliostat
import pytest
from heliostat import _job_log
from kubernetes import client

TEXT = 1
BINARY = 2
CLOSE = (8, b"\x03\xe8")
ENDED = {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED", "endTime": "2027-01-01T00:00:00Z"}
TOKEN = {"name": "RAY_AUTH_TOKEN", "valueFrom": {"secretKeyRef": {"name": "token", "key": "auth_token"}}}
HEAD = {
    "metadata": {"name": "head", "namespace": "ml", "labels": {"ray.io/node-type": "head"}},
    "spec": {"containers": [{"name": "ray-head", "env": [TOKEN]}]},
    "status": {"phase": "Running"},
}


class Scene:
    """Each stream is its frames, and the changes to the scene between them."""

    def __init__(self):
        self.status = {
            "attempt": 1,
            "jobDeploymentStatus": "Running",
            "jobStatus": "RUNNING",
            "jobId": "id",
            "rayClusterName": "a",
        }
        self.clusters = {"a", "b"}
        self.streams = []
        self.saved = None
        self.saved_for = "uid"
        self.proxy_code = 200
        self.annotations = []
        self.spec_patches = queue.Queue()

    def becomes(self, **status):
        return lambda: self.status.update(status)

    def loses_cluster(self, saved):
        self.clusters.clear()
        self.saved = saved

    def answer(self, path, headers):
        last = path.rpartition("/")[2]
        if "/proxy/" in path:
            assert "/services/head-svc:80/" in path
            if self.proxy_code != 200 or headers["X-Ray-Authorization"] != "Bearer t0ken":
                return self.proxy_code if self.proxy_code != 200 else 401, {}
            return 200, {"logs": "live\n"} if last == "logs" else {"status": self.status["jobStatus"]}

        metadata = {"name": last, "namespace": "ml", "uid": "uid", "generation": 1, "resourceVersion": "1"}
        job = {"kind": "RayJob", "metadata": {**metadata, "name": "j"}, "spec": {"backoffLimit": 1}, "status": self.status}
        cluster = {"metadata": metadata, "status": {"head": {"podName": "head", "serviceName": "head-svc"}}}
        owner = {"apiVersion": "ray.io/v1", "kind": "RayJob", "name": "j", "uid": self.saved_for}
        result = {"metadata": {"ownerReferences": [owner]}, "data": {"log": self.saved, "rayClusterName": "a"}}
        found = {
            "j": job,
            "rayjobs": {"metadata": metadata, "items": [job]},
            **dict.fromkeys(self.clusters, cluster),
            "head": HEAD,
            "pods": {"items": [HEAD]},
            "head-svc": {"spec": {"ports": [{"name": "dashboard", "port": 80, "targetPort": 8265}]}},
            "token": {"data": {"auth_token": base64.b64encode(b"t0ken\n").decode()}},
            "j-result": self.saved and result,
        }.get(last)
        return (200, found) if found else (404, {"message": f"{last} not found"})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.headers["Authorization"] == "Bearer alice"
        path = self.path.partition("?")[0]
        code, answer = self.server.scene.answer(path, self.headers)
        if self.headers["Upgrade"] and (code == 200 or path.endswith("/exec")):
            self.stream(self.server.scene.streams.pop(0))
        else:
            self.reply(code, answer)

    def do_PATCH(self):
        patch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "spec" in patch:
            self.server.scene.spec_patches.put(patch["spec"])
        else:
            self.server.scene.annotations += patch["metadata"]["annotations"].values()
        self.reply(200, {})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(201, {"spec": {}, "status": {"allowed": True}})

    def reply(self, code, answer):
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def stream(self, steps):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        self.send_header("Sec-WebSocket-Protocol", "v5.channel.k8s.io")
        self.end_headers()

        for step in steps:
            if callable(step):
                step()
                continue
            kind, data = (TEXT, step.encode()) if isinstance(step, str) else step
            length = bytes([len(data)]) if len(data) < 126 else struct.pack("!BH", 126, len(data))
            self.wfile.write(bytes([0x80 | kind]) + length + data)
        if CLOSE in steps:
            self.rfile.read(1)

    def log_message(self, *_):
        pass


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def jobs(scene, monkeypatch):
    monkeypatch.setattr(_job_log, "POLL_SECONDS", 0.01)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.scene = scene
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    settings = client.Configuration(f"http://127.0.0.1:{server.server_port}", api_key={"authorization": "Bearer alice"})
    settings.proxy = None
    yield heliostat.Client("ml", api_client=client.ApiClient(settings)).jobs
    server.shutdown()
    server.server_close()


def test_a_broken_stream_repeats_no_line_and_each_attempt_is_followed(scene, jobs):
    scene.streams = [
        ["one\ntw"],
        ["one\n", "twö\nno end", scene.becomes(jobStatus="FAILED"), CLOSE],
        ["one\n", scene.becomes(**ENDED), CLOSE],
    ]
    lines = jobs.follow("j", timeout=30)
    assert [next(lines) for _ in range(3)] == ["one", "twö", "no end"]
    scene.status.update(attempt=2, rayClusterName="b", jobStatus="RUNNING")
    assert list(lines) == ["one"]
    assert scene.annotations == ["1", "2", "3", None]


@pytest.mark.parametrize("saved", ["one\ntwo\n", "[hidden]\ntwo\n", "earlier\n" * 600 + "one\ntwo\n"])
def test_the_saved_log_takes_up_where_the_stream_ended(scene, jobs, saved):
    scene.streams = [["one\n", scene.becomes(**ENDED), lambda: scene.loses_cluster(saved), CLOSE]]
    assert list(jobs.follow("j", timeout=30)) == ["one", "two"]


def test_a_gap_before_the_saved_log_is_a_warning(scene, jobs):
    scene.streams = [["on", scene.becomes(**ENDED), lambda: scene.loses_cluster("late\n" * 500)]]
    with pytest.warns(UserWarning, match="lines may be missing"):
        assert list(jobs.follow("j", timeout=30)) == ["on", *["late"] * 500]


def test_a_silent_stream_is_given_up_once_the_job_is_over(scene, jobs, monkeypatch):
    monkeypatch.setattr(_job_log, "_DRAIN_SECONDS", 0.1)
    finished = threading.Event()
    scene.streams = [["one\n", lambda: scene.loses_cluster("one\ntwo\n"), scene.becomes(**ENDED), finished.wait]]
    try:
        assert list(jobs.follow("j", timeout=30)) == ["one", "two"]
    finally:
        finished.set()


def test_a_viewer_gets_the_saved_log(scene, jobs):
    scene.proxy_code = 403
    scene.status.update(ENDED)
    scene.saved = "saved\n"
    assert jobs.logs("j") == "saved\n"
    with pytest.warns(UserWarning, match="only the end of the log"):
        assert list(jobs.follow("j", timeout=30)) == ["saved"]
    assert scene.annotations == []


def test_a_follower_that_leaves_or_times_out_lets_the_cluster_go(scene, jobs):
    scene.streams = [["one\n"]]
    assert "one" in jobs.follow("j", timeout=30)
    scene.status = {}
    with pytest.raises(heliostat.Timeout):
        list(jobs.follow("j", timeout=0.05))
    assert scene.annotations == ["1", None, "1", None]


def test_an_invalid_job_is_not_followed_for_ever(scene, jobs):
    scene.status = {"jobDeploymentStatus": "ValidationFailed", "message": "no entrypoint", "observedGeneration": 1}
    with pytest.raises(heliostat.Failed, match="no entrypoint"):
        list(jobs.follow("j", timeout=30))


def test_logs_are_live_or_else_saved_for_this_very_job(scene, jobs):
    assert jobs.logs("j") == "live\n"
    scene.loses_cluster("saved\n[the log could not be read]")
    with pytest.warns(UserWarning, match="may lack its end"):
        assert jobs.logs("j") == "saved\n"

    scene.saved_for = "an earlier job"
    with pytest.raises(heliostat.Error, match="has no saved log"):
        jobs.logs("j")
    scene.status = {}
    assert jobs.logs("j") == ""


def output_on_cluster(scene, names):
    """The frames of a pod's tar. A name that ends with @ is a link."""
    scene.status.update(ENDED, output={"state": "OnCluster", "directory": "/out"})
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            if name.endswith("@"):
                member.type = tarfile.SYMTYPE
                member.linkname = ".."
            else:
                member.size = 3000
            archive.addfile(member, io.BytesIO(b"x" * 3000))
    return [(BINARY, b"\1" + data.getvalue()[start : start + 1000]) for start in range(0, data.tell(), 1000)]


def test_a_large_output_comes_from_the_pods_without_its_links(scene, jobs, tmp_path):
    frames = output_on_cluster(scene, ["./a/b", "./link@"])
    scene.streams = [[(BINARY, b"\1"), *frames, (BINARY, b'\3{"status": "Success"}'), CLOSE]]
    assert jobs.download_output("j", tmp_path) == [tmp_path / "a/b"]
    assert (os.listdir(tmp_path), (tmp_path / "a/b").read_bytes()) == (["a"], b"x" * 3000)
    assert scene.annotations == ["uid"]


def test_a_download_that_outlasts_its_cluster_asks_for_more_time(scene, jobs, tmp_path):
    frames = output_on_cluster(scene, ["a"])
    scene.status["output"]["keptUntil"] = "2020-01-01T00:00:00Z"
    asked = []
    scene.streams = [[lambda: asked.append(scene.spec_patches.get(timeout=30)), *frames, (BINARY, b'\3{"status": "Success"}')]]
    jobs.download_output("j", tmp_path)
    assert asked == [{"output": {"keepSeconds": 3600}}]


@pytest.mark.parametrize("case", ["cut", "outside", "failed"])
def test_a_download_that_fails_leaves_no_part_of_a_file_and_keeps_the_cluster(scene, jobs, tmp_path, case):
    failure = [(BINARY, b"\2no tar"), (BINARY, b'\3{"status": "Failure"}')]
    frames = {"cut": output_on_cluster(scene, ["a"])[:2], "outside": output_on_cluster(scene, ["../a"]), "failed": failure}
    scene.streams = [frames[case]]
    with pytest.raises(heliostat.Error, match="on pod head was not fetched whole"):
        jobs.download_output("j", tmp_path / "results")
    assert [path.name for path in tmp_path.rglob("*")] == ["results"]
    assert scene.annotations == []

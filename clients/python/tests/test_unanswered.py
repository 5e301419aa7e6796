"""What the client does when Kubernetes fails one of the questions that come before a call."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import heliostat
import pytest
from kubernetes import client


@pytest.fixture
def failing():
    """A client whose API server fails the paths that contain a word, and otherwise is empty. It also gives the writes."""
    words = []
    writes = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code = 200
            if any(word in self.path for word in words):
                code = 503
                body = b'{"message": "busy"}'
            elif "configmaps" in self.path:
                code = 404
            elif self.command == "GET":
                body = json.dumps({"metadata": {"resourceVersion": "1"}, "items": []}).encode()
            else:
                writes.append(self.command)
            self.send_response(code)
            self.end_headers()
            self.wfile.write(body or b"{}")

        do_GET = do_POST = do_DELETE = answer

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def connect(word):
        words.append(word)
        settings = client.Configuration(f"http://127.0.0.1:{server.server_port}")
        settings.proxy = None
        return heliostat.Client("ml", api_client=client.ApiClient(settings)), writes

    yield connect
    server.shutdown()


def test_an_unknown_caller_creates_an_object_without_an_owner(failing):
    ray, _ = failing("selfsubjectreviews")
    manifest = heliostat.cluster("c")
    manifest["metadata"]["annotations"] = {"heliostat.ray.io/owner": "eve", "a": "b"}

    assert ray.clusters.create(manifest)["metadata"]["annotations"] == {"a": "b"}
    with pytest.raises(heliostat.ApiError, match=r"who you are \(busy\): pass owner"):
        ray.clusters.list(mine=True)


def test_an_outage_does_not_pass_for_no_defaults(failing):
    ray, writes = failing("configmaps")
    with pytest.raises(heliostat.ApiError, match="ConfigMap ray-defaults in namespace ml.: busy"):
        ray.clusters.create(heliostat.cluster("c"))
    assert writes == []


def test_an_unanswered_question_about_rights_is_no_refusal(failing):
    ray, writes = failing("selfsubjectaccessreviews")
    ray.clusters.delete("c", wait=True)
    assert writes == ["DELETE"]

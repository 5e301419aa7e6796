import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import heliostat
import pytest
from kubernetes import client


def job(**status):
    return {"kind": "RayJob", "metadata": {"name": "j", "generation": 1, "resourceVersion": "1"}, "spec": {}, "status": status}


def listed(*items):
    return {"metadata": {"resourceVersion": "1"}, "items": items}


@pytest.fixture
def answering():
    """A client whose API server gives these answers in turn."""
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = script.pop(0)
            self.send_response(answer.get("code", 200))
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode() + b"\n")

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def connect(*answers):
        script.extend(answers)
        settings = client.Configuration(f"http://127.0.0.1:{server.server_port}")
        settings.proxy = None
        return heliostat.Client(api_client=client.ApiClient(settings))

    yield connect
    server.shutdown()
    assert not script


def test_a_wait_outlasts_an_expired_watch_and_an_outage(answering):
    expired = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}}
    done = job(jobDeploymentStatus="Complete")
    ray = answering(listed(job()), expired, {"code": 503, "message": "down"}, listed(job()), {"type": "DELETED", "object": done})
    assert ray.jobs.wait("j") == done


def test_a_failure_raises_its_cause(answering):
    failed = job(jobDeploymentStatus="Failed", reason="AppFailed", message="exit code 3")
    with pytest.raises(heliostat.Failed, match="AppFailed: exit code 3"):
        answering(listed(failed)).jobs.wait("j")


def test_a_timeout_names_the_delay(answering):
    stuck = job(conditions=[{"type": "Complete", "reason": "Unschedulable", "message": "no GPU"}])
    with pytest.raises(TimeoutError, match="Unschedulable: no GPU"):
        answering(listed(stuck)).jobs.wait("j", 0)


def test_status_from_before_an_edit_is_not_ready(answering):
    stale = {
        "kind": "RayCluster",
        "metadata": {"generation": 2},
        "status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]},
    }
    with pytest.raises(heliostat.Timeout):
        answering(listed(stale)).clusters.wait("c", 0)


def test_a_missing_right_is_not_waited_out(answering):
    with pytest.raises(heliostat.ApiError, match="^cannot watch$"):
        answering(listed(job()), {"code": 403, "message": "cannot watch"}).jobs.wait("j")


def test_an_empty_name_deletes_nothing(answering):
    with pytest.raises(heliostat.Error, match="is not a valid object name"):
        answering().clusters.delete("")

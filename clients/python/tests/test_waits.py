import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import heliostat
import pytest
from kubernetes import client
from python_client import lenient
from python_client.kuberay_cluster_api import RayClusterApi
from python_client.kuberay_job_api import RayjobApi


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

        def do_DELETE(self):
            self.do_GET()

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


@pytest.fixture
def old(answering, monkeypatch):
    """One of the old client's classes, whose API server gives these answers in turn."""

    def connect(api, *answers):
        connected = answering(*answers)
        monkeypatch.setattr(lenient, "Client", lambda: connected)
        return api()

    yield connect
    client.Configuration.set_default(None)


@pytest.mark.parametrize("wait,stage", [("wait_until_job_finished", "Complete"), ("wait_until_job_running", "Running")])
def test_an_old_wait_outlasts_absence_and_a_queue(old, wait, stage):
    queued = {**job(jobDeploymentStatus="Suspended"), "spec": {"suspend": True}}
    jobs = old(RayjobApi, listed(), {"type": "ADDED", "object": queued}, listed(job(jobDeploymentStatus=stage)))
    assert getattr(jobs, wait)("j") is True


def test_an_old_wait_for_nothing_says_so_when_its_time_is_up(old, caplog):
    assert old(RayClusterApi, listed()).wait_until_ray_cluster_running("c", timeout=0) is False
    assert "rayclusters/c does not exist" in caplog.text


def test_an_old_wait_for_status_outlasts_the_crds_default(old):
    new = {**job(observedGeneration=0), "kind": "RayCluster"}
    seen = {**new, "status": {"observedGeneration": 1, "head": {}}}
    clusters = old(RayClusterApi, listed(new), {"type": "MODIFIED", "object": seen})
    assert clusters.get_ray_cluster_status("j") == seen["status"]


def test_an_old_deletion_gives_the_answer(old):
    clusters = old(RayClusterApi, {"status": "Success"}, {"code": 404, "message": "not found"})
    assert clusters.delete_ray_cluster("c") == {"status": "Success"}
    assert clusters.delete_ray_cluster("c") is None


def test_the_old_client_configures_a_scripts_own_clients(old):
    clusters = old(RayClusterApi)
    host = clusters.core_v1_api.api_client.configuration.host
    assert host.startswith("http://127.0.0.1:")
    assert client.AppsV1Api().api_client.configuration.host == host

"""The calls of python_apiserver_client, against a loopback server that gives prepared answers."""

import json
import socket
import ssl
import threading
from collections import deque, namedtuple
from contextlib import ExitStack
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from conftest import run, tool
from python_apiserver_client import KubeRayAPIs, _connection, kuberay_apis
from python_apiserver_client.params import Cluster, ClusterSpec, HeadNodeSpec, RayJobRequest, Template

TOKEN = "s3cret-t0ken"
ML = "/apis/v1/namespaces/ml"
TEMPLATE = Template("small", "ml", 1, 2)
CLUSTER = Cluster("dev", "ml", "alice", "2.9.3", ClusterSpec(HeadNodeSpec("small", "ray")))
JOB = RayJobRequest("true")

Request = namedtuple("Request", "method path authorization body")


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers["Authorization"], json.loads(sent) if sent else None)
        self.server.requests.append(request)

        status, body, headers = self.server.answers.popleft()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = respond


class Server(HTTPServer):
    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.answers = deque()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def answer(self, body, status=200, **headers):
        self.answers.append((status, body if isinstance(body, bytes) else json.dumps(body).encode(), headers))


class Clock:
    """Stands in for the module `time`. Only sleeping moves it."""

    def __init__(self):
        self.sleeps = []

    def monotonic(self):
        return sum(self.sleeps)

    def sleep(self, seconds):
        self.sleeps.append(seconds)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def start_server():
    with ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(Server(tls))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def api(server):
    return KubeRayAPIs(server.url, TOKEN)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(kuberay_apis, "time", clock)
    return clock


# Each method with its arguments, the request that it makes, and whether it has a result.
CALLS = [
    ("list_compute_templates", [], "GET /apis/v1/compute_templates", True),
    ("list_compute_templates_namespace", ["ml"], f"GET {ML}/compute_templates", True),
    ("get_compute_template", ["ml", "small"], f"GET {ML}/compute_templates/small", True),
    ("create_compute_template", [TEMPLATE], f"POST {ML}/compute_templates", False),
    ("delete_compute_template", ["ml", "small"], f"DELETE {ML}/compute_templates/small", False),
    ("list_clusters", [], "GET /apis/v1/clusters", True),
    ("list_clusters_namespace", ["ml"], f"GET {ML}/clusters", True),
    ("get_cluster", ["ml", "dev"], f"GET {ML}/clusters/dev", True),
    ("get_cluster_status", ["ml", "dev"], f"GET {ML}/clusters/dev", True),
    ("create_cluster", [CLUSTER], f"POST {ML}/clusters", False),
    ("delete_cluster", ["ml", "dev"], f"DELETE {ML}/clusters/dev", False),
    ("submit_job", ["ml", "dev", JOB], f"POST {ML}/jobsubmissions/dev", True),
    ("list_job_info", ["ml", "dev"], f"GET {ML}/jobsubmissions/dev", True),
    ("get_job_info", ["ml", "dev", "one"], f"GET {ML}/jobsubmissions/dev/one", True),
    ("get_job_log", ["ml", "dev", "one"], f"GET {ML}/jobsubmissions/dev/log/one", True),
    ("stop_ray_job", ["ml", "dev", "one"], f"POST {ML}/jobsubmissions/dev/one", False),
    ("delete_ray_job", ["ml", "dev", "one"], f"DELETE {ML}/jobsubmissions/dev/one", False),
]
WAITS = [
    ("wait_cluster_ready", ["ml", "dev"], f"GET {ML}/clusters/dev", False),
    ("get_cluster_endpoints", ["ml", "dev"], f"GET {ML}/clusters/dev", True),
]


@pytest.mark.parametrize("method, arguments, route, has_result", CALLS)
def test_method_calls_its_route_and_accepts_an_empty_answer(server, api, method, arguments, route, has_result):
    server.answer({})
    status, message, *result = getattr(api, method)(*arguments)

    assert (status, message) == (200, None)
    assert len(result) == has_result
    assert None not in result
    [request] = server.requests
    assert f"{request.method} {request.path}" == route
    assert request.authorization == TOKEN
    body = arguments[-1].to_dict() if method.startswith(("create", "submit")) else None
    assert request.body == body


@pytest.mark.parametrize("method, arguments, route, has_result", CALLS + WAITS)
def test_method_returns_the_servers_error(server, api, method, arguments, route, has_result):
    server.answer({"code": 5, "message": "né is missing"}, 404)
    expected = (404, "né is missing", None) if has_result else (404, "né is missing")
    assert getattr(api, method)(*arguments) == expected


@pytest.mark.parametrize("name", ["", ".", "..", None])
def test_name_that_would_select_another_route_is_not_sent(server, api, name):
    for method, arguments, _, _ in CALLS + WAITS:
        for position, argument in enumerate(arguments):
            if isinstance(argument, str):
                changed = [*arguments[:position], name, *arguments[position + 1 :]]
                assert getattr(api, method)(*changed)[0] == 400, (method, changed)
    assert api.create_compute_template(Template("small", name, 1, 2))[0] == 400
    assert server.requests == []


@pytest.mark.parametrize(
    "name, quoted", [("../a", "..%2Fa"), ("a?b#c", "a%3Fb%23c"), ("%2e%2e", "%252e%252e"), ("né e", "n%C3%A9%20e")]
)
def test_names_stay_text(server, api, name, quoted):
    server.answer({})
    api.delete_ray_job(name, name, name)
    assert server.requests[0].path == f"/apis/v1/namespaces/{quoted}/jobsubmissions/{quoted}/{quoted}"


def test_server_url_may_have_a_prefix_and_end_with_a_slash(server):
    server.answer({})
    assert KubeRayAPIs(server.url + "/ray/").list_clusters() == (200, None, [])
    assert server.requests[0].path == "/ray/apis/v1/clusters"


def test_lists_are_decoded(server, api):
    server.answer({"computeTemplates": [{"name": "small", "namespace": "ml", "cpu": 1, "memory": 2}]})
    assert api.list_compute_templates() == (200, None, [TEMPLATE])
    server.answer({"clusters": [CLUSTER.to_dict()]})
    assert api.list_clusters() == (200, None, [CLUSTER])


def test_submissions_are_decoded(server, api):
    server.answer({"submissionId": "one"})
    assert api.submit_job("ml", "dev", JOB) == (200, None, "one")
    server.answer({"log": "né\n"})
    assert api.get_job_log("ml", "dev", "one") == (200, None, "né\n")

    running = {"submissionId": "one", "status": "RUNNING", "startTime": "1700000000123"}
    server.answer({"submissions": [running, {"jobId": "02000000"}]})
    job, driver = api.list_job_info("ml", "dev")[2]
    assert (job.submission_id, job.status, job.end_time) == ("one", "RUNNING", None)
    assert job.start_time.astimezone(timezone.utc) == datetime(2023, 11, 14, 22, 13, 20, 123000, timezone.utc)
    assert (driver.job_id, driver.submission_id) == ("02000000", "")


def test_cluster_without_a_state_is_creating(server, api):
    server.answer({"name": "dev"})
    assert api.get_cluster_status("ml", "dev") == (200, None, "creating")


@pytest.mark.parametrize("wait", [-1, 0, 60])
def test_wait_polls_until_the_cluster_is_ready(server, clock, wait):
    for answer in ({}, {"clusterState": "suspended"}, {"clusterState": "ready"}):
        server.answer(answer)
    assert KubeRayAPIs(server.url, wait_interval=7).wait_cluster_ready("ml", "dev", wait) == (200, None)
    assert clock.sleeps == [7, 7]


def test_wait_ends_at_its_limit(server, api, clock):
    for _ in range(4):
        server.answer({})
    assert api.get_cluster_endpoints("ml", "dev", 5) == (408, "cluster dev is not ready after 5 seconds: it is creating", None)
    assert clock.sleeps == [2, 2, 1]


@pytest.mark.parametrize(
    "status, answer, expected",
    [
        (200, {"serviceEndpoint": {"dashboard": "8266"}}, (200, None, "dev-head-svc.ml.svc.cluster.local:8266")),
        (200, {}, (503, "cluster dev has no dashboard endpoint", None)),
        (404, {"code": 5, "message": "gone"}, (404, "gone", None)),
    ],
)
def test_endpoint_of_a_ready_cluster(server, api, status, answer, expected):
    server.answer({"clusterState": "ready"})
    server.answer(answer, status)
    assert api.get_cluster_endpoints("ml", "dev") == expected


@pytest.mark.parametrize(
    "body, message",
    [
        (b"<h1>Bad gateway</h1>\n", "<h1>Bad gateway</h1>"),
        (b"", "HTTP status 502"),
        (b"[1]", "[1]"),
        (b'{"code": 2}', '{"code": 2}'),
        (b"bad \xff", "bad \ufffd"),
        (b"x" * 5000, "x" * 1000),
    ],
    ids=range(6),
)
def test_error_without_a_message_is_quoted(server, api, body, message):
    server.answer(body, 502)
    assert api.delete_cluster("ml", "dev") == (502, message)


@pytest.mark.parametrize("body", [b"<h1>Sign in</h1>", b"", b"[]", b'{"clusters": [1]}', b'{"clusters": 1}'])
def test_unreadable_answer_is_a_failure(server, api, body):
    server.answer(body)
    status, message, clusters = api.list_clusters()
    assert (status, clusters) == (502, None)
    assert message.startswith("cannot read the API server's answer")


def test_refused_connection():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        status, message = KubeRayAPIs(f"http://127.0.0.1:{not_listening.getsockname()[1]}").delete_cluster("ml", "dev")
    assert status == 503
    assert "refused" in message


def test_server_that_never_answers(monkeypatch):
    monkeypatch.setattr(_connection, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = KubeRayAPIs(f"http://127.0.0.1:{silent.getsockname()[1]}").list_clusters()
    assert result == (504, "the API server did not answer in 0.05 seconds", None)


@pytest.mark.parametrize("token, header", [(None, None), ("", None), ("abc\n", "abc"), ("Bearer abc", "Bearer abc")])
def test_token_is_the_whole_header(server, monkeypatch, tmp_path, token, header):
    monkeypatch.setenv("NETRC", str(tmp_path / "absent"))
    server.answer({})
    KubeRayAPIs(server.url, token).list_clusters()
    assert server.requests[0].authorization == header


def test_netrc_does_not_replace_the_token(server, api, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login bob password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.answer({})
    api.list_clusters()
    assert server.requests[0].authorization == TOKEN


@pytest.mark.parametrize("prefix", ["", "Bearer "])
@pytest.mark.parametrize("echo", [{"message": f"bad token {TOKEN}"}, f"bad token {TOKEN}".encode()])
def test_echoed_token_is_removed(server, prefix, echo):
    server.answer(echo, 401)
    api = KubeRayAPIs(server.url, prefix + TOKEN)
    assert api.delete_cluster("ml", "dev") == (401, "bad token <token>")
    assert TOKEN not in repr(api) + repr(vars(api))


@pytest.mark.parametrize("suffix", ["\nmore", "€"])
def test_malformed_token_is_refused_without_quoting_it(server, suffix):
    with pytest.raises(ValueError, match="printable ASCII") as raised:
        KubeRayAPIs(server.url, TOKEN + suffix)
    assert TOKEN not in repr(raised.value)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_redirect_is_not_followed(server, api, start_server, status):
    other = start_server()
    other.answer({})
    server.answer(b"", status, Location=other.url)
    assert api.delete_cluster("ml", "dev") == (status, f"the API server redirects to {other.url}: correct server_url")
    assert other.requests == []


def test_https_needs_a_trusted_certificate(start_server, monkeypatch, tmp_path):
    certificate = tmp_path / "tls.crt"
    key = tmp_path / "tls.key"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()
    run(tool("python", "openssl"), *request, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = start_server(tls)

    status, message = KubeRayAPIs(server.url, TOKEN).delete_cluster("ml", "dev")
    assert status == 503
    assert "CERTIFICATE_VERIFY_FAILED" in message
    status, message = KubeRayAPIs(server.url, TOKEN, ca_file=tmp_path / "absent.crt").delete_cluster("ml", "dev")
    assert status == 503
    assert "absent.crt" in message
    assert server.requests == []

    server.answer({})
    assert KubeRayAPIs(server.url, TOKEN, ca_file=certificate).delete_cluster("ml", "dev") == (200, None)
    server.answer({})
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert KubeRayAPIs(server.url, TOKEN).delete_cluster("ml", "dev") == (200, None)

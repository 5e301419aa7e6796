"""The history, against a server on loopback that plays Kubernetes and the recorder behind its proxy."""

import base64
import json
import threading
import warnings
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import heliostat
import pytest
from heliostat import _job_history, _job_log, _past_run, _recorder, _saved_log
from kubernetes import client

PROXY = "/api/v1/namespaces/heliostat/services/https:recorder:8443/proxy/history/ml/"
START = "2027-01-01T00:00:00Z"
END = "2027-01-01T01:00:00.5Z"

pytestmark = pytest.mark.filterwarnings("ignore:from the history")


def lines(first, last):
    return "".join(f"line {number}\n" for number in range(first, last + 1))


class Scene:
    def __init__(self):
        self.records = []
        self.files = {}
        self.job = None
        self.saved = None
        self.ticket = "t1"
        self.secret = {"namespace": "heliostat", "service": "recorder", "expires": "2999-01-01T00:00:00Z"}
        self.secret_codes = {}
        self.proxy_code = 200
        self.file_code = 200
        self.cuts_files_short = False
        self.queries = []

    def record(self, name="j", uid="uid", logs=("one\n",), **fields):
        """Adds the latest run, which has an attempt for each log."""
        record = {"namespace": "ml", "id": f"{name}-{uid}", "kind": "RayJob", "name": name, "uid": uid, "attempts": []}
        record.update({"outcome": "Succeeded", "closed": True, "attemptCount": len(logs), **fields})
        self.records.insert(0, record)
        for number, log in enumerate(logs, 1):
            names = {"number": number, "cluster": f"c{number}", "submission": f"id{number}"}
            record["attempts"].append({**names, "end": END, "ray": {"pulled": END}})
            self.files[record["id"], number] = []
            if log is not None:
                self.add_file(record, "driver", f"job-driver-id{number}.log", log.encode(), submission=f"id{number}")
        return record

    def add_file(self, record, role, name, data, **fields):
        files = self.files[record["id"], len(record["attempts"])]
        files.append(({"number": len(files) + 1, "role": role, "pod": "head", "name": name, "size": len(data), **fields}, data))

    def has_ended_job(self, **status):
        """Its cluster has gone."""
        metadata = {"name": "j", "namespace": "ml", "uid": "uid", "generation": 1, "resourceVersion": "1"}
        ended = {"jobDeploymentStatus": "Complete", "jobStatus": "SUCCEEDED", "endTime": START}
        status = {**ended, "rayClusterName": "c1", "jobId": "id1", **status}
        self.job = {"kind": "RayJob", "metadata": metadata, "spec": {"output": {}}, "status": status}

    def kubernetes(self, name):
        if name.startswith("ray-history"):
            values = {"ticket": f"{self.ticket}.{name}", **self.secret}
            data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
            refusal = (
                f'secrets "{name}" is forbidden: User "alice" cannot get resource "secrets" in API group "" in the namespace "ml"'
            )
            if name in self.secret_codes:
                return self.secret_codes[name], {"message": refusal}
            return 200, {"type": "heliostat.ray.io/history-ticket", "data": data}

        owner = {"apiVersion": "ray.io/v1", "kind": "RayJob", "name": "j", "uid": "uid"}
        found = {
            "j": self.job,
            "rayjobs": {"metadata": {"resourceVersion": "1"}, "items": [self.job] if self.job else []},
            "j-result": self.saved
            and {"metadata": {"ownerReferences": [owner]}, "data": {"log": self.saved, "rayClusterName": "c1"}},
        }.get(name)
        return (200, found) if found else (404, {"message": f"{name} not found"})

    def recorder(self, route, query, ticket):
        if not ticket.startswith(self.ticket + "."):
            return 403, {"reason": "BadTicket", "message": "the ticket is not valid"}
        if route == [""]:
            self.queries.append(query)
            name = query.get("name", [None])[0]
            runs = [run for run in self.records if name in (None, run["name"], run["id"])]
            return 200, {"items": runs[: int(query["limit"][0]) or None], "total": len(runs)}

        record = next((run for run in self.records if run["id"] == route[0]), None)
        if record is None:
            return 404, {"message": "no such record"}
        if len(route) == 1:
            return 200, record
        if route[1] == "objects":
            return 200, {"items": [{"kind": "RayJob", "metadata": {"uid": record["uid"]}, "status": {"reason": "AppFailed"}}]}
        if route[3] == "failed-tasks":
            return 200, {"items": [{"name": f"task of attempt {route[2]}"}], "total": 1}

        files = self.files[record["id"], int(route[2])]
        if len(route) == 4:
            return 200, {"items": [file for file, _ in files], "total": len(files)}
        if self.file_code != 200:
            return self.file_code, {"message": "try again"}
        file, data = files[int(route[4]) - 1]
        if file["role"] == "output" and not ticket.endswith("-output"):
            return 403, {"reason": "NeedsOutputTicket", "message": "this is an output file"}
        return 200, b"".join(data.splitlines(keepends=True)[-int(query.get("tail", [0])[0]) :])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        scene = self.server.scene
        url = urlparse(self.path)
        if not url.path.startswith(PROXY):
            self.reply(*scene.kubernetes(url.path.rpartition("/")[2]))
        elif scene.proxy_code != 200:
            self.reply(scene.proxy_code, {}, {"Location": "/elsewhere"})
        else:
            answer = scene.recorder(url.path[len(PROXY) :].split("/"), parse_qs(url.query), self.headers["X-History-Ticket"])
            self.reply(*answer, {"X-History-Format": "1"})

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201, {**sent, "metadata": {"name": "j", "uid": "new"}, "status": {"userInfo": {"username": "alice"}}})

    def reply(self, code, answer, headers=None):
        is_file = isinstance(answer, bytes)
        body = answer if is_file else json.dumps(answer).encode()
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:-1] if is_file and self.server.scene.cuts_files_short else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def ray(scene, monkeypatch):
    monkeypatch.setattr(_job_log, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(_job_history, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(_recorder, "RENEWAL_PAUSES", (0, 0))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.scene = scene
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    settings = client.Configuration(f"http://127.0.0.1:{server.server_port}")
    settings.proxy = None
    yield heliostat.Client("ml", api_client=client.ApiClient(settings))
    server.shutdown()
    server.server_close()


def test_a_list_sends_its_filters(scene, ray):
    scene.record("a")
    scene.record("b", owner="alice")
    until = datetime(2027, 1, 1, 2, tzinfo=timezone(timedelta(hours=2)))

    ray.history.list("a&b c", kind="rayjob", outcome=["failed", "Stopped"], mine=True, since=timedelta(hours=1), until=until)

    (query,) = scene.queries
    since = datetime.fromisoformat(query.pop("since")[0])
    assert timedelta(hours=1) <= datetime.now(timezone.utc) - since < timedelta(hours=2)
    assert query == {
        "search": ["a&b c"],
        "kind": ["RayJob"],
        "outcome": ["Failed", "Stopped"],
        "owner": ["alice"],
        "until": ["2027-01-01T00:00:00+00:00"],
        "limit": ["100"],
    }
    assert [run["name"] for run in ray.history.list(owner="", limit=1)] == ["a"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda history: history.list(outcome="lost"), "outcome='lost' is unknown: use one of Running"),
        (lambda history: history.list(since="1h"), "since='1h' is not a time"),
        (lambda history: history.list(limit=-1), "limit=-1 is negative"),
        (lambda history: history.items("j", "../objects"), "of='../objects' is unknown"),
        (lambda history: history.logs("j", attempt=2), "attempt=2 is not an attempt of run j-uid"),
        (lambda history: history.get(""), "no run of '' is recorded"),
        (lambda history: history.get("../other"), "no run of '../other' is recorded"),
    ],
)
def test_bad_input_names_its_cure(scene, ray, call, words):
    scene.record()
    with pytest.raises(heliostat.Error, match=words):
        call(ray.history)


def test_a_run_is_read_by_its_name_or_its_id(scene, ray, tmp_path):
    scene.record(uid="old")
    scene.record(logs=["first\n", "10%\r20%\r\né\n", None])

    assert ray.history.get("j")["uid"] == "uid"
    assert ray.history.objects("j-old")[0]["metadata"]["uid"] == "old"
    assert ray.history.items("j", "failed-tasks") == [{"name": "task of attempt 3"}]
    assert ray.history.logs("j") == "10%\n20%\né\n"
    assert ray.history.logs("j", tail=1) == "é\n"
    assert ray.history.logs("j", attempt=1) == "first\n"
    (log,) = ray.history.download_logs("j", tmp_path, attempt=2)
    assert (log, log.read_bytes()) == (tmp_path / "head/job-driver-id2.log", "10%\r20%\r\né\n".encode())


def test_a_client_outlives_its_ticket(scene, ray):
    scene.record()
    ray.history.get("j")
    scene.ticket = "t2"
    assert ray.history.get("j")["id"] == "j-uid"


@pytest.mark.parametrize(
    ("secret", "proxy_code", "error", "words"),
    [
        ({"ticket": "stale"}, 200, heliostat.ApiError, "has not renewed the ticket"),
        ({"ticket": "a\r\nb: c"}, 200, heliostat.ApiError, "is damaged"),
        ({"service": "x/../../secrets"}, 200, heliostat.ApiError, "is damaged"),
        ({}, 302, heliostat.ApiError, r"not answering \(code 302\)"),
        ({}, 403, heliostat.ApiError, "history.callerGroups"),
        ({}, 404, heliostat.NoHistory, "has been removed"),
        ({"expires": "2020-01-01T00:00:00Z"}, 403, heliostat.NoHistory, "has been removed"),
    ],
)
def test_an_unreadable_history_says_why(scene, ray, secret, proxy_code, error, words):
    scene.secret.update(secret)
    scene.proxy_code = proxy_code
    with pytest.raises(error, match=words):
        ray.history.list()


@pytest.mark.parametrize("code", [403, 404])
def test_without_history_a_deleted_job_is_not_found(scene, ray, tmp_path, code):
    scene.record()
    scene.secret_codes["ray-history"] = code
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for call in (ray.jobs.logs, ray.jobs.follow, ray.jobs.wait, lambda name: ray.jobs.download_output(name, tmp_path)):
            with pytest.raises(heliostat.NotFound, match="j (not found|does not exist)"):
                call("j")
    with pytest.raises(heliostat.MissingRight if code == 403 else heliostat.NoHistory):
        ray.history.list()


def test_a_deleted_job_has_its_log_and_outcome(scene, ray):
    scene.record(uid="old", outcome="Failed", cause="OutOfMemory", message="a worker was killed")
    scene.record(logs=[lines(1, 20000)])

    with pytest.warns(UserWarning, match="from the history: the driver's log of run j-uid, the latest of 2"):
        assert ray.jobs.logs("j") == lines(1, 20000)
    assert list(ray.jobs.follow("j")) == lines(1, 20000).splitlines()
    assert ray.jobs.wait("j")["metadata"]["uid"] == "uid"
    with pytest.raises(heliostat.Failed, match="OutOfMemory: a worker was killed") as failure:
        ray.jobs.wait("j-old")
    assert failure.value.reason == "AppFailed"


def test_an_earlier_success_does_not_pass_for_a_job_that_was_not_recorded(scene, ray):
    scene.record()
    ray.jobs.create(heliostat.job("j", "true", cluster="dev"))
    with pytest.raises(heliostat.NotFound):
        ray.jobs.wait("j")


def test_a_wait_straight_after_a_deletion_lets_the_recorder_finish(scene, ray):
    record = scene.record(outcome="Running", closed=False)
    threading.Timer(0.1, record.update, [{"outcome": "Stopped", "closed": True}]).start()
    with pytest.raises(heliostat.Failed) as failure:
        ray.jobs.wait("j")
    assert failure.value.reason == "Stopped"


@pytest.mark.parametrize(("recorded", "pulled"), [(2000, END), (1900, START)])
def test_the_recorded_log_comes_before_the_saved_one(scene, ray, recorded, pulled):
    scene.has_ended_job()
    scene.saved = lines(1501, 2000)
    scene.record(logs=[lines(1, recorded)])["attempts"][0]["ray"]["pulled"] = pulled
    scene.record(uid="namesake")

    assert ray.jobs.logs("j") == lines(1, 2000)
    assert list(ray.jobs.follow("j")) == lines(1, 2000).splitlines()


def test_the_saved_log_does_while_the_recorder_is_down(scene, ray):
    scene.has_ended_job()
    scene.saved = "saved\n"
    scene.proxy_code = 503
    with pytest.warns(UserWarning, match="the history cannot be read"):
        assert ray.jobs.logs("j") == "saved\n"


def test_a_stream_goes_on_in_a_masked_copy():
    cursor = _saved_log.Cursor()
    cursor.take("token a-long-secret\nline 2\nli")
    assert "".join(cursor.take_by_lines(["token **", "*\nline", " 2\nline 3\n", "line 4\n"])) == "\nline 3\nline 4\n"


def test_a_large_log_is_refused_but_can_be_followed(scene, ray, monkeypatch):
    monkeypatch.setattr(_past_run, "_MAX_LOG", 10)
    scene.record(logs=[lines(1, 3)])
    for read in (lambda: ray.jobs.logs("j"), lambda: ray.history.logs("j", tail=2)):
        with pytest.raises(heliostat.Error, match="read it with jobs.follow"):
            read()
    assert len(list(ray.jobs.follow("j"))) == 3


@pytest.mark.parametrize("job_exists", [False, True])
def test_a_lost_output_comes_from_the_history(scene, ray, tmp_path, job_exists):
    if job_exists:
        scene.has_ended_job(output={"state": "Lost"})
    record = scene.record()
    record["attempts"][0]["ray"]["cuts"] = [{"what": "output", "why": "It lacks model.bin."}]
    scene.add_file(record, "output", "sub/a", b"\r\n\xff")

    with pytest.warns(UserWarning, match="It lacks model.bin"):
        (file,) = ray.jobs.download_output("j", tmp_path)
    assert (file, file.read_bytes()) == (tmp_path / "sub/a", b"\r\n\xff")


def test_a_refused_or_broken_download_leaves_no_file(scene, ray, tmp_path):
    scene.add_file(scene.record(), "output", "a", b"data")
    scene.secret_codes["ray-history-output"] = 403
    with pytest.raises(heliostat.MissingRight):
        ray.history.download_output("j", tmp_path)

    scene.secret_codes.clear()
    scene.cuts_files_short = True
    with pytest.raises(heliostat.ApiError, match="could not be read to its end"):
        ray.history.download_output("j", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_recorded_names_stay_in_the_directory(scene, ray, tmp_path):
    record = scene.record()
    for name in ("../up", f"{tmp_path}/absolute", "a/../../up", "..\\up", "", ".", "\x1b[2J", "kept"):
        scene.add_file(record, "output", name, b"x")
    directory = tmp_path / "out"
    with pytest.warns(UserWarning, match="not a safe name"):
        assert ray.history.download_output("j", directory) == [directory / "kept"]

        (directory / "link").symlink_to(tmp_path)
        scene.add_file(record, "output", "link/through", b"x")
        with pytest.raises(heliostat.Error, match="by way of a link"):
            ray.history.download_output("j", directory)
    assert list(tmp_path.iterdir()) == [directory]


@pytest.mark.parametrize(
    "look",
    [
        lambda jobs: jobs.logs("j"),
        lambda jobs: jobs.follow("j"),
        lambda jobs: jobs.wait("j", until=lambda _: True),
        lambda jobs: jobs.stop("j", wait=False),
    ],
)
def test_a_name_stands_for_the_job_that_was_seen_last(scene, ray, look):
    scene.record(uid="new")
    ray.jobs.create(heliostat.job("j", "true", cluster="dev"))
    scene.has_ended_job()
    scene.record(outcome="Failed")

    look(ray.jobs)
    scene.job = None
    with pytest.raises(heliostat.Failed):
        ray.jobs.wait("j")


@pytest.mark.parametrize(("file_code", "max_log"), [(200, 10), (429, 1 << 20), (503, 1 << 20)])
def test_the_saved_log_does_for_a_recorded_one_that_cannot_be_read(scene, ray, monkeypatch, file_code, max_log):
    monkeypatch.setattr(_past_run, "_MAX_LOG", max_log)
    scene.has_ended_job()
    scene.record(logs=[lines(1, 600)])
    scene.file_code = file_code
    with pytest.raises(heliostat.Error):
        ray.jobs.logs("j")

    scene.saved = lines(101, 600)
    with pytest.warns(UserWarning, match="the recorded one cannot be read"):
        assert ray.jobs.logs("j") == scene.saved
        assert list(ray.jobs.follow("j"))[-500:] == scene.saved.splitlines()


def test_a_ticket_is_dropped_after_an_error_or_a_minute(scene, ray, monkeypatch):
    ray.history.list()
    scene.secret_codes["ray-history"] = 403
    assert ray.history.list() == []

    scene.proxy_code = 503
    with pytest.raises(heliostat.ApiError, match="not answering"):
        ray.history.list()
    scene.proxy_code = 200
    with pytest.raises(heliostat.MissingRight):
        ray.history.list()

    scene.secret_codes.clear()
    ray.history.list()
    scene.secret_codes["ray-history"] = 403
    monkeypatch.setattr(_recorder, "KEEP_TICKET_SECONDS", 0)
    with pytest.raises(heliostat.MissingRight):
        ray.history.list()


def test_a_tail_counts_carriage_returns_as_line_ends(scene, ray):
    scene.record(logs=["start\n10%\r20%\r30%\r\ndone"])
    assert ray.history.logs("j", tail=2) == "30%\ndone"


def test_attempts_that_the_recorder_missed_are_counted(scene, ray):
    del scene.record(logs=["1\n", "2\n", "3\n"])["attempts"][1]
    with pytest.warns(UserWarning, match="attempt 3 of 3"):
        assert ray.jobs.logs("j") == "3\n"

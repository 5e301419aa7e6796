# Submits a Ray job once, unless the operator does, and prints its log.
# The request arrives as JSON in HELIOSTAT_REQUEST, and no shell sees it here.
# Ray is imported only to upload local files, because that takes seconds.
#
#   HELIOSTAT_VARIABLES    the variables that may be expanded in the request: names, or patterns for envFrom
#   HELIOSTAT_SESSION      the only Ray session that may be sent the job; without it, the first one that is seen
#   HELIOSTAT_FOLLOW_ONLY  is set if Ray has had the job already
#   HELIOSTAT_AWAIT_JOB    is set if the operator submits the job, which Ray may not have yet
#   HELIOSTAT_RECEIPT      the package to store in Ray once the whole log is printed; the operator looks for it
#   HELIOSTAT_SIDECAR      is set in the head's pod, where the exit code tells whether the job failed
import io
import json
import os
import re
import shlex
import sys
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

DASHBOARD = "http://" + os.environ["RAY_DASHBOARD_ADDRESS"]
JOB_ID = os.environ["RAY_JOB_SUBMISSION_ID"]
JOB_PATH = "/api/jobs/" + urllib.parse.quote(JOB_ID, safe="")
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
# These statuses say that asking again cannot help.
REJECTED = (400, 401, 403)
MAX_FAILED_SUBMISSIONS = 10
RETRY_PAUSE = 0.25
# A silent log stream is checked this often, and given up after this many checks in a row have failed.
SECONDS_OF_SILENCE = 15
MAX_MISSED_CHECKS = 2
# Ray may be out of reach for so many seconds, and tries. Once Ray has the job, the operator replaces a submitter
# that has given up too soon, so it need not wait long for a cluster that is gone.
PATIENCE_TO_SUBMIT = 300
PATIENCE_TO_FOLLOW = 20
MIN_UNANSWERED_CALLS = 3
# A job is asked about every SHORTEST_PAUSE while it is young, and ever less often as it ages.
SHORTEST_PAUSE = 0.1
LONGEST_PAUSE = 1.0
PAUSE_PER_SECOND_OF_AGE = 0.01
# A head that takes longer than this to answer is busy, as with many jobs, and is asked less often.
SLOW_ANSWER = 0.5
PAUSE_AFTER_SLOW_ANSWER = 3.0
# Past this many characters, waiting for the log's stream to close is quicker than reading its file again.
LONGEST_LOG_TO_READ_AGAIN = 32 << 20
# An old Ray puts one of these before a log file's text, or sends it in place of that.
NOT_A_PLAIN_LOG = ("0", "1", "[get_logs]")
# This exit code is SubmitterGaveUp in submitter.go.
GAVE_UP = 42

# With envFrom the template's names are not known, but these are surely the pod's own, or ours.
NOT_FROM_TEMPLATE = re.compile(r"(PATH|HOME|HOSTNAME|PWD|SHLVL|USER|LANG|_|RAY_AUTH_.*|HELIOSTAT_.*|KUBERNETES_.*)\Z")
# A variable is written ${NAME} or $NAME as in a shell, or $(NAME) as in Kubernetes.
VARIABLE = r"\$(?:\{(?P<braced>\w+)\}|\((?P<kubernetes>\w+)\)|(?P<bare>\w+))"
ESCAPED_DOLLAR = "\\$"


def template_value(variable: "re.Match[str]") -> "str | None":
    # Gives None for a variable that the submitter's template does not define.
    name = variable["braced"] or variable["kubernetes"] or variable["bare"]
    patterns = os.environ["HELIOSTAT_VARIABLES"].split()
    if name in patterns:
        return os.environ.get(name)

    matches_env_from = any(fnmatchcase(name, pattern) for pattern in patterns)
    if matches_env_from and not NOT_FROM_TEMPLATE.match(name):
        return os.environ.get(name)
    return None


def quote_after(token: str, quote: str) -> str:
    # Gives the quotation mark that is open after a token, or "".
    if quote == "'":
        # A backslash escapes nothing between single quotes.
        return "" if token.endswith("'") else quote
    if quote == '"':
        return "" if token == '"' else quote
    return token if token in ("'", '"') else ""


def escape(value: str, quote: str) -> str:
    if quote == "'":
        return value.replace("'", "'\\''")
    if quote == '"':
        return re.sub(r'([\\"$`])', r"\\\1", value)
    return " ".join(shlex.quote(word) for word in value.split())


def expand_token(token: "re.Match[str]", quote: str) -> str:
    text = token[0]
    if text == ESCAPED_DOLLAR and quote != "'":
        return "$"
    if not text.startswith("$"):
        return text
    # Kubernetes expands its own form even between single quotes.
    if quote == "'" and not token["kubernetes"]:
        return text

    value = template_value(token)
    return text if value is None else escape(value, quote)


def expand_command(command: str) -> str:
    # Expands as a shell would, except that a value stays text and all else is left for the cluster's shell.
    quote = ""

    def replace(token: "re.Match[str]") -> str:
        nonlocal quote
        expanded = expand_token(token, quote)
        quote = quote_after(token[0], quote)
        return expanded

    return re.sub(VARIABLE + r"|\\.|['\"]", replace, command)


def expand_data(data: Any) -> Any:
    def replace(token: "re.Match[str]") -> str:
        if token[0] == ESCAPED_DOLLAR:
            return "$"
        value = template_value(token)
        return token[0] if value is None else value

    if isinstance(data, dict):
        return {key: expand_data(item) for key, item in data.items()}
    if isinstance(data, list):
        return [expand_data(item) for item in data]
    if isinstance(data, str):
        return re.sub(VARIABLE + r"|\\\$", replace, data)
    return data


def job_request() -> Any:
    request = json.loads(os.environ["HELIOSTAT_REQUEST"])
    request["entrypoint"] = expand_command(request["entrypoint"])
    for key in ("runtime_env", "metadata"):
        if key in request:
            request[key] = expand_data(request[key])
    return request


def auth_headers() -> "dict[str, str]":
    # From 2.61 on, an open cluster refuses a request that has a token.
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return {}
    token = os.environ.get("RAY_AUTH_TOKEN", "")
    # The kubelet renews a service account's token, so it is read for each call.
    if os.environ.get("RAY_ENABLE_K8S_TOKEN_AUTH") == "true":
        with open("/var/run/secrets/ray.io/serviceaccount/token") as file:
            token = file.read()
    return {"Authorization": "Bearer " + token.strip()} if token else {}


class Answer(NamedTuple):
    # The code is the HTTP status, or 0 if Ray could not be reached.
    code: int
    text: str


def send(path: str, body: Any = None, method: "str | None" = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **auth_headers()}
    request = urllib.request.Request(DASHBOARD + path, data, headers, method=method)
    return WITHOUT_PROXY.open(request, timeout=30)


def call(path: str, body: Any = None, method: "str | None" = None) -> Answer:
    try:
        with send(path, body, method) as response:
            return Answer(200, response.read().decode())
    except urllib.error.HTTPError as error:
        return Answer(error.code, error.read().decode(errors="replace"))
    except Exception as error:
        return Answer(0, str(error))


def local_paths(runtime_env: Any) -> "list[str]":
    places = list(runtime_env.get("py_modules") or [])
    if runtime_env.get("working_dir"):
        places.append(runtime_env["working_dir"])
    return [str(place) for place in places if "://" not in str(place)]


def would_upload_the_image(directory: Path, excludes: Any) -> bool:
    # A home or root directory with all of Python in it is far past Ray's limit, which Ray takes minutes to find out.
    python = Path(sys.prefix).resolve()
    is_top = directory in (Path("/"), Path("/home/ray"), Path(os.path.expanduser("~")))
    if not is_top or directory not in python.parents:
        return False

    # Ray leaves these two out by default.
    patterns = [".venv", "venv"]
    if isinstance(excludes, list):
        patterns += excludes
    for name in (".gitignore", ".rayignore"):
        with suppress(OSError):
            patterns += (directory / name).read_text(errors="replace").split()
    top_of_python = python.relative_to(directory).parts[0]
    return not any(fnmatchcase(top_of_python, str(pattern).strip("/").split("/")[0]) for pattern in patterns)


def refuse_to_upload_the_image(runtime_env: Any) -> None:
    for path in local_paths(runtime_env):
        directory = Path(os.path.realpath(path))
        if would_upload_the_image(directory, runtime_env.get("excludes")):
            give_up(
                f'The path "{path}" in runtimeEnvYAML is {directory} in the submitter\'s image, and not your code: '
                "use `kubectl ray job submit`, with --schedule for a cron job, or a remote URI"
            )


def upload_and_submit(request: Any) -> Answer:
    # From 2.61 on, Ray's client demands a token unless it is told otherwise.
    if not auth_headers() and "RAY_AUTH_TOKEN_PATH" not in os.environ:
        os.environ.setdefault("RAY_AUTH_MODE", "disabled")
    from ray.job_submission import JobSubmissionClient  # type: ignore[import-not-found]

    # Ray's client would prefer this variable to the address that it is given.
    os.environ.pop("RAY_ADDRESS", None)
    try:
        JobSubmissionClient(DASHBOARD).submit_job(**request)
    except (ValueError, TypeError) as error:
        return Answer(400, str(error))
    except Exception as error:
        return Answer(500, str(error))
    return Answer(200, "")


def submit() -> Answer:
    request = job_request()
    runtime_env = request.get("runtime_env", {})
    if local_paths(runtime_env):
        refuse_to_upload_the_image(runtime_env)
        return upload_and_submit(request)
    return call("/api/jobs/", request)


def current_session() -> "str | None":
    # Gives None if Ray does not answer.
    version = call("/api/version")
    if version.code != 200:
        return None
    return str(json.loads(version.text).get("session_name", ""))


def is_under_way() -> bool:
    answer = call(JOB_PATH)
    return answer.code == 200 and json.loads(answer.text)["status"] not in ENDED


def give_up(why: str) -> NoReturn:
    print(why, file=sys.stderr, flush=True)
    last_line = why.strip().splitlines()[-1]
    with suppress(OSError), open("/dev/termination-log", "w") as log:
        log.write(last_line[:1000])
    # The stream's thread may be printing, which would make an orderly exit abort.
    os._exit(GAVE_UP)


class Outage:
    # Measures how long Ray has been out of reach.
    def __init__(self) -> None:
        self.calls = 0
        self.seconds = 0.0

    def record(self, answer: Answer, seconds: float) -> None:
        if answer.code == 0:
            self.calls += 1
            self.seconds += seconds
        else:
            self.calls = 0
            self.seconds = 0.0

    def exceeds(self, patience: int) -> bool:
        return self.calls >= MIN_UNANSWERED_CALLS and self.seconds > patience


def await_operator(seconds_awaited: float) -> None:
    # An operator that comes back later submits the job all the same, and replaces this submitter.
    if seconds_awaited > PATIENCE_TO_SUBMIT:
        give_up("The operator has not submitted the job")
    time.sleep(RETRY_PAUSE)


class Job:
    def __init__(self) -> None:
        self.ray_has_had_it = "HELIOSTAT_FOLLOW_ONLY" in os.environ
        self.session = os.environ.get("HELIOSTAT_SESSION")

    def check_that_it_never_ran(self, session: str) -> None:
        if self.session is None:
            self.session = session
        # A new session means that the head was lost with its records: the job may have run, and is never sent again.
        if self.ray_has_had_it or session != self.session:
            give_up("Ray has lost its record of the job, which is not submitted again")

    def give_up_if_ray_is_gone(self, outage: Outage, answer: Answer) -> None:
        # A sidecar ends with its head, and nothing would replace it.
        if "HELIOSTAT_SIDECAR" in os.environ:
            return
        if not self.ray_has_had_it and outage.exceeds(PATIENCE_TO_SUBMIT):
            give_up(f"Ray cannot be reached at {DASHBOARD}: {answer.text}")
        if self.ray_has_had_it and outage.exceeds(PATIENCE_TO_FOLLOW):
            give_up("Ray no longer answers, and the job is not submitted again")

    def await_record(self) -> Any:
        # Waits until Ray has a record of the job, and submits the job if that is safe and is not left to the operator.
        said = ""
        failures = 0
        seconds_awaited = 0.0
        outage = Outage()
        while True:
            asked = time.monotonic()
            answer = call(JOB_PATH)
            if answer.code == 200:
                self.ray_has_had_it = True
                return json.loads(answer.text)

            session = current_session() if answer.code == 404 else None
            if session is not None:
                self.check_that_it_never_ran(session)
                if "HELIOSTAT_AWAIT_JOB" in os.environ:
                    await_operator(seconds_awaited)
                    seconds_awaited += RETRY_PAUSE
                    continue

                answer = submit()
                if answer.code == 200:
                    self.ray_has_had_it = True
                    continue
                failures += 1

            if answer.code in REJECTED or failures > MAX_FAILED_SUBMISSIONS:
                give_up("Ray refused the job: " + answer.text.strip())
            if answer.text != said:
                print(f"Waiting for Ray at {DASHBOARD}: {answer.text.strip()}", file=sys.stderr)
                said = answer.text

            pause = RETRY_PAUSE + failures
            outage.record(answer, time.monotonic() - asked + pause)
            self.give_up_if_ray_is_gone(outage, answer)
            time.sleep(pause)


class Log:
    # Prints the driver's log once. Ray's stream gives it while the job runs, but takes seconds to send the last lines
    # and close, so those come from the log's file.
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.characters_printed = 0
        self.streamer: "threading.Thread | None" = None
        self.stream_broke = False

    def show(self, text: str, offset: int) -> None:
        # Each source starts from the top of the log, so what was printed before is skipped.
        with self.lock:
            skipped = max(self.characters_printed - offset, 0)
            sys.stdout.write(text[skipped:])
            self.characters_printed = max(self.characters_printed, offset + len(text))

    async def copy_stream(self) -> None:
        import asyncio

        import aiohttp  # type: ignore[import-not-found]

        received = 0
        missed_checks = 0
        async with aiohttp.ClientSession(headers=auth_headers()) as session:
            # Ray answers no ping, and holds on to a stream that was given up, so a silent one is checked by a request.
            stream = await session.ws_connect(DASHBOARD + JOB_PATH + "/logs/tail", max_msg_size=0)
            while missed_checks < MAX_MISSED_CHECKS:
                try:
                    message = await stream.receive(timeout=SECONDS_OF_SILENCE)
                except asyncio.TimeoutError:
                    missed_checks = 0 if is_under_way() else missed_checks + 1
                    continue
                if message.type != aiohttp.WSMsgType.TEXT:
                    return

                missed_checks = 0
                self.show(message.data, received)
                received += len(message.data)
        raise ConnectionError("the stream is silent, and Ray does not say that the job is running")

    def stream(self) -> None:
        # asyncio is imported only now, so that it does not delay the job's start.
        import asyncio

        self.stream_broke = False
        try:
            asyncio.run(self.copy_stream())
        except Exception as error:
            self.stream_broke = True
            print(f"The log stream broke: {error!r}", file=sys.stderr)
            time.sleep(2)

    def keep_streaming(self) -> None:
        if self.streamer is None or not self.streamer.is_alive():
            self.streamer = threading.Thread(target=self.stream, daemon=True)
            self.streamer.start()

    def copy_file(self, node: str) -> bool:
        # Reports whether it got all of the file. The Jobs API would load the whole log into the head's memory.
        query = {"node_id": node, "filename": f"job-driver-{JOB_ID}.log", "lines": -1, "format": "text"}
        received = 0
        try:
            with send("/api/v0/logs/file?" + urllib.parse.urlencode(query)) as response:
                # Ray reads the file as text for its stream, so this gives the same line ends.
                file = io.TextIOWrapper(response, encoding="utf-8", errors="replace")
                while text := file.read(1 << 16):
                    if received == 0 and text.startswith(NOT_A_PLAIN_LOG):
                        return False
                    self.show(text, received)
                    received += len(text)
        except Exception:
            return False
        return received >= self.characters_printed

    def print_rest(self, node: "str | None") -> None:
        is_short = self.characters_printed <= LONGEST_LOG_TO_READ_AGAIN
        if node and is_short and self.copy_file(node):
            return

        if self.streamer is not None and self.streamer.is_alive():
            self.streamer.join()
            if not self.stream_broke:
                return
        # There is only one more try, so that a broken stream cannot hold up the pod.
        self.stream()


def follow(job: Job, log: Log) -> str:
    # Prints the log until the job has ended, and gives its last status.
    record = job.await_record()
    began = time.monotonic()
    while record["status"] not in ENDED:
        if record["status"] != "PENDING":
            log.keep_streaming()
        age = time.monotonic() - began
        time.sleep(min(max(age * PAUSE_PER_SECOND_OF_AGE, SHORTEST_PAUSE), LONGEST_PAUSE))
        asked = time.monotonic()
        record = job.await_record()
        if record["status"] == "RUNNING" and time.monotonic() - asked > SLOW_ANSWER:
            time.sleep(PAUSE_AFTER_SLOW_ANSWER)

    log.print_rest(record.get("driver_node_id"))
    return str(record["status"])


def leave_receipt() -> None:
    # Kubernetes takes seconds to tell that a pod has ended, so the operator learns it through Ray.
    path = "/api/packages/gcs/" + os.environ["HELIOSTAT_RECEIPT"]
    # Ray deletes a package ten minutes after it was asked for, and otherwise never.
    call(path)
    call(path, "printed", "PUT")


def main() -> None:
    log = Log()
    status = follow(Job(), log)

    # The lock keeps the stream from printing after the last line.
    with log.lock:
        sys.stdout.flush()
        print(f"Job {JOB_ID}: {status}", file=sys.stderr, flush=True)
        leave_receipt()
        failed = status == "FAILED" and "HELIOSTAT_SIDECAR" in os.environ
        os._exit(1 if failed else 0)


if __name__ == "__main__":
    main()

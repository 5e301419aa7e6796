# Submits a Ray job once, and prints its log. The request arrives as JSON in HELIOSTAT_REQUEST, and no
# shell sees it here. Ray is imported only to upload local files, because that takes seconds.
import json
import os
import re
import shlex
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NoReturn

ENV = os.environ
BASE = "http://" + ENV["RAY_DASHBOARD_ADDRESS"]
JOB = "/api/jobs/" + urllib.parse.quote(ENV["RAY_JOB_SUBMISSION_ID"], safe="")
ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
GAVE_UP = 42
# With envFrom the template's names are not known, but these are surely the pod's own, or ours.
NOT_FROM_TEMPLATE = re.compile(r"(PATH|HOME|HOSTNAME|PWD|SHLVL|USER|LANG|_|RAY_AUTH_.*|HELIOSTAT_.*|KUBERNETES_.*)\Z")
VARIABLE = r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))"


def defined(match: "re.Match[str]") -> "str | None":
    name = match[1] or match[2] or match[3]
    patterns = ENV["HELIOSTAT_VARIABLES"].split()
    if name in patterns or not NOT_FROM_TEMPLATE.match(name) and any(fnmatchcase(name, pattern) for pattern in patterns):
        return ENV.get(name)
    return None


def expand_command(command: str) -> str:
    # As a shell would, except that a value stays text and all else is left for the cluster's shell.
    quote = ""

    def replace(match: "re.Match[str]") -> str:
        nonlocal quote
        text = match[0]
        if text[-1] in "'\"" and quote in ("", text[-1]) and (len(text) == 1 or quote == "'"):
            quote = "" if quote else text[-1]
        elif text == "\\$" and quote != "'":
            return "$"
        elif text[0] == "$" and (quote != "'" or match[2]) and (value := defined(match)) is not None:
            if quote == "'":
                return value.replace("'", "'\\''")
            return re.sub(r'([\\"$`])', r"\\\1", value) if quote else " ".join(map(shlex.quote, value.split()))
        return text

    return re.sub(VARIABLE + r"|\\.|['\"]", replace, command)


def expand_data(value: Any) -> Any:
    def replace(match: "re.Match[str]") -> str:
        found = "$" if match[0] == "\\$" else defined(match)
        return match[0] if found is None else found

    if isinstance(value, dict):
        return {key: expand_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_data(item) for item in value]
    return re.sub(VARIABLE + r"|\\\$", replace, value) if isinstance(value, str) else value


def headers() -> "dict[str, str]":
    token = ENV.get("RAY_AUTH_TOKEN", "")
    if ENV.get("RAY_ENABLE_K8S_TOKEN_AUTH") == "true":
        with open("/var/run/secrets/ray.io/serviceaccount/token") as file:
            token = file.read()
    return {"Authorization": "Bearer " + token.strip()} if token else {}


def call(path: str, body: Any = None) -> "tuple[int, str]":
    request = urllib.request.Request(
        BASE + path, body and json.dumps(body).encode(), {"Content-Type": "application/json", **headers()}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return 200, answer.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode(errors="replace")
    except Exception as error:
        return 0, str(error)


def give_up(why: str) -> NoReturn:
    print(why, file=sys.stderr)
    with suppress(OSError), open("/dev/termination-log", "w") as log:
        log.write(why.strip().splitlines()[-1][:1000])
    sys.exit(GAVE_UP)


def send() -> "tuple[int, str]":
    request = json.loads(ENV["HELIOSTAT_REQUEST"])
    request["entrypoint"] = expand_command(request["entrypoint"])
    request.update({key: expand_data(request[key]) for key in ("runtime_env", "metadata") if key in request})
    env = request.get("runtime_env", {})
    if all("://" in str(place) for place in [env.get("working_dir") or "://", *(env.get("py_modules") or [])]):
        return call("/api/jobs/", request)
    from ray.job_submission import JobSubmissionClient  # type: ignore[import-not-found]

    ENV.pop("RAY_ADDRESS", None)
    try:
        JobSubmissionClient(BASE).submit_job(**request)
    except (ValueError, TypeError) as error:
        return 400, str(error)
    except Exception as error:
        return 500, str(error)
    return 200, ""


def await_record() -> str:
    # A new session means that the head was lost with its records: the job may have run, and is never sent again.
    global may_submit
    said, failures = "", 0
    while True:
        code, text = call(JOB)
        if code == 200:
            may_submit = False
            return str(json.loads(text)["status"])
        if code == 404 and (version := call("/api/version"))[0] == 200:
            session = json.loads(version[1]).get("session_name", "")
            if not may_submit or ENV.setdefault("HELIOSTAT_SESSION", session) != session:
                give_up("Ray has lost its record of the job, which is not submitted again")
            code, text = send()
            if code == 200:
                may_submit = False
                continue
            failures += 1
        if code in (400, 401, 403) or failures > 10:
            give_up("Ray refused the job: " + text.strip())
        if text != said:
            print("Waiting for Ray at " + BASE + ": " + text.strip(), file=sys.stderr)
        said = text
        time.sleep(0.25 + failures)


async def print_log() -> None:
    # Each connection starts from the top, so skip what was printed before.
    global printed
    import aiohttp  # type: ignore[import-not-found]

    seen = 0
    async with aiohttp.ClientSession(headers=headers()) as session:
        stream = await session.ws_connect(BASE + JOB + "/logs/tail", heartbeat=30, max_msg_size=0)
        async for message in stream:
            if isinstance(message.data, str):
                sys.stdout.write(message.data[max(printed - seen, 0) :])
                seen += len(message.data)
                printed = max(printed, seen)


def main() -> None:
    status = await_record()
    import asyncio

    while True:
        ended, broken = status in ENDED, False
        try:
            asyncio.run(print_log())
        except Exception as error:
            broken = True
            print(f"The log stream broke: {error!r}", file=sys.stderr)
            time.sleep(2)
        status = await_record()
        if ended or status in ENDED and not broken:
            break
    print(f"Job {ENV['RAY_JOB_SUBMISSION_ID']}: {status}", file=sys.stderr)
    sys.exit(1 if status == "FAILED" and "HELIOSTAT_SIDECAR" in ENV else 0)


may_submit, printed = "HELIOSTAT_FOLLOW_ONLY" not in ENV, 0
main()

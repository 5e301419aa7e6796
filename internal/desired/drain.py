# A worker's preStop hook: has Ray give this node no new work, and waits until it has none left.
# Its arguments are the seconds that this may take and, for a RayService with failover, the source of disconnect.py.
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

# A head that is being replaced is back sooner than this. One that went with its cluster is not waited for.
GCS_PATIENCE = 60
# A service moves to another cluster when its head's state is gone, so its workers have no head to wait for.
GCS_PATIENCE_WITH_FAILOVER = 10
# Ray's DRAIN_NODE_REASON_PREEMPTION, which a busy node cannot turn down.
PREEMPTION = 2
# Each try at telling Serve starts a Ray driver, which is too costly to repeat for ever.
SERVE_TRIES = 3
SERVE_PATIENCE = 90


def parse_flags(arguments: "list[str]") -> "dict[str, str]":
    flags = {}
    for argument in arguments:
        name, _, value = argument.partition("=")
        flags[name.strip("-").replace("-", "_")] = value
    return flags


def adopt_ray_variables(pid: str) -> None:
    # A hook lacks what the container's command has exported, such as the auth mode or a token.
    with suppress(OSError), open(f"/proc/{pid}/environ") as environment:
        for variable in environment.read().split("\0"):
            name, _, value = variable.partition("=")
            if name.startswith(("RAY_AUTH_", "RAY_TLS_", "RAY_USE_TLS")):
                os.environ[name] = value


def find_raylet() -> "dict[str, str]":
    # Gives the raylet's flags, which are right however the node was started. There are none once it has ended.
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/cmdline") as cmdline:
            program, *arguments = cmdline.read().split("\0")
            if program.endswith("/raylet"):
                adopt_ray_variables(pid)
                return parse_flags(arguments)
    return {}


def say(text: str) -> None:
    # A hook's own output is thrown away, so this writes to the container's log.
    with suppress(OSError), open("/proc/1/fd/1", "a") as log:
        print("Drain:", text, file=log)


def is_listening(address: str) -> bool:
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=2):
            return True
    except OSError:
        return False


def request_drain(flags: "dict[str, str]", deadline: float) -> bool:
    # Importing Ray takes seconds, so it waits until there is a GCS to ask.
    from ray._raylet import GcsClient  # type: ignore[import-not-found]

    try:
        client = GcsClient(address=flags["gcs_address"])
        accepted, why = client.drain_node(flags["node_id"], PREEMPTION, "its pod is being deleted", int(deadline * 1000))
    except Exception as error:
        say(f"Ray did not accept the request: {error}")
        return False

    say("this node takes no new work" if accepted else f"Ray did not accept the request: {why}")
    return bool(accepted)


def leave_serve(script: str, flags: "dict[str, str]", deadline: float) -> bool:
    # The driver is a process of its own, so that it has left the node when Ray looks for work on it.
    command = [sys.executable, "-c", script, flags["node_id"], str(int(deadline * 1000))]
    environment = {**os.environ, "RAY_ADDRESS": flags["gcs_address"]}
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=SERVE_PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        say("Serve did not answer")
        return False

    for line in done.stdout.splitlines():
        say(line)
    if done.returncode != 0:
        say("Serve could not be told: " + done.stderr.strip().rpartition("\n")[2])
    return done.returncode == 0


def main() -> None:
    gcs_last_seen = time.time()
    deadline = time.time() + int(sys.argv[1])
    accepted = False
    has_failover = len(sys.argv) > 2
    serve_tries = SERVE_TRIES if has_failover else 0
    fault_tolerant = "RAY_gcs_rpc_server_reconnect_timeout_s" in os.environ
    gcs_patience = GCS_PATIENCE_WITH_FAILOVER if has_failover and not fault_tolerant else GCS_PATIENCE

    while True:
        flags = find_raylet()
        # Ray ends a draining raylet as soon as it is idle.
        if not flags:
            return

        if is_listening(flags["gcs_address"]):
            if not accepted:
                accepted = request_drain(flags, deadline)
            elif serve_tries > 0:
                told = leave_serve(sys.argv[2], flags, deadline)
                serve_tries = 0 if told else serve_tries - 1
            gcs_last_seen = time.time()

        if time.time() > min(deadline, gcs_last_seen + gcs_patience):
            say("this node is stopping with work left")
            return
        time.sleep(1)


if __name__ == "__main__":
    main()

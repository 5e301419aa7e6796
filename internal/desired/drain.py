# A worker's preStop hook: has Ray give this node no new work, and waits until it has none left.
# Its argument is the seconds that this may take.
import os
import socket
import sys
import time
from contextlib import suppress

# A head that is being replaced is back sooner than this. One that went with its cluster is not waited for.
GCS_PATIENCE = 60
PREEMPTION = 2


def raylet_flags() -> "dict[str, str]":
    # The raylet's own flags are right however the node was started.
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/cmdline") as cmdline:
            program, *flags = cmdline.read().split("\0")
            if program.endswith("/raylet"):
                return {key.strip("-").replace("-", "_"): value for key, _, value in (f.partition("=") for f in flags)}
    return {}


def say(text: str) -> None:
    # A hook's own output is thrown away.
    with suppress(OSError), open("/proc/1/fd/1", "a") as log:
        print("Drain:", text, file=log)


def request_drain(flags: "dict[str, str]", deadline: float) -> bool:
    from ray._raylet import GcsClient  # type: ignore[import-not-found]

    try:
        client = GcsClient(address=flags["gcs_address"])
        accepted, why = client.drain_node(flags["node_id"], PREEMPTION, "its pod is being deleted", int(deadline * 1000))
    except Exception as error:
        accepted, why = False, error
    say("this node takes no new work" if accepted else f"not accepted: {why}")
    return bool(accepted)


def main() -> None:
    deadline, heard, accepted = time.time() + int(sys.argv[1]), time.time(), False
    # Ray ends a draining raylet as soon as it is idle.
    while flags := raylet_flags():
        host, _, port = flags["gcs_address"].rpartition(":")
        with suppress(OSError), socket.create_connection((host.strip("[]"), int(port)), 2):
            heard = time.time()
            accepted = accepted or request_drain(flags, deadline)
        if time.time() > min(deadline, heard + GCS_PATIENCE):
            return say("stopping with work left")
        time.sleep(1)


main()

# Runs before a worker starts Ray again, and fails if its pod has been deleted. A node that was cut off restarts its
# containers until its kubelet catches up, and they must not join the cluster meanwhile.
#
# Kubernetes refuses the token of a deleted pod. Where it cannot be asked, the worker may join.
# Every worker carries a copy of this script without its comment lines.
import http.client
import os
import socket
import ssl
import sys
import time

ACCOUNT, GCS = sys.argv[1:]


def api_status() -> int:
    try:
        with open(ACCOUNT + "/token") as token:
            headers = {"Authorization": "Bearer " + token.read()}
        host = os.environ["KUBERNETES_SERVICE_HOST"]
        port = int(os.environ["KUBERNETES_SERVICE_PORT"])
        trust = ssl.create_default_context(cafile=ACCOUNT + "/ca.crt")
        api = http.client.HTTPSConnection(host, port, timeout=3, context=trust)
        api.request("GET", "/version", headers=headers)
        return api.getresponse().status
    except (OSError, KeyError, ValueError, http.client.HTTPException):
        return 0


def reaches_gcs() -> bool:
    host, _, port = GCS.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=3).close()
    except ValueError:
        return True
    except OSError:
        return False
    return True


status = api_status()
while status == 0:
    # With a way to the head but none to the API server, a policy is in between, and the node is not cut off.
    connected = reaches_gcs()
    status = api_status()
    if connected:
        break
    time.sleep(1)
if status == 401:
    print("Not joining: Kubernetes refuses the token of this pod, as it does once a pod is deleted", file=sys.stderr)
    sys.exit(78)

"""Ray's record and log of a job, through Kubernetes' proxy to the head's Service."""

from __future__ import annotations

import json
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from kubernetes import client

from heliostat import _channel
from heliostat._parts import part
from heliostat._store import Store
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, NotFound, translated
from heliostat.resource import Resource

_MAX_ANSWER = 32 << 20
# This is not Authorization, which the API server keeps for itself.
_TOKEN_HEADER = "X-Ray-Authorization"


class JobInRay:
    """A job's present attempt. It raises NotFound if the attempt's cluster or its head has gone."""

    def __init__(self, connection: client.ApiClient, job: Manifest) -> None:
        namespace = job["metadata"]["namespace"]
        self._connection = connection
        self._clusters = Resource(connection, namespace, "rayclusters")
        self._cluster_name = job["status"]["rayClusterName"]

        cluster = self._clusters.get(self._cluster_name)
        head = part(cluster, "status", "head")
        if not head.get("podName") or not head.get("serviceName"):
            raise NotFound(f"rayclusters/{self._cluster_name} has no head", HTTPStatus.NOT_FOUND.value)

        service = quote(f"{head['serviceName']}:{_service_port_of(connection, cluster)}", safe=":")
        self._path = f"/api/v1/namespaces/{namespace}/services/{service}/proxy/api/jobs/{quote(id_of(job), safe='')}"
        token = _token_of(connection, namespace, head["podName"])
        self._headers = {_TOKEN_HEADER: f"Bearer {token}"} if token else {}

    def log(self) -> str:
        return str(self._get("/logs").get("logs", ""))

    def has_ended(self) -> bool:
        return self._get("").get("status") in ("SUCCEEDED", "FAILED", "STOPPED")

    def cluster_stays(self) -> bool:
        return not self._clusters.get(self._cluster_name)["metadata"].get("deletionTimestamp")

    def open_log(self) -> Any:
        """A socket that gives the log from its start, and closes when the job has ended."""
        self._get("")  # a refused socket would not say which right is missing
        return _channel.open_socket(self._connection, f"{self._path}/logs/tail", self._headers)

    def _get(self, suffix: str) -> Manifest:
        body = _channel.get(self._connection, self._path + suffix, self._headers, _MAX_ANSWER + 1)
        if len(body) > _MAX_ANSWER:
            raise Error(f"the log is larger than {_MAX_ANSWER >> 20} MiB: read it with follow")
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise ApiError("the dashboard's answer is not a JSON object", HTTPStatus.BAD_GATEWAY.value)
        return answer


def id_of(job: Manifest) -> str:
    """The user's own id stands in until the operator has copied it."""
    return str(part(job, "status").get("jobId") or job["spec"].get("jobId", ""))


def _service_port_of(connection: client.ApiClient, cluster: Manifest) -> str:
    """A Service of the user's own design can give the dashboard another port than the pod has."""
    head = part(cluster, "spec", "headGroupSpec")
    pod_port = str(part(head, "rayStartParams").get("dashboard-port", "8265"))
    with translated():
        service = client.CoreV1Api(connection).read_namespaced_service(
            cluster["status"]["head"]["serviceName"], cluster["metadata"]["namespace"], _request_timeout=CALL_SECONDS
        )

    ports = service.spec.ports or []
    named = [port for port in ports if port.name == "dashboard"]
    leading_there = [port for port in ports if str(port.target_port) == pod_port]
    return next((str(port.port) for port in [*named, *leading_there]), pod_port)


def _token_of(connection: client.ApiClient, namespace: str, head_name: str) -> str:
    """The token that the running head was given, whatever the cluster's spec says by now."""
    with translated():
        head = client.CoreV1Api(connection).read_namespaced_pod(head_name, namespace, _request_timeout=CALL_SECONDS)
    variable = next((each for each in head.spec.containers[0].env or [] if each.name == "RAY_AUTH_TOKEN"), None)
    if variable is None:
        return ""

    token = variable.value or ""
    source = variable.value_from and variable.value_from.secret_key_ref
    if source:
        token = Store(connection, namespace).entries(source.name).get(source.key, b"").decode(errors="replace")
    token = token.strip()
    # The error of the HTTP library would quote the token.
    if not token.isascii() or not token.isprintable():
        raise ApiError("the cluster's token has characters that a header cannot hold", HTTPStatus.UNAUTHORIZED.value)
    return token

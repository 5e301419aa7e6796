"""The methods of the v1 API for compute templates, clusters and job submissions."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from http import HTTPStatus

from python_apiserver_client._connection import OK, Connection, Outcome, Result, T
from python_apiserver_client.params import (
    Cluster,
    RayJobInfo,
    RayJobRequest,
    Template,
    cluster_decoder,
    clusters_decoder,
    template_decoder,
    templates_decoder,
)
from python_apiserver_client.params._wire import Json


class KubeRayAPIs:
    """Each method returns the HTTP status and a message, which is None on success.

    A method that has a result returns it as a third item, which is None on failure.
    """

    def __init__(
        self,
        server_url: str = "http://localhost:31888",
        token: str | None = None,
        wait_interval: float = 2,
        *,
        ca_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self.server_url = server_url
        self.wait_interval = wait_interval
        self._connection = Connection(token, ca_file)

    def list_compute_templates(self) -> Result[list[Template]]:
        """Lists the templates of all namespaces."""
        return self._get(["compute_templates"], templates_decoder)

    def list_compute_templates_namespace(self, ns: str) -> Result[list[Template]]:
        return self._get(["namespaces", ns, "compute_templates"], templates_decoder)

    def get_compute_template(self, ns: str, name: str) -> Result[Template]:
        return self._get(["namespaces", ns, "compute_templates", name], template_decoder)

    def create_compute_template(self, template: Template) -> Outcome:
        return self._write("POST", ["namespaces", template.namespace, "compute_templates"], template.to_dict())

    def delete_compute_template(self, ns: str, name: str) -> Outcome:
        return self._write("DELETE", ["namespaces", ns, "compute_templates", name])

    def list_clusters(self) -> Result[list[Cluster]]:
        """Lists the clusters of all namespaces."""
        return self._get(["clusters"], clusters_decoder)

    def list_clusters_namespace(self, ns: str) -> Result[list[Cluster]]:
        return self._get(["namespaces", ns, "clusters"], clusters_decoder)

    def get_cluster(self, ns: str, name: str) -> Result[Cluster]:
        return self._get(["namespaces", ns, "clusters", name], cluster_decoder)

    def create_cluster(self, cluster: Cluster) -> Outcome:
        return self._write("POST", ["namespaces", cluster.namespace, "clusters"], cluster.to_dict())

    def delete_cluster(self, ns: str, name: str) -> Outcome:
        return self._write("DELETE", ["namespaces", ns, "clusters", name])

    def get_cluster_status(self, ns: str, name: str) -> Result[str]:
        """Gives the cluster's state, or "creating" while it has none."""
        return self._get(["namespaces", ns, "clusters", name], lambda answer: answer.get("clusterState") or "creating")

    def wait_cluster_ready(self, ns: str, name: str, wait: float = -1) -> Outcome:
        """Gives 408 after `wait` seconds. With 0 or less, there is no limit. A failed call ends the wait."""
        deadline = time.monotonic() + wait if wait > 0 else math.inf
        while True:
            status, message, state = self.get_cluster_status(ns, name)
            if status != OK or state == "ready":
                return status, message

            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                return HTTPStatus.REQUEST_TIMEOUT.value, f"cluster {name} is not ready after {wait} seconds: it is {state}"
            time.sleep(min(self.wait_interval, seconds_left))

    def get_cluster_endpoints(self, ns: str, name: str, wait: float = -1) -> Result[str]:
        """Waits until the cluster is ready, and gives its dashboard's host and port inside Kubernetes."""
        status, message = self.wait_cluster_ready(ns, name, wait)
        if status != OK:
            return status, message, None

        status, message, cluster = self.get_cluster(ns, name)
        if cluster is None:
            return status, message, None
        port = cluster.service_endpoint.get("dashboard")
        if not port:
            return HTTPStatus.SERVICE_UNAVAILABLE.value, f"cluster {name} has no dashboard endpoint", None
        return OK, None, f"{name}-head-svc.{ns}.svc.cluster.local:{port}"

    def submit_job(self, ns: str, name: str, job_request: RayJobRequest) -> Result[str]:
        """Submits a job to the cluster `name`, and gives the submission's ID."""
        path = ["namespaces", ns, "jobsubmissions", name]
        body = job_request.to_dict()
        return self._connection.call("POST", self.server_url, path, body, lambda answer: answer.get("submissionId", ""))

    def list_job_info(self, ns: str, name: str) -> Result[list[RayJobInfo]]:
        path = ["namespaces", ns, "jobsubmissions", name]
        return self._get(path, lambda answer: [RayJobInfo(job) for job in answer.get("submissions") or []])

    def get_job_info(self, ns: str, name: str, sid: str) -> Result[RayJobInfo]:
        return self._get(["namespaces", ns, "jobsubmissions", name, sid], RayJobInfo)

    def get_job_log(self, ns: str, name: str, sid: str) -> Result[str]:
        """Gives the whole log so far."""
        return self._get(["namespaces", ns, "jobsubmissions", name, "log", sid], lambda answer: answer.get("log", ""))

    def stop_ray_job(self, ns: str, name: str, sid: str) -> Outcome:
        return self._write("POST", ["namespaces", ns, "jobsubmissions", name, sid])

    def delete_ray_job(self, ns: str, name: str, sid: str) -> Outcome:
        return self._write("DELETE", ["namespaces", ns, "jobsubmissions", name, sid])

    def _get(self, path: list[str], read: Callable[[Json], T]) -> Result[T]:
        return self._connection.call("GET", self.server_url, path, None, read)

    def _write(self, method: str, path: list[str], body: Json | None = None) -> Outcome:
        status, message, _ = self._connection.call(method, self.server_url, path, body, lambda _: None)
        return status, message

"""The connection to Kubernetes."""

from __future__ import annotations

import os
from pathlib import Path

from kubernetes import client, config

from heliostat.errors import translated
from heliostat.resource import CALL_SECONDS, Resource

POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def _connect(context: str | None) -> tuple[client.ApiClient, str]:
    settings, file = client.Configuration(), os.environ.get("KUBECONFIG", "~/.kube/config")
    try:
        config.load_kube_config(file, context, client_configuration=settings)
    except config.ConfigException:
        if context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            raise
        config.load_incluster_config(client_configuration=settings)
        return client.ApiClient(settings), POD_NAMESPACE.read_text().strip()
    contexts, current = config.list_kube_config_contexts(file)
    chosen = next((each for each in contexts if each["name"] == context), current)
    return client.ApiClient(settings), chosen["context"].get("namespace", "default")


class Client:
    """Ray's objects in one namespace. It connects as kubectl does, or as the pod that it runs in."""

    def __init__(
        self, namespace: str | None = None, *, context: str | None = None, api_client: client.ApiClient | None = None
    ) -> None:
        self.api_client, usual = (api_client, "default") if api_client else _connect(context)
        self.namespace: str = namespace or usual
        self.clusters = Resource(self.api_client, self.namespace, "rayclusters")
        self.jobs = Resource(self.api_client, self.namespace, "rayjobs")
        self.services = Resource(self.api_client, self.namespace, "rayservices")
        self.cron_jobs = Resource(self.api_client, self.namespace, "raycronjobs")

    def job_log(self, name: str) -> str:
        """The end of an ended job's output, which outlives its cluster."""
        with translated():
            core = client.CoreV1Api(self.api_client)
            saved = core.read_namespaced_config_map(f"{name}-result", self.namespace, _request_timeout=CALL_SECONDS)
        return str(saved.data.get("log", ""))

"""The connection to Kubernetes."""

from __future__ import annotations

import os
from pathlib import Path

from kubernetes import client, config

from heliostat import _defaults_read, _saved_log, cron_jobs, history, jobs, pools, services
from heliostat.builders import Manifest
from heliostat.resource import Resource

POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def _connect(context: str | None) -> tuple[client.ApiClient, str]:
    """A connection and its namespace: from the kubeconfig, or else from the pod that this runs in."""
    settings = client.Configuration()
    kubeconfig = os.environ.get("KUBECONFIG", "~/.kube/config")
    try:
        config.load_kube_config(kubeconfig, context, client_configuration=settings)
    except config.ConfigException:
        in_a_pod = "KUBERNETES_SERVICE_HOST" in os.environ
        if context or not in_a_pod:
            raise
        config.load_incluster_config(client_configuration=settings)
        return client.ApiClient(settings), POD_NAMESPACE.read_text().strip()

    contexts, current = config.list_kube_config_contexts(kubeconfig)
    chosen = next((each for each in contexts if each["name"] == context), current)
    return client.ApiClient(settings), chosen["context"].get("namespace", "default")


class Client:
    """Ray's objects in one namespace. It connects as kubectl does, or as the pod that it runs in."""

    def __init__(
        self,
        namespace: str | None = None,
        *,
        context: str | None = None,
        api_client: client.ApiClient | None = None,
    ) -> None:
        default_namespace = "default"
        if not api_client:
            api_client, default_namespace = _connect(context)
        self.api_client: client.ApiClient = api_client
        self.namespace: str = namespace or default_namespace

        self.clusters = Resource(self.api_client, self.namespace, "rayclusters")
        self.jobs = jobs.Jobs(self.api_client, self.namespace)
        self.services = services.Services(self.api_client, self.namespace)
        self.cron_jobs = cron_jobs.CronJobs(self.api_client, self.namespace)
        self.pools = pools.Pools(self.api_client, self.namespace)
        self.history = history.History(self.api_client, self.namespace)

    def defaults(self) -> Manifest:
        """The team's defaults as they are now, with the keys of defaults.yaml. It is empty if there are none."""
        return _defaults_read.read(self.api_client, self.namespace) or {}

    def job_log(self, name: str) -> str:
        """The end of an ended job's output, which outlives its cluster."""
        return str(_saved_log.read_result(self.api_client, self.namespace, name).data.get("log", ""))

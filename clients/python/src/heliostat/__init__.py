"""Run Ray clusters, jobs and services on Kubernetes. Objects go in and come out as plain dicts."""

from heliostat._owner import owner_of
from heliostat.builders import cluster, cron_job, job, service, worker_group
from heliostat.client import Client
from heliostat.errors import ApiError, Error, Failed, MissingRight, NoHistory, NotFound, Timeout

__all__ = [
    "ApiError",
    "Client",
    "Error",
    "Failed",
    "MissingRight",
    "NoHistory",
    "NotFound",
    "Timeout",
    "cluster",
    "cron_job",
    "job",
    "owner_of",
    "service",
    "worker_group",
]

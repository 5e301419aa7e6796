"""Run Ray clusters, pools, jobs and services on Kubernetes. Objects go in and come out as plain dicts."""

from heliostat._owner import owner_of
from heliostat.builders import cluster, cron_job, job, pool, service, worker_group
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
    "pool",
    "service",
    "worker_group",
]

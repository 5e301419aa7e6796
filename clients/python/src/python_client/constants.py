"""The names of Ray's API, for scripts that call Kubernetes themselves."""

import logging

GROUP = "ray.io"
CLUSTER_VERSION = "v1"
JOB_VERSION = "v1"
CLUSTER_PLURAL = "rayclusters"
JOB_PLURAL = "rayjobs"
CLUSTER_KIND = "RayCluster"
JOB_KIND = "RayJob"
LOGLEVEL = logging.INFO

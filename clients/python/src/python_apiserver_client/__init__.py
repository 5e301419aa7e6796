"""The names of KubeRay's client of the v1 API server, so that its scripts run. New code should import `heliostat`."""

from python_apiserver_client.kuberay_apis import KubeRayAPIs

__all__ = ["KubeRayAPIs"]

"""The names of KubeRay's Python client, so that its scripts run. New code should import `heliostat`."""

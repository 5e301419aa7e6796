apiVersion: v2
name: ray-team
description: One team's Roles, quota, limits and defaults for Ray, in the release's namespace
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"

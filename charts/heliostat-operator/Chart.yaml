apiVersion: v2
name: heliostat-operator
description: Runs Ray on Kubernetes, through the ray.io/v1 API
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"

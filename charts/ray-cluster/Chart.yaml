apiVersion: v2
name: ray-cluster
description: One RayCluster
type: application
version: 0.1.0
appVersion: 0.1.0

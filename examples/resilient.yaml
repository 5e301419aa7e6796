# An edit replaces this cluster's workers one at a time, and each worker finishes its tasks first.
# Draining a node does not evict the head.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: resilient
spec:
  rayVersion: 2.54.0
  upgradeStrategy: {type: RollingUpdate}
  disruptionBudget: {}
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: small
      replicas: 2
      template:
        metadata:
          annotations:
            heliostat.ray.io/drain-timeout-seconds: "600"
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}

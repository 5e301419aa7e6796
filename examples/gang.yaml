# This cluster's three pods start together or not at all. Keep only the labels of the scheduler that your operator uses.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: gang
  labels:
    ray.io/gang-scheduling-enabled: "true"
    volcano.sh/queue-name: default
    yunikorn.apache.org/app-id: gang
    yunikorn.apache.org/queue: root.default
    kai.scheduler/queue: default
spec:
  rayVersion: 2.54.0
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
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}

# This cluster has one worker replica of two hosts. If either pod is lost, both are replaced.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: multi-host
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    resources: {CPU: "0"}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: slice
      replicas: 1
      numOfHosts: 2
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}

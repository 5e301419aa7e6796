# This cluster is suspended half an hour after its last use.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: idle
spec:
  rayVersion: 2.54.0
  idlePolicy: {after: 30m, action: Suspend}
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}

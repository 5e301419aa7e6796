# `make demo` uses this cluster. It has a head that runs no tasks and one worker, with mutual TLS and a token.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: demo
spec:
  rayVersion: 2.54.0
  tlsOptions: {enabled: true}
  authOptions: {mode: token}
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
    - groupName: small
      replicas: 1
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}

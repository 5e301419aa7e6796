# This cluster survives the loss of its head. It needs a Redis server, whose password is in the Secret named redis.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: fault-tolerant
spec:
  rayVersion: 2.54.0
  gcsFaultToleranceOptions:
    redisAddress: redis:6379
    redisPassword:
      valueFrom:
        secretKeyRef: {name: redis, key: password}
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

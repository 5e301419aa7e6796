# This pool keeps one cluster ready. The job takes it, and the pool makes another.
# Send it your own code with `kubectl ray job submit --pool small --working-dir . -- python train.py`.
apiVersion: heliostat.ray.io/v1alpha1
kind: RayClusterPool
metadata:
  name: small
spec:
  size: 1
  maxClusters: 4
  shrinkAfterSeconds: 3600
  rayClusterSpec:
    rayVersion: 2.54.0
    headGroupSpec:
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "2", memory: 4Gi}
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: warm-hello
spec:
  entrypoint: >-
    python -c 'import ray; print(ray.get(ray.remote(lambda: "hello").remote()))'
  submissionMode: HTTPMode
  activeDeadlineSeconds: 600
  clusterSelector:
    heliostat.ray.io/pool: small

# This job runs one task on a cluster of its own, which is deleted afterwards.
# See its output with `kubectl logs job/hello`.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hello
spec:
  entrypoint: >-
    python -c 'import ray; print(ray.get(ray.remote(lambda: "hello").remote()))'
  backoffLimit: 1
  activeDeadlineSeconds: 600
  shutdownAfterJobFinishes: true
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

# This service loses no request when a node is drained. It needs room for a second cluster, and an operator that may
# read nodes. Try `kubectl drain` on the node of its head, or of a worker.
apiVersion: v1
kind: ConfigMap
metadata:
  name: steady
data:
  steady.py: |
    from ray import serve

    @serve.deployment(num_replicas=2, ray_actor_options={"num_cpus": 0.1})
    def greet():
        return "hello"

    app = greet.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: steady
spec:
  failover: {}
  serveConfigV2: |
    applications:
      - name: steady
        import_path: steady:app
  rayClusterConfig:
    rayVersion: 2.54.0
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.54.0
              env: [{name: PYTHONPATH, value: /app}]
              volumeMounts: [{name: app, mountPath: /app}]
              resources:
                limits: {cpu: "2", memory: 4Gi}
          volumes: [{name: app, configMap: {name: steady}}]
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        template:
          spec:
            containers:
              - name: ray-worker
                image: rayproject/ray:2.54.0
                env: [{name: PYTHONPATH, value: /app}]
                volumeMounts: [{name: app, mountPath: /app}]
                resources:
                  limits: {cpu: "1", memory: 2Gi}
            volumes: [{name: app, configMap: {name: steady}}]

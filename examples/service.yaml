# This service returns a greeting. The application comes from the ConfigMap, so nothing is downloaded.
# An edit to user_config is applied in place. An edit to a pod template moves the service to a new cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  greeter.py: |
    from ray import serve

    @serve.deployment(ray_actor_options={"num_cpus": 0.1})
    class Greeter:
        def reconfigure(self, config):
            self.greeting = config["greeting"]

        def __call__(self):
            return self.greeting

    app = Greeter.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: greeter
spec:
  serveConfigV2: |
    applications:
      - name: greeter
        import_path: greeter:app
        deployments:
          - name: Greeter
            num_replicas: 2
            user_config: {greeting: hello}
  upgradeStrategy:
    progressDeadlineSeconds: 900
  rayClusterConfig:
    rayVersion: 2.54.0
    headGroupSpec:
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.54.0
              env: [{name: PYTHONPATH, value: /app}]
              volumeMounts: [{name: app, mountPath: /app}]
              resources:
                limits: {cpu: "2", memory: 4Gi}
          volumes: [{name: app, configMap: {name: greeter}}]

# This service upgrades in steps, with at most a quarter more replicas than usual.
# It needs Gateway API and a GatewayClass. Clients connect through the Gateway named gradual-gateway.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gradual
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
  name: gradual
spec:
  serveConfigV2: |
    applications:
      - name: gradual
        import_path: greeter:app
        deployments:
          - name: Greeter
            num_replicas: 4
            user_config: {greeting: hello}
  upgradeStrategy:
    type: NewClusterWithIncrementalUpgrade
    progressDeadlineSeconds: 900
    clusterUpgradeOptions:
      gatewayClassName: traefik
      maxSurgePercent: 25
      stepSizePercent: 5
      intervalSeconds: 10
  rayClusterConfig:
    rayVersion: 2.54.0
    enableInTreeAutoscaling: true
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
          volumes: [{name: app, configMap: {name: gradual}}]

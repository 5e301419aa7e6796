# This cluster passes the `restricted` Pod Security level.
# The containers that the operator adds inherit these settings.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: restricted
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    template: &pod
      spec:
        containers:
          - name: ray
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
            securityContext:
              runAsNonRoot: true
              runAsUser: 1000
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
  workerGroupSpecs:
    - groupName: small
      replicas: 1
      template: *pod

# This cluster gets its certificates from your cert-manager issuer. It trusts everything that the issuer's CA has signed.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: cert-manager
spec:
  rayVersion: 2.54.0
  tlsOptions:
    enabled: true
    provider: CertManager
    issuerRef: {name: team-ca, kind: Issuer}
    duration: 2160h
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

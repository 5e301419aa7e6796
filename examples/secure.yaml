# This cluster has mutual TLS, a token and network policies, and serves its dashboard over HTTPS.
# You supply the dashboard's certificate in the Secret ray-example-com.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: secure
spec:
  rayVersion: 2.54.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 60
  tlsOptions: {enabled: true}
  authOptions: {mode: token}
  networkPolicy:
    mode: DenyAll
    head:
      ingressRules:
        - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}}]
          ports: [{port: 8265}]
  headGroupSpec:
    enableIngress: true
    ingressOptions:
      host: ray.example.com
      tls: [{hosts: [ray.example.com], secretName: ray-example-com}]
    resources: {CPU: "0"}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: cpu
      maxReplicas: 10
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}

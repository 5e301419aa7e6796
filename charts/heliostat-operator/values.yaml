# The names are KubeRay's: a Deployment's selector cannot change, and tools look for this one.
nameOverride: kuberay-operator
fullnameOverride: kuberay-operator

image:
  # No image is published. Build one with `make image` or the Dockerfile, and name it here.
  repository: heliostat.local/operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
replicas: 1

# Passed to the operator's pod.
labels: {}
annotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
priorityClassName: ""
podSecurityContext: {}
env: []
securityContext:
  runAsNonRoot: true
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi

serviceAccount:
  create: true
  name: kuberay-operator
service:
  type: ClusterIP
  port: 8080

# false leaves all RBAC to you.
rbacEnable: true
# true uses Roles alone, in the namespaces of watchNamespace or else in the release's.
singleNamespaceInstall: false
# The namespaces to manage. Empty means all.
watchNamespace: []

# Starts every cluster with mutual TLS. Running ones are reported, not restarted.
requireTLS: false

# Reaches Ray through the API server, where the operator cannot reach pods.
useKubernetesProxy: false

leaderElectionEnabled: true
# A list of {name, enabled}.
featureGates: []
metrics:
  # Adds the series that describe Ray objects.
  enabled: true
# Left empty, these three take the operator's defaults, which need no tuning.
reconcileConcurrency:
kubeClient:
  qps:
  burst:

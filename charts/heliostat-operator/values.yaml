# A values file written for KubeRay's chart works here unchanged.

# The names are KubeRay's: a Deployment's selector cannot change, and tools look for this one.
nameOverride: kuberay-operator
fullnameOverride: kuberay-operator
componentOverride: kuberay-operator

image:
  # No image is published. Build one with `make image` or the Dockerfile, and name it here.
  # If this is empty or names KubeRay's image, heliostatImage is used.
  repository: ""
  # The default is the chart's appVersion. A tag of KubeRay's, such as v1.4.2, is ignored without a repository of yours.
  tag: ""
  pullPolicy: IfNotPresent
# Set this in place of image.repository to leave a KubeRay values file as it is.
heliostatImage: heliostat.local/operator
imagePullSecrets: []
operatorCommand: /manager
# A second replica keeps its caches warm, and takes over as soon as the first stops.
replicas: 1

crds:
  # auto installs and upgrades the CRDs, except those that something else has installed.
  # always takes those over too, with Helm's --take-ownership. never leaves them to you.
  # They always survive `helm uninstall`.
  manage: auto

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
# Left empty: requests of 100m and 128Mi, and a limit of 1Gi, which is enough for 5,000 clusters.
resources: {}
# Timings for the probes, which ask /healthz and /readyz.
livenessProbe: {timeoutSeconds: 5, failureThreshold: 6}
readinessProbe: {timeoutSeconds: 5, periodSeconds: 2}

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
# With singleNamespaceInstall, false leaves the Roles in those namespaces to you.
crNamespacedRbacEnable: true
# The namespaces to manage. Empty means all.
watchNamespace: []

# Starts every cluster with mutual TLS. Running ones are reported, not restarted.
requireTLS: false
# Reaches Ray through the API server, where the operator cannot reach pods.
useKubernetesProxy: false
batchScheduler:
  # volcano, yunikorn, kai-scheduler or scheduler-plugins.
  name: ""
  # The older way to say volcano.
  enabled: false

webhook:
  # Refuses a faulty spec when it is applied. The operator makes the certificate. It needs cluster-wide rights to install.
  enabled: false
  # Ignore lets specs through unchecked while the operator is down.
  failurePolicy: Fail

# The HTTP API and the web console, on port 8888.
apiServer:
  enabled: false
  replicas: 1
  # A Secret of type kubernetes.io/tls. Without one, each pod makes a certificate that no client trusts.
  tlsSecret: ""
  serviceType: ClusterIP
  # An origin whose pages may call the API.
  corsAllowOrigin: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

leaderElectionEnabled: true
# A list of {name, enabled}.
featureGates: []
# Left empty, these three take the operator's defaults, which need no tuning.
reconcileConcurrency:
kubeClient:
  qps:
  burst:

logging:
  # json or console.
  stdoutEncoder: json
  fileEncoder: json
  # With both set, the log also goes to a file in an emptyDir.
  baseDir: ""
  fileName: ""
  sizeLimit: ""

# Settings for every Ray pod. They need enabled: true.
configuration:
  enabled: false
  defaultContainerEnvs: []
  defaultPodAnnotations: {}
  defaultPodLabels: {}
  headSidecarContainers: []
  workerSidecarContainers: []

metrics:
  # Adds the series that describe Ray objects.
  enabled: true
  # The next three need the Prometheus Operator. An empty namespace is the release's.
  serviceMonitor: {enabled: false, interval: 30s, honorLabels: true, additionalLabels: {}, namespace: ""}
  # Scrapes Ray's own pods.
  podMonitor: {enabled: false, interval: 30s, additionalLabels: {}, namespace: ""}
  prometheusRule: {enabled: false, additionalLabels: {}, namespace: ""}
  # A ConfigMap for Grafana's dashboard sidecar.
  grafanaDashboard: {enabled: false, additionalLabels: {grafana_dashboard: "1"}, namespace: ""}

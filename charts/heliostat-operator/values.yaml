# A values file written for KubeRay's chart works here unchanged.

# These are KubeRay's names, because a Deployment's selector cannot change and other tools look for this Deployment.
nameOverride: kuberay-operator
fullnameOverride: kuberay-operator
componentOverride: kuberay-operator

image:
  # From a checkout, build an image with `make image` or the Dockerfile, and name it here. A released chart has its own.
  # If this is empty or names KubeRay's image, heliostatImage is used.
  repository: ""
  # The default is the chart's appVersion. A KubeRay tag such as v1.4.2 is ignored unless you name your own repository.
  tag: ""
  pullPolicy: IfNotPresent
# Set this instead of image.repository if you want to keep a KubeRay values file unchanged.
# Once set, it also replaces an image.repository that lacks the word heliostat, such as a mirror of KubeRay's image.
heliostatImage: heliostat.local/operator
imagePullSecrets: []
operatorCommand: /manager
# A second replica keeps its caches warm, and takes over as soon as the first stops.
replicas: 1

crds:
  # auto installs and upgrades the CRDs, except those that something else has installed.
  # always takes those over too, and needs Helm's --take-ownership.
  # never leaves the CRDs to you.
  # In every case the CRDs survive `helm uninstall`.
  manage: auto

# These settings apply to the operator's pod.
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
# If this is empty, the operator requests 100m and 128Mi, with a limit of 1Gi. That is enough for 5,000 clusters.
resources: {}
# Timings for the probes, which ask /healthz and /readyz.
livenessProbe: {timeoutSeconds: 5, failureThreshold: 6}
readinessProbe: {timeoutSeconds: 5, periodSeconds: 2}

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: kuberay-operator
service:
  type: ClusterIP
  port: 8080

# false leaves all RBAC to you.
rbacEnable: true
# true creates Roles and no ClusterRole. They go in the namespaces of watchNamespace, or else in the release's namespace.
singleNamespaceInstall: false
# With singleNamespaceInstall, false leaves the Roles in those namespaces to you.
crNamespacedRbacEnable: true
# Adds the Ray kinds and pools to Kubernetes' roles admin, edit and view, except with singleNamespaceInstall.
aggregateToDefaultRoles: true
# The namespaces to manage. Empty means all.
watchNamespace: []
# Lets the operator read nodes, which takes a ClusterRole. Without that it cannot see a cordon, so no RayService moves
# before a drain. Empty means true if the operator manages all namespaces, and false otherwise.
readNodes:

# Starts every cluster with mutual TLS. A running cluster is not restarted: it gets the condition RestartRequired.
requireTLS: false
# Reaches Ray through the API server. Use this if the operator cannot reach pods directly.
useKubernetesProxy: false
# Stops the operator from asking each head for the work that Ray has not placed. Status and doctor then show no demands.
disableDemandPolling: false
# Serves Go's profiles at a loopback address, such as 127.0.0.1:6060, which kubectl port-forward reaches.
pprofAddr: ""
batchScheduler:
  # volcano, yunikorn, kai-scheduler or scheduler-plugins.
  name: ""
  # true is the older way to choose volcano.
  enabled: false

webhook:
  # Refuses an invalid spec when it is applied. The operator issues the certificate.
  # You need cluster-wide rights to install the webhook.
  enabled: false
  # Ignore lets specs through unchecked while the operator is down.
  failurePolicy: Fail

# The HTTP API and the web console, on port 8888.
apiServer:
  enabled: false
  replicas: 1
  # A Secret of type kubernetes.io/tls. Without one, each pod generates a certificate that no client trusts.
  tlsSecret: ""
  serviceType: ClusterIP
  # An origin whose pages may call the API.
  corsAllowOrigin: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  # The v1 API with no TLS and no token, for pipelines that were written for KubeRay's API server. Whoever can reach it
  # can run any code in its namespaces. It has pods of its own, and does not need apiServer.enabled.
  plainListener:
    enabled: false
    # The service account that every caller acts as.
    serviceAccount: ""
    # Whether the chart makes that account, and gives it a Role in each of the namespaces.
    createAccount: true
    # The namespaces that callers may use.
    namespaces: []
    # Who may connect, as the peers of a NetworkPolicy.
    callers: []
    # Where it runs. Empty means the release's namespace.
    namespace: ""
    # KubeRay's is kuberay-apiserver-service. Empty means a name like the API server's own, which ends in -plain.
    serviceName: ""
    httpPort: 8888
    rpcPort: 8887

# The recorder, which keeps what happened to each job and cluster.
history:
  enabled: false
  # s3://BUCKET, gs://BUCKET or azblob://CONTAINER, with the parameters of gocloud.dev/blob. Empty means the volume.
  storage: ""
  volume:
    size: 20Gi
    # Empty means the default class.
    storageClassName: ""
    # A claim of your own, in place of the chart's.
    existingClaim: ""
  # The oldest records are deleted past either limit, and 0 means no limit. Keep maxSize well below the volume's size.
  maxDays: 30
  maxSize: 15Gi
  # The most that is kept of one attempt's logs, and of its output.
  logBudget: 256Mi
  outputBudget: 256Mi
  # The bucket's credentials: a Secret of environment variables, or the settings of a cloud's workload identity.
  envSecret: ""
  env: []
  serviceAccountAnnotations: {}
  podLabels: {}
  # Who may send the recorder a request. Which records they may read is up to their rights in each namespace.
  callerGroups: [system:authenticated]
  # If these are empty, the operator's apply.
  nodeSelector: {}
  affinity: {}
  tolerations: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

leaderElectionEnabled: true
# A list of {name, enabled}.
featureGates: []
# If reconcileConcurrency, qps and burst are empty, the operator uses its defaults, which need no tuning.
reconcileConcurrency:
kubeClient:
  qps:
  burst:

logging:
  # json or console.
  stdoutEncoder: json
  fileEncoder: json
  # If baseDir and fileName are both set, the log also goes to a file in an emptyDir.
  baseDir: ""
  fileName: ""
  sizeLimit: ""

# These settings apply to every Ray pod, but only if enabled is true.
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
  # serviceMonitor, podMonitor and prometheusRule need the Prometheus Operator. An empty namespace means the release's.
  serviceMonitor: {enabled: false, interval: 30s, honorLabels: true, additionalLabels: {}, namespace: ""}
  # Scrapes Ray's own pods.
  podMonitor: {enabled: false, interval: 30s, additionalLabels: {}, namespace: ""}
  prometheusRule: {enabled: false, additionalLabels: {}, namespace: ""}
  # A ConfigMap for Grafana's dashboard sidecar.
  grafanaDashboard: {enabled: false, additionalLabels: {grafana_dashboard: "1"}, namespace: ""}

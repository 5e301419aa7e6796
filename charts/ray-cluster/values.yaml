# A values file written for KubeRay's chart of this name works here. docs/migrating.md lists the differences.

# The cluster's image. The containers that the operator adds use it too. A group can name another image.
image:
  repository: rayproject/ray
  # Set this. The default is KubeRay's, and stays, because a new one would outdate running pods.
  tag: 2.52.0
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: kuberay
fullnameOverride: ""
# These labels and annotations go on the RayCluster.
labels: {}
annotations: {}

# These are the RayCluster's fields of the same names.
# `{}` is enough to turn on authOptions, podFQDN, networkPolicy, serviceMesh or disruptionBudget.
# tlsOptions: {enabled: true}
# authOptions: {}
# podFQDN: {mode: DNSOnly}
# networkPolicy: {mode: DenyAll}
# serviceMesh: {workerPorts: 100}
# upgradeStrategy: {type: RollingUpdate}
# disruptionBudget: {}
# idlePolicy: {after: 1h, action: Suspend}
# nodeLossTimeoutSeconds: 10
# historyServerOptions: {collectorOptions: {image: ...}}
# headServiceAnnotations: {}
# suspend: true
# managedBy: kueue.x-k8s.io/multikueue

# If enabled is true, the other keys become gcsFaultToleranceOptions: redisAddress, redisPassword, backend, storage and so on.
gcsFaultTolerance:
  enabled: false

common:
  # These variables come before each group's own containerEnv.
  containerEnv: []
service:
  # The type of the head Service.
  type: ClusterIP

# Every group takes these keys.
#   For Ray: rayStartParams, rayResources, rayLabels.
#   For the Ray container: image, command, args, containerEnv, envFrom, ports, resources, lifecycle, securityContext,
#     volumeMounts; and `container` for any other field.
#   For the pod: labels, annotations, initContainers, sidecarContainers, volumes, serviceAccountName, restartPolicy,
#     runtimeClassName, nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, priority, dnsConfig,
#     podSecurityContext, resourceClaims; and `podSpec` for any other field.
# The head also takes rayVersion (by default the version in the image's tag), enableInTreeAutoscaling, autoscalerOptions,
# headService, enableIngress and ingressOptions.
head:
  resources:
    limits: {cpu: "1", memory: 5Gi}
    requests: {cpu: "1", memory: 5Gi}
  volumes:
    - {name: log-volume, emptyDir: {}}
  volumeMounts:
    - {name: log-volume, mountPath: /tmp/ray}

# Workers also take drainTimeoutSeconds, idleTimeoutSeconds, autoscalerPriority and suspend.
worker:
  disabled: false
  groupName: workergroup
  replicas: 1
  minReplicas: 1
  maxReplicas: 5
  numOfHosts: 1
  resources:
    limits: {cpu: "1", memory: 1Gi}
    requests: {cpu: "1", memory: 1Gi}
  volumes:
    - {name: log-volume, emptyDir: {}}
  volumeMounts:
    - {name: log-volume, mountPath: /tmp/ray}

# Each entry takes the same keys as worker, and the entry's key is the group's name.
# By default a group has no minimum, no maximum, 1 CPU and 1Gi.
additionalWorkerGroups:
  smallGroup:
    disabled: true

# Who may create and use Ray objects in the release's namespace.
users:
  names: []
  groups: []
  # NAME for an account of this namespace, or NAMESPACE/NAME.
  serviceAccounts: []
  # More rules for their Role.
  extraRules: []

# Who may read those objects and their logs.
viewers:
  names: []
  groups: []
  serviceAccounts: []
  extraRules: []

# The team's total, as the `hard` of a ResourceQuota. null removes an entry.
quota:
  pods: 1000
  # requests.cpu: 200
  # requests.memory: 800Gi
  # requests.nvidia.com/gpu: 16
  # count/rayclusters.ray.io: 200
  # count/rayjobs.ray.io: 2000
  # count/rayservices.ray.io: 50
  # count/raycronjobs.ray.io: 200
  # count/rayclusterpools.heliostat.ray.io: 20

# What one object may ask for. An empty number means no limit.
limits:
  # Allowed images. `*` stands for any text, as in registry.example.com/ml/*.
  images: ["*"]
  # Service accounts that a pod may name, besides `default` and defaults.serviceAccount. `*` works here too.
  serviceAccounts: []
  # true allows what reaches the node or other teams' traffic: privileged containers, host paths and so on.
  hostAccess: false
  # The most worker pods and GPUs of one cluster. With the autoscaler on, maxReplicas is counted.
  # They also limit what the idle clusters of one pool have together.
  maxWorkers:
  maxGPUs:
  requireTLS: false
  requireToken: false
  # Requires that an idle RayCluster and a finished job's cluster are shut down, and an unused pool shrinks, within this time.
  maxIdleSeconds:
  # Requires activeDeadlineSeconds of each job, up to this.
  maxDeadlineSeconds:
  # Refuses an object that does not say who made it.
  requireOwner: false

# What the plugin, the console and the Python client use where a user says nothing.
# What the limits require becomes a default by itself.
defaults:
  image:
  rayVersion:
  serviceAccount:
  head: {}
    # cpu: 1
    # memory: 4Gi
  worker: {}
    # cpu: 4
    # memory: 16Gi
    # gpu: 0
  tls:
  auth:
  idleTimeoutSeconds:
  ttlSecondsAfterFinished:
  activeDeadlineSeconds:
  # A Kueue LocalQueue.
  queue:
  volumes: []
    # - name: data
    #   mountPath: /data
    #   readOnly: true
    #   source: {persistentVolumeClaim: {claimName: data}}

# What a user of the plugin, the console or the Python client needs in one namespace.
# Bind it with `kubectl create rolebinding`. Generated from charts/ray-team.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ray-user
rules:
  # Reading Ray objects, and all that a diagnosis looks at.
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [get, list, watch]
  - apiGroups: [heliostat.ray.io]
    resources: [rayclusterpools]
    verbs: [get, list, watch]
  # ConfigMaps hold the team's defaults, saved logs and compute templates.
  - apiGroups: [""]
    resources: [pods, pods/log, services, configmaps, events, persistentvolumeclaims, resourcequotas, limitranges]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
  # A job's submitter.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  # Why a job waits in its queue.
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues, workloads]
    verbs: [get, list, watch]
  # The ticket to the namespace's history. It does not open the jobs' outputs.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ray-history]
    verbs: [get]
  # Making, changing and deleting Ray objects.
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [heliostat.ray.io]
    resources: [rayclusterpools]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [heliostat.ray.io]
    resources: [rayclusterpools/scale]
    verbs: [get, update, patch]
  # Code and configs for pods to mount, and compute templates.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, update, patch, delete]
  # Restarting a pod after an edit.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # The tunnel of `job submit` and `session`, and the download of Ray's log directory.
  - apiGroups: [""]
    resources: [pods/portforward, pods/exec]
    verbs: [get, create]
  # Ray's dashboard, through the API server.
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get, create, update, patch, delete]
  # A cluster's token.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # Storing local code. RBAC cannot limit this to those Secrets, so a policy of the chart ray-team does.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch]

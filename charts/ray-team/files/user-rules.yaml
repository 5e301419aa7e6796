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

# What is recorded.
- apiGroups: [ray.io]
  resources: [rayclusters, rayjobs, rayservices]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods, events]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
# What a diagnosis looks at, and the Service by which a head in a mesh is called.
- apiGroups: [""]
  resources: [configmaps, services]
  verbs: [get]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list]
# Telling the operator that the last snapshot has been taken.
- apiGroups: [ray.io]
  resources: [rayclusters]
  verbs: [patch]
# A cluster's token, and the values to take out of what is recorded.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
# The Secrets that a pool's template names.
- apiGroups: [heliostat.ray.io]
  resources: [rayclusterpools]
  verbs: [get]
# The tickets with which a namespace's users read its records.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [ray-history, ray-history-output]
  verbs: [create, patch]

# What useKubernetesProxy needs.
- apiGroups: [""]
  resources: [pods/proxy]
  verbs: [get, create, update]

# What readNodes grants. The operator reads only the nodes that it follows, by name, and never lists them.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]

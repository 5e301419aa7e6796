# What a user of the API or the console needs in one namespace. Bind it with `kubectl create rolebinding`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ray-user
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [get, list, watch, create, update, patch, delete]
  # The diagnosis, events, saved logs and compute templates.
  - apiGroups: ["", events.k8s.io, networking.k8s.io]
    resources: [pods, pods/log, services, configmaps, events, networkpolicies]
    verbs: [get, list, watch]
  # A running job's log. The Secret is the cluster's token, if it has one.
  - apiGroups: [""]
    resources: [services/proxy, secrets]
    verbs: [get]

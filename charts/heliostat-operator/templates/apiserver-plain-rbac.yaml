{{- $plain := .Values.apiServer.plainListener | default dict }}
{{- /* With --reuse-values, a release that is older than a value does not get its default. */}}
{{- if and $plain.enabled (dig "createAccount" true $plain) }}
{{- $home := $plain.namespace | default .Release.Namespace }}
{{- $name := printf "%s:%s" .Release.Namespace (include "heliostat.plainName" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $plain.serviceAccount }}
  namespace: {{ quote $home }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
{{- range $namespace := $plain.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "heliostat.labels" $ | nindent 4 }}
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
    verbs: [get, list, create, delete]
  - apiGroups: [ray.io]
    resources: [rayservices]
    verbs: [get, list, create, update, delete]
  # Compute templates.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Ray's Jobs API.
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get, create, delete]
  # A cluster's token, and the head pod that says which one it has.
  - apiGroups: [""]
    resources: [secrets, pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "heliostat.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $plain.serviceAccount }}, namespace: {{ quote $home }}}
{{- end }}
{{- end }}

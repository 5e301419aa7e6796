{{- /* An upgrade with --reuse-values lacks the value, which then counts as true. */}}
{{- $wanted := ne (toString .Values.aggregateToDefaultRoles) "false" }}
{{- if and $wanted .Values.rbacEnable (not .Values.singleNamespaceInstall) }}
{{- $reading := list "get" "list" "watch" }}
{{- $writing := list "create" "update" "patch" "delete" "deletecollection" }}
{{- range $role, $verbs := dict "view" $reading "edit" (concat $reading $writing) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "heliostat.fullname" $ }}-aggregate-to-{{ $role }}
  labels:
    {{- include "heliostat.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- if eq $role "edit" }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [{{ join ", " $verbs }}]
  - apiGroups: [heliostat.ray.io]
    resources: [rayclusterpools, rayclusterpools/scale]
    verbs: [{{ join ", " $verbs }}]
  {{- if and (eq $role "view") (include "heliostat.historyEnabled" $) }}
  # The ticket to a namespace's history, without the jobs' outputs.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ray-history]
    verbs: [get, list]
  {{- end }}
{{- end }}
{{- end }}

{{- if and (include "heliostat.historyEnabled" .) .Values.rbacEnable }}
{{- $name := include "heliostat.historyName" . }}
{{- if or (not .Values.singleNamespaceInstall) .Values.crNamespacedRbacEnable }}
{{- range include "heliostat.namespaces" . | splitList "," | uniq }}
{{- include "heliostat.grant" (dict "root" $ "name" $name "account" $name "namespace" . "rules" ($.Files.Get "files/recorder-rules.yaml")) }}
{{- end }}
{{- end }}
---
# This only lets a request reach the recorder, which answers none that lacks a namespace's ticket.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-callers
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:{{ $name }}:8443"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-callers
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-callers}
subjects:
  {{- range .Values.history.callerGroups | default (list "system:authenticated") }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}

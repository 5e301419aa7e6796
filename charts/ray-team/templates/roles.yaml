{{- $viewerRules := .Files.Get "files/viewer-rules.yaml" | fromYamlArray }}
{{- $userRules := .Files.Get "files/user-rules.yaml" | fromYamlArray | concat $viewerRules }}
{{- $roles := list
  (dict "name" "ray-team-user" "rules" $userRules "members" (.Values.users | default dict))
  (dict "name" "ray-team-viewer" "rules" $viewerRules "members" (.Values.viewers | default dict))
}}
{{- range $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "ray-team.labels" $ | nindent 4 }}
rules: {{- .members.extraRules | default list | concat .rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "ray-team.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .name }}}
subjects:
  {{- range .members.names }}
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: {{ quote . }}}
  {{- end }}
  {{- range .members.groups }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
  {{- range .members.serviceAccounts }}
  {{- $namespace := ternary (dir .) $.Release.Namespace (contains "/" .) }}
  - {kind: ServiceAccount, namespace: {{ quote $namespace }}, name: {{ base . | quote }}}
  {{- end }}
{{- end }}

{{/* A role and its binding. With no namespace they are cluster-wide. */}}
{{- define "heliostat.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- range $suffix := list "" "Binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ $suffix }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "heliostat.labels" $.root | nindent 4 }}
{{- if $suffix }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "heliostat.account" $.root }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- else }}
rules: {{- $.root.Files.Get $.rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbacEnable }}
{{- $name := include "heliostat.fullname" . }}
{{- range include "heliostat.namespaces" . | splitList "," | uniq }}
{{- include "heliostat.grant" (dict "root" $ "name" $name "namespace" . "rules" "files/rules.yaml") }}
{{- if $.Values.useKubernetesProxy }}
{{- include "heliostat.grant" (dict "root" $ "name" (print $name "-proxy") "namespace" . "rules" "files/proxy-rules.yaml") }}
{{- end }}
{{- end }}
{{- if .Values.leaderElectionEnabled }}
{{- include "heliostat.grant" (dict "root" . "name" (print $name "-leader-election") "namespace" .Release.Namespace "rules" "files/lease-rules.yaml") }}
{{- end }}
{{- end }}

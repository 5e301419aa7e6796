{{/* A role and its binding. With no namespace they are cluster-wide, and with no account they are the operator's. */}}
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
  - {kind: ServiceAccount, name: {{ $.account | default (include "heliostat.account" $.root) }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- else }}
rules: {{- $.rules | trim | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbacEnable }}
{{- $name := include "heliostat.fullname" . }}
{{- if or (not .Values.singleNamespaceInstall) .Values.crNamespacedRbacEnable }}
{{- range include "heliostat.namespaces" . | splitList "," | uniq }}
{{- include "heliostat.grant" (dict "root" $ "name" $name "namespace" . "rules" ($.Files.Get "files/rules.yaml")) }}
{{- if $.Values.useKubernetesProxy }}
{{- include "heliostat.grant" (dict "root" $ "name" (print $name "-proxy") "namespace" . "rules" ($.Files.Get "files/proxy-rules.yaml")) }}
{{- end }}
{{- end }}
{{- end }}
{{- $managesAll := empty (include "heliostat.namespaces" .) }}
{{- if ternary .Values.readNodes $managesAll (kindIs "bool" .Values.readNodes) }}
{{- /* The name has the namespace, since operators in several namespaces can have one name. */}}
{{- include "heliostat.grant" (dict "root" . "name" (print $name "-nodes-" .Release.Namespace) "namespace" "" "rules" (.Files.Get "files/node-rules.yaml")) }}
{{- end }}
{{- if not .Values.singleNamespaceInstall }}
{{- range $kind := list "rayjob" "rayservice" "raycronjob" }}
{{- range $role, $verbs := dict "viewer" "get, list, watch" "editor" "get, list, watch, create, update, patch, delete" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $kind }}-{{ $role }}-role
  labels: {{- include "heliostat.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [ray.io], resources: [{{ $kind }}s], verbs: [{{ $verbs }}]}
  - {apiGroups: [ray.io], resources: [{{ $kind }}s/status], verbs: [get]}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.leaderElectionEnabled }}
{{- include "heliostat.grant" (dict "root" . "name" (print $name "-leader-election") "namespace" .Release.Namespace "rules" ($.Files.Get "files/lease-rules.yaml")) }}
{{- end }}
{{- end }}

{{- $head := include "ray-cluster.group" (dict "root" . "group" .Values.head "container" "ray-head") | fromJson }}
{{- include "ray-cluster.copy" (dict "from" .Values.head "to" $head "keys" "headService enableIngress ingressOptions") }}
{{- include "ray-cluster.copy" (dict "from" (.Values.service | default dict) "to" $head "keys" "type:serviceType") }}

{{- $spec := dict "headGroupSpec" $head }}
{{- $image := include "ray-cluster.image" (dict "root" . "group" .Values.head) | fromJson }}
{{- /* The tag of an image of your own may be any version. */}}
{{- if regexMatch "(^|/)rayproject/ray(-ml|-llm)?$" $image.repository }}
{{- with regexFind "^\\d+\\.\\d+\\.\\d+" (toString $image.tag) }}{{ $_ := set $spec "rayVersion" . }}{{ end }}
{{- end }}
{{- include "ray-cluster.copy" (dict "from" .Values.head "to" $spec "keys" "rayVersion enableInTreeAutoscaling autoscalerOptions") }}
{{- include "ray-cluster.copy" (dict "from" .Values "to" $spec "keys" "suspend managedBy tlsOptions upgradeStrategy idlePolicy nodeLossTimeoutSeconds historyServerOptions headServiceAnnotations") }}
{{- range list "authOptions" "podFQDN" "networkPolicy" "serviceMesh" "disruptionBudget" }}
{{- if kindIs "map" (index $.Values .) }}{{ $_ := set $spec . (index $.Values .) }}{{ end }}
{{- end }}
{{- with .Values.gcsFaultTolerance }}{{ if .enabled }}
{{- $storage := dict }}
{{- include "ray-cluster.copy" (dict "from" . "to" $storage "keys" "backend redisAddress externalStorageNamespace redisUsername redisPassword cleanupResources storage") }}
{{- $_ := set $spec "gcsFaultToleranceOptions" $storage }}
{{- end }}{{ end }}

{{- /* The main group comes first, and the others by name: the autoscaler addresses groups by position. */}}
{{- $groups := list }}
{{- range $name, $group := .Values.additionalWorkerGroups }}
{{- if and $group (not $group.disabled) }}{{ $groups = append $groups (include "ray-cluster.workers" (dict "root" $ "group" $group "name" $name) | fromJson) }}{{ end }}
{{- end }}
{{- with .Values.worker }}
{{- if not .disabled }}{{ $groups = prepend $groups (include "ray-cluster.workers" (dict "root" $ "group" . "name" .groupName) | fromJson) }}{{ end }}
{{- end }}
{{- with $groups }}{{ $_ := set $spec "workerGroupSpecs" . }}{{ end -}}

apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: {{ include "ray-cluster.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "ray-cluster.texts" .Values.labels | fromJson) (dict
    "app.kubernetes.io/name" (.Values.nameOverride | default .Chart.Name) "app.kubernetes.io/instance" .Release.Name
    "app.kubernetes.io/managed-by" .Release.Service "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_")) | toYaml | nindent 4 }}
  {{- with .Values.annotations }}
  annotations: {{- include "ray-cluster.texts" . | fromJson | toYaml | nindent 4 }}
  {{- end }}
spec: {{- toYaml $spec | nindent 2 }}

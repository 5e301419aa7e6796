{{- define "ray-cluster.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- .Values.fullnameOverride | default (ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name)) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* Copies the keys that are set and not empty. A pair "from:to" renames one. */}}
{{- define "ray-cluster.copy" -}}
{{- range splitList " " .keys }}
{{- $names := splitList ":" . }}
{{- with index $.from (first $names) }}{{ $_ := set $.to (last $names) . }}{{ end }}
{{- end }}
{{- end -}}

{{/* Makes each value text, as labels and Ray's flags must be. YAML reads a large number as a float. */}}
{{- define "ray-cluster.texts" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}{{ $_ := set $texts $key (ternary $value (toJson $value) (kindIs "string" $value)) }}{{ end }}
{{- toJson $texts }}
{{- end -}}

{{- define "ray-cluster.image" -}}
{{- merge (deepCopy (.group.image | default dict)) .root.Values.image | toJson }}
{{- end -}}

{{/* What the head and a worker group have in common, as JSON. */}}
{{- define "ray-cluster.group" -}}
{{- $group := .group }}
{{- $values := .root.Values }}
{{- $image := include "ray-cluster.image" . | fromJson }}
{{- $size := dict "cpu" "1" "memory" "1Gi" }}
{{- $ray := dict "name" .container "image" (printf "%s:%v" $image.repository $image.tag) "imagePullPolicy" $image.pullPolicy "resources" (dict "limits" $size "requests" $size) }}
{{- include "ray-cluster.copy" (dict "from" $group "to" $ray "keys" "command args envFrom ports resources lifecycle securityContext volumeMounts") }}
{{- with concat (($values.common | default dict).containerEnv | default list) ($group.containerEnv | default list) }}{{ $_ := set $ray "env" . }}{{ end }}

{{- $pod := dict "containers" (prepend ($group.sidecarContainers | default list) (mergeOverwrite $ray ($group.container | default dict))) }}
{{- include "ray-cluster.copy" (dict "from" $values "to" $pod "keys" "imagePullSecrets") }}
{{- include "ray-cluster.copy" (dict "from" $group "to" $pod "keys" "initContainers volumes serviceAccountName restartPolicy runtimeClassName nodeSelector affinity tolerations topologySpreadConstraints priorityClassName priority dnsConfig podSecurityContext:securityContext resourceClaims") }}

{{/* No label names the chart's version, so that an upgrade of the chart outdates no pod. */}}
{{- $labels := dict "app.kubernetes.io/name" ($values.nameOverride | default .root.Chart.Name) "app.kubernetes.io/instance" .root.Release.Name }}
{{- $metadata := dict "labels" (mergeOverwrite $labels (include "ray-cluster.texts" $group.labels | fromJson)) }}
{{- with $group.annotations }}{{ $_ := set $metadata "annotations" (include "ray-cluster.texts" . | fromJson) }}{{ end }}

{{- $params := mergeOverwrite (deepCopy ($group.initArgs | default dict)) ($group.rayStartParams | default dict) }}
{{- $spec := dict "rayStartParams" (include "ray-cluster.texts" $params | fromJson) "template" (dict "metadata" $metadata "spec" (mergeOverwrite $pod ($group.podSpec | default dict))) }}
{{- range $from, $to := dict "rayResources" "resources" "rayLabels" "labels" }}
{{- with index $group $from }}{{ $_ := set $spec $to (include "ray-cluster.texts" . | fromJson) }}{{ end }}
{{- end }}
{{- toJson $spec }}
{{- end -}}

{{/* KubeRay's chart gives smallGroup a log volume. Here it gets one if it mounts it, so that no running pod changes. */}}
{{- define "ray-cluster.addLogVolume" -}}
{{- $mounters := pick . "volumeMounts" "sidecarContainers" "initContainers" }}
{{- if and (not .volumes) (not (.podSpec | default dict).volumes) (contains `"name":"log-volume"` (toJson $mounters)) }}
{{- $_ := set . "volumes" (list (dict "name" "log-volume" "emptyDir" dict)) }}
{{- if not .volumeMounts }}{{ $_ := set . "volumeMounts" (list (dict "name" "log-volume" "mountPath" "/tmp/ray")) }}{{ end }}
{{- end }}
{{- end -}}

{{- define "ray-cluster.workers" -}}
{{- $group := deepCopy .group }}
{{- if eq .name "smallGroup" }}{{ include "ray-cluster.addLogVolume" $group }}{{ end }}
{{- $spec := include "ray-cluster.group" (dict "root" .root "group" $group "container" "ray-worker") | fromJson }}
{{- $_ := merge $spec (dict "groupName" .name "minReplicas" 0 "maxReplicas" 2147483647 "numOfHosts" 1) }}
{{- range $from, $to := dict "replicas" "" "minReplicas" "" "maxReplicas" "" "numOfHosts" "" "drainTimeoutSeconds" "" "idleTimeoutSeconds" "" "autoscalerPriority" "priority" }}
{{- if not (kindIs "invalid" (index $.group $from)) }}{{ $_ := set $spec ($to | default $from) (index $.group $from | int) }}{{ end }}
{{- end }}
{{- /* KubeRay's chart reads a maximum of 0 as none. Below a minimum, it can mean nothing else. */}}
{{- if and (eq (int $spec.maxReplicas) 0) (gt (int $spec.minReplicas) 0) }}{{ $_ := set $spec "maxReplicas" 2147483647 }}{{ end }}
{{- include "ray-cluster.copy" (dict "from" .group "to" $spec "keys" "suspend") }}
{{- toJson $spec }}
{{- end -}}

{{- $limits := .Values.limits }}
{{- $defaults := dict }}
{{- range $key, $value := .Values.defaults }}
{{- $isNumberOrSwitch := has (kindOf $value) (list "bool" "float64" "int64") }}
{{- if or $value $isNumberOrSwitch }}
{{- $_ := set $defaults $key $value }}
{{- end }}
{{- end }}

{{- /* What a limit requires becomes a default. A default that a limit would refuse is a mistake. */}}
{{- range $default, $limit := dict "tls" "requireTLS" "auth" "requireToken" }}
{{- if get $limits $limit }}
{{- if not (dig $default true $defaults) }}
{{- fail (printf "defaults.%s is false, which limits.%s refuses: remove one of the two" $default $limit) }}
{{- end }}
{{- $_ := set $defaults $default true }}
{{- end }}
{{- end }}

{{- $timeLimits := dict
  "idleTimeoutSeconds" "maxIdleSeconds"
  "ttlSecondsAfterFinished" "maxIdleSeconds"
  "activeDeadlineSeconds" "maxDeadlineSeconds"
}}
{{- range $default, $limit := $timeLimits }}
{{- with $most := get $limits $limit | int }}
{{- $seconds := dig $default $most $defaults | int }}
{{- if gt $seconds $most }}
{{- fail (printf "defaults.%s is %d, which limits.%s refuses: write at most %d" $default $seconds $limit $most) }}
{{- end }}
{{- $_ := set $defaults $default $seconds }}
{{- end }}
{{- end }}

{{- if and $defaults.rayVersion (not $defaults.image) }}
{{- $_ := set $defaults "image" (print "rayproject/ray:" $defaults.rayVersion) }}
{{- end }}

{{- /* The operator gives a token only to a Ray that it knows to be new enough. */}}
{{- if and $defaults.auth $defaults.image (not $defaults.rayVersion) }}
{{- if not (regexMatch "(^|/)rayproject/ray(-ml|-llm)?:[0-9]" $defaults.image) }}
{{- fail "defaults.rayVersion is missing, and a token needs it: write the version of Ray in defaults.image" }}
{{- end }}
{{- end }}

{{- if and $defaults.image $limits.images }}
{{- if not (regexMatch (include "ray-team.regex" $limits.images) $defaults.image) }}
{{- fail (printf "defaults.image is %s, which limits.images refuses: add it there" $defaults.image) }}
{{- end }}
{{- end }}

{{- range $defaults.volumes }}
{{- if and (hasKey .source "hostPath") (not $limits.hostAccess) }}
{{- fail (printf "defaults.volumes: %s is a host path, which needs limits.hostAccess: true" .name) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: ray-defaults
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
data:
  defaults.yaml: |
    {{- toYaml $defaults | nindent 4 }}

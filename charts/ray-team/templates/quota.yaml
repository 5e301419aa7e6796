{{- $hard := dict }}
{{- range $resource, $amount := .Values.quota }}
{{- if not (kindIs "invalid" $amount) }}
{{- $_ := set $hard $resource (toString $amount) }}
{{- end }}
{{- end }}
{{- if $hard }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: ray-team
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  hard: {{- toYaml $hard | nindent 4 }}
{{- end }}

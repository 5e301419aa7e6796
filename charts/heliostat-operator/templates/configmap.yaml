{{- if .Values.configuration.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "heliostat.fullname" . }}-config
  namespace: {{ .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
data:
  config.yaml: | {{- include "heliostat.configFile" . | nindent 4 }}
{{- end }}

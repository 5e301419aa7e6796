{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "heliostat.account" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
{{- end }}

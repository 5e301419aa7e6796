{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "heliostat.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "heliostat.selector" . | nindent 6 }}
{{- end }}

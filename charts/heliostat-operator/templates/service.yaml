apiVersion: v1
kind: Service
metadata:
  name: {{ include "heliostat.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "heliostat.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}

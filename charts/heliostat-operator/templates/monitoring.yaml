{{- define "heliostat.monitoringMeta" }}
metadata:
  name: {{ include "heliostat.fullname" .root }}{{ .suffix }}
  namespace: {{ .options.namespace | default .root.Release.Namespace | quote }}
  labels: {{- merge (deepCopy (.options.additionalLabels | default dict)) (.options.selector | default dict) (include "heliostat.labels" .root | fromYaml) | toYaml | nindent 4 }}
{{- end }}

{{- with .Values.metrics.serviceMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{- include "heliostat.monitoringMeta" (dict "root" $ "options" . "suffix" "") }}
spec:
  namespaceSelector:
    matchNames: [{{ quote $.Release.Namespace }}]
  selector:
    matchLabels: {{- include "heliostat.selector" $ | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ quote .interval }}, honorLabels: {{ .honorLabels }}}
{{- if include "heliostat.historyEnabled" $ }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{- include "heliostat.monitoringMeta" (dict "root" $ "options" . "suffix" "-history") }}
spec:
  namespaceSelector:
    matchNames: [{{ quote $.Release.Namespace }}]
  selector:
    matchLabels: {app.kubernetes.io/name: heliostat-recorder, app.kubernetes.io/instance: {{ quote $.Release.Name }}}
  endpoints:
    - {port: http, path: /metrics, interval: {{ quote .interval }}}
{{- end }}
{{- end }}{{ end }}

{{- with .Values.metrics.podMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{- include "heliostat.monitoringMeta" (dict "root" $ "options" . "suffix" "-ray") }}
spec:
  {{- with include "heliostat.namespaces" $ }}
  namespaceSelector: {matchNames: {{ splitList "," . | toJson }}}
  {{- else }}
  namespaceSelector: {any: true}
  {{- end }}
  selector:
    matchExpressions:
      - {key: ray.io/node-type, operator: In, values: [head, worker]}
  podMetricsEndpoints:
  {{- $interval := .interval }}
  {{- range list "metrics" "as-metrics" "dash-metrics" }}
    - port: {{ . }}
      interval: {{ quote $interval }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_ray_io_cluster], targetLabel: ray_io_cluster}
  {{- end }}
{{- end }}{{ end }}

{{- with .Values.metrics.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{- include "heliostat.monitoringMeta" (dict "root" $ "options" . "suffix" "") }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}{{ end }}

{{- with .Values.metrics.grafanaDashboard }}{{ if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{- include "heliostat.monitoringMeta" (dict "root" $ "options" . "suffix" "-dashboard") }}
data:
  heliostat.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}{{ end }}

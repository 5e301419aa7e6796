{{/* The operator's settings, under their names in its config file. Those left at the operator's default are left out. */}}
{{- define "heliostat.settings" -}}
enableLeaderElection: {{ .Values.leaderElectionEnabled }}
enableMetrics: {{ .Values.metrics.enabled }}
{{- $client := .Values.kubeClient | default dict }}
{{- range $field, $value := dict
  "useKubernetesProxy" .Values.useKubernetesProxy "requireTLS" .Values.requireTLS "watchNamespace" (include "heliostat.namespaces" .)
  "disableDemandPolling" .Values.disableDemandPolling "history" (.Values.history).enabled "pprofAddr" .Values.pprofAddr
  "batchScheduler" (.Values.batchScheduler.name | default (ternary "volcano" "" (.Values.batchScheduler.enabled | default false)))
  "reconcileConcurrency" (.Values.reconcileConcurrency | int) "qps" ($client.qps | float64) "burst" ($client.burst | int)
  "logFile" (include "heliostat.logFile" .) "logStdoutEncoder" .Values.logging.stdoutEncoder "logFileEncoder" .Values.logging.fileEncoder }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "heliostat.configFile" -}}
apiVersion: config.ray.io/v1alpha1
kind: Configuration
{{ include "heliostat.settings" . }}
{{- range $field, $value := omit .Values.configuration "enabled" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "heliostat.args" -}}
{{- if .Values.configuration.enabled }}
- --config=/etc/kuberay/config.yaml
{{- else }}
{{- $irregular := dict "requireTLS" "require-tls" "logFile" "log-file-path" }}
{{- range $field, $value := include "heliostat.settings" . | fromYaml }}
- {{ printf "--%s=%s" (get $irregular $field | default (kebabcase $field)) (ternary $value (toJson $value) (kindIs "string" $value)) | quote }}
{{- end }}
{{- end }}
{{- $gates := list }}
{{- range .Values.featureGates }}{{ $gates = append $gates (printf "%s=%v" .name .enabled) }}{{ end }}
{{- with $gates }}
- --feature-gates={{ join "," . }}
{{- end }}
{{- end -}}

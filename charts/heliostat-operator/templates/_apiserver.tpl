{{/* What the pods of the API server and of its plain listener share. */}}
{{- define "heliostat.apiServerPlacement" -}}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with index $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
securityContext: {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "heliostat.apiServerProgram" -}}
image: {{ include "heliostat.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
command: [/apiserver]
securityContext: {{ .Values.securityContext | default dict | toJson }}
resources: {{ .Values.apiServer.resources | default dict | toJson }}
{{- end -}}

{{- define "heliostat.plainName" -}}
{{- printf "%s-apiserver-plain" (include "heliostat.fullname" . | trunc 47 | trimSuffix "-") -}}
{{- end -}}

{{- define "heliostat.checkPlainListener" -}}
{{- $plain := .Values.apiServer.plainListener -}}
{{- if not $plain.serviceAccount -}}
{{- fail "apiServer.plainListener.serviceAccount is empty: name the account that its callers act as" -}}
{{- end -}}
{{- if has $plain.serviceAccount (list "default" (include "heliostat.account" .) (include "heliostat.historyName" .)) -}}
{{- fail "apiServer.plainListener.serviceAccount is an account that other pods use: name one for the listener alone" -}}
{{- end -}}
{{- if not $plain.namespaces -}}
{{- fail "apiServer.plainListener.namespaces is empty: list the namespaces that its callers may use" -}}
{{- end -}}
{{- if has .Release.Namespace $plain.namespaces -}}
{{- fail "apiServer.plainListener.namespaces has the operator's own, where a caller could run pods as the operator: remove it" -}}
{{- end -}}
{{- /* A rule with no peers would admit everybody. */ -}}
{{- if not $plain.callers -}}
{{- fail "apiServer.plainListener.callers is empty: say who may connect, as in [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kubeflow}}}]" -}}
{{- end -}}
{{- end -}}

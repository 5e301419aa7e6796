{{- define "heliostat.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "heliostat.fullname" -}}
{{- default (printf "%s-%s" .Release.Name (include "heliostat.name" .)) .Values.fullnameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "heliostat.account" -}}
{{- default (include "heliostat.fullname" .) .Values.serviceAccount.name -}}
{{- end -}}

{{- define "heliostat.selector" -}}
app.kubernetes.io/name: {{ include "heliostat.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "heliostat.labels" -}}
{{ include "heliostat.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The managed namespaces, comma-separated. Empty means all. */}}
{{- define "heliostat.namespaces" -}}
{{- .Values.watchNamespace | default (ternary (list .Release.Namespace) (list) .Values.singleNamespaceInstall) | join "," -}}
{{- end -}}

{{/* Our image in place of KubeRay's, under whichever registry that is named. */}}
{{- define "heliostat.image" -}}
{{- $repository := .Values.image.repository | default "" -}}
{{- $tag := .Values.image.tag | default "" | toString -}}
{{- if or (regexMatch "(^|/)kuberay/operator$" $repository) (and (not $repository) (regexMatch "^(v[01]\\.|nightly|latest)" $tag)) -}}
{{- $repository = "" -}}
{{- $tag = "" -}}
{{- end -}}
{{- printf "%s:%s" ($repository | default .Values.heliostatImage) ($tag | default .Chart.AppVersion) -}}
{{- end -}}

{{- define "heliostat.logFile" -}}
{{- with .Values.logging }}{{ if and .baseDir .fileName }}{{ printf "%s/%s" (trimSuffix "/" .baseDir) .fileName }}{{ end }}{{ end -}}
{{- end -}}

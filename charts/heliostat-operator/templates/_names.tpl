{{- define "heliostat.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* KubeRay's chart does not repeat a name that the release's own has in it. A Deployment that it made keeps its name. */}}
{{- define "heliostat.fullname" -}}
{{- $name := include "heliostat.name" . -}}
{{- $mayHaveShortName := and .Release.IsUpgrade (contains $name .Release.Name) -}}
{{- if .Values.fullnameOverride -}}
{{- .Values.fullnameOverride | trunc 63 | trimSuffix "-" -}}
{{- else if and $mayHaveShortName (lookup "apps/v1" "Deployment" .Release.Namespace .Release.Name) -}}
{{- .Release.Name -}}
{{- else -}}
{{- printf "%s-%s" .Release.Name $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}
{{- end -}}

{{/* In KubeRay's chart, an account that is neither made nor named is `default`. A Deployment that runs as that keeps it. */}}
{{- define "heliostat.account" -}}
{{- $fullname := include "heliostat.fullname" . -}}
{{- if or .Values.serviceAccount.name .Values.serviceAccount.create -}}
{{- .Values.serviceAccount.name | default $fullname -}}
{{- else -}}
{{- $running := and .Release.IsUpgrade (lookup "apps/v1" "Deployment" .Release.Namespace $fullname) | default dict -}}
{{- ternary "default" $fullname (eq "default" (dig "spec" "template" "spec" "serviceAccountName" "" $running)) -}}
{{- end -}}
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

{{/* Our image in place of KubeRay's. A mirror of that can have any name, so to set heliostatImage is to say that it is one. */}}
{{- define "heliostat.image" -}}
{{- $repository := .Values.image.repository | default "" -}}
{{- $tag := .Values.image.tag | default "" | toString -}}
{{- $isKubeRays := regexMatch "(^|/)kuberay/operator$" $repository -}}
{{- $hasKubeRaysTag := and (not $repository) (regexMatch "^(v[01]\\.|nightly|latest)" $tag) -}}
{{- $isOurs := or (not $repository) (eq $repository .Values.heliostatImage) (contains "heliostat" $repository) -}}
{{- $isMirror := and (not $isOurs) (ne .Values.heliostatImage "heliostat.local/operator") -}}
{{- if or $isKubeRays $hasKubeRaysTag $isMirror -}}
{{- $repository = "" -}}
{{- $tag = "" -}}
{{- end -}}
{{- printf "%s:%s" ($repository | default .Values.heliostatImage) ($tag | default .Chart.AppVersion) -}}
{{- end -}}

{{/* This is empty unless history is on. */}}
{{- define "heliostat.historyEnabled" -}}
{{- if (.Values.history).enabled }}true{{ end -}}
{{- end -}}

{{- define "heliostat.historyName" -}}
{{- printf "%s-history" (include "heliostat.fullname" . | trunc 47 | trimSuffix "-") -}}
{{- end -}}

{{- define "heliostat.logFile" -}}
{{- with .Values.logging }}{{ if and .baseDir .fileName }}{{ printf "%s/%s" (trimSuffix "/" .baseDir) .fileName }}{{ end }}{{ end -}}
{{- end -}}

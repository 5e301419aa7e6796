{{- define "ray-team.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Policies belong to no namespace, so their names have the team's. */}}
{{- define "ray-team.policyName" -}}
{{ .purpose }}.{{ .root.Release.Namespace }}.ray-team
{{- end -}}

{{/* A regular expression for a list of patterns in which `*` stands for any text. */}}
{{- define "ray-team.regex" -}}
{{- $choices := list -}}
{{- range . -}}
{{- $choices = append $choices (regexQuoteMeta . | replace "\\*" ".*") -}}
{{- end -}}
^({{ join "|" $choices }})$
{{- end -}}

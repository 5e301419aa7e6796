{{/* Templates, because Helm never upgrades what is in crds/. */}}
{{- define "heliostat.foreignCRD" -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" .name }}
{{- $owner := .metadata.annotations | default dict }}
{{- if or (ne (get $owner "meta.helm.sh/release-name") $.root.Release.Name) (ne (get $owner "meta.helm.sh/release-namespace") $.root.Release.Namespace) }}true{{ end }}
{{- end }}
{{- end -}}

{{- if ne .Values.crds.manage "never" }}
{{- range $name := list "rayclusters.ray.io" "raycronjobs.ray.io" "rayjobs.ray.io" "rayservices.ray.io" "rayclusterpools.heliostat.ray.io" }}
{{- if or (eq $.Values.crds.manage "always") (not (include "heliostat.foreignCRD" (dict "root" $ "name" $name))) }}
{{- $parts := splitn "." 2 $name }}
---
{{ $.Files.Get (printf "files/crds/%s_%s.yaml" $parts._1 $parts._0) }}
{{- end }}
{{- end }}
{{- end }}

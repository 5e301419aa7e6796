{{/* Templates, because Helm never upgrades what is in crds/. */}}
{{- define "heliostat.foreignCRD" -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" .name }}
{{- $owner := .metadata.annotations | default dict }}
{{- if or (ne (get $owner "meta.helm.sh/release-name") $.root.Release.Name) (ne (get $owner "meta.helm.sh/release-namespace") $.root.Release.Namespace) }}true{{ end }}
{{- end }}
{{- end -}}

{{- if ne .Values.crds.manage "never" }}
{{- range $plural := list "rayclusters" "raycronjobs" "rayjobs" "rayservices" }}
{{- if or (eq $.Values.crds.manage "always") (not (include "heliostat.foreignCRD" (dict "root" $ "name" (print $plural ".ray.io")))) }}
---
{{ $.Files.Get (printf "files/crds/ray.io_%s.yaml" $plural) }}
{{- end }}
{{- end }}
{{- end }}

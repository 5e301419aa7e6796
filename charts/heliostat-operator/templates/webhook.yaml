{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "heliostat.fullname" .) }}
{{- $configuration := printf "%s-%s" $name .Release.Namespace }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
spec:
  selector: {{- include "heliostat.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# The operator fills in each caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $configuration }}
  labels: {{- include "heliostat.labels" . | nindent 4 }}
webhooks:
{{- range $kind := list "raycluster" "rayjob" "rayservice" "raycronjob" "rayclusterpool" }}
  {{- $group := ternary "heliostat.ray.io" "ray.io" (eq $kind "rayclusterpool") }}
  {{- $version := ternary "v1alpha1" "v1" (eq $kind "rayclusterpool") }}
  - name: v{{ $kind }}.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $.Values.webhook.failurePolicy }}
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}, path: /validate-{{ replace "." "-" $group }}-{{ $version }}-{{ $kind }}}
    rules:
      - {apiGroups: [{{ $group }}], apiVersions: [{{ $version }}], operations: [CREATE, UPDATE], resources: [{{ $kind }}s]}
    {{- with include "heliostat.namespaces" $ }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ splitList "," . | toJson }}}
    {{- end }}
{{- end }}
{{- if .Values.rbacEnable }}
{{- include "heliostat.grant" (dict "root" . "name" $configuration "rules" (list
  (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list $configuration) "verbs" (list "get" "update")) | toYaml)) }}
{{- include "heliostat.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" (list
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create"))
  (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list $name) "verbs" (list "get" "update")) | toYaml)) }}
{{- end }}
{{- end }}

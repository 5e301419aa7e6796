{{- /* A request to the subresource scale shows no template, so the limits could not count what a larger pool holds. */}}
{{- $limits := .Values.limits }}
{{- if not (and (kindIs "invalid" $limits.maxWorkers) (kindIs "invalid" $limits.maxGPUs)) }}
{{- $policy := dict "root" . "purpose" "scale" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "ray-team.policyName" $policy }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- include "ray-team.namespaceSelector" . | nindent 4 }}
    resourceRules:
      - apiGroups: [heliostat.ray.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [rayclusterpools/scale]
  validations:
    - expression: dyn(object).?spec.?replicas.orValue(0) <= dyn(oldObject).?spec.?replicas.orValue(0)
      reason: Forbidden
      message: >-
        limits.maxWorkers and limits.maxGPUs cannot be checked for `kubectl scale`: raise the pool's spec.size with
        `kubectl edit` or `kubectl apply`
---
{{ include "ray-team.binding" $policy }}
{{- end }}

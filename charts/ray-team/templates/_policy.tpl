{{/* Confines a policy to the team's namespace. */}}
{{- define "ray-team.namespaceSelector" -}}
namespaceSelector:
  matchLabels:
    kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
{{- end -}}

{{/* Selects every write of a Ray object in the team's namespace. */}}
{{- define "ray-team.matchConstraints" -}}
{{ include "ray-team.namespaceSelector" . }}
resourceRules:
  - apiGroups: [ray.io]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
  - apiGroups: [heliostat.ray.io]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [rayclusterpools]
{{- end -}}

{{/*
True when the operator writes a child of another Ray object. Anyone can write an owner reference, so the operator is
known by its right to write status, which a team's Roles lack.
*/}}
{{- define "ray-team.isOperatorsChild" -}}
object.metadata.?ownerReferences.orValue([]).exists(parent,
  parent.apiVersion.startsWith('ray.io/') || parent.apiVersion.startsWith('heliostat.ray.io/')) &&
authorizer.group(request.resource.group).resource(request.resource.resource).subresource('status')
  .namespace(request.namespace).check('patch').allowed()
{{- end -}}

{{/* Puts a ValidatingAdmissionPolicy into force. */}}
{{- define "ray-team.binding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "ray-team.policyName" . }}
  labels: {{- include "ray-team.labels" .root | nindent 4 }}
spec:
  policyName: {{ include "ray-team.policyName" . }}
  validationActions: [Deny]
{{- end -}}

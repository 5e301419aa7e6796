{{- /* Records the owner of what plain kubectl and other tools make, where Kubernetes serves mutating policies. */}}
{{- $apiVersion := "" }}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" }}
{{- if $.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}
{{- $apiVersion = . }}
{{- end }}
{{- end }}
{{- if $apiVersion }}
{{- $name := include "ray-team.policyName" (dict "root" . "purpose" "owner") }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints: {{- include "ray-team.matchConstraints" . | nindent 4 }}
  matchConditions:
    - name: lacks-an-owner
      expression: object.metadata.?annotations[?'heliostat.ray.io/owner'].orValue('') == ''
    - name: is-new-or-had-one
      expression: oldObject == null || oldObject.metadata.?annotations[?'heliostat.ray.io/owner'].hasValue()
    - name: not-the-operators-child
      expression: |-
        !({{ include "ray-team.isOperatorsChild" . | indent 8 | trim }})
  variables:
    - name: owner
      expression: >-
        oldObject == null ? request.userInfo.username : oldObject.metadata.annotations['heliostat.ray.io/owner']
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          has(object.metadata.annotations)
          ? [JSONPatch{op: 'add', path: '/metadata/annotations/heliostat.ray.io~1owner', value: variables.owner}]
          : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'heliostat.ray.io/owner': variables.owner}}]
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
{{- end }}

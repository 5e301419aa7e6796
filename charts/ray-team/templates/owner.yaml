{{- $policy := dict "root" . "purpose" "owner" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "ray-team.policyName" $policy }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints: {{- include "ray-team.matchConstraints" . | nindent 4 }}
  matchConditions:
    # The operator copies the parent's owner.
    - name: not-the-operators-child
      expression: |-
        !({{ include "ray-team.isOperatorsChild" . | indent 8 | trim }})
  variables:
    - name: owner
      expression: object.metadata.?annotations[?'heliostat.ray.io/owner'].orValue('')
    - name: oldOwner
      expression: "oldObject == null ? '' : oldObject.metadata.?annotations[?'heliostat.ray.io/owner'].orValue('')"
    # Whoever may act as that user could have made the object as them. Restoring a backup needs this.
    - name: mayActAsOwner
      expression: authorizer.group('').resource('users').name(variables.owner).check('impersonate').allowed()
  validations:
    - expression: >-
        oldObject != null || variables.owner in ['', request.userInfo.username] || variables.mayActAsOwner
      reason: Forbidden
      messageExpression: >-
        'the annotation heliostat.ray.io/owner must name whoever makes the object: write ' + request.userInfo.username
    - expression: oldObject == null || variables.owner == variables.oldOwner || variables.mayActAsOwner
      reason: Forbidden
      messageExpression: >-
        'the annotation heliostat.ray.io/owner records who made the object, and cannot change: ' +
        (variables.oldOwner == '' ? 'remove it' : 'keep the value ' + variables.oldOwner)
    - expression: >-
        !dyn(object).?spec.?jobMetadata.?annotations[?'heliostat.ray.io/owner'].hasValue() ||
        (oldObject != null && object.spec == oldObject.spec)
      reason: Forbidden
      message: "a cron job's runs have the cron job's owner: remove heliostat.ray.io/owner from spec.jobMetadata.annotations"
    - expression: >-
        !dyn(object).?spec.?clusterMetadata.?annotations[?'heliostat.ray.io/owner'].hasValue() ||
        (oldObject != null && object.spec == oldObject.spec)
      reason: Forbidden
      message: >-
        a pool's clusters have the pool's owner, and then their jobs': remove heliostat.ray.io/owner from
        spec.clusterMetadata.annotations
    {{- if .Values.limits.requireOwner }}
    - expression: oldObject != null || variables.owner != ''
      reason: Forbidden
      messageExpression: >-
        'limits.requireOwner: add the annotation heliostat.ray.io/owner with the value ' + request.userInfo.username
    {{- end }}
---
{{ include "ray-team.binding" $policy }}

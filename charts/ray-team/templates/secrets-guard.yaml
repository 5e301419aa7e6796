{{- /*
Users may create and patch Secrets, to store code. With any other Secret they could get a service account's token, or
forge this release's record, which an administrator's next `helm upgrade` would act on.
*/}}
{{- $policy := dict "root" . "purpose" "secrets" }}
{{- /* What users.extraRules grants on Secrets stays granted. */}}
{{- $granted := list }}
{{- range (.Values.users | default dict).extraRules }}
{{- if or (has "secrets" .resources) (has "*" .resources) }}
{{- $granted = append $granted (dict "verbs" .verbs "names" (.resourceNames | default list)) }}
{{- end }}
{{- end }}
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
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [secrets]
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    # A Secret's type and name never change, so a patch cannot turn another Secret into one of these.
    - name: isStoredCode
      expression: >-
        (object.type == 'heliostat.ray.io/code' && object.metadata.name.matches('^ray-code-[0-9a-f]{40}-[0-9]+$')) ||
        (object.type == 'heliostat.ray.io/env' && object.metadata.name.matches('^ray-env-[0-9a-z]{20}$'))
    # Helm finds its records by the label "owner", and the operator caches what has its own label.
    - name: hasFittingLabels
      expression: >-
        'heliostat.ray.io/stored' in variables.labels && !('owner' in variables.labels) &&
        !('app.kubernetes.io/created-by' in variables.labels)
    # Whoever may update Secrets, or may not create a RayJob, has the right from some other Role than the team's.
    - name: hasAnotherRole
      expression: >-
        authorizer.requestResource.check('update').allowed() ||
        !authorizer.group('ray.io').resource('rayjobs').namespace(request.namespace).check('create').allowed()
    - name: isInExtraRules
      expression: >-
        dyn({{ toJson $granted }}).exists(rule,
          (oldObject == null ? 'create' : 'patch') in rule.verbs &&
          (size(rule.names) == 0 || object.metadata.name in rule.names))
  validations:
    - expression: >-
        (variables.isStoredCode && variables.hasFittingLabels) || variables.hasAnotherRole || variables.isInExtraRules
      reason: Forbidden
      message: >-
        a team's users may write only the Secrets of stored code: pass your values with the plugin's --env-file, or ask
        an administrator for this Secret, or for the right in users.extraRules of the chart ray-team
---
{{ include "ray-team.binding" $policy }}

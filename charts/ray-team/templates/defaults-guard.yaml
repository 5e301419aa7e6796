{{- /* Users may write ConfigMaps, and RBAC cannot except one name. */}}
{{- $policy := dict "root" . "purpose" "defaults" }}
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
        operations: [CREATE, UPDATE, DELETE]
        resources: [configmaps]
        resourceNames: [ray-defaults]
  validations:
    # Whoever installs this chart has that right, and so has the controller that empties a deleted namespace.
    - expression: authorizer.group('').resource('resourcequotas').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      message: "ray-defaults holds the whole team's defaults: ask an administrator to change the values of the chart ray-team"
---
{{ include "ray-team.binding" $policy }}

{{- /*
Each limit refuses only what is worse than in the stored object. So an object that is older than a limit can still be
scaled down, suspended and deleted.
*/}}
{{- $policy := dict "root" . "purpose" "limits" }}
{{- $limits := .Values.limits }}
{{- $images := $limits.images | default (list "*") }}
{{- $defaultAccount := (.Values.defaults | default dict).serviceAccount | default "default" }}
{{- $accounts := $limits.serviceAccounts | default list | concat (list "default" $defaultAccount) | uniq }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "ray-team.policyName" $policy }}
  labels: {{- include "ray-team.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints: {{- include "ray-team.matchConstraints" . | nindent 4 }}
  matchConditions:
    - name: something-limited-is-new
      expression: >-
        oldObject == null ||
        dyn(object).?spec.orValue({}) != dyn(oldObject).?spec.orValue({}) ||
        object.metadata.?annotations[?'ray.io/ippr'] != oldObject.metadata.?annotations[?'ray.io/ippr']
    # The parent was admitted with this spec. A new limit must not cost an older service its failover.
    - name: not-made-by-the-operator
      expression: |-
        oldObject != null || !({{ include "ray-team.isOperatorsChild" . | indent 8 | trim }})
  variables:
    - name: forever
      expression: "9223372036854775807"
    # Those of Kubernetes' baseline standard, and what RDMA and py-spy need.
    - name: safeCapabilities
      expression: >-
        ['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP',
        'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT', 'IPC_LOCK', 'SYS_PTRACE']
    {{- include "ray-team.measures" (dict "prefix" "new" "object" "object") | nindent 4 }}
    {{- include "ray-team.measures" (dict "prefix" "old" "object" "oldObject") | nindent 4 }}
    - name: refusedImages
      expression: >-
        variables.newImages.map(images, images.filter(image,
          image != '' &&
          !image.matches(r'{{ include "ray-team.regex" $images }}') &&
          !variables.oldImages.exists(oldImages, image in oldImages)
        )).filter(images, size(images) > 0)
    - name: refusedAccounts
      expression: >-
        variables.newAccounts.filter(account,
          account != '' &&
          !account.matches(r'{{ include "ray-team.regex" $accounts }}') &&
          !(account in variables.oldAccounts))
    - name: refusedHostAccess
      expression: variables.newHostAccess.filter(field, !(field in variables.oldHostAccess))
  validations:
    - expression: size(variables.refusedImages) == 0
      reason: Forbidden
      message: "limits.images: an image is not allowed: use one that matches {{ join ", " $images }}"
      messageExpression: >-
        'limits.images: the image ' + string(variables.refusedImages[0][0]) + ' is not allowed: ' +
        'use one that matches {{ join ", " $images }}'

    {{- if not (has "*" $images) }}

    - expression: "!variables.newPatchesPods || variables.oldPatchesPods"
      reason: Forbidden
      message: "limits.images: the annotation ray.io/ippr would let the head change any pod's image: remove it"
    {{- end }}

    - expression: size(variables.refusedAccounts) == 0
      reason: Forbidden
      message: "limits.serviceAccounts: a serviceAccountName is not allowed: use one of {{ join ", " $accounts }}"
      messageExpression: >-
        'limits.serviceAccounts: the serviceAccountName ' + string(variables.refusedAccounts[0]) + ' is not allowed: ' +
        'use one of {{ join ", " $accounts }}'

    {{- if not $limits.hostAccess }}

    - expression: size(variables.refusedHostAccess) == 0
      reason: Forbidden
      messageExpression: >-
        'limits.hostAccess: this team may not reach outside its namespace: remove ' +
        variables.refusedHostAccess.join(', ')
    {{- end }}

    {{- if not (kindIs "invalid" $limits.maxWorkers) }}

    - expression: variables.newWorkers <= {{ int $limits.maxWorkers }}.0 || variables.newWorkers <= variables.oldWorkers
      reason: Forbidden
      messageExpression: >-
        'limits.maxWorkers: the cluster ' +
        (variables.newWorkers < 2147483647.0 ? 'can have ' + string(int(variables.newWorkers)) : 'has no maximum of') +
        ' workers, and the limit is {{ int $limits.maxWorkers }}: ' +
        'lower replicas or numOfHosts, or with the autoscaler maxReplicas'

    - expression: >-
        variables.newWarmWorkers <= {{ int $limits.maxWorkers }}.0 || variables.newWarmWorkers <= variables.oldWarmWorkers
      reason: Forbidden
      message: >-
        limits.maxWorkers: the pool would keep more than {{ int $limits.maxWorkers }} workers warm: lower its size, or the
        replicas of its template
    {{- end }}

    {{- if not (kindIs "invalid" $limits.maxGPUs) }}

    - expression: variables.newGPUs <= {{ int $limits.maxGPUs }}.0 || variables.newGPUs <= variables.oldGPUs
      reason: Forbidden
      messageExpression: >-
        'limits.maxGPUs: the cluster ' +
        (variables.newGPUs < 2147483647.0 ? 'can have ' + string(int(variables.newGPUs)) : 'has no maximum of') +
        ' GPUs, and the limit is {{ int $limits.maxGPUs }}: ' +
        'lower the GPUs of each pod or replicas, or with the autoscaler maxReplicas'

    - expression: >-
        variables.newWarmGPUs <= {{ int $limits.maxGPUs }}.0 || variables.newWarmGPUs <= variables.oldWarmGPUs
      reason: Forbidden
      message: >-
        limits.maxGPUs: the pool would keep more than {{ int $limits.maxGPUs }} GPUs warm: lower its size, or the GPUs
        or replicas of its template
    {{- end }}

    {{- if $limits.requireTLS }}

    - expression: "!variables.newLacksTLS || variables.oldLacksTLS"
      reason: Forbidden
      message: "limits.requireTLS: the cluster has no TLS: set tlsOptions.enabled to true"
    {{- end }}

    {{- if $limits.requireToken }}

    - expression: "!variables.newLacksToken || variables.oldLacksToken"
      reason: Forbidden
      message: "limits.requireToken: the cluster has no token: set authOptions.mode to token, and leave RAY_AUTH_MODE unset"
    {{- end }}

    {{- with int $limits.maxIdleSeconds }}

    - expression: variables.newIdleTime <= {{ . }} || variables.newIdleTime <= variables.oldIdleTime
      reason: Forbidden
      message: "limits.maxIdleSeconds: the cluster can stay idle for too long: set idlePolicy.after to at most {{ duration (toString .) }}"

    - expression: variables.newTimeWarm <= {{ . }} || variables.newTimeWarm <= variables.oldTimeWarm
      reason: Forbidden
      message: "limits.maxIdleSeconds: the pool's clusters can stay idle for too long: set shrinkAfterSeconds to at most {{ . }}"

    - expression: variables.newTimeKept <= {{ . }} || variables.newTimeKept <= variables.oldTimeKept
      reason: Forbidden
      message: >-
        limits.maxIdleSeconds: the job's cluster can stay for too long after the job: set shutdownAfterJobFinishes to
        true and ttlSecondsAfterFinished to at most {{ . }}, and remove any deletionStrategy
    {{- end }}

    {{- with int $limits.maxDeadlineSeconds }}

    - expression: variables.newDeadline <= {{ . }} || variables.newDeadline <= variables.oldDeadline
      reason: Forbidden
      message: "limits.maxDeadlineSeconds: the job can run for too long: set activeDeadlineSeconds to at most {{ . }}"
    {{- end }}
---
{{ include "ray-team.binding" $policy }}

{{/*
The policy's variables: what an object asks for, whatever its kind. They are written twice, for the new object with
the prefix `new` and for the stored one with `old`. CEL computes only those that a limit reads.
An object that is sent as v1alpha1 has no schema: it lacks defaults, and can have nulls and fields of other kinds.
*/}}
{{- define "ray-team.measures" -}}
{{- $v := print "variables." .prefix -}}
- name: {{ .prefix }}Spec
  expression: "{{ .object }} == null ? dyn({}) : dyn({{ .object }}).?spec.orValue({})"
- name: {{ .prefix }}Job
  expression: "request.kind.kind == 'RayCronJob' ? {{ $v }}Spec.?jobTemplate.orValue({}) : {{ $v }}Spec"
- name: {{ .prefix }}IsJob
  expression: "request.kind.kind in ['RayJob', 'RayCronJob'] && {{ .object }} != null"
- name: {{ .prefix }}UsesPool
  expression: >-
    {{ $v }}Job.?clusterSelector[?'heliostat.ray.io/pool'].orValue('') != '' &&
    {{ $v }}Job.?clusterSelector[?'ray.io/cluster'].orValue('') == ''
- name: {{ .prefix }}Cluster
  expression: >-
    request.kind.kind == 'RayCluster' ? {{ $v }}Spec
    : request.kind.kind == 'RayService' ? {{ $v }}Spec.?rayClusterConfig.orValue({})
    : {{ $v }}Job.?rayClusterSpec.orValue({})
- name: {{ .prefix }}HasCluster
  expression: has({{ $v }}Cluster.headGroupSpec)
- name: {{ .prefix }}Groups
  expression: dyn({{ $v }}Cluster.?workerGroupSpecs.orValue([]))

# The containers that the operator adds from options are listed as the containers of one more pod.
- name: {{ .prefix }}OtherPods
  expression: >-
    dyn([
      dyn({{ $v }}Cluster.?headGroupSpec.?template.?spec.orValue({})),
      dyn({{ $v }}Job.?submitterPodTemplate.?spec.orValue({})),
      dyn({'containers': [
        {{ $v }}Cluster.?autoscalerOptions.orValue({}),
        {{ $v }}Cluster.?historyServerOptions.?collectorOptions.orValue({})
      ]})
    ])
- name: {{ .prefix }}Pods
  expression: dyn({{ $v }}Groups.map(group, group.?template.?spec.orValue({})) + {{ $v }}OtherPods)
# A list for each pod. Kubernetes 1.30 cannot flatten lists.
- name: {{ .prefix }}Containers
  expression: dyn({{ $v }}Pods.map(pod, pod.?containers.orValue([]) + pod.?initContainers.orValue([])))
- name: {{ .prefix }}Services
  expression: >-
    dyn([
      {{ $v }}Cluster.?headGroupSpec.?headService.?spec.orValue({}),
      {{ $v }}Spec.?serveService.?spec.orValue({})
    ])

- name: {{ .prefix }}Images
  expression: >-
    dyn({{ $v }}Containers.map(containers, containers.map(container, container.?image.orValue(''))) +
    {{ $v }}Pods.map(pod, pod.?volumes.orValue([]).map(volume, volume.?image.?reference.orValue(''))))
# This annotation gives the head the right to patch pods, and so to change their images.
- name: {{ .prefix }}PatchesPods
  expression: >-
    {{ .object }} != null && (
      {{ .object }}.metadata.?annotations[?'ray.io/ippr'].hasValue() ||
      {{ $v }}Spec.?jobMetadata.?annotations[?'ray.io/ippr'].hasValue() ||
      {{ $v }}Spec.?clusterMetadata.?annotations[?'ray.io/ippr'].hasValue()
    )
- name: {{ .prefix }}Accounts
  expression: >-
    dyn({{ $v }}Pods.map(pod, pod.?serviceAccountName.orValue('')) +
    {{ $v }}Pods.map(pod, pod.?serviceAccount.orValue('')))

# The names of the fields that reach outside the namespace. Empty strings stand for those that are not used.
- name: {{ .prefix }}HostAccess
  expression: >-
    [
      {{ $v }}Pods.exists(pod, pod.?hostNetwork.orValue(false)) ? 'hostNetwork' : '',
      {{ $v }}Pods.exists(pod, pod.?hostPID.orValue(false)) ? 'hostPID' : '',
      {{ $v }}Pods.exists(pod, pod.?hostIPC.orValue(false)) ? 'hostIPC' : '',
      {{ $v }}Pods.exists(pod, pod.?volumes.orValue([]).exists(volume, has(volume.hostPath))) ? 'hostPath' : '',
      {{ $v }}Containers.exists(containers, containers.exists(container,
        container.?ports.orValue([]).exists(port, port.?hostPort.orValue(0) != 0))) ? 'hostPort' : '',
      {{ $v }}Containers.exists(containers, containers.exists(container,
        container.?securityContext.?privileged.orValue(false))) ? 'privileged' : '',
      {{ $v }}Containers.exists(containers, containers.exists(container,
        container.?securityContext.?capabilities.?add.orValue([]).exists(name, !(name in variables.safeCapabilities))))
        ? 'capabilities.add' : '',
      {{ $v }}Pods.exists(pod, pod.?priorityClassName.orValue('').startsWith('system-')) ? 'priorityClassName' : '',
      {{ $v }}Services.exists(service, size(service.?externalIPs.orValue([])) > 0) ? 'externalIPs' : '',
      {{ $v }}Services.exists(service, has(service.externalName)) ? 'externalName' : ''
    ].filter(field, field != '')

# Each group's pod spec, the most pods that it can have, and those that it starts with. They are doubles, because the
# products overflow an int.
- name: {{ .prefix }}Sizes
  expression: >-
    dyn({{ $v }}Groups.map(group, {
      'pod': dyn(group.?template.?spec.orValue({})),
      'count': dyn(double(
        [
          {{ $v }}Cluster.?enableInTreeAutoscaling.orValue(false) ? 2147483647
          : [int(group.?replicas.orValue(0)), int(group.?minReplicas.orValue(0))].max(),
          int(group.?maxReplicas.orValue(2147483647))
        ].min()
      ) * double(group.?numOfHosts.orValue(1))),
      'atStart': dyn(double(
        [
          [0, int(group.?replicas.orValue(0)), int(group.?minReplicas.orValue(0))].max(),
          int(group.?maxReplicas.orValue(2147483647))
        ].min()
      ) * double(group.?numOfHosts.orValue(1)))
    }).filter(size, size.count > 0.0))
- name: {{ .prefix }}Workers
  expression: ([0.0] + {{ $v }}Sizes.map(size, double(size.count))).sum()
- name: {{ .prefix }}GPUs
  expression: |-
    {{- include "ray-team.countGPUs" (dict "v" $v "pods" "count") | nindent 4 }}

# What a pool keeps warm. No autoscaler grows a cluster that has no job.
- name: {{ .prefix }}PoolSize
  expression: "request.kind.kind == 'RayClusterPool' ? double({{ $v }}Spec.?size.orValue(0)) : 0.0"
- name: {{ .prefix }}WarmWorkers
  expression: "{{ $v }}PoolSize * ([0.0] + {{ $v }}Sizes.map(size, double(size.atStart))).sum()"
- name: {{ .prefix }}WarmGPUs
  expression: |-
    {{ $v }}PoolSize == 0.0 ? 0.0 : {{ $v }}PoolSize *
    {{- include "ray-team.countGPUs" (dict "v" $v "pods" "atStart") | nindent 4 }}

- name: {{ .prefix }}LacksTLS
  expression: "{{ $v }}HasCluster && !{{ $v }}Cluster.?tlsOptions.?enabled.orValue(false)"
# A container's own RAY_AUTH_MODE wins over authOptions.
- name: {{ .prefix }}LacksToken
  expression: >-
    {{ $v }}HasCluster && (
      {{ $v }}Cluster.?authOptions.orValue(null) == null ||
      {{ $v }}Cluster.authOptions.?mode.orValue('token') == 'disabled' ||
      {{ $v }}Containers.exists(containers, containers.exists(container, container.?env.orValue([]).exists(variable,
        variable.name == 'RAY_AUTH_MODE' && variable.?value.orValue('') != 'token')))
    )

# These four are in seconds, and 0 for an object that they do not apply to.
- name: {{ .prefix }}IdleTime
  expression: >-
    request.kind.kind != 'RayCluster' || !{{ $v }}HasCluster ? 0
    : has({{ $v }}Spec.idlePolicy) ? duration({{ $v }}Spec.idlePolicy.after).getSeconds()
    : variables.forever
- name: {{ .prefix }}TimeWarm
  expression: >-
    request.kind.kind != 'RayClusterPool' || {{ .object }} == null ? 0
    : int({{ $v }}Spec.?shrinkAfterSeconds.orValue(variables.forever))
- name: {{ .prefix }}TimeKept
  expression: >-
    !{{ $v }}IsJob || !(has({{ $v }}Job.rayClusterSpec) || {{ $v }}UsesPool) ? 0
    : !({{ $v }}Job.?shutdownAfterJobFinishes.orValue(false) || {{ $v }}UsesPool) ? variables.forever
    : has({{ $v }}Job.deletionStrategy) ? variables.forever
    : int({{ $v }}Job.?ttlSecondsAfterFinished.orValue(0))
- name: {{ .prefix }}Deadline
  expression: >-
    !{{ $v }}IsJob ? 0
    : int({{ $v }}Job.?activeDeadlineSeconds.orValue(variables.forever))
{{- end -}}

{{/*
The GPUs of one cluster, with as many pods of each group as a field of Sizes says. An extended resource always has a
limit, and any request equals it.
*/}}
{{- define "ray-team.countGPUs" -}}
({{ .v }}Sizes + {{ .v }}OtherPods.map(pod, {'pod': dyn(pod), '{{ .pods }}': dyn(1.0)})).map(size,
  double(size.{{ .pods }}) * ([0.0] +
    (size.pod.?containers.orValue([]) + size.pod.?initContainers.orValue([])).map(container, ([0.0] +
      container.?resources.?limits.orValue({})
        .filter(name, name.endsWith('gpu') || name.startsWith('nvidia.com/mig-'))
        .map(name, quantity(string(container.resources.limits[name])).asApproximateFloat())
        .filter(amount, amount > 0.0)
    ).sum())
  ).sum()
).sum()
{{- end -}}

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: raycronjobs.ray.io
spec:
  group: ray.io
  names:
    categories:
    - all
    kind: RayCronJob
    listKind: RayCronJobList
    plural: raycronjobs
    singular: raycronjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: schedule
      type: string
    - jsonPath: .spec.timeZone
      name: timezone
      type: string
    - jsonPath: .status.lastScheduleTime
      name: last schedule
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: age
      type: date
    - jsonPath: .spec.suspend
      name: suspend
      type: boolean
    - jsonPath: .status.nextScheduleTime
      name: next run
      type: string
    - jsonPath: .status.lastResult.outcome
      name: last result
      type: string
    - jsonPath: .metadata.annotations.heliostat\.ray\.io/owner
      name: owner
      priority: 1
      type: string
    - jsonPath: .status.lastResult.jobName
      name: last job
      priority: 1
      type: string
    - jsonPath: .status.lastResult.reason
      name: last reason
      priority: 1
      type: string
    - jsonPath: .status.lastResult.endTime
      name: last ended
      priority: 1
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: RayCronJob creates RayJobs on a schedule.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what the user asks for.
            properties:
              concurrencyPolicy:
                description: 'ConcurrencyPolicy says what a tick does while an earlier
                  job is active: run beside it (Allow, the default), wait for it (Forbid)
                  or delete it (Replace).'
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
              failedJobsHistoryLimit:
                description: FailedJobsHistoryLimit is how many failed RayJobs to
                  keep. The default is all.
                format: int32
                minimum: 0
                type: integer
              jobMetadata:
                description: JobMetadata is put on each RayJob, as to name a Kueue
                  queue.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of each RayJob.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of each RayJob.
                    type: object
                type: object
              jobTemplate:
                description: JobTemplate is the spec of each RayJob.
                properties:
                  activeDeadlineSeconds:
                    description: ActiveDeadlineSeconds fails an attempt that takes
                      longer, counted from status.startTime.
                    format: int32
                    type: integer
                  backoffLimit:
                    default: 0
                    description: BackoffLimit is the number of further attempts after
                      a failure, each on a new cluster.
                    format: int32
                    type: integer
                  clusterSelector:
                    additionalProperties:
                      type: string
                    description: ClusterSelector names an existing RayCluster to run
                      on, under the key ray.io/cluster, or a RayClusterPool to take
                      a cluster from, under the key heliostat.ray.io/pool.
                    type: object
                  deletionStrategy:
                    description: DeletionStrategy says what is deleted after each
                      outcome, and when.
                    properties:
                      deletionRules:
                        description: DeletionRules each fire at their own time after
                          the job has ended.
                        items:
                          properties:
                            condition:
                              description: Condition is when to delete it.
                              properties:
                                jobDeploymentStatus:
                                  description: JobDeploymentStatus matches any failure
                                    of the RayJob, a deadline included.
                                  enum:
                                  - Failed
                                  type: string
                                jobStatus:
                                  description: JobStatus matches Ray's verdict.
                                  enum:
                                  - SUCCEEDED
                                  - FAILED
                                  type: string
                                ttlSeconds:
                                  default: 0
                                  description: TTLSeconds is the delay after status.endTime.
                                  format: int32
                                  minimum: 0
                                  type: integer
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of jobStatus and jobDeploymentStatus
                                rule: has(self.jobStatus) != has(self.jobDeploymentStatus)
                            policy:
                              description: Policy is what to delete.
                              enum:
                              - DeleteCluster
                              - DeleteWorkers
                              - DeleteSelf
                              - DeleteNone
                              type: string
                          required:
                          - condition
                          - policy
                          type: object
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      onFailure:
                        description: OnFailure applies when the job failed. Prefer
                          deletionRules.
                        properties:
                          policy:
                            description: Policy is what to delete.
                            enum:
                            - DeleteCluster
                            - DeleteWorkers
                            - DeleteSelf
                            - DeleteNone
                            type: string
                        type: object
                      onSuccess:
                        description: OnSuccess applies when the job succeeded. Prefer
                          deletionRules.
                        properties:
                          policy:
                            description: Policy is what to delete.
                            enum:
                            - DeleteCluster
                            - DeleteWorkers
                            - DeleteSelf
                            - DeleteNone
                            type: string
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set either deletionRules, or both onSuccess and onFailure
                      rule: 'has(self.deletionRules) ? !has(self.onSuccess) && !has(self.onFailure)
                        : has(self.onSuccess) && has(self.onFailure)'
                  entrypoint:
                    description: Entrypoint is the job's shell command.
                    type: string
                  entrypointNumCpus:
                    description: EntrypointNumCpus is the number of CPUs reserved
                      for the driver.
                    type: number
                  entrypointNumGpus:
                    description: EntrypointNumGpus is the number of GPUs reserved
                      for the driver.
                    type: number
                  entrypointResources:
                    description: EntrypointResources is a JSON object of other Ray
                      resources reserved for the driver.
                    type: string
                  envSecret:
                    description: EnvSecret names a Secret of type heliostat.ray.io/env,
                      whose entries are added to the runtime environment's env_vars
                      as the job is submitted. It needs HTTPMode.
                    type: string
                  failurePolicy:
                    description: FailurePolicy gives disruptions a limit of their
                      own, and can end the job at once on chosen exit codes.
                    properties:
                      disruptionLimit:
                        description: 'DisruptionLimit is the number of further attempts
                          after disruptions: an eviction, a preemption, a lost node,
                          or a deleted head or cluster. They then use up none of backoffLimit.
                          Without it, they count as any failure does.'
                        format: int32
                        minimum: 0
                        type: integer
                      rules:
                        description: Rules judge the driver's exit code, unless the
                          attempt was disrupted. The first that matches decides.
                        items:
                          properties:
                            action:
                              description: Action is FailJob, which makes no further
                                attempt, or Count, which retries within backoffLimit
                                as usual.
                              enum:
                              - FailJob
                              - Count
                              type: string
                            onExitCodes:
                              description: OnExitCodes are the exit codes that the
                                rule matches.
                              properties:
                                operator:
                                  description: Operator is In or NotIn.
                                  enum:
                                  - In
                                  - NotIn
                                  type: string
                                values:
                                  description: Values are exit codes as Ray reports
                                    them in status.rayJobInfo.exitCode.
                                  items:
                                    format: int32
                                    type: integer
                                  maxItems: 255
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - operator
                              - values
                              type: object
                          required:
                          - action
                          - onExitCodes
                          type: object
                        maxItems: 20
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  jobId:
                    description: JobID is the job's submission id in Ray. The default
                      is a new one for each attempt.
                    type: string
                  managedBy:
                    description: 'ManagedBy names the controller in charge: ray.io/kuberay-operator
                      (this operator, the default) or kueue.x-k8s.io/multikueue, with
                      which this operator leaves the object alone. Immutable.'
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                      rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                    - message: 'managedBy is immutable: create a new object to change
                        it'
                      rule: self == oldSelf
                  metadata:
                    additionalProperties:
                      type: string
                    description: Metadata is stored with the job in Ray.
                    type: object
                  output:
                    description: Output brings back the files that the job writes
                      to the directory in HELIOSTAT_OUTPUT_DIR. {} turns it on.
                    properties:
                      keepSeconds:
                        description: KeepSeconds is how long a deletion waits for
                          a client to fetch an output that it would destroy, such
                          as one that is too large to save. The default is 600.
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                    type: object
                  preRunningDeadlineSeconds:
                    description: PreRunningDeadlineSeconds fails an attempt that takes
                      longer to reach Running.
                    format: int32
                    minimum: 1
                    type: integer
                  rayClusterSpec:
                    description: RayClusterSpec is the cluster that is created for
                      each attempt.
                    properties:
                      authOptions:
                        description: AuthOptions makes Ray demand a token from every
                          client.
                        properties:
                          enableK8sTokenAuth:
                            description: EnableK8sTokenAuth makes Ray accept Kubernetes
                              service account tokens in place of a shared one. It
                              needs Ray 2.55, and RBAC that you supply.
                            type: boolean
                          mode:
                            description: Mode is token (the default, which needs Ray
                              2.52) or disabled.
                            enum:
                            - disabled
                            - token
                            type: string
                          secretName:
                            description: SecretName is a Secret of yours with the
                              key auth_token. Without it a token is generated, in
                              a Secret named after the cluster.
                            type: string
                        type: object
                      autoscalerOptions:
                        description: AutoscalerOptions tunes the autoscaler and its
                          container.
                        properties:
                          args:
                            description: Args replaces the container's arguments.
                            items:
                              type: string
                            type: array
                          command:
                            description: Command replaces the container's command.
                            items:
                              type: string
                            type: array
                          env:
                            description: Env is appended to the container's environment.
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          default: ""
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fileKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        optional:
                                          default: false
                                          type: boolean
                                        path:
                                          type: string
                                        volumeName:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      - volumeName
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          default: ""
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          envFrom:
                            description: EnvFrom is appended to the container's environment
                              sources.
                            items:
                              properties:
                                configMapRef:
                                  properties:
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                                prefix:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            type: array
                          idleTimeoutSeconds:
                            description: IdleTimeoutSeconds is how long a worker may
                              idle before it is removed. Ray's default is 60.
                            format: int32
                            type: integer
                          image:
                            description: Image replaces the container's image, which
                              is otherwise the head's.
                            type: string
                          imagePullPolicy:
                            description: ImagePullPolicy replaces IfNotPresent.
                            type: string
                          resources:
                            description: Resources replaces the container's 500m CPU
                              and 512Mi of memory.
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          securityContext:
                            description: SecurityContext replaces the container's,
                              which otherwise has the restrictions of the head's Ray
                              container.
                            properties:
                              allowPrivilegeEscalation:
                                type: boolean
                              appArmorProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              capabilities:
                                properties:
                                  add:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  drop:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              privileged:
                                type: boolean
                              procMount:
                                type: string
                              readOnlyRootFilesystem:
                                type: boolean
                              runAsGroup:
                                format: int64
                                type: integer
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                format: int64
                                type: integer
                              seLinuxOptions:
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                                type: object
                              seccompProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              windowsOptions:
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                                type: object
                            type: object
                          upscalingMode:
                            description: UpscalingMode Conservative limits the pending
                              workers to the number running. Default and Aggressive
                              set no limit.
                            enum:
                            - Default
                            - Aggressive
                            - Conservative
                            type: string
                          version:
                            description: 'Version of the autoscaler. If unset Ray
                              chooses: v2 from Ray 2.47.'
                            enum:
                            - v1
                            - v2
                            type: string
                          volumeMounts:
                            description: VolumeMounts is appended to the container's
                              mounts.
                            items:
                              properties:
                                bindMountOptions:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: set
                                mountPath:
                                  type: string
                                mountPropagation:
                                  type: string
                                name:
                                  type: string
                                readOnly:
                                  type: boolean
                                recursiveReadOnly:
                                  type: string
                                subPath:
                                  type: string
                                subPathExpr:
                                  type: string
                              required:
                              - mountPath
                              - name
                              type: object
                            type: array
                        type: object
                      disruptionBudget:
                        description: DisruptionBudget protects the pods from evictions,
                          such as a node's drain. Left empty, it refuses the head's
                          eviction and allows one pod of each worker group at a time.
                        properties:
                          maxUnavailable:
                            anyOf:
                            - type: integer
                            - type: string
                            description: MaxUnavailable is how many pods of each worker
                              group may be unready before evictions are refused, as
                              a number or a percentage. The default is 1.
                            x-kubernetes-int-or-string: true
                          protectHead:
                            description: ProtectHead refuses the eviction of a ready
                              head. The default is true.
                            type: boolean
                          workerGroups:
                            description: WorkerGroups overrides maxUnavailable for
                              single groups.
                            items:
                              properties:
                                groupName:
                                  description: GroupName is the group's name in workerGroupSpecs.
                                  type: string
                                maxUnavailable:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: MaxUnavailable is a number of pods
                                    or a percentage.
                                  x-kubernetes-int-or-string: true
                              required:
                              - groupName
                              - maxUnavailable
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - groupName
                            x-kubernetes-list-type: map
                        type: object
                      enableInTreeAutoscaling:
                        description: EnableInTreeAutoscaling runs Ray's autoscaler
                          in the head pod. It then owns each group's replicas and
                          scaleStrategy.
                        type: boolean
                      gcsFaultToleranceOptions:
                        description: GcsFaultToleranceOptions keeps the cluster's
                          metadata outside the head pod, so that it outlives it.
                        properties:
                          backend:
                            description: Backend is redis (the default) or rocksdb
                              on a volume. Immutable.
                            enum:
                            - redis
                            - rocksdb
                            type: string
                            x-kubernetes-validations:
                            - message: 'backend is immutable: create a new cluster
                                to change it'
                              rule: self == oldSelf
                          cleanupResources:
                            description: CleanupResources replaces the 200m CPU and
                              256Mi of memory of the Job that removes a deleted cluster's
                              keys from Redis.
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          externalStorageNamespace:
                            description: ExternalStorageNamespace keeps this cluster's
                              Redis keys apart. The default is the cluster's UID.
                            type: string
                          redisAddress:
                            description: RedisAddress is host:port, or a redis://
                              or rediss:// URL.
                            type: string
                          redisPassword:
                            description: RedisPassword is that user's password.
                            properties:
                              value:
                                description: Value is the credential in plain text.
                                  Prefer valueFrom.
                                type: string
                              valueFrom:
                                description: ValueFrom reads the credential from a
                                  Secret or another source.
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        default: ""
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fileKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      optional:
                                        default: false
                                        type: boolean
                                      path:
                                        type: string
                                      volumeName:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    - volumeName
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        default: ""
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                            type: object
                          redisUsername:
                            description: RedisUsername is the user to log in to Redis
                              as.
                            properties:
                              value:
                                description: Value is the credential in plain text.
                                  Prefer valueFrom.
                                type: string
                              valueFrom:
                                description: ValueFrom reads the credential from a
                                  Secret or another source.
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        default: ""
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fileKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      optional:
                                        default: false
                                        type: boolean
                                      path:
                                        type: string
                                      volumeName:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    - volumeName
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        default: ""
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                            type: object
                          storage:
                            description: Storage is the volume of the rocksdb backend.
                            properties:
                              accessModes:
                                description: AccessModes of the created claim. The
                                  default is ReadWriteOnce.
                                items:
                                  type: string
                                type: array
                              claimName:
                                description: ClaimName is an existing claim to use.
                                  Without it <cluster>-gcs-pvc is created.
                                type: string
                              deletionPolicy:
                                description: DeletionPolicy says whether the created
                                  claim goes with the cluster (the default) or stays.
                                enum:
                                - DeleteWithCluster
                                - Retain
                                type: string
                              size:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Size of the created claim. The default
                                  is 1Gi.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              storageClassName:
                                description: StorageClassName of the created claim.
                                  The default is the Kubernetes cluster's.
                                type: string
                              subPath:
                                description: SubPath is the directory of the volume
                                  to use.
                                type: string
                            type: object
                        type: object
                      headGroupSpec:
                        description: HeadGroupSpec describes the head pod and its
                          Service.
                        properties:
                          enableIngress:
                            description: EnableIngress exposes Ray's dashboard outside
                              the Kubernetes cluster.
                            type: boolean
                          headService:
                            description: HeadService is the starting point of the
                              head Service. Its selector and namespace are replaced.
                            properties:
                              apiVersion:
                                type: string
                              kind:
                                type: string
                              metadata:
                                properties:
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  finalizers:
                                    items:
                                      type: string
                                    type: array
                                  labels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                type: object
                              spec:
                                properties:
                                  allocateLoadBalancerNodePorts:
                                    type: boolean
                                  clusterIP:
                                    type: string
                                  clusterIPs:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  externalIPs:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  externalName:
                                    type: string
                                  externalTrafficPolicy:
                                    type: string
                                  healthCheckNodePort:
                                    format: int32
                                    type: integer
                                  internalTrafficPolicy:
                                    type: string
                                  ipFamilies:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  ipFamilyPolicy:
                                    type: string
                                  loadBalancerClass:
                                    type: string
                                  loadBalancerIP:
                                    type: string
                                  loadBalancerSourceRanges:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  ports:
                                    items:
                                      properties:
                                        appProtocol:
                                          type: string
                                        name:
                                          type: string
                                        nodePort:
                                          format: int32
                                          type: integer
                                        port:
                                          format: int32
                                          type: integer
                                        protocol:
                                          default: TCP
                                          type: string
                                        targetPort:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - port
                                    - protocol
                                    x-kubernetes-list-type: map
                                  publishNotReadyAddresses:
                                    type: boolean
                                  selector:
                                    additionalProperties:
                                      type: string
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  sessionAffinity:
                                    type: string
                                  sessionAffinityConfig:
                                    properties:
                                      clientIP:
                                        properties:
                                          timeoutSeconds:
                                            format: int32
                                            type: integer
                                        type: object
                                    type: object
                                  trafficDistribution:
                                    type: string
                                  type:
                                    type: string
                                type: object
                              status:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                          ingressConfig:
                            description: IngressConfig is another spelling of ingressOptions.
                              Set only one of the two.
                            properties:
                              gateway:
                                description: Gateway asks for a Gateway API HTTPRoute
                                  on that Gateway, in place of an Ingress.
                                properties:
                                  name:
                                    description: Name of the Gateway.
                                    minLength: 1
                                    type: string
                                  namespace:
                                    description: Namespace of the Gateway. The default
                                      is the cluster's.
                                    type: string
                                  sectionName:
                                    description: SectionName is one listener of the
                                      Gateway. The default is all that allow the route.
                                    type: string
                                required:
                                - name
                                type: object
                              host:
                                description: Host is the name to answer for. The default
                                  is any.
                                type: string
                              path:
                                description: Path is the path to answer for. The default
                                  is /.
                                type: string
                              pathType:
                                description: PathType is how path is matched. The
                                  default is Prefix.
                                enum:
                                - Exact
                                - Prefix
                                - ImplementationSpecific
                                type: string
                              tls:
                                description: TLS makes the ingress controller serve
                                  HTTPS.
                                items:
                                  properties:
                                    hosts:
                                      description: Hosts are the names that the certificate
                                        is for.
                                      items:
                                        type: string
                                      type: array
                                    secretName:
                                      description: SecretName is the Secret with the
                                        certificate and its key.
                                      type: string
                                  type: object
                                type: array
                            type: object
                          ingressOptions:
                            description: IngressOptions shapes what enableIngress
                              creates.
                            properties:
                              gateway:
                                description: Gateway asks for a Gateway API HTTPRoute
                                  on that Gateway, in place of an Ingress.
                                properties:
                                  name:
                                    description: Name of the Gateway.
                                    minLength: 1
                                    type: string
                                  namespace:
                                    description: Namespace of the Gateway. The default
                                      is the cluster's.
                                    type: string
                                  sectionName:
                                    description: SectionName is one listener of the
                                      Gateway. The default is all that allow the route.
                                    type: string
                                required:
                                - name
                                type: object
                              host:
                                description: Host is the name to answer for. The default
                                  is any.
                                type: string
                              path:
                                description: Path is the path to answer for. The default
                                  is /.
                                type: string
                              pathType:
                                description: PathType is how path is matched. The
                                  default is Prefix.
                                enum:
                                - Exact
                                - Prefix
                                - ImplementationSpecific
                                type: string
                              tls:
                                description: TLS makes the ingress controller serve
                                  HTTPS.
                                items:
                                  properties:
                                    hosts:
                                      description: Hosts are the names that the certificate
                                        is for.
                                      items:
                                        type: string
                                      type: array
                                    secretName:
                                      description: SecretName is the Secret with the
                                        certificate and its key.
                                      type: string
                                  type: object
                                type: array
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels are set both on the Ray node and on
                              the pod.
                            type: object
                          rayStartParams:
                            additionalProperties:
                              type: string
                            description: RayStartParams are flags for `ray start`,
                              without their dashes. Values reach the shell as written,
                              except that a JSON object or array is quoted.
                            type: object
                          resources:
                            additionalProperties:
                              type: string
                            description: Resources are the Ray resources that the
                              node offers (CPU, GPU, memory or any custom name), as
                              Kubernetes quantities. What is left out is read from
                              the container's limits.
                            type: object
                          serviceType:
                            description: ServiceType is the type of the head Service.
                              Empty or ClusterIP gives a headless Service.
                            type: string
                          template:
                            description: Template is the head pod. Its first container
                              runs Ray.
                            properties:
                              metadata:
                                properties:
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  finalizers:
                                    items:
                                      type: string
                                    type: array
                                  labels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                type: object
                              spec:
                                properties:
                                  activeDeadlineSeconds:
                                    format: int64
                                    type: integer
                                  affinity:
                                    properties:
                                      nodeAffinity:
                                        properties:
                                          preferredDuringSchedulingIgnoredDuringExecution:
                                            items:
                                              properties:
                                                preference:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchFields:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                weight:
                                                  format: int32
                                                  type: integer
                                              required:
                                              - preference
                                              - weight
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          requiredDuringSchedulingIgnoredDuringExecution:
                                            properties:
                                              nodeSelectorTerms:
                                                items:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchFields:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - nodeSelectorTerms
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                      podAffinity:
                                        properties:
                                          preferredDuringSchedulingIgnoredDuringExecution:
                                            items:
                                              properties:
                                                podAffinityTerm:
                                                  properties:
                                                    labelSelector:
                                                      properties:
                                                        matchExpressions:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              operator:
                                                                type: string
                                                              values:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            required:
                                                            - key
                                                            - operator
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        matchLabels:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    matchLabelKeys:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    mismatchLabelKeys:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    namespaceSelector:
                                                      properties:
                                                        matchExpressions:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              operator:
                                                                type: string
                                                              values:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            required:
                                                            - key
                                                            - operator
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        matchLabels:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    namespaces:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    topologyKey:
                                                      type: string
                                                  required:
                                                  - topologyKey
                                                  type: object
                                                weight:
                                                  format: int32
                                                  type: integer
                                              required:
                                              - podAffinityTerm
                                              - weight
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          requiredDuringSchedulingIgnoredDuringExecution:
                                            items:
                                              properties:
                                                labelSelector:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                matchLabelKeys:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                mismatchLabelKeys:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                namespaceSelector:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                namespaces:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                topologyKey:
                                                  type: string
                                              required:
                                              - topologyKey
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        type: object
                                      podAntiAffinity:
                                        properties:
                                          preferredDuringSchedulingIgnoredDuringExecution:
                                            items:
                                              properties:
                                                podAffinityTerm:
                                                  properties:
                                                    labelSelector:
                                                      properties:
                                                        matchExpressions:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              operator:
                                                                type: string
                                                              values:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            required:
                                                            - key
                                                            - operator
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        matchLabels:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    matchLabelKeys:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    mismatchLabelKeys:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    namespaceSelector:
                                                      properties:
                                                        matchExpressions:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              operator:
                                                                type: string
                                                              values:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            required:
                                                            - key
                                                            - operator
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        matchLabels:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    namespaces:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    topologyKey:
                                                      type: string
                                                  required:
                                                  - topologyKey
                                                  type: object
                                                weight:
                                                  format: int32
                                                  type: integer
                                              required:
                                              - podAffinityTerm
                                              - weight
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          requiredDuringSchedulingIgnoredDuringExecution:
                                            items:
                                              properties:
                                                labelSelector:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                matchLabelKeys:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                mismatchLabelKeys:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                namespaceSelector:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                namespaces:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                topologyKey:
                                                  type: string
                                              required:
                                              - topologyKey
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        type: object
                                    type: object
                                  automountServiceAccountToken:
                                    type: boolean
                                  containers:
                                    items:
                                      properties:
                                        args:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        env:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                              valueFrom:
                                                properties:
                                                  configMapKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    required:
                                                    - key
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  fieldRef:
                                                    properties:
                                                      apiVersion:
                                                        type: string
                                                      fieldPath:
                                                        type: string
                                                    required:
                                                    - fieldPath
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  fileKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      optional:
                                                        default: false
                                                        type: boolean
                                                      path:
                                                        type: string
                                                      volumeName:
                                                        type: string
                                                    required:
                                                    - key
                                                    - path
                                                    - volumeName
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  resourceFieldRef:
                                                    properties:
                                                      containerName:
                                                        type: string
                                                      divisor:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                        x-kubernetes-int-or-string: true
                                                      resource:
                                                        type: string
                                                    required:
                                                    - resource
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  secretKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    required:
                                                    - key
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                type: object
                                            required:
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - name
                                          x-kubernetes-list-type: map
                                        envFrom:
                                          items:
                                            properties:
                                              configMapRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                  optional:
                                                    type: boolean
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              prefix:
                                                type: string
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                  optional:
                                                    type: boolean
                                                type: object
                                                x-kubernetes-map-type: atomic
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        image:
                                          type: string
                                        imagePullPolicy:
                                          type: string
                                        lifecycle:
                                          properties:
                                            postStart:
                                              properties:
                                                exec:
                                                  properties:
                                                    command:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                httpGet:
                                                  properties:
                                                    host:
                                                      type: string
                                                    httpHeaders:
                                                      items:
                                                        properties:
                                                          name:
                                                            type: string
                                                          value:
                                                            type: string
                                                        required:
                                                        - name
                                                        - value
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    path:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                    protocol:
                                                      type: string
                                                    scheme:
                                                      type: string
                                                  required:
                                                  - port
                                                  type: object
                                                sleep:
                                                  properties:
                                                    seconds:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - seconds
                                                  type: object
                                                tcpSocket:
                                                  properties:
                                                    host:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                  required:
                                                  - port
                                                  type: object
                                              type: object
                                            preStop:
                                              properties:
                                                exec:
                                                  properties:
                                                    command:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                httpGet:
                                                  properties:
                                                    host:
                                                      type: string
                                                    httpHeaders:
                                                      items:
                                                        properties:
                                                          name:
                                                            type: string
                                                          value:
                                                            type: string
                                                        required:
                                                        - name
                                                        - value
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    path:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                    protocol:
                                                      type: string
                                                    scheme:
                                                      type: string
                                                  required:
                                                  - port
                                                  type: object
                                                sleep:
                                                  properties:
                                                    seconds:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - seconds
                                                  type: object
                                                tcpSocket:
                                                  properties:
                                                    host:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                  required:
                                                  - port
                                                  type: object
                                              type: object
                                            stopSignal:
                                              type: string
                                          type: object
                                        livenessProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        name:
                                          type: string
                                        ports:
                                          items:
                                            properties:
                                              containerPort:
                                                format: int32
                                                type: integer
                                              hostIP:
                                                type: string
                                              hostPort:
                                                format: int32
                                                type: integer
                                              name:
                                                type: string
                                              protocol:
                                                default: TCP
                                                type: string
                                            required:
                                            - containerPort
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - containerPort
                                          - protocol
                                          x-kubernetes-list-type: map
                                        readinessProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        resizePolicy:
                                          items:
                                            properties:
                                              resourceName:
                                                type: string
                                              restartPolicy:
                                                type: string
                                            required:
                                            - resourceName
                                            - restartPolicy
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        resources:
                                          properties:
                                            claims:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  request:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            limits:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                            requests:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                          type: object
                                        restartPolicy:
                                          type: string
                                        restartPolicyRules:
                                          items:
                                            properties:
                                              action:
                                                type: string
                                              exitCodes:
                                                properties:
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      format: int32
                                                      type: integer
                                                    type: array
                                                    x-kubernetes-list-type: set
                                                required:
                                                - operator
                                                type: object
                                            required:
                                            - action
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        securityContext:
                                          properties:
                                            allowPrivilegeEscalation:
                                              type: boolean
                                            appArmorProfile:
                                              properties:
                                                localhostProfile:
                                                  type: string
                                                type:
                                                  type: string
                                              required:
                                              - type
                                              type: object
                                            capabilities:
                                              properties:
                                                add:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                drop:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            privileged:
                                              type: boolean
                                            procMount:
                                              type: string
                                            readOnlyRootFilesystem:
                                              type: boolean
                                            runAsGroup:
                                              format: int64
                                              type: integer
                                            runAsNonRoot:
                                              type: boolean
                                            runAsUser:
                                              format: int64
                                              type: integer
                                            seLinuxOptions:
                                              properties:
                                                level:
                                                  type: string
                                                role:
                                                  type: string
                                                type:
                                                  type: string
                                                user:
                                                  type: string
                                              type: object
                                            seccompProfile:
                                              properties:
                                                localhostProfile:
                                                  type: string
                                                type:
                                                  type: string
                                              required:
                                              - type
                                              type: object
                                            windowsOptions:
                                              properties:
                                                gmsaCredentialSpec:
                                                  type: string
                                                gmsaCredentialSpecName:
                                                  type: string
                                                hostProcess:
                                                  type: boolean
                                                runAsUserName:
                                                  type: string
                                              type: object
                                          type: object
                                        startupProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        stdin:
                                          type: boolean
                                        stdinOnce:
                                          type: boolean
                                        terminationMessagePath:
                                          type: string
                                        terminationMessagePolicy:
                                          type: string
                                        tty:
                                          type: boolean
                                        volumeDevices:
                                          items:
                                            properties:
                                              devicePath:
                                                type: string
                                              name:
                                                type: string
                                            required:
                                            - devicePath
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - devicePath
                                          x-kubernetes-list-type: map
                                        volumeMounts:
                                          items:
                                            properties:
                                              bindMountOptions:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: set
                                              mountPath:
                                                type: string
                                              mountPropagation:
                                                type: string
                                              name:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              recursiveReadOnly:
                                                type: string
                                              subPath:
                                                type: string
                                              subPathExpr:
                                                type: string
                                            required:
                                            - mountPath
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - mountPath
                                          x-kubernetes-list-type: map
                                        workingDir:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  dnsConfig:
                                    properties:
                                      nameservers:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      options:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      searches:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  dnsPolicy:
                                    type: string
                                  enableServiceLinks:
                                    type: boolean
                                  evictionResponders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        priority:
                                          format: int32
                                          type: integer
                                      required:
                                      - name
                                      - priority
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  hostAliases:
                                    items:
                                      properties:
                                        hostnames:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        ip:
                                          type: string
                                      required:
                                      - ip
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - ip
                                    x-kubernetes-list-type: map
                                  hostIPC:
                                    type: boolean
                                  hostNetwork:
                                    type: boolean
                                  hostPID:
                                    type: boolean
                                  hostUsers:
                                    type: boolean
                                  hostname:
                                    type: string
                                  hostnameOverride:
                                    type: string
                                  imagePullSecrets:
                                    items:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  initContainers:
                                    items:
                                      properties:
                                        args:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        env:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                              valueFrom:
                                                properties:
                                                  configMapKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    required:
                                                    - key
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  fieldRef:
                                                    properties:
                                                      apiVersion:
                                                        type: string
                                                      fieldPath:
                                                        type: string
                                                    required:
                                                    - fieldPath
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  fileKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      optional:
                                                        default: false
                                                        type: boolean
                                                      path:
                                                        type: string
                                                      volumeName:
                                                        type: string
                                                    required:
                                                    - key
                                                    - path
                                                    - volumeName
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  resourceFieldRef:
                                                    properties:
                                                      containerName:
                                                        type: string
                                                      divisor:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                        x-kubernetes-int-or-string: true
                                                      resource:
                                                        type: string
                                                    required:
                                                    - resource
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  secretKeyRef:
                                                    properties:
                                                      key:
                                                        type: string
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    required:
                                                    - key
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                type: object
                                            required:
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - name
                                          x-kubernetes-list-type: map
                                        envFrom:
                                          items:
                                            properties:
                                              configMapRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                  optional:
                                                    type: boolean
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              prefix:
                                                type: string
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                  optional:
                                                    type: boolean
                                                type: object
                                                x-kubernetes-map-type: atomic
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        image:
                                          type: string
                                        imagePullPolicy:
                                          type: string
                                        lifecycle:
                                          properties:
                                            postStart:
                                              properties:
                                                exec:
                                                  properties:
                                                    command:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                httpGet:
                                                  properties:
                                                    host:
                                                      type: string
                                                    httpHeaders:
                                                      items:
                                                        properties:
                                                          name:
                                                            type: string
                                                          value:
                                                            type: string
                                                        required:
                                                        - name
                                                        - value
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    path:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                    protocol:
                                                      type: string
                                                    scheme:
                                                      type: string
                                                  required:
                                                  - port
                                                  type: object
                                                sleep:
                                                  properties:
                                                    seconds:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - seconds
                                                  type: object
                                                tcpSocket:
                                                  properties:
                                                    host:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                  required:
                                                  - port
                                                  type: object
                                              type: object
                                            preStop:
                                              properties:
                                                exec:
                                                  properties:
                                                    command:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  type: object
                                                httpGet:
                                                  properties:
                                                    host:
                                                      type: string
                                                    httpHeaders:
                                                      items:
                                                        properties:
                                                          name:
                                                            type: string
                                                          value:
                                                            type: string
                                                        required:
                                                        - name
                                                        - value
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    path:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                    protocol:
                                                      type: string
                                                    scheme:
                                                      type: string
                                                  required:
                                                  - port
                                                  type: object
                                                sleep:
                                                  properties:
                                                    seconds:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - seconds
                                                  type: object
                                                tcpSocket:
                                                  properties:
                                                    host:
                                                      type: string
                                                    port:
                                                      anyOf:
                                                      - type: integer
                                                      - type: string
                                                      x-kubernetes-int-or-string: true
                                                  required:
                                                  - port
                                                  type: object
                                              type: object
                                            stopSignal:
                                              type: string
                                          type: object
                                        livenessProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        name:
                                          type: string
                                        ports:
                                          items:
                                            properties:
                                              containerPort:
                                                format: int32
                                                type: integer
                                              hostIP:
                                                type: string
                                              hostPort:
                                                format: int32
                                                type: integer
                                              name:
                                                type: string
                                              protocol:
                                                default: TCP
                                                type: string
                                            required:
                                            - containerPort
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - containerPort
                                          - protocol
                                          x-kubernetes-list-type: map
                                        readinessProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        resizePolicy:
                                          items:
                                            properties:
                                              resourceName:
                                                type: string
                                              restartPolicy:
                                                type: string
                                            required:
                                            - resourceName
                                            - restartPolicy
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        resources:
                                          properties:
                                            claims:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  request:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            limits:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                            requests:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                          type: object
                                        restartPolicy:
                                          type: string
                                        restartPolicyRules:
                                          items:
                                            properties:
                                              action:
                                                type: string
                                              exitCodes:
                                                properties:
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      format: int32
                                                      type: integer
                                                    type: array
                                                    x-kubernetes-list-type: set
                                                required:
                                                - operator
                                                type: object
                                            required:
                                            - action
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        securityContext:
                                          properties:
                                            allowPrivilegeEscalation:
                                              type: boolean
                                            appArmorProfile:
                                              properties:
                                                localhostProfile:
                                                  type: string
                                                type:
                                                  type: string
                                              required:
                                              - type
                                              type: object
                                            capabilities:
                                              properties:
                                                add:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                drop:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            privileged:
                                              type: boolean
                                            procMount:
                                              type: string
                                            readOnlyRootFilesystem:
                                              type: boolean
                                            runAsGroup:
                                              format: int64
                                              type: integer
                                            runAsNonRoot:
                                              type: boolean
                                            runAsUser:
                                              format: int64
                                              type: integer
                                            seLinuxOptions:
                                              properties:
                                                level:
                                                  type: string
                                                role:
                                                  type: string
                                                type:
                                                  type: string
                                                user:
                                                  type: string
                                              type: object
                                            seccompProfile:
                                              properties:
                                                localhostProfile:
                                                  type: string
                                                type:
                                                  type: string
                                              required:
                                              - type
                                              type: object
                                            windowsOptions:
                                              properties:
                                                gmsaCredentialSpec:
                                                  type: string
                                                gmsaCredentialSpecName:
                                                  type: string
                                                hostProcess:
                                                  type: boolean
                                                runAsUserName:
                                                  type: string
                                              type: object
                                          type: object
                                        startupProbe:
                                          properties:
                                            exec:
                                              properties:
                                                command:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            failureThreshold:
                                              format: int32
                                              type: integer
                                            grpc:
                                              properties:
                                                mode:
                                                  type: string
                                                port:
                                                  format: int32
                                                  type: integer
                                                service:
                                                  default: ""
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            httpGet:
                                              properties:
                                                host:
                                                  type: string
                                                httpHeaders:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                path:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                                protocol:
                                                  type: string
                                                scheme:
                                                  type: string
                                              required:
                                              - port
                                              type: object
                                            initialDelaySeconds:
                                              format: int32
                                              type: integer
                                            periodSeconds:
                                              format: int32
                                              type: integer
                                            successThreshold:
                                              format: int32
                                              type: integer
                                            tcpSocket:
                                              properties:
                                                host:
                                                  type: string
                                                port:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  x-kubernetes-int-or-string: true
                                              required:
                                              - port
                                              type: object
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            timeoutSeconds:
                                              format: int32
                                              type: integer
                                          type: object
                                        stdin:
                                          type: boolean
                                        stdinOnce:
                                          type: boolean
                                        terminationMessagePath:
                                          type: string
                                        terminationMessagePolicy:
                                          type: string
                                        tty:
                                          type: boolean
                                        volumeDevices:
                                          items:
                                            properties:
                                              devicePath:
                                                type: string
                                              name:
                                                type: string
                                            required:
                                            - devicePath
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - devicePath
                                          x-kubernetes-list-type: map
                                        volumeMounts:
                                          items:
                                            properties:
                                              bindMountOptions:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: set
                                              mountPath:
                                                type: string
                                              mountPropagation:
                                                type: string
                                              name:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              recursiveReadOnly:
                                                type: string
                                              subPath:
                                                type: string
                                              subPathExpr:
                                                type: string
                                            required:
                                            - mountPath
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - mountPath
                                          x-kubernetes-list-type: map
                                        workingDir:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  nodeName:
                                    type: string
                                  nodeSelector:
                                    additionalProperties:
                                      type: string
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  os:
                                    properties:
                                      name:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  overhead:
                                    additionalProperties:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  preemptionPolicy:
                                    type: string
                                  priority:
                                    format: int32
                                    type: integer
                                  priorityClassName:
                                    type: string
                                  readinessGates:
                                    items:
                                      properties:
                                        conditionType:
                                          type: string
                                      required:
                                      - conditionType
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  resourceClaims:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        resourceClaimName:
                                          type: string
                                        resourceClaimTemplateName:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  resources:
                                    properties:
                                      claims:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            request:
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      limits:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                    type: object
                                  restartPolicy:
                                    type: string
                                  runtimeClassName:
                                    type: string
                                  schedulerName:
                                    type: string
                                  schedulingGates:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  schedulingGroup:
                                    properties:
                                      podGroupName:
                                        type: string
                                    type: object
                                  securityContext:
                                    properties:
                                      appArmorProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                      fsGroup:
                                        format: int64
                                        type: integer
                                      fsGroupChangePolicy:
                                        type: string
                                      runAsGroup:
                                        format: int64
                                        type: integer
                                      runAsNonRoot:
                                        type: boolean
                                      runAsUser:
                                        format: int64
                                        type: integer
                                      seLinuxChangePolicy:
                                        type: string
                                      seLinuxOptions:
                                        properties:
                                          level:
                                            type: string
                                          role:
                                            type: string
                                          type:
                                            type: string
                                          user:
                                            type: string
                                        type: object
                                      seccompProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                      supplementalGroups:
                                        items:
                                          format: int64
                                          type: integer
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      supplementalGroupsPolicy:
                                        type: string
                                      sysctls:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      windowsOptions:
                                        properties:
                                          gmsaCredentialSpec:
                                            type: string
                                          gmsaCredentialSpecName:
                                            type: string
                                          hostProcess:
                                            type: boolean
                                          runAsUserName:
                                            type: string
                                        type: object
                                    type: object
                                  serviceAccount:
                                    type: string
                                  serviceAccountName:
                                    type: string
                                  setHostnameAsFQDN:
                                    type: boolean
                                  shareProcessNamespace:
                                    type: boolean
                                  subdomain:
                                    type: string
                                  terminationGracePeriodSeconds:
                                    format: int64
                                    type: integer
                                  tolerations:
                                    items:
                                      properties:
                                        effect:
                                          type: string
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        tolerationSeconds:
                                          format: int64
                                          type: integer
                                        value:
                                          type: string
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  topologySpreadConstraints:
                                    items:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        maxSkew:
                                          format: int32
                                          type: integer
                                        minDomains:
                                          format: int32
                                          type: integer
                                        nodeAffinityPolicy:
                                          type: string
                                        nodeTaintsPolicy:
                                          type: string
                                        topologyKey:
                                          type: string
                                        whenUnsatisfiable:
                                          type: string
                                      required:
                                      - maxSkew
                                      - topologyKey
                                      - whenUnsatisfiable
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - topologyKey
                                    - whenUnsatisfiable
                                    x-kubernetes-list-type: map
                                  volumes:
                                    items:
                                      properties:
                                        awsElasticBlockStore:
                                          properties:
                                            fsType:
                                              type: string
                                            partition:
                                              format: int32
                                              type: integer
                                            readOnly:
                                              type: boolean
                                            volumeID:
                                              type: string
                                          required:
                                          - volumeID
                                          type: object
                                        azureDisk:
                                          properties:
                                            cachingMode:
                                              type: string
                                            diskName:
                                              type: string
                                            diskURI:
                                              type: string
                                            fsType:
                                              default: ext4
                                              type: string
                                            kind:
                                              type: string
                                            readOnly:
                                              default: false
                                              type: boolean
                                          required:
                                          - diskName
                                          - diskURI
                                          type: object
                                        azureFile:
                                          properties:
                                            readOnly:
                                              type: boolean
                                            secretName:
                                              type: string
                                            shareName:
                                              type: string
                                          required:
                                          - secretName
                                          - shareName
                                          type: object
                                        cephfs:
                                          properties:
                                            monitors:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            path:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            secretFile:
                                              type: string
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              type: string
                                          required:
                                          - monitors
                                          type: object
                                        cinder:
                                          properties:
                                            fsType:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            volumeID:
                                              type: string
                                          required:
                                          - volumeID
                                          type: object
                                        configMap:
                                          properties:
                                            defaultMode:
                                              format: int32
                                              type: integer
                                            defaultUser:
                                              format: int64
                                              type: integer
                                            items:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  mode:
                                                    format: int32
                                                    type: integer
                                                  path:
                                                    type: string
                                                  user:
                                                    format: int64
                                                    type: integer
                                                required:
                                                - key
                                                - path
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            name:
                                              default: ""
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        csi:
                                          properties:
                                            driver:
                                              type: string
                                            fsType:
                                              type: string
                                            nodePublishSecretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            readOnly:
                                              type: boolean
                                            volumeAttributes:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          required:
                                          - driver
                                          type: object
                                        downwardAPI:
                                          properties:
                                            defaultMode:
                                              format: int32
                                              type: integer
                                            defaultUser:
                                              format: int64
                                              type: integer
                                            items:
                                              items:
                                                properties:
                                                  fieldRef:
                                                    properties:
                                                      apiVersion:
                                                        type: string
                                                      fieldPath:
                                                        type: string
                                                    required:
                                                    - fieldPath
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  mode:
                                                    format: int32
                                                    type: integer
                                                  path:
                                                    type: string
                                                  resourceFieldRef:
                                                    properties:
                                                      containerName:
                                                        type: string
                                                      divisor:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                        x-kubernetes-int-or-string: true
                                                      resource:
                                                        type: string
                                                    required:
                                                    - resource
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  user:
                                                    format: int64
                                                    type: integer
                                                required:
                                                - path
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        emptyDir:
                                          properties:
                                            medium:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            sizeLimit:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                          type: object
                                        ephemeral:
                                          properties:
                                            volumeClaimTemplate:
                                              properties:
                                                metadata:
                                                  properties:
                                                    annotations:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                    finalizers:
                                                      items:
                                                        type: string
                                                      type: array
                                                    labels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                    name:
                                                      type: string
                                                    namespace:
                                                      type: string
                                                  type: object
                                                spec:
                                                  properties:
                                                    accessModes:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    dataSource:
                                                      properties:
                                                        apiGroup:
                                                          type: string
                                                        kind:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - kind
                                                      - name
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    dataSourceRef:
                                                      properties:
                                                        apiGroup:
                                                          type: string
                                                        kind:
                                                          type: string
                                                        name:
                                                          type: string
                                                        namespace:
                                                          type: string
                                                      required:
                                                      - kind
                                                      - name
                                                      type: object
                                                    resources:
                                                      properties:
                                                        limits:
                                                          additionalProperties:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                            x-kubernetes-int-or-string: true
                                                          type: object
                                                        requests:
                                                          additionalProperties:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                            x-kubernetes-int-or-string: true
                                                          type: object
                                                      type: object
                                                    selector:
                                                      properties:
                                                        matchExpressions:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              operator:
                                                                type: string
                                                              values:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            required:
                                                            - key
                                                            - operator
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        matchLabels:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    storageClassName:
                                                      type: string
                                                    volumeAttributesClassName:
                                                      type: string
                                                    volumeMode:
                                                      type: string
                                                    volumeName:
                                                      type: string
                                                  type: object
                                              required:
                                              - spec
                                              type: object
                                          type: object
                                        fc:
                                          properties:
                                            fsType:
                                              type: string
                                            lun:
                                              format: int32
                                              type: integer
                                            readOnly:
                                              type: boolean
                                            targetWWNs:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            wwids:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        flexVolume:
                                          properties:
                                            driver:
                                              type: string
                                            fsType:
                                              type: string
                                            options:
                                              additionalProperties:
                                                type: string
                                              type: object
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          required:
                                          - driver
                                          type: object
                                        flocker:
                                          properties:
                                            datasetName:
                                              type: string
                                            datasetUUID:
                                              type: string
                                          type: object
                                        gcePersistentDisk:
                                          properties:
                                            fsType:
                                              type: string
                                            partition:
                                              format: int32
                                              type: integer
                                            pdName:
                                              type: string
                                            readOnly:
                                              type: boolean
                                          required:
                                          - pdName
                                          type: object
                                        gitRepo:
                                          properties:
                                            directory:
                                              type: string
                                            repository:
                                              type: string
                                            revision:
                                              type: string
                                          required:
                                          - repository
                                          type: object
                                        glusterfs:
                                          properties:
                                            endpoints:
                                              type: string
                                            path:
                                              type: string
                                            readOnly:
                                              type: boolean
                                          required:
                                          - endpoints
                                          - path
                                          type: object
                                        hostPath:
                                          properties:
                                            path:
                                              type: string
                                            type:
                                              type: string
                                          required:
                                          - path
                                          type: object
                                        image:
                                          properties:
                                            pullPolicy:
                                              type: string
                                            reference:
                                              type: string
                                          type: object
                                        iscsi:
                                          properties:
                                            chapAuthDiscovery:
                                              type: boolean
                                            chapAuthSession:
                                              type: boolean
                                            fsType:
                                              type: string
                                            initiatorName:
                                              type: string
                                            iqn:
                                              type: string
                                            iscsiInterface:
                                              default: default
                                              type: string
                                            lun:
                                              format: int32
                                              type: integer
                                            portals:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            targetPortal:
                                              type: string
                                          required:
                                          - iqn
                                          - lun
                                          - targetPortal
                                          type: object
                                        name:
                                          type: string
                                        nfs:
                                          properties:
                                            path:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            server:
                                              type: string
                                          required:
                                          - path
                                          - server
                                          type: object
                                        persistentVolumeClaim:
                                          properties:
                                            claimName:
                                              type: string
                                            readOnly:
                                              type: boolean
                                          required:
                                          - claimName
                                          type: object
                                        photonPersistentDisk:
                                          properties:
                                            fsType:
                                              type: string
                                            pdID:
                                              type: string
                                          required:
                                          - pdID
                                          type: object
                                        portworxVolume:
                                          properties:
                                            fsType:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            volumeID:
                                              type: string
                                          required:
                                          - volumeID
                                          type: object
                                        projected:
                                          properties:
                                            defaultMode:
                                              format: int32
                                              type: integer
                                            defaultUser:
                                              format: int64
                                              type: integer
                                            sources:
                                              items:
                                                properties:
                                                  clusterTrustBundle:
                                                    properties:
                                                      labelSelector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      name:
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                      path:
                                                        type: string
                                                      signerName:
                                                        type: string
                                                      user:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - path
                                                    type: object
                                                  configMap:
                                                    properties:
                                                      items:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - key
                                                          - path
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  downwardAPI:
                                                    properties:
                                                      items:
                                                        items:
                                                          properties:
                                                            fieldRef:
                                                              properties:
                                                                apiVersion:
                                                                  type: string
                                                                fieldPath:
                                                                  type: string
                                                              required:
                                                              - fieldPath
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            resourceFieldRef:
                                                              properties:
                                                                containerName:
                                                                  type: string
                                                                divisor:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                  x-kubernetes-int-or-string: true
                                                                resource:
                                                                  type: string
                                                              required:
                                                              - resource
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - path
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                  podCertificate:
                                                    properties:
                                                      certificateChainPath:
                                                        type: string
                                                      credentialBundlePath:
                                                        type: string
                                                      keyPath:
                                                        type: string
                                                      keyType:
                                                        type: string
                                                      maxExpirationSeconds:
                                                        format: int32
                                                        type: integer
                                                      signerName:
                                                        type: string
                                                      user:
                                                        format: int64
                                                        type: integer
                                                      userAnnotations:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    required:
                                                    - keyType
                                                    - signerName
                                                    type: object
                                                  secret:
                                                    properties:
                                                      items:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - key
                                                          - path
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  serviceAccountToken:
                                                    properties:
                                                      audience:
                                                        type: string
                                                      expirationSeconds:
                                                        format: int64
                                                        type: integer
                                                      path:
                                                        type: string
                                                      user:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - path
                                                    type: object
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        quobyte:
                                          properties:
                                            group:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            registry:
                                              type: string
                                            tenant:
                                              type: string
                                            user:
                                              type: string
                                            volume:
                                              type: string
                                          required:
                                          - registry
                                          - volume
                                          type: object
                                        rbd:
                                          properties:
                                            fsType:
                                              type: string
                                            image:
                                              type: string
                                            keyring:
                                              default: /etc/ceph/keyring
                                              type: string
                                            monitors:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            pool:
                                              default: rbd
                                              type: string
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              default: admin
                                              type: string
                                          required:
                                          - image
                                          - monitors
                                          type: object
                                        scaleIO:
                                          properties:
                                            fsType:
                                              default: xfs
                                              type: string
                                            gateway:
                                              type: string
                                            protectionDomain:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            sslEnabled:
                                              type: boolean
                                            storageMode:
                                              default: ThinProvisioned
                                              type: string
                                            storagePool:
                                              type: string
                                            system:
                                              type: string
                                            volumeName:
                                              type: string
                                          required:
                                          - gateway
                                          - secretRef
                                          - system
                                          type: object
                                        secret:
                                          properties:
                                            defaultMode:
                                              format: int32
                                              type: integer
                                            defaultUser:
                                              format: int64
                                              type: integer
                                            items:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  mode:
                                                    format: int32
                                                    type: integer
                                                  path:
                                                    type: string
                                                  user:
                                                    format: int64
                                                    type: integer
                                                required:
                                                - key
                                                - path
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            optional:
                                              type: boolean
                                            secretName:
                                              type: string
                                          type: object
                                        storageos:
                                          properties:
                                            fsType:
                                              type: string
                                            readOnly:
                                              type: boolean
                                            secretRef:
                                              properties:
                                                name:
                                                  default: ""
                                                  type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            volumeName:
                                              type: string
                                            volumeNamespace:
                                              type: string
                                          type: object
                                        vsphereVolume:
                                          properties:
                                            fsType:
                                              type: string
                                            storagePolicyID:
                                              type: string
                                            storagePolicyName:
                                              type: string
                                            volumePath:
                                              type: string
                                          required:
                                          - volumePath
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                required:
                                - containers
                                type: object
                            type: object
                        required:
                        - template
                        type: object
                        x-kubernetes-validations:
                        - message: 'ingressOptions and ingressConfig are the same
                            field: keep one'
                          rule: '!(has(self.ingressOptions) && has(self.ingressConfig))'
                      headServiceAnnotations:
                        additionalProperties:
                          type: string
                        description: HeadServiceAnnotations are put on the head Service.
                        type: object
                      historyServerOptions:
                        description: HistoryServerOptions adds a sidecar that exports
                          Ray's events and logs.
                        properties:
                          collectorOptions:
                            description: CollectorOptions describes the sidecar.
                            properties:
                              env:
                                description: 'Env configures the collector: STORAGE_BACKEND,
                                  and that backend''s variables.'
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                    valueFrom:
                                      properties:
                                        configMapKeyRef:
                                          properties:
                                            key:
                                              type: string
                                            name:
                                              default: ""
                                              type: string
                                            optional:
                                              type: boolean
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        fieldRef:
                                          properties:
                                            apiVersion:
                                              type: string
                                            fieldPath:
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        fileKeyRef:
                                          properties:
                                            key:
                                              type: string
                                            optional:
                                              default: false
                                              type: boolean
                                            path:
                                              type: string
                                            volumeName:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          - volumeName
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        resourceFieldRef:
                                          properties:
                                            containerName:
                                              type: string
                                            divisor:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        secretKeyRef:
                                          properties:
                                            key:
                                              type: string
                                            name:
                                              default: ""
                                              type: string
                                            optional:
                                              type: boolean
                                          required:
                                          - key
                                          type: object
                                          x-kubernetes-map-type: atomic
                                      type: object
                                  required:
                                  - name
                                  type: object
                                type: array
                              image:
                                description: Image of the collector.
                                type: string
                              imagePullPolicy:
                                description: ImagePullPolicy replaces IfNotPresent.
                                type: string
                              resources:
                                description: Resources replaces the container's default
                                  requests and limits.
                                properties:
                                  claims:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        request:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  limits:
                                    additionalProperties:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                            type: object
                        type: object
                      idlePolicy:
                        description: IdlePolicy shuts the cluster down when nothing
                          has used it for a while.
                        properties:
                          action:
                            description: Action Suspend (the default) sets spec.suspend.
                              Delete deletes the RayCluster.
                            enum:
                            - Suspend
                            - Delete
                            type: string
                          after:
                            description: After is how long the cluster must have been
                              idle, such as 30m or 2h.
                            type: string
                            x-kubernetes-validations:
                            - message: after must be a positive duration, such as
                                30m
                              rule: duration(self) > duration('0s')
                        required:
                        - after
                        type: object
                      managedBy:
                        description: 'ManagedBy names the controller in charge: ray.io/kuberay-operator
                          (this operator, the default) or kueue.x-k8s.io/multikueue,
                          with which this operator leaves the object alone. Immutable.'
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue
                          rule: self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']
                        - message: 'managedBy is immutable: create a new object to
                            change it'
                          rule: self == oldSelf
                      networkPolicy:
                        description: NetworkPolicy isolates the cluster's pods with
                          NetworkPolicies.
                        properties:
                          head:
                            description: Head is what else the head may receive and
                              send.
                            properties:
                              egressRules:
                                description: EgressRules is outgoing traffic to allow,
                                  as in a NetworkPolicy.
                                items:
                                  properties:
                                    ports:
                                      items:
                                        properties:
                                          endPort:
                                            format: int32
                                            type: integer
                                          port:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    to:
                                      items:
                                        properties:
                                          ipBlock:
                                            properties:
                                              cidr:
                                                type: string
                                              except:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - cidr
                                            type: object
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          podSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                type: array
                              ingressRules:
                                description: IngressRules is incoming traffic to allow,
                                  as in a NetworkPolicy.
                                items:
                                  properties:
                                    from:
                                      items:
                                        properties:
                                          ipBlock:
                                            properties:
                                              cidr:
                                                type: string
                                              except:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - cidr
                                            type: object
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          podSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    ports:
                                      items:
                                        properties:
                                          endPort:
                                            format: int32
                                            type: integer
                                          port:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                type: array
                            type: object
                          mode:
                            default: DenyAll
                            description: Mode says which directions of traffic are
                              restricted.
                            enum:
                            - DenyAll
                            - DenyAllIngress
                            - DenyAllEgress
                            type: string
                          worker:
                            description: Worker is what else workers may receive and
                              send.
                            properties:
                              egressRules:
                                description: EgressRules is outgoing traffic to allow,
                                  as in a NetworkPolicy.
                                items:
                                  properties:
                                    ports:
                                      items:
                                        properties:
                                          endPort:
                                            format: int32
                                            type: integer
                                          port:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    to:
                                      items:
                                        properties:
                                          ipBlock:
                                            properties:
                                              cidr:
                                                type: string
                                              except:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - cidr
                                            type: object
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          podSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                type: array
                              ingressRules:
                                description: IngressRules is incoming traffic to allow,
                                  as in a NetworkPolicy.
                                items:
                                  properties:
                                    from:
                                      items:
                                        properties:
                                          ipBlock:
                                            properties:
                                              cidr:
                                                type: string
                                              except:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - cidr
                                            type: object
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          podSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    ports:
                                      items:
                                        properties:
                                          endPort:
                                            format: int32
                                            type: integer
                                          port:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                type: array
                            type: object
                          workerGroups:
                            description: WorkerGroups gives single groups rules of
                              their own, in place of worker.
                            items:
                              properties:
                                egressRules:
                                  description: EgressRules is outgoing traffic to
                                    allow, as in a NetworkPolicy.
                                  items:
                                    properties:
                                      ports:
                                        items:
                                          properties:
                                            endPort:
                                              format: int32
                                              type: integer
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      to:
                                        items:
                                          properties:
                                            ipBlock:
                                              properties:
                                                cidr:
                                                  type: string
                                                except:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - cidr
                                              type: object
                                            namespaceSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            podSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  type: array
                                groupName:
                                  description: GroupName is the worker group that
                                    the rules are for.
                                  type: string
                                ingressRules:
                                  description: IngressRules is incoming traffic to
                                    allow, as in a NetworkPolicy.
                                  items:
                                    properties:
                                      from:
                                        items:
                                          properties:
                                            ipBlock:
                                              properties:
                                                cidr:
                                                  type: string
                                                except:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - cidr
                                              type: object
                                            namespaceSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            podSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      ports:
                                        items:
                                          properties:
                                            endPort:
                                              format: int32
                                              type: integer
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  type: array
                              required:
                              - groupName
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - groupName
                            x-kubernetes-list-type: map
                        type: object
                      nodeLossTimeoutSeconds:
                        description: NodeLossTimeoutSeconds is how long a pod is waited
                          for once Kubernetes has marked its node as not answering.
                          The pod is then replaced, unless it is a head with GCS fault
                          tolerance. The default is 10.
                        format: int32
                        minimum: 0
                        type: integer
                      podFQDN:
                        description: PodFQDN gives the pods DNS names. TLS implies
                          it, in the mode RegisterAsNodeAddress.
                        properties:
                          mode:
                            default: DNSOnly
                            description: Mode DNSOnly makes the names resolve. RegisterAsNodeAddress
                              also has Ray's nodes reach each other by name, the head
                              by its Service's; it cannot be used with autoscaler
                              v1.
                            enum:
                            - DNSOnly
                            - RegisterAsNodeAddress
                            type: string
                        type: object
                      rayVersion:
                        description: RayVersion is the version of Ray in the images.
                          It chooses the probes and the default autoscaler version,
                          and some features need a minimum.
                        type: string
                      serviceMesh:
                        description: ServiceMesh fixes all of Ray's ports and lists
                          them in headless Services, as a mesh such as Istio needs.
                        properties:
                          workerPorts:
                            description: WorkerPorts is how many ports each node keeps
                              for Ray's worker processes, from 10002 up. Each driver,
                              actor and running task takes one, and a process that
                              finds none free fails. The default is 100.
                            format: int32
                            maximum: 500
                            minimum: 1
                            type: integer
                        type: object
                      suspend:
                        description: Suspend deletes every pod and keeps the rest.
                          A suspension that has begun always completes.
                        type: boolean
                      tlsOptions:
                        description: TLSOptions encrypts and authenticates the traffic
                          between Ray's processes.
                        properties:
                          duration:
                            description: Duration is how long a certificate lasts,
                              such as 2160h. The default is a year. Certificates are
                              renewed half-way through.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: 'write duration in hours, minutes and seconds,
                                such as 2160h: there is no unit for days'
                              rule: self.matches('^([0-9]{1,6}([.][0-9]+)?[hms]){1,2}([0-9]{1,6}s)?$')
                          enabled:
                            description: Enabled turns mutual TLS on. A running cluster
                              changes over at its next full restart.
                            type: boolean
                          issuerRef:
                            description: IssuerRef is a cert-manager issuer of yours,
                              in place of a CA for this cluster alone. Everything
                              that it signs is trusted by the cluster.
                            properties:
                              group:
                                description: Group is cert-manager.io (the default),
                                  or the group of an external issuer.
                                type: string
                              kind:
                                description: Kind is Issuer (the default), ClusterIssuer,
                                  or the kind of an external issuer.
                                type: string
                              name:
                                description: Name of the issuer.
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          provider:
                            description: Provider is BuiltIn, a CA that the operator
                              keeps for this cluster alone, or CertManager. The default
                              is BuiltIn, unless issuerRef is set or the cluster already
                              has cert-manager objects.
                            enum:
                            - BuiltIn
                            - CertManager
                            type: string
                          restartBeforeExpiry:
                            description: RestartBeforeExpiry replaces pods whose certificate
                              is near its end, workers a few at a time and the head
                              last. Ray does not reload certificates, so without this
                              you must restart them yourself.
                            type: boolean
                        type: object
                      upgradeStrategy:
                        description: UpgradeStrategy says what happens to running
                          pods when the spec changes.
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            description: MaxSurge is how many replicas a group may
                              have beyond those wanted in a rolling update, as a number
                              or a percentage. The default is 0, and under the autoscaler
                              it is always 0.
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            anyOf:
                            - type: integer
                            - type: string
                            description: MaxUnavailable is how many replicas of a
                              group may be unready in a rolling update, as a number
                              or a percentage. The default is 1.
                            x-kubernetes-int-or-string: true
                          type:
                            description: Type None (the default) leaves running pods
                              alone. Recreate deletes and rebuilds all pods once any
                              of them is out of date. RollingUpdate replaces outdated
                              workers a few at a time, and an outdated head last and
                              only under GCS fault tolerance.
                            enum:
                            - Recreate
                            - None
                            - RollingUpdate
                            type: string
                        type: object
                      workerGroupSpecs:
                        description: WorkerGroupSpecs are the groups of identical
                          workers. The autoscaler addresses groups by position, so
                          add new ones at the end.
                        items:
                          properties:
                            drainTimeoutSeconds:
                              description: DrainTimeoutSeconds is how long a worker
                                that is to go may finish its tasks, while Ray gives
                                it no new ones. It is added to the pod's grace period,
                                and applies to pods made after it is set.
                              format: int32
                              minimum: 0
                              type: integer
                            groupName:
                              description: GroupName is unique in the cluster, and
                                becomes the pods' ray.io/group label.
                              maxLength: 63
                              type: string
                              x-kubernetes-validations:
                              - message: 'groupName becomes a label value: use letters,
                                  digits, ''-'', ''_'' and ''.'', and start and end
                                  with a letter or digit'
                                rule: self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')
                              - message: 'groupName headgroup is the head''s: choose
                                  another'
                                rule: self != 'headgroup'
                            idleTimeoutSeconds:
                              description: IdleTimeoutSeconds overrides autoscalerOptions.idleTimeoutSeconds.
                                It needs autoscaler v2.
                              format: int32
                              type: integer
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels are set both on the Ray nodes and
                                on the pods.
                              type: object
                            maxReplicas:
                              default: 2147483647
                              description: MaxReplicas is the greatest number of replicas.
                              format: int32
                              type: integer
                            minReplicas:
                              default: 0
                              description: MinReplicas is the least number of replicas.
                              format: int32
                              type: integer
                            numOfHosts:
                              default: 1
                              description: NumOfHosts is the number of pods in one
                                replica. They are created and removed together.
                              format: int32
                              type: integer
                            priority:
                              default: 0
                              description: Priority makes the autoscaler prefer this
                                group to those with a lower one. It needs autoscaler
                                v2 and Ray 2.56.
                              format: int32
                              type: integer
                            rayStartParams:
                              additionalProperties:
                                type: string
                              description: RayStartParams are flags for `ray start`,
                                without their dashes. Values reach the shell as written,
                                except that a JSON object or array is quoted.
                              type: object
                            replicas:
                              default: 0
                              description: Replicas is the wanted number of replicas.
                                It is held between minReplicas and maxReplicas.
                              format: int32
                              type: integer
                            resources:
                              additionalProperties:
                                type: string
                              description: Resources are the Ray resources that each
                                node offers (CPU, GPU, memory or any custom name),
                                as Kubernetes quantities. What is left out is read
                                from the container's limits.
                              type: object
                            scaleStrategy:
                              description: ScaleStrategy names the pods to remove.
                              properties:
                                workersToDelete:
                                  description: WorkersToDelete are pods of this group
                                    that are deleted whatever replicas says. Lower
                                    replicas in the same edit, or they are replaced.
                                  items:
                                    type: string
                                  type: array
                              type: object
                            suspend:
                              description: Suspend deletes this group's pods. It cannot
                                be used with the autoscaler.
                              type: boolean
                            template:
                              description: Template is each worker pod. Its first
                                container runs Ray.
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    activeDeadlineSeconds:
                                      format: int64
                                      type: integer
                                    affinity:
                                      properties:
                                        nodeAffinity:
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              items:
                                                properties:
                                                  preference:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchFields:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  weight:
                                                    format: int32
                                                    type: integer
                                                required:
                                                - preference
                                                - weight
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              properties:
                                                nodeSelectorTerms:
                                                  items:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchFields:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - nodeSelectorTerms
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                        podAffinity:
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              items:
                                                properties:
                                                  podAffinityTerm:
                                                    properties:
                                                      labelSelector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      matchLabelKeys:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      mismatchLabelKeys:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      namespaceSelector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      namespaces:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      topologyKey:
                                                        type: string
                                                    required:
                                                    - topologyKey
                                                    type: object
                                                  weight:
                                                    format: int32
                                                    type: integer
                                                required:
                                                - podAffinityTerm
                                                - weight
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              items:
                                                properties:
                                                  labelSelector:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchLabels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  matchLabelKeys:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  mismatchLabelKeys:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  namespaceSelector:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchLabels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  namespaces:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  topologyKey:
                                                    type: string
                                                required:
                                                - topologyKey
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        podAntiAffinity:
                                          properties:
                                            preferredDuringSchedulingIgnoredDuringExecution:
                                              items:
                                                properties:
                                                  podAffinityTerm:
                                                    properties:
                                                      labelSelector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      matchLabelKeys:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      mismatchLabelKeys:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      namespaceSelector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      namespaces:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      topologyKey:
                                                        type: string
                                                    required:
                                                    - topologyKey
                                                    type: object
                                                  weight:
                                                    format: int32
                                                    type: integer
                                                required:
                                                - podAffinityTerm
                                                - weight
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            requiredDuringSchedulingIgnoredDuringExecution:
                                              items:
                                                properties:
                                                  labelSelector:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchLabels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  matchLabelKeys:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  mismatchLabelKeys:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  namespaceSelector:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      matchLabels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  namespaces:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  topologyKey:
                                                    type: string
                                                required:
                                                - topologyKey
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                      type: object
                                    automountServiceAccountToken:
                                      type: boolean
                                    containers:
                                      items:
                                        properties:
                                          args:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          command:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          env:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                                valueFrom:
                                                  properties:
                                                    configMapKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      required:
                                                      - key
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    fieldRef:
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                      required:
                                                      - fieldPath
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    fileKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        optional:
                                                          default: false
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        volumeName:
                                                          type: string
                                                      required:
                                                      - key
                                                      - path
                                                      - volumeName
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    resourceFieldRef:
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                      required:
                                                      - resource
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    secretKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      required:
                                                      - key
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                  type: object
                                              required:
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - name
                                            x-kubernetes-list-type: map
                                          envFrom:
                                            items:
                                              properties:
                                                configMapRef:
                                                  properties:
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                prefix:
                                                  type: string
                                                secretRef:
                                                  properties:
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          image:
                                            type: string
                                          imagePullPolicy:
                                            type: string
                                          lifecycle:
                                            properties:
                                              postStart:
                                                properties:
                                                  exec:
                                                    properties:
                                                      command:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                  httpGet:
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                          required:
                                                          - name
                                                          - value
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      path:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                      protocol:
                                                        type: string
                                                      scheme:
                                                        type: string
                                                    required:
                                                    - port
                                                    type: object
                                                  sleep:
                                                    properties:
                                                      seconds:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - seconds
                                                    type: object
                                                  tcpSocket:
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                    required:
                                                    - port
                                                    type: object
                                                type: object
                                              preStop:
                                                properties:
                                                  exec:
                                                    properties:
                                                      command:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                  httpGet:
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                          required:
                                                          - name
                                                          - value
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      path:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                      protocol:
                                                        type: string
                                                      scheme:
                                                        type: string
                                                    required:
                                                    - port
                                                    type: object
                                                  sleep:
                                                    properties:
                                                      seconds:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - seconds
                                                    type: object
                                                  tcpSocket:
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                    required:
                                                    - port
                                                    type: object
                                                type: object
                                              stopSignal:
                                                type: string
                                            type: object
                                          livenessProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          name:
                                            type: string
                                          ports:
                                            items:
                                              properties:
                                                containerPort:
                                                  format: int32
                                                  type: integer
                                                hostIP:
                                                  type: string
                                                hostPort:
                                                  format: int32
                                                  type: integer
                                                name:
                                                  type: string
                                                protocol:
                                                  default: TCP
                                                  type: string
                                              required:
                                              - containerPort
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - containerPort
                                            - protocol
                                            x-kubernetes-list-type: map
                                          readinessProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          resizePolicy:
                                            items:
                                              properties:
                                                resourceName:
                                                  type: string
                                                restartPolicy:
                                                  type: string
                                              required:
                                              - resourceName
                                              - restartPolicy
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          resources:
                                            properties:
                                              claims:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    request:
                                                      type: string
                                                  required:
                                                  - name
                                                  type: object
                                                type: array
                                                x-kubernetes-list-map-keys:
                                                - name
                                                x-kubernetes-list-type: map
                                              limits:
                                                additionalProperties:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                type: object
                                              requests:
                                                additionalProperties:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                type: object
                                            type: object
                                          restartPolicy:
                                            type: string
                                          restartPolicyRules:
                                            items:
                                              properties:
                                                action:
                                                  type: string
                                                exitCodes:
                                                  properties:
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        format: int32
                                                        type: integer
                                                      type: array
                                                      x-kubernetes-list-type: set
                                                  required:
                                                  - operator
                                                  type: object
                                              required:
                                              - action
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          securityContext:
                                            properties:
                                              allowPrivilegeEscalation:
                                                type: boolean
                                              appArmorProfile:
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                                required:
                                                - type
                                                type: object
                                              capabilities:
                                                properties:
                                                  add:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  drop:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              privileged:
                                                type: boolean
                                              procMount:
                                                type: string
                                              readOnlyRootFilesystem:
                                                type: boolean
                                              runAsGroup:
                                                format: int64
                                                type: integer
                                              runAsNonRoot:
                                                type: boolean
                                              runAsUser:
                                                format: int64
                                                type: integer
                                              seLinuxOptions:
                                                properties:
                                                  level:
                                                    type: string
                                                  role:
                                                    type: string
                                                  type:
                                                    type: string
                                                  user:
                                                    type: string
                                                type: object
                                              seccompProfile:
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                                required:
                                                - type
                                                type: object
                                              windowsOptions:
                                                properties:
                                                  gmsaCredentialSpec:
                                                    type: string
                                                  gmsaCredentialSpecName:
                                                    type: string
                                                  hostProcess:
                                                    type: boolean
                                                  runAsUserName:
                                                    type: string
                                                type: object
                                            type: object
                                          startupProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          stdin:
                                            type: boolean
                                          stdinOnce:
                                            type: boolean
                                          terminationMessagePath:
                                            type: string
                                          terminationMessagePolicy:
                                            type: string
                                          tty:
                                            type: boolean
                                          volumeDevices:
                                            items:
                                              properties:
                                                devicePath:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - devicePath
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - devicePath
                                            x-kubernetes-list-type: map
                                          volumeMounts:
                                            items:
                                              properties:
                                                bindMountOptions:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: set
                                                mountPath:
                                                  type: string
                                                mountPropagation:
                                                  type: string
                                                name:
                                                  type: string
                                                readOnly:
                                                  type: boolean
                                                recursiveReadOnly:
                                                  type: string
                                                subPath:
                                                  type: string
                                                subPathExpr:
                                                  type: string
                                              required:
                                              - mountPath
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - mountPath
                                            x-kubernetes-list-type: map
                                          workingDir:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    dnsConfig:
                                      properties:
                                        nameservers:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        options:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        searches:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    dnsPolicy:
                                      type: string
                                    enableServiceLinks:
                                      type: boolean
                                    evictionResponders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          priority:
                                            format: int32
                                            type: integer
                                        required:
                                        - name
                                        - priority
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    hostAliases:
                                      items:
                                        properties:
                                          hostnames:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          ip:
                                            type: string
                                        required:
                                        - ip
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - ip
                                      x-kubernetes-list-type: map
                                    hostIPC:
                                      type: boolean
                                    hostNetwork:
                                      type: boolean
                                    hostPID:
                                      type: boolean
                                    hostUsers:
                                      type: boolean
                                    hostname:
                                      type: string
                                    hostnameOverride:
                                      type: string
                                    imagePullSecrets:
                                      items:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    initContainers:
                                      items:
                                        properties:
                                          args:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          command:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          env:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                                valueFrom:
                                                  properties:
                                                    configMapKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      required:
                                                      - key
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    fieldRef:
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                      required:
                                                      - fieldPath
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    fileKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        optional:
                                                          default: false
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        volumeName:
                                                          type: string
                                                      required:
                                                      - key
                                                      - path
                                                      - volumeName
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    resourceFieldRef:
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                      required:
                                                      - resource
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    secretKeyRef:
                                                      properties:
                                                        key:
                                                          type: string
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      required:
                                                      - key
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                  type: object
                                              required:
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - name
                                            x-kubernetes-list-type: map
                                          envFrom:
                                            items:
                                              properties:
                                                configMapRef:
                                                  properties:
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                prefix:
                                                  type: string
                                                secretRef:
                                                  properties:
                                                    name:
                                                      default: ""
                                                      type: string
                                                    optional:
                                                      type: boolean
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          image:
                                            type: string
                                          imagePullPolicy:
                                            type: string
                                          lifecycle:
                                            properties:
                                              postStart:
                                                properties:
                                                  exec:
                                                    properties:
                                                      command:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                  httpGet:
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                          required:
                                                          - name
                                                          - value
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      path:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                      protocol:
                                                        type: string
                                                      scheme:
                                                        type: string
                                                    required:
                                                    - port
                                                    type: object
                                                  sleep:
                                                    properties:
                                                      seconds:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - seconds
                                                    type: object
                                                  tcpSocket:
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                    required:
                                                    - port
                                                    type: object
                                                type: object
                                              preStop:
                                                properties:
                                                  exec:
                                                    properties:
                                                      command:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    type: object
                                                  httpGet:
                                                    properties:
                                                      host:
                                                        type: string
                                                      httpHeaders:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            value:
                                                              type: string
                                                          required:
                                                          - name
                                                          - value
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      path:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                      protocol:
                                                        type: string
                                                      scheme:
                                                        type: string
                                                    required:
                                                    - port
                                                    type: object
                                                  sleep:
                                                    properties:
                                                      seconds:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - seconds
                                                    type: object
                                                  tcpSocket:
                                                    properties:
                                                      host:
                                                        type: string
                                                      port:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        x-kubernetes-int-or-string: true
                                                    required:
                                                    - port
                                                    type: object
                                                type: object
                                              stopSignal:
                                                type: string
                                            type: object
                                          livenessProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          name:
                                            type: string
                                          ports:
                                            items:
                                              properties:
                                                containerPort:
                                                  format: int32
                                                  type: integer
                                                hostIP:
                                                  type: string
                                                hostPort:
                                                  format: int32
                                                  type: integer
                                                name:
                                                  type: string
                                                protocol:
                                                  default: TCP
                                                  type: string
                                              required:
                                              - containerPort
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - containerPort
                                            - protocol
                                            x-kubernetes-list-type: map
                                          readinessProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          resizePolicy:
                                            items:
                                              properties:
                                                resourceName:
                                                  type: string
                                                restartPolicy:
                                                  type: string
                                              required:
                                              - resourceName
                                              - restartPolicy
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          resources:
                                            properties:
                                              claims:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    request:
                                                      type: string
                                                  required:
                                                  - name
                                                  type: object
                                                type: array
                                                x-kubernetes-list-map-keys:
                                                - name
                                                x-kubernetes-list-type: map
                                              limits:
                                                additionalProperties:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                type: object
                                              requests:
                                                additionalProperties:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                type: object
                                            type: object
                                          restartPolicy:
                                            type: string
                                          restartPolicyRules:
                                            items:
                                              properties:
                                                action:
                                                  type: string
                                                exitCodes:
                                                  properties:
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        format: int32
                                                        type: integer
                                                      type: array
                                                      x-kubernetes-list-type: set
                                                  required:
                                                  - operator
                                                  type: object
                                              required:
                                              - action
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          securityContext:
                                            properties:
                                              allowPrivilegeEscalation:
                                                type: boolean
                                              appArmorProfile:
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                                required:
                                                - type
                                                type: object
                                              capabilities:
                                                properties:
                                                  add:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  drop:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              privileged:
                                                type: boolean
                                              procMount:
                                                type: string
                                              readOnlyRootFilesystem:
                                                type: boolean
                                              runAsGroup:
                                                format: int64
                                                type: integer
                                              runAsNonRoot:
                                                type: boolean
                                              runAsUser:
                                                format: int64
                                                type: integer
                                              seLinuxOptions:
                                                properties:
                                                  level:
                                                    type: string
                                                  role:
                                                    type: string
                                                  type:
                                                    type: string
                                                  user:
                                                    type: string
                                                type: object
                                              seccompProfile:
                                                properties:
                                                  localhostProfile:
                                                    type: string
                                                  type:
                                                    type: string
                                                required:
                                                - type
                                                type: object
                                              windowsOptions:
                                                properties:
                                                  gmsaCredentialSpec:
                                                    type: string
                                                  gmsaCredentialSpecName:
                                                    type: string
                                                  hostProcess:
                                                    type: boolean
                                                  runAsUserName:
                                                    type: string
                                                type: object
                                            type: object
                                          startupProbe:
                                            properties:
                                              exec:
                                                properties:
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                type: object
                                              failureThreshold:
                                                format: int32
                                                type: integer
                                              grpc:
                                                properties:
                                                  mode:
                                                    type: string
                                                  port:
                                                    format: int32
                                                    type: integer
                                                  service:
                                                    default: ""
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              httpGet:
                                                properties:
                                                  host:
                                                    type: string
                                                  httpHeaders:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                      required:
                                                      - name
                                                      - value
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  path:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                  protocol:
                                                    type: string
                                                  scheme:
                                                    type: string
                                                required:
                                                - port
                                                type: object
                                              initialDelaySeconds:
                                                format: int32
                                                type: integer
                                              periodSeconds:
                                                format: int32
                                                type: integer
                                              successThreshold:
                                                format: int32
                                                type: integer
                                              tcpSocket:
                                                properties:
                                                  host:
                                                    type: string
                                                  port:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    x-kubernetes-int-or-string: true
                                                required:
                                                - port
                                                type: object
                                              terminationGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              timeoutSeconds:
                                                format: int32
                                                type: integer
                                            type: object
                                          stdin:
                                            type: boolean
                                          stdinOnce:
                                            type: boolean
                                          terminationMessagePath:
                                            type: string
                                          terminationMessagePolicy:
                                            type: string
                                          tty:
                                            type: boolean
                                          volumeDevices:
                                            items:
                                              properties:
                                                devicePath:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - devicePath
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - devicePath
                                            x-kubernetes-list-type: map
                                          volumeMounts:
                                            items:
                                              properties:
                                                bindMountOptions:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: set
                                                mountPath:
                                                  type: string
                                                mountPropagation:
                                                  type: string
                                                name:
                                                  type: string
                                                readOnly:
                                                  type: boolean
                                                recursiveReadOnly:
                                                  type: string
                                                subPath:
                                                  type: string
                                                subPathExpr:
                                                  type: string
                                              required:
                                              - mountPath
                                              - name
                                              type: object
                                            type: array
                                            x-kubernetes-list-map-keys:
                                            - mountPath
                                            x-kubernetes-list-type: map
                                          workingDir:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    nodeName:
                                      type: string
                                    nodeSelector:
                                      additionalProperties:
                                        type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    os:
                                      properties:
                                        name:
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    overhead:
                                      additionalProperties:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    preemptionPolicy:
                                      type: string
                                    priority:
                                      format: int32
                                      type: integer
                                    priorityClassName:
                                      type: string
                                    readinessGates:
                                      items:
                                        properties:
                                          conditionType:
                                            type: string
                                        required:
                                        - conditionType
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    resourceClaims:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          resourceClaimName:
                                            type: string
                                          resourceClaimTemplateName:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    resources:
                                      properties:
                                        claims:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              request:
                                                type: string
                                            required:
                                            - name
                                            type: object
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - name
                                          x-kubernetes-list-type: map
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    restartPolicy:
                                      type: string
                                    runtimeClassName:
                                      type: string
                                    schedulerName:
                                      type: string
                                    schedulingGates:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    schedulingGroup:
                                      properties:
                                        podGroupName:
                                          type: string
                                      type: object
                                    securityContext:
                                      properties:
                                        appArmorProfile:
                                          properties:
                                            localhostProfile:
                                              type: string
                                            type:
                                              type: string
                                          required:
                                          - type
                                          type: object
                                        fsGroup:
                                          format: int64
                                          type: integer
                                        fsGroupChangePolicy:
                                          type: string
                                        runAsGroup:
                                          format: int64
                                          type: integer
                                        runAsNonRoot:
                                          type: boolean
                                        runAsUser:
                                          format: int64
                                          type: integer
                                        seLinuxChangePolicy:
                                          type: string
                                        seLinuxOptions:
                                          properties:
                                            level:
                                              type: string
                                            role:
                                              type: string
                                            type:
                                              type: string
                                            user:
                                              type: string
                                          type: object
                                        seccompProfile:
                                          properties:
                                            localhostProfile:
                                              type: string
                                            type:
                                              type: string
                                          required:
                                          - type
                                          type: object
                                        supplementalGroups:
                                          items:
                                            format: int64
                                            type: integer
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        supplementalGroupsPolicy:
                                          type: string
                                        sysctls:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        windowsOptions:
                                          properties:
                                            gmsaCredentialSpec:
                                              type: string
                                            gmsaCredentialSpecName:
                                              type: string
                                            hostProcess:
                                              type: boolean
                                            runAsUserName:
                                              type: string
                                          type: object
                                      type: object
                                    serviceAccount:
                                      type: string
                                    serviceAccountName:
                                      type: string
                                    setHostnameAsFQDN:
                                      type: boolean
                                    shareProcessNamespace:
                                      type: boolean
                                    subdomain:
                                      type: string
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    tolerations:
                                      items:
                                        properties:
                                          effect:
                                            type: string
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          tolerationSeconds:
                                            format: int64
                                            type: integer
                                          value:
                                            type: string
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologySpreadConstraints:
                                      items:
                                        properties:
                                          labelSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          matchLabelKeys:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          maxSkew:
                                            format: int32
                                            type: integer
                                          minDomains:
                                            format: int32
                                            type: integer
                                          nodeAffinityPolicy:
                                            type: string
                                          nodeTaintsPolicy:
                                            type: string
                                          topologyKey:
                                            type: string
                                          whenUnsatisfiable:
                                            type: string
                                        required:
                                        - maxSkew
                                        - topologyKey
                                        - whenUnsatisfiable
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - topologyKey
                                      - whenUnsatisfiable
                                      x-kubernetes-list-type: map
                                    volumes:
                                      items:
                                        properties:
                                          awsElasticBlockStore:
                                            properties:
                                              fsType:
                                                type: string
                                              partition:
                                                format: int32
                                                type: integer
                                              readOnly:
                                                type: boolean
                                              volumeID:
                                                type: string
                                            required:
                                            - volumeID
                                            type: object
                                          azureDisk:
                                            properties:
                                              cachingMode:
                                                type: string
                                              diskName:
                                                type: string
                                              diskURI:
                                                type: string
                                              fsType:
                                                default: ext4
                                                type: string
                                              kind:
                                                type: string
                                              readOnly:
                                                default: false
                                                type: boolean
                                            required:
                                            - diskName
                                            - diskURI
                                            type: object
                                          azureFile:
                                            properties:
                                              readOnly:
                                                type: boolean
                                              secretName:
                                                type: string
                                              shareName:
                                                type: string
                                            required:
                                            - secretName
                                            - shareName
                                            type: object
                                          cephfs:
                                            properties:
                                              monitors:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretFile:
                                                type: string
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              user:
                                                type: string
                                            required:
                                            - monitors
                                            type: object
                                          cinder:
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              volumeID:
                                                type: string
                                            required:
                                            - volumeID
                                            type: object
                                          configMap:
                                            properties:
                                              defaultMode:
                                                format: int32
                                                type: integer
                                              defaultUser:
                                                format: int64
                                                type: integer
                                              items:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - key
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          csi:
                                            properties:
                                              driver:
                                                type: string
                                              fsType:
                                                type: string
                                              nodePublishSecretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              readOnly:
                                                type: boolean
                                              volumeAttributes:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            required:
                                            - driver
                                            type: object
                                          downwardAPI:
                                            properties:
                                              defaultMode:
                                                format: int32
                                                type: integer
                                              defaultUser:
                                                format: int64
                                                type: integer
                                              items:
                                                items:
                                                  properties:
                                                    fieldRef:
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                      required:
                                                      - fieldPath
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    resourceFieldRef:
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                      required:
                                                      - resource
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            type: object
                                          emptyDir:
                                            properties:
                                              medium:
                                                type: string
                                              mode:
                                                format: int32
                                                type: integer
                                              sizeLimit:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                            type: object
                                          ephemeral:
                                            properties:
                                              volumeClaimTemplate:
                                                properties:
                                                  metadata:
                                                    properties:
                                                      annotations:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      finalizers:
                                                        items:
                                                          type: string
                                                        type: array
                                                      labels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      name:
                                                        type: string
                                                      namespace:
                                                        type: string
                                                    type: object
                                                  spec:
                                                    properties:
                                                      accessModes:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      dataSource:
                                                        properties:
                                                          apiGroup:
                                                            type: string
                                                          kind:
                                                            type: string
                                                          name:
                                                            type: string
                                                        required:
                                                        - kind
                                                        - name
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      dataSourceRef:
                                                        properties:
                                                          apiGroup:
                                                            type: string
                                                          kind:
                                                            type: string
                                                          name:
                                                            type: string
                                                          namespace:
                                                            type: string
                                                        required:
                                                        - kind
                                                        - name
                                                        type: object
                                                      resources:
                                                        properties:
                                                          limits:
                                                            additionalProperties:
                                                              anyOf:
                                                              - type: integer
                                                              - type: string
                                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                              x-kubernetes-int-or-string: true
                                                            type: object
                                                          requests:
                                                            additionalProperties:
                                                              anyOf:
                                                              - type: integer
                                                              - type: string
                                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                              x-kubernetes-int-or-string: true
                                                            type: object
                                                        type: object
                                                      selector:
                                                        properties:
                                                          matchExpressions:
                                                            items:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                operator:
                                                                  type: string
                                                                values:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              required:
                                                              - key
                                                              - operator
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          matchLabels:
                                                            additionalProperties:
                                                              type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      storageClassName:
                                                        type: string
                                                      volumeAttributesClassName:
                                                        type: string
                                                      volumeMode:
                                                        type: string
                                                      volumeName:
                                                        type: string
                                                    type: object
                                                required:
                                                - spec
                                                type: object
                                            type: object
                                          fc:
                                            properties:
                                              fsType:
                                                type: string
                                              lun:
                                                format: int32
                                                type: integer
                                              readOnly:
                                                type: boolean
                                              targetWWNs:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              wwids:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            type: object
                                          flexVolume:
                                            properties:
                                              driver:
                                                type: string
                                              fsType:
                                                type: string
                                              options:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                            required:
                                            - driver
                                            type: object
                                          flocker:
                                            properties:
                                              datasetName:
                                                type: string
                                              datasetUUID:
                                                type: string
                                            type: object
                                          gcePersistentDisk:
                                            properties:
                                              fsType:
                                                type: string
                                              partition:
                                                format: int32
                                                type: integer
                                              pdName:
                                                type: string
                                              readOnly:
                                                type: boolean
                                            required:
                                            - pdName
                                            type: object
                                          gitRepo:
                                            properties:
                                              directory:
                                                type: string
                                              repository:
                                                type: string
                                              revision:
                                                type: string
                                            required:
                                            - repository
                                            type: object
                                          glusterfs:
                                            properties:
                                              endpoints:
                                                type: string
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                            required:
                                            - endpoints
                                            - path
                                            type: object
                                          hostPath:
                                            properties:
                                              path:
                                                type: string
                                              type:
                                                type: string
                                            required:
                                            - path
                                            type: object
                                          image:
                                            properties:
                                              pullPolicy:
                                                type: string
                                              reference:
                                                type: string
                                            type: object
                                          iscsi:
                                            properties:
                                              chapAuthDiscovery:
                                                type: boolean
                                              chapAuthSession:
                                                type: boolean
                                              fsType:
                                                type: string
                                              initiatorName:
                                                type: string
                                              iqn:
                                                type: string
                                              iscsiInterface:
                                                default: default
                                                type: string
                                              lun:
                                                format: int32
                                                type: integer
                                              portals:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              targetPortal:
                                                type: string
                                            required:
                                            - iqn
                                            - lun
                                            - targetPortal
                                            type: object
                                          name:
                                            type: string
                                          nfs:
                                            properties:
                                              path:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              server:
                                                type: string
                                            required:
                                            - path
                                            - server
                                            type: object
                                          persistentVolumeClaim:
                                            properties:
                                              claimName:
                                                type: string
                                              readOnly:
                                                type: boolean
                                            required:
                                            - claimName
                                            type: object
                                          photonPersistentDisk:
                                            properties:
                                              fsType:
                                                type: string
                                              pdID:
                                                type: string
                                            required:
                                            - pdID
                                            type: object
                                          portworxVolume:
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              volumeID:
                                                type: string
                                            required:
                                            - volumeID
                                            type: object
                                          projected:
                                            properties:
                                              defaultMode:
                                                format: int32
                                                type: integer
                                              defaultUser:
                                                format: int64
                                                type: integer
                                              sources:
                                                items:
                                                  properties:
                                                    clusterTrustBundle:
                                                      properties:
                                                        labelSelector:
                                                          properties:
                                                            matchExpressions:
                                                              items:
                                                                properties:
                                                                  key:
                                                                    type: string
                                                                  operator:
                                                                    type: string
                                                                  values:
                                                                    items:
                                                                      type: string
                                                                    type: array
                                                                    x-kubernetes-list-type: atomic
                                                                required:
                                                                - key
                                                                - operator
                                                                type: object
                                                              type: array
                                                              x-kubernetes-list-type: atomic
                                                            matchLabels:
                                                              additionalProperties:
                                                                type: string
                                                              type: object
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        name:
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                        path:
                                                          type: string
                                                        signerName:
                                                          type: string
                                                        user:
                                                          format: int64
                                                          type: integer
                                                      required:
                                                      - path
                                                      type: object
                                                    configMap:
                                                      properties:
                                                        items:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              mode:
                                                                format: int32
                                                                type: integer
                                                              path:
                                                                type: string
                                                              user:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - key
                                                            - path
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    downwardAPI:
                                                      properties:
                                                        items:
                                                          items:
                                                            properties:
                                                              fieldRef:
                                                                properties:
                                                                  apiVersion:
                                                                    type: string
                                                                  fieldPath:
                                                                    type: string
                                                                required:
                                                                - fieldPath
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              mode:
                                                                format: int32
                                                                type: integer
                                                              path:
                                                                type: string
                                                              resourceFieldRef:
                                                                properties:
                                                                  containerName:
                                                                    type: string
                                                                  divisor:
                                                                    anyOf:
                                                                    - type: integer
                                                                    - type: string
                                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                    x-kubernetes-int-or-string: true
                                                                  resource:
                                                                    type: string
                                                                required:
                                                                - resource
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              user:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - path
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                      type: object
                                                    podCertificate:
                                                      properties:
                                                        certificateChainPath:
                                                          type: string
                                                        credentialBundlePath:
                                                          type: string
                                                        keyPath:
                                                          type: string
                                                        keyType:
                                                          type: string
                                                        maxExpirationSeconds:
                                                          format: int32
                                                          type: integer
                                                        signerName:
                                                          type: string
                                                        user:
                                                          format: int64
                                                          type: integer
                                                        userAnnotations:
                                                          additionalProperties:
                                                            type: string
                                                          type: object
                                                      required:
                                                      - keyType
                                                      - signerName
                                                      type: object
                                                    secret:
                                                      properties:
                                                        items:
                                                          items:
                                                            properties:
                                                              key:
                                                                type: string
                                                              mode:
                                                                format: int32
                                                                type: integer
                                                              path:
                                                                type: string
                                                              user:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - key
                                                            - path
                                                            type: object
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                        name:
                                                          default: ""
                                                          type: string
                                                        optional:
                                                          type: boolean
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    serviceAccountToken:
                                                      properties:
                                                        audience:
                                                          type: string
                                                        expirationSeconds:
                                                          format: int64
                                                          type: integer
                                                        path:
                                                          type: string
                                                        user:
                                                          format: int64
                                                          type: integer
                                                      required:
                                                      - path
                                                      type: object
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            type: object
                                          quobyte:
                                            properties:
                                              group:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              registry:
                                                type: string
                                              tenant:
                                                type: string
                                              user:
                                                type: string
                                              volume:
                                                type: string
                                            required:
                                            - registry
                                            - volume
                                            type: object
                                          rbd:
                                            properties:
                                              fsType:
                                                type: string
                                              image:
                                                type: string
                                              keyring:
                                                default: /etc/ceph/keyring
                                                type: string
                                              monitors:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              pool:
                                                default: rbd
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              user:
                                                default: admin
                                                type: string
                                            required:
                                            - image
                                            - monitors
                                            type: object
                                          scaleIO:
                                            properties:
                                              fsType:
                                                default: xfs
                                                type: string
                                              gateway:
                                                type: string
                                              protectionDomain:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              sslEnabled:
                                                type: boolean
                                              storageMode:
                                                default: ThinProvisioned
                                                type: string
                                              storagePool:
                                                type: string
                                              system:
                                                type: string
                                              volumeName:
                                                type: string
                                            required:
                                            - gateway
                                            - secretRef
                                            - system
                                            type: object
                                          secret:
                                            properties:
                                              defaultMode:
                                                format: int32
                                                type: integer
                                              defaultUser:
                                                format: int64
                                                type: integer
                                              items:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - key
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              optional:
                                                type: boolean
                                              secretName:
                                                type: string
                                            type: object
                                          storageos:
                                            properties:
                                              fsType:
                                                type: string
                                              readOnly:
                                                type: boolean
                                              secretRef:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              volumeName:
                                                type: string
                                              volumeNamespace:
                                                type: string
                                            type: object
                                          vsphereVolume:
                                            properties:
                                              fsType:
                                                type: string
                                              storagePolicyID:
                                                type: string
                                              storagePolicyName:
                                                type: string
                                              volumePath:
                                                type: string
                                            required:
                                            - volumePath
                                            type: object
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                  required:
                                  - containers
                                  type: object
                              type: object
                          required:
                          - groupName
                          - maxReplicas
                          - minReplicas
                          - template
                          type: object
                        maxItems: 256
                        type: array
                        x-kubernetes-validations:
                        - message: 'two worker groups have the same groupName: give
                            each its own'
                          rule: '[self.map(g, g.groupName)].all(names, names.all(n,
                            names.indexOf(n) == names.lastIndexOf(n)))'
                    required:
                    - headGroupSpec
                    type: object
                  runtimeEnvYAML:
                    description: RuntimeEnvYAML is the job's Ray runtime environment,
                      as a YAML mapping.
                    type: string
                  shutdownAfterJobFinishes:
                    description: ShutdownAfterJobFinishes deletes the cluster when
                      the job has ended.
                    type: boolean
                  stop:
                    description: Stop ends the job for good, as Failed with the reason
                      Stopped. Its record and its log are kept.
                    type: boolean
                  submissionMode:
                    default: K8sJobMode
                    description: 'SubmissionMode says who submits the job: a Kubernetes
                      Job (K8sJobMode), the operator (HTTPMode), a container of the
                      head pod (SidecarMode) or you (InteractiveMode).'
                    type: string
                  submitterConfig:
                    description: SubmitterConfig tunes the submitter Job.
                    properties:
                      backoffLimit:
                        description: BackoffLimit is the submitter Job's own. The
                          default is 2, or 0 with a command of your own.
                        format: int32
                        type: integer
                    type: object
                  submitterPodTemplate:
                    description: SubmitterPodTemplate is the pod of the submitter
                      Job. Its first container submits.
                    properties:
                      metadata:
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          finalizers:
                            items:
                              type: string
                            type: array
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                      spec:
                        properties:
                          activeDeadlineSeconds:
                            format: int64
                            type: integer
                          affinity:
                            properties:
                              nodeAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    items:
                                      properties:
                                        preference:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchFields:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        weight:
                                          format: int32
                                          type: integer
                                      required:
                                      - preference
                                      - weight
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    properties:
                                      nodeSelectorTerms:
                                        items:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchFields:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - nodeSelectorTerms
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                              podAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    items:
                                      properties:
                                        podAffinityTerm:
                                          properties:
                                            labelSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            matchLabelKeys:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            mismatchLabelKeys:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            namespaceSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            namespaces:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            topologyKey:
                                              type: string
                                          required:
                                          - topologyKey
                                          type: object
                                        weight:
                                          format: int32
                                          type: integer
                                      required:
                                      - podAffinityTerm
                                      - weight
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    items:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              podAntiAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution:
                                    items:
                                      properties:
                                        podAffinityTerm:
                                          properties:
                                            labelSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            matchLabelKeys:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            mismatchLabelKeys:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            namespaceSelector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            namespaces:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            topologyKey:
                                              type: string
                                          required:
                                          - topologyKey
                                          type: object
                                        weight:
                                          format: int32
                                          type: integer
                                      required:
                                      - podAffinityTerm
                                      - weight
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  requiredDuringSchedulingIgnoredDuringExecution:
                                    items:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                            type: object
                          automountServiceAccountToken:
                            type: boolean
                          containers:
                            items:
                              properties:
                                args:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                env:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                      valueFrom:
                                        properties:
                                          configMapKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            required:
                                            - key
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          fieldRef:
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                            required:
                                            - fieldPath
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          fileKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              optional:
                                                default: false
                                                type: boolean
                                              path:
                                                type: string
                                              volumeName:
                                                type: string
                                            required:
                                            - key
                                            - path
                                            - volumeName
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          resourceFieldRef:
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                            required:
                                            - resource
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          secretKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            required:
                                            - key
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                envFrom:
                                  items:
                                    properties:
                                      configMapRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      prefix:
                                        type: string
                                      secretRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                image:
                                  type: string
                                imagePullPolicy:
                                  type: string
                                lifecycle:
                                  properties:
                                    postStart:
                                      properties:
                                        exec:
                                          properties:
                                            command:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        httpGet:
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                                required:
                                                - name
                                                - value
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            path:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                            scheme:
                                              type: string
                                          required:
                                          - port
                                          type: object
                                        sleep:
                                          properties:
                                            seconds:
                                              format: int64
                                              type: integer
                                          required:
                                          - seconds
                                          type: object
                                        tcpSocket:
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                          required:
                                          - port
                                          type: object
                                      type: object
                                    preStop:
                                      properties:
                                        exec:
                                          properties:
                                            command:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        httpGet:
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                                required:
                                                - name
                                                - value
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            path:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                            scheme:
                                              type: string
                                          required:
                                          - port
                                          type: object
                                        sleep:
                                          properties:
                                            seconds:
                                              format: int64
                                              type: integer
                                          required:
                                          - seconds
                                          type: object
                                        tcpSocket:
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                          required:
                                          - port
                                          type: object
                                      type: object
                                    stopSignal:
                                      type: string
                                  type: object
                                livenessProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                name:
                                  type: string
                                ports:
                                  items:
                                    properties:
                                      containerPort:
                                        format: int32
                                        type: integer
                                      hostIP:
                                        type: string
                                      hostPort:
                                        format: int32
                                        type: integer
                                      name:
                                        type: string
                                      protocol:
                                        default: TCP
                                        type: string
                                    required:
                                    - containerPort
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - containerPort
                                  - protocol
                                  x-kubernetes-list-type: map
                                readinessProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                resizePolicy:
                                  items:
                                    properties:
                                      resourceName:
                                        type: string
                                      restartPolicy:
                                        type: string
                                    required:
                                    - resourceName
                                    - restartPolicy
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                resources:
                                  properties:
                                    claims:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          request:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    limits:
                                      additionalProperties:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                restartPolicy:
                                  type: string
                                restartPolicyRules:
                                  items:
                                    properties:
                                      action:
                                        type: string
                                      exitCodes:
                                        properties:
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              format: int32
                                              type: integer
                                            type: array
                                            x-kubernetes-list-type: set
                                        required:
                                        - operator
                                        type: object
                                    required:
                                    - action
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                securityContext:
                                  properties:
                                    allowPrivilegeEscalation:
                                      type: boolean
                                    appArmorProfile:
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                      required:
                                      - type
                                      type: object
                                    capabilities:
                                      properties:
                                        add:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        drop:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    privileged:
                                      type: boolean
                                    procMount:
                                      type: string
                                    readOnlyRootFilesystem:
                                      type: boolean
                                    runAsGroup:
                                      format: int64
                                      type: integer
                                    runAsNonRoot:
                                      type: boolean
                                    runAsUser:
                                      format: int64
                                      type: integer
                                    seLinuxOptions:
                                      properties:
                                        level:
                                          type: string
                                        role:
                                          type: string
                                        type:
                                          type: string
                                        user:
                                          type: string
                                      type: object
                                    seccompProfile:
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                      required:
                                      - type
                                      type: object
                                    windowsOptions:
                                      properties:
                                        gmsaCredentialSpec:
                                          type: string
                                        gmsaCredentialSpecName:
                                          type: string
                                        hostProcess:
                                          type: boolean
                                        runAsUserName:
                                          type: string
                                      type: object
                                  type: object
                                startupProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                stdin:
                                  type: boolean
                                stdinOnce:
                                  type: boolean
                                terminationMessagePath:
                                  type: string
                                terminationMessagePolicy:
                                  type: string
                                tty:
                                  type: boolean
                                volumeDevices:
                                  items:
                                    properties:
                                      devicePath:
                                        type: string
                                      name:
                                        type: string
                                    required:
                                    - devicePath
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - devicePath
                                  x-kubernetes-list-type: map
                                volumeMounts:
                                  items:
                                    properties:
                                      bindMountOptions:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: set
                                      mountPath:
                                        type: string
                                      mountPropagation:
                                        type: string
                                      name:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      recursiveReadOnly:
                                        type: string
                                      subPath:
                                        type: string
                                      subPathExpr:
                                        type: string
                                    required:
                                    - mountPath
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - mountPath
                                  x-kubernetes-list-type: map
                                workingDir:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          dnsConfig:
                            properties:
                              nameservers:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              options:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              searches:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          dnsPolicy:
                            type: string
                          enableServiceLinks:
                            type: boolean
                          evictionResponders:
                            items:
                              properties:
                                name:
                                  type: string
                                priority:
                                  format: int32
                                  type: integer
                              required:
                              - name
                              - priority
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          hostAliases:
                            items:
                              properties:
                                hostnames:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                ip:
                                  type: string
                              required:
                              - ip
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - ip
                            x-kubernetes-list-type: map
                          hostIPC:
                            type: boolean
                          hostNetwork:
                            type: boolean
                          hostPID:
                            type: boolean
                          hostUsers:
                            type: boolean
                          hostname:
                            type: string
                          hostnameOverride:
                            type: string
                          imagePullSecrets:
                            items:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          initContainers:
                            items:
                              properties:
                                args:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                env:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                      valueFrom:
                                        properties:
                                          configMapKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            required:
                                            - key
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          fieldRef:
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                            required:
                                            - fieldPath
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          fileKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              optional:
                                                default: false
                                                type: boolean
                                              path:
                                                type: string
                                              volumeName:
                                                type: string
                                            required:
                                            - key
                                            - path
                                            - volumeName
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          resourceFieldRef:
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                            required:
                                            - resource
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          secretKeyRef:
                                            properties:
                                              key:
                                                type: string
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            required:
                                            - key
                                            type: object
                                            x-kubernetes-map-type: atomic
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                                envFrom:
                                  items:
                                    properties:
                                      configMapRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      prefix:
                                        type: string
                                      secretRef:
                                        properties:
                                          name:
                                            default: ""
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                image:
                                  type: string
                                imagePullPolicy:
                                  type: string
                                lifecycle:
                                  properties:
                                    postStart:
                                      properties:
                                        exec:
                                          properties:
                                            command:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        httpGet:
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                                required:
                                                - name
                                                - value
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            path:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                            scheme:
                                              type: string
                                          required:
                                          - port
                                          type: object
                                        sleep:
                                          properties:
                                            seconds:
                                              format: int64
                                              type: integer
                                          required:
                                          - seconds
                                          type: object
                                        tcpSocket:
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                          required:
                                          - port
                                          type: object
                                      type: object
                                    preStop:
                                      properties:
                                        exec:
                                          properties:
                                            command:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        httpGet:
                                          properties:
                                            host:
                                              type: string
                                            httpHeaders:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  value:
                                                    type: string
                                                required:
                                                - name
                                                - value
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            path:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                            protocol:
                                              type: string
                                            scheme:
                                              type: string
                                          required:
                                          - port
                                          type: object
                                        sleep:
                                          properties:
                                            seconds:
                                              format: int64
                                              type: integer
                                          required:
                                          - seconds
                                          type: object
                                        tcpSocket:
                                          properties:
                                            host:
                                              type: string
                                            port:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              x-kubernetes-int-or-string: true
                                          required:
                                          - port
                                          type: object
                                      type: object
                                    stopSignal:
                                      type: string
                                  type: object
                                livenessProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                name:
                                  type: string
                                ports:
                                  items:
                                    properties:
                                      containerPort:
                                        format: int32
                                        type: integer
                                      hostIP:
                                        type: string
                                      hostPort:
                                        format: int32
                                        type: integer
                                      name:
                                        type: string
                                      protocol:
                                        default: TCP
                                        type: string
                                    required:
                                    - containerPort
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - containerPort
                                  - protocol
                                  x-kubernetes-list-type: map
                                readinessProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                resizePolicy:
                                  items:
                                    properties:
                                      resourceName:
                                        type: string
                                      restartPolicy:
                                        type: string
                                    required:
                                    - resourceName
                                    - restartPolicy
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                resources:
                                  properties:
                                    claims:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          request:
                                            type: string
                                        required:
                                        - name
                                        type: object
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    limits:
                                      additionalProperties:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                restartPolicy:
                                  type: string
                                restartPolicyRules:
                                  items:
                                    properties:
                                      action:
                                        type: string
                                      exitCodes:
                                        properties:
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              format: int32
                                              type: integer
                                            type: array
                                            x-kubernetes-list-type: set
                                        required:
                                        - operator
                                        type: object
                                    required:
                                    - action
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                securityContext:
                                  properties:
                                    allowPrivilegeEscalation:
                                      type: boolean
                                    appArmorProfile:
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                      required:
                                      - type
                                      type: object
                                    capabilities:
                                      properties:
                                        add:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        drop:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    privileged:
                                      type: boolean
                                    procMount:
                                      type: string
                                    readOnlyRootFilesystem:
                                      type: boolean
                                    runAsGroup:
                                      format: int64
                                      type: integer
                                    runAsNonRoot:
                                      type: boolean
                                    runAsUser:
                                      format: int64
                                      type: integer
                                    seLinuxOptions:
                                      properties:
                                        level:
                                          type: string
                                        role:
                                          type: string
                                        type:
                                          type: string
                                        user:
                                          type: string
                                      type: object
                                    seccompProfile:
                                      properties:
                                        localhostProfile:
                                          type: string
                                        type:
                                          type: string
                                      required:
                                      - type
                                      type: object
                                    windowsOptions:
                                      properties:
                                        gmsaCredentialSpec:
                                          type: string
                                        gmsaCredentialSpecName:
                                          type: string
                                        hostProcess:
                                          type: boolean
                                        runAsUserName:
                                          type: string
                                      type: object
                                  type: object
                                startupProbe:
                                  properties:
                                    exec:
                                      properties:
                                        command:
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    failureThreshold:
                                      format: int32
                                      type: integer
                                    grpc:
                                      properties:
                                        mode:
                                          type: string
                                        port:
                                          format: int32
                                          type: integer
                                        service:
                                          default: ""
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    httpGet:
                                      properties:
                                        host:
                                          type: string
                                        httpHeaders:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              value:
                                                type: string
                                            required:
                                            - name
                                            - value
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        path:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                        protocol:
                                          type: string
                                        scheme:
                                          type: string
                                      required:
                                      - port
                                      type: object
                                    initialDelaySeconds:
                                      format: int32
                                      type: integer
                                    periodSeconds:
                                      format: int32
                                      type: integer
                                    successThreshold:
                                      format: int32
                                      type: integer
                                    tcpSocket:
                                      properties:
                                        host:
                                          type: string
                                        port:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - port
                                      type: object
                                    terminationGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    timeoutSeconds:
                                      format: int32
                                      type: integer
                                  type: object
                                stdin:
                                  type: boolean
                                stdinOnce:
                                  type: boolean
                                terminationMessagePath:
                                  type: string
                                terminationMessagePolicy:
                                  type: string
                                tty:
                                  type: boolean
                                volumeDevices:
                                  items:
                                    properties:
                                      devicePath:
                                        type: string
                                      name:
                                        type: string
                                    required:
                                    - devicePath
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - devicePath
                                  x-kubernetes-list-type: map
                                volumeMounts:
                                  items:
                                    properties:
                                      bindMountOptions:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: set
                                      mountPath:
                                        type: string
                                      mountPropagation:
                                        type: string
                                      name:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      recursiveReadOnly:
                                        type: string
                                      subPath:
                                        type: string
                                      subPathExpr:
                                        type: string
                                    required:
                                    - mountPath
                                    - name
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - mountPath
                                  x-kubernetes-list-type: map
                                workingDir:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          nodeName:
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                            x-kubernetes-map-type: atomic
                          os:
                            properties:
                              name:
                                type: string
                            required:
                            - name
                            type: object
                          overhead:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type: object
                          preemptionPolicy:
                            type: string
                          priority:
                            format: int32
                            type: integer
                          priorityClassName:
                            type: string
                          readinessGates:
                            items:
                              properties:
                                conditionType:
                                  type: string
                              required:
                              - conditionType
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          resourceClaims:
                            items:
                              properties:
                                name:
                                  type: string
                                resourceClaimName:
                                  type: string
                                resourceClaimTemplateName:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          resources:
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          restartPolicy:
                            type: string
                          runtimeClassName:
                            type: string
                          schedulerName:
                            type: string
                          schedulingGates:
                            items:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          schedulingGroup:
                            properties:
                              podGroupName:
                                type: string
                            type: object
                          securityContext:
                            properties:
                              appArmorProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              fsGroup:
                                format: int64
                                type: integer
                              fsGroupChangePolicy:
                                type: string
                              runAsGroup:
                                format: int64
                                type: integer
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                format: int64
                                type: integer
                              seLinuxChangePolicy:
                                type: string
                              seLinuxOptions:
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                                type: object
                              seccompProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              supplementalGroups:
                                items:
                                  format: int64
                                  type: integer
                                type: array
                                x-kubernetes-list-type: atomic
                              supplementalGroupsPolicy:
                                type: string
                              sysctls:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              windowsOptions:
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                                type: object
                            type: object
                          serviceAccount:
                            type: string
                          serviceAccountName:
                            type: string
                          setHostnameAsFQDN:
                            type: boolean
                          shareProcessNamespace:
                            type: boolean
                          subdomain:
                            type: string
                          terminationGracePeriodSeconds:
                            format: int64
                            type: integer
                          tolerations:
                            items:
                              properties:
                                effect:
                                  type: string
                                key:
                                  type: string
                                operator:
                                  type: string
                                tolerationSeconds:
                                  format: int64
                                  type: integer
                                value:
                                  type: string
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          topologySpreadConstraints:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                maxSkew:
                                  format: int32
                                  type: integer
                                minDomains:
                                  format: int32
                                  type: integer
                                nodeAffinityPolicy:
                                  type: string
                                nodeTaintsPolicy:
                                  type: string
                                topologyKey:
                                  type: string
                                whenUnsatisfiable:
                                  type: string
                              required:
                              - maxSkew
                              - topologyKey
                              - whenUnsatisfiable
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - topologyKey
                            - whenUnsatisfiable
                            x-kubernetes-list-type: map
                          volumes:
                            items:
                              properties:
                                awsElasticBlockStore:
                                  properties:
                                    fsType:
                                      type: string
                                    partition:
                                      format: int32
                                      type: integer
                                    readOnly:
                                      type: boolean
                                    volumeID:
                                      type: string
                                  required:
                                  - volumeID
                                  type: object
                                azureDisk:
                                  properties:
                                    cachingMode:
                                      type: string
                                    diskName:
                                      type: string
                                    diskURI:
                                      type: string
                                    fsType:
                                      default: ext4
                                      type: string
                                    kind:
                                      type: string
                                    readOnly:
                                      default: false
                                      type: boolean
                                  required:
                                  - diskName
                                  - diskURI
                                  type: object
                                azureFile:
                                  properties:
                                    readOnly:
                                      type: boolean
                                    secretName:
                                      type: string
                                    shareName:
                                      type: string
                                  required:
                                  - secretName
                                  - shareName
                                  type: object
                                cephfs:
                                  properties:
                                    monitors:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretFile:
                                      type: string
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    user:
                                      type: string
                                  required:
                                  - monitors
                                  type: object
                                cinder:
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    volumeID:
                                      type: string
                                  required:
                                  - volumeID
                                  type: object
                                configMap:
                                  properties:
                                    defaultMode:
                                      format: int32
                                      type: integer
                                    defaultUser:
                                      format: int64
                                      type: integer
                                    items:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          mode:
                                            format: int32
                                            type: integer
                                          path:
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - key
                                        - path
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                                csi:
                                  properties:
                                    driver:
                                      type: string
                                    fsType:
                                      type: string
                                    nodePublishSecretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    readOnly:
                                      type: boolean
                                    volumeAttributes:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  required:
                                  - driver
                                  type: object
                                downwardAPI:
                                  properties:
                                    defaultMode:
                                      format: int32
                                      type: integer
                                    defaultUser:
                                      format: int64
                                      type: integer
                                    items:
                                      items:
                                        properties:
                                          fieldRef:
                                            properties:
                                              apiVersion:
                                                type: string
                                              fieldPath:
                                                type: string
                                            required:
                                            - fieldPath
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          mode:
                                            format: int32
                                            type: integer
                                          path:
                                            type: string
                                          resourceFieldRef:
                                            properties:
                                              containerName:
                                                type: string
                                              divisor:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              resource:
                                                type: string
                                            required:
                                            - resource
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - path
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                emptyDir:
                                  properties:
                                    medium:
                                      type: string
                                    mode:
                                      format: int32
                                      type: integer
                                    sizeLimit:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                  type: object
                                ephemeral:
                                  properties:
                                    volumeClaimTemplate:
                                      properties:
                                        metadata:
                                          properties:
                                            annotations:
                                              additionalProperties:
                                                type: string
                                              type: object
                                            finalizers:
                                              items:
                                                type: string
                                              type: array
                                            labels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                          type: object
                                        spec:
                                          properties:
                                            accessModes:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            dataSource:
                                              properties:
                                                apiGroup:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                              required:
                                              - kind
                                              - name
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            dataSourceRef:
                                              properties:
                                                apiGroup:
                                                  type: string
                                                kind:
                                                  type: string
                                                name:
                                                  type: string
                                                namespace:
                                                  type: string
                                              required:
                                              - kind
                                              - name
                                              type: object
                                            resources:
                                              properties:
                                                limits:
                                                  additionalProperties:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                    x-kubernetes-int-or-string: true
                                                  type: object
                                                requests:
                                                  additionalProperties:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                    x-kubernetes-int-or-string: true
                                                  type: object
                                              type: object
                                            selector:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      operator:
                                                        type: string
                                                      values:
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            storageClassName:
                                              type: string
                                            volumeAttributesClassName:
                                              type: string
                                            volumeMode:
                                              type: string
                                            volumeName:
                                              type: string
                                          type: object
                                      required:
                                      - spec
                                      type: object
                                  type: object
                                fc:
                                  properties:
                                    fsType:
                                      type: string
                                    lun:
                                      format: int32
                                      type: integer
                                    readOnly:
                                      type: boolean
                                    targetWWNs:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    wwids:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                flexVolume:
                                  properties:
                                    driver:
                                      type: string
                                    fsType:
                                      type: string
                                    options:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  required:
                                  - driver
                                  type: object
                                flocker:
                                  properties:
                                    datasetName:
                                      type: string
                                    datasetUUID:
                                      type: string
                                  type: object
                                gcePersistentDisk:
                                  properties:
                                    fsType:
                                      type: string
                                    partition:
                                      format: int32
                                      type: integer
                                    pdName:
                                      type: string
                                    readOnly:
                                      type: boolean
                                  required:
                                  - pdName
                                  type: object
                                gitRepo:
                                  properties:
                                    directory:
                                      type: string
                                    repository:
                                      type: string
                                    revision:
                                      type: string
                                  required:
                                  - repository
                                  type: object
                                glusterfs:
                                  properties:
                                    endpoints:
                                      type: string
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                  required:
                                  - endpoints
                                  - path
                                  type: object
                                hostPath:
                                  properties:
                                    path:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - path
                                  type: object
                                image:
                                  properties:
                                    pullPolicy:
                                      type: string
                                    reference:
                                      type: string
                                  type: object
                                iscsi:
                                  properties:
                                    chapAuthDiscovery:
                                      type: boolean
                                    chapAuthSession:
                                      type: boolean
                                    fsType:
                                      type: string
                                    initiatorName:
                                      type: string
                                    iqn:
                                      type: string
                                    iscsiInterface:
                                      default: default
                                      type: string
                                    lun:
                                      format: int32
                                      type: integer
                                    portals:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    targetPortal:
                                      type: string
                                  required:
                                  - iqn
                                  - lun
                                  - targetPortal
                                  type: object
                                name:
                                  type: string
                                nfs:
                                  properties:
                                    path:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    server:
                                      type: string
                                  required:
                                  - path
                                  - server
                                  type: object
                                persistentVolumeClaim:
                                  properties:
                                    claimName:
                                      type: string
                                    readOnly:
                                      type: boolean
                                  required:
                                  - claimName
                                  type: object
                                photonPersistentDisk:
                                  properties:
                                    fsType:
                                      type: string
                                    pdID:
                                      type: string
                                  required:
                                  - pdID
                                  type: object
                                portworxVolume:
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    volumeID:
                                      type: string
                                  required:
                                  - volumeID
                                  type: object
                                projected:
                                  properties:
                                    defaultMode:
                                      format: int32
                                      type: integer
                                    defaultUser:
                                      format: int64
                                      type: integer
                                    sources:
                                      items:
                                        properties:
                                          clusterTrustBundle:
                                            properties:
                                              labelSelector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                          x-kubernetes-list-type: atomic
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              name:
                                                type: string
                                              optional:
                                                type: boolean
                                              path:
                                                type: string
                                              signerName:
                                                type: string
                                              user:
                                                format: int64
                                                type: integer
                                            required:
                                            - path
                                            type: object
                                          configMap:
                                            properties:
                                              items:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - key
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          downwardAPI:
                                            properties:
                                              items:
                                                items:
                                                  properties:
                                                    fieldRef:
                                                      properties:
                                                        apiVersion:
                                                          type: string
                                                        fieldPath:
                                                          type: string
                                                      required:
                                                      - fieldPath
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    resourceFieldRef:
                                                      properties:
                                                        containerName:
                                                          type: string
                                                        divisor:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        resource:
                                                          type: string
                                                      required:
                                                      - resource
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            type: object
                                          podCertificate:
                                            properties:
                                              certificateChainPath:
                                                type: string
                                              credentialBundlePath:
                                                type: string
                                              keyPath:
                                                type: string
                                              keyType:
                                                type: string
                                              maxExpirationSeconds:
                                                format: int32
                                                type: integer
                                              signerName:
                                                type: string
                                              user:
                                                format: int64
                                                type: integer
                                              userAnnotations:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            required:
                                            - keyType
                                            - signerName
                                            type: object
                                          secret:
                                            properties:
                                              items:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    mode:
                                                      format: int32
                                                      type: integer
                                                    path:
                                                      type: string
                                                    user:
                                                      format: int64
                                                      type: integer
                                                  required:
                                                  - key
                                                  - path
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                              name:
                                                default: ""
                                                type: string
                                              optional:
                                                type: boolean
                                            type: object
                                            x-kubernetes-map-type: atomic
                                          serviceAccountToken:
                                            properties:
                                              audience:
                                                type: string
                                              expirationSeconds:
                                                format: int64
                                                type: integer
                                              path:
                                                type: string
                                              user:
                                                format: int64
                                                type: integer
                                            required:
                                            - path
                                            type: object
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                quobyte:
                                  properties:
                                    group:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    registry:
                                      type: string
                                    tenant:
                                      type: string
                                    user:
                                      type: string
                                    volume:
                                      type: string
                                  required:
                                  - registry
                                  - volume
                                  type: object
                                rbd:
                                  properties:
                                    fsType:
                                      type: string
                                    image:
                                      type: string
                                    keyring:
                                      default: /etc/ceph/keyring
                                      type: string
                                    monitors:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    pool:
                                      default: rbd
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    user:
                                      default: admin
                                      type: string
                                  required:
                                  - image
                                  - monitors
                                  type: object
                                scaleIO:
                                  properties:
                                    fsType:
                                      default: xfs
                                      type: string
                                    gateway:
                                      type: string
                                    protectionDomain:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    sslEnabled:
                                      type: boolean
                                    storageMode:
                                      default: ThinProvisioned
                                      type: string
                                    storagePool:
                                      type: string
                                    system:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - gateway
                                  - secretRef
                                  - system
                                  type: object
                                secret:
                                  properties:
                                    defaultMode:
                                      format: int32
                                      type: integer
                                    defaultUser:
                                      format: int64
                                      type: integer
                                    items:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          mode:
                                            format: int32
                                            type: integer
                                          path:
                                            type: string
                                          user:
                                            format: int64
                                            type: integer
                                        required:
                                        - key
                                        - path
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    optional:
                                      type: boolean
                                    secretName:
                                      type: string
                                  type: object
                                storageos:
                                  properties:
                                    fsType:
                                      type: string
                                    readOnly:
                                      type: boolean
                                    secretRef:
                                      properties:
                                        name:
                                          default: ""
                                          type: string
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    volumeName:
                                      type: string
                                    volumeNamespace:
                                      type: string
                                  type: object
                                vsphereVolume:
                                  properties:
                                    fsType:
                                      type: string
                                    storagePolicyID:
                                      type: string
                                    storagePolicyName:
                                      type: string
                                    volumePath:
                                      type: string
                                  required:
                                  - volumePath
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        required:
                        - containers
                        type: object
                    type: object
                  suspend:
                    description: Suspend deletes the cluster. The job starts afresh
                      when it is unset.
                    type: boolean
                  ttlSecondsAfterFinished:
                    default: 0
                    description: TTLSecondsAfterFinished delays that deletion.
                    format: int32
                    type: integer
                type: object
              schedule:
                description: Schedule is a five-field cron expression, or a form such
                  as @hourly or @every 10m.
                type: string
              startingDeadlineSeconds:
                description: StartingDeadlineSeconds skips a tick that cannot start
                  within that time.
                format: int64
                minimum: 0
                type: integer
              successfulJobsHistoryLimit:
                description: SuccessfulJobsHistoryLimit is how many complete RayJobs
                  to keep. The default is all.
                format: int32
                minimum: 0
                type: integer
              suspend:
                description: Suspend stops new RayJobs. Running ones go on.
                type: boolean
              timeZone:
                description: TimeZone is the IANA name of the schedule's zone. The
                  default is the operator's.
                minLength: 1
                type: string
            required:
            - jobTemplate
            - schedule
            type: object
          status:
            default:
              observedGeneration: 0
            description: Status is what the operator last observed. Until it has,
              observedGeneration is 0.
            properties:
              active:
                description: Active are the RayJobs that have not ended.
                items:
                  properties:
                    apiVersion:
                      type: string
                    fieldPath:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    resourceVersion:
                      type: string
                    uid:
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions describe the schedule as it is now.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastResult:
                description: LastResult is how the job that ended last did so. It
                  stays when that job is deleted.
                properties:
                  endTime:
                    description: EndTime is when the job ended.
                    format: date-time
                    type: string
                  jobName:
                    description: JobName names the RayJob, which may since have been
                      deleted.
                    type: string
                  outcome:
                    description: Outcome is Succeeded, Failed or Stopped.
                    type: string
                  reason:
                    description: Reason is the RayJob's status.reason.
                    type: string
                required:
                - endTime
                - jobName
                - outcome
                type: object
              lastScheduleTime:
                description: LastScheduleTime is the scheduled time of the latest
                  tick that was handled.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: LastSuccessfulTime is when a job last completed.
                format: date-time
                type: string
              nextScheduleTime:
                description: NextScheduleTime is the next tick. A suspended or invalid
                  cron job has none.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the metadata.generation that this
                  status describes.
                format: int64
                type: integer
              startingJob:
                description: StartingJob names the RayJob that the operator is about
                  to create, until the outcome is known.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 36 characters of a-z, 0-9 and '-',
            start with a letter and end with a letter or digit, because other objects
            are named after it
          optionalOldSelf: true
          rule: oldSelf.hasValue() || (size(self.metadata.name) <= 36 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))
    served: true
    storage: true
    subresources:
      status: {}

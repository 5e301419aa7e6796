package v1

// Labels on the objects that the operator makes. Users cannot override LabelCluster, LabelNodeType
// and LabelGroup, so lookups and selectors use only those.
const (
	LabelCluster  = "ray.io/cluster"
	LabelNodeType = "ray.io/node-type"
	LabelGroup    = "ray.io/group"

	LabelIsRayNode       = "ray.io/is-ray-node"
	LabelIdentifier      = "ray.io/identifier"
	LabelServe           = "ray.io/serve"
	LabelHeadlessService = "ray.io/headless-worker-svc"
	LabelOriginName      = "ray.io/originated-from-cr-name"
	LabelOriginKind      = "ray.io/originated-from-crd"
	LabelReplicaIndex    = "ray.io/worker-group-replica-index"
	LabelReplicaName     = "ray.io/worker-group-replica-name"
	LabelHostIndex       = "ray.io/replica-host-index"
	LabelSubmissionMode  = "ray.io/job-submission-mode"
	LabelCronJob         = "ray.io/cronjob-name"
	// LabelOperator marks the operator's own pods, for network policies to admit.
	LabelOperator = "heliostat.ray.io/operator"
	// LabelRecorder does the same for the pods of the history's recorder.
	LabelRecorder  = "heliostat.ray.io/recorder"
	LabelAppName   = "app.kubernetes.io/name"
	LabelCreatedBy = "app.kubernetes.io/created-by"
)

// Labels that users set on a RayCluster, RayJob or RayService.
const (
	// LabelGangScheduling asks for a gang from the schedulers that make none by default.
	LabelGangScheduling = "ray.io/gang-scheduling-enabled"
	// LabelBatchScheduler with the value none keeps the pods from the operator's batch scheduler.
	LabelBatchScheduler = "heliostat.ray.io/batch-scheduler"
)

// Label values. AppName and CreatedBy are KubeRay's, because users' Services and policies select on them.
const (
	NodeTypeHead   = "head"
	NodeTypeWorker = "worker"
	HeadGroupName  = "headgroup"
	AppName        = "kuberay"
	CreatedBy      = "kuberay-operator"
)

// Annotations that users set on a RayCluster.
const (
	// AnnotationOverwriteCommand keeps the Ray container's own command. It also works on one template.
	AnnotationOverwriteCommand = "ray.io/overwrite-container-cmd"
	// AnnotationEnableServeService asks for the Service <cluster>-serve-svc.
	AnnotationEnableServeService = "ray.io/enable-serve-service"
	// AnnotationFaultTolerance is the older switch for GCS fault tolerance on Redis.
	AnnotationFaultTolerance = "ray.io/ft-enabled"
	// AnnotationStorageNamespace is the Redis key namespace that goes with AnnotationFaultTolerance.
	AnnotationStorageNamespace = "ray.io/external-storage-namespace"
	// AnnotationCleanupTimeout is the seconds for which Redis clean-up may hold up a deletion. The default is 300.
	AnnotationCleanupTimeout = "ray.io/gcs-ft-deletion-timeout"
	// AnnotationDisableHeadRestart stops a provisioned cluster's lost head from being replaced.
	AnnotationDisableHeadRestart = "ray.io/disable-provisioned-head-restart"
	// AnnotationRotateCA replaces the built-in CA each time that it is given a new value.
	AnnotationRotateCA = "heliostat.ray.io/rotate-ca"
)

// AnnotationOwner on a Ray object is the Kubernetes user name of whoever made it. A team's policy refuses a false name.
const AnnotationOwner = "heliostat.ray.io/owner"

// AnnotationInitializingTimeout on a RayService limits its first start, as a duration or in seconds.
const AnnotationInitializingTimeout = "ray.io/initializing-timeout"

// Annotations that the operator writes on a RayService's clusters.
const (
	// AnnotationShapeHash changes with the part of rayClusterConfig that takes a new cluster to change.
	AnnotationShapeHash = "ray.io/hash-without-replicas-and-workers-to-delete"
	// AnnotationWorkerGroups is the number of worker groups in that part.
	AnnotationWorkerGroups = "ray.io/num-worker-groups"
	// AnnotationBlueprint is what the service last asked of the cluster, as gzipped JSON in base64.
	AnnotationBlueprint = "heliostat.ray.io/serve-blueprint"
	// AnnotationServeConfig is the last Serve config that the cluster accepted, packed in the same way.
	AnnotationServeConfig = "heliostat.ray.io/serve-config"
	// AnnotationServeReceipt has digests of what was last sent to Serve, and of what Serve then showed.
	AnnotationServeReceipt = "heliostat.ray.io/serve-receipt"
	// AnnotationProxyLocation is Serve's proxy_location, which decides whether workers take requests.
	AnnotationProxyLocation = "heliostat.ray.io/serve-proxy-location"
	// AnnotationServePorts has the ports that Serve's proxies listen on, as JSON.
	AnnotationServePorts = "heliostat.ray.io/serve-ports"
	// AnnotationStableAddress is "true" if the cluster leaves any node port or fixed IP of its head Service to the
	// RayService's own.
	AnnotationStableAddress = "heliostat.ray.io/serve-stable-address"
	// AnnotationHeadHeld is "true" while the service has a budget keep the cluster's head from being evicted.
	AnnotationHeadHeld = "heliostat.ray.io/serve-head-held"
	// AnnotationServeDrain is the seconds for which new workers may hand their Serve replicas over. They have it too.
	AnnotationServeDrain = "heliostat.ray.io/serve-drain-seconds"
	// AnnotationRetiredAt is when the cluster was replaced. The deletion delay counts from then.
	AnnotationRetiredAt = "heliostat.ray.io/serve-retired-at"
)

// Annotations that the operator writes.
const (
	// AnnotationSpecHash on a pod identifies the part of the spec that the pod was made from.
	AnnotationSpecHash = "ray.io/upgrade-strategy-recreate-hash"
	// AnnotationHashVersion says whose algorithm made AnnotationSpecHash.
	AnnotationHashVersion = "ray.io/kuberay-version"
	// AnnotationApplied on a Service, Role or the like records the fields that the operator set.
	AnnotationApplied = "heliostat.ray.io/applied"
	// AnnotationDrift on an adopted one lists the fields that are left as they were found. Removing it has them repaired.
	AnnotationDrift = "heliostat.ray.io/drift"
	// AnnotationScheduledTime on a RayJob is the tick that a RayCronJob made it for.
	AnnotationScheduledTime = "ray.io/cronjob-scheduled-timestamp"
	// AnnotationPosture on a pod records the TLS, auth and address mode that it was made with.
	AnnotationPosture = "heliostat.ray.io/posture"
	// AnnotationNumOfHosts on a worker records the numOfHosts that it was made with.
	AnnotationNumOfHosts = "heliostat.ray.io/num-of-hosts"
	// AnnotationEmptyFields is a digest of the empty values, such as selectors, that a pod was made from. The spec
	// hash leaves them out.
	AnnotationEmptyFields = "heliostat.ray.io/empty-fields"
	// AnnotationGCSStore on a head identifies where its GCS keeps its data.
	AnnotationGCSStore = "heliostat.ray.io/gcs-store"
	// AnnotationCertificate on a pod records the certificate that it started with.
	AnnotationCertificate = "heliostat.ray.io/certificate"
)

// Annotations on a RayCluster whose pods are about to go, while history is on.
const (
	// AnnotationSnapshotWanted is the operator's request for a last snapshot: the time at which it asked.
	AnnotationSnapshotWanted = "heliostat.ray.io/snapshot-wanted"
	// AnnotationSnapshotTaken is the recorder's answer: a copy of the request that it has served.
	AnnotationSnapshotTaken = "heliostat.ray.io/snapshot-taken"
)

// FinalizerLastSnapshot holds a deleted cluster, and so its pods, until the history has its last snapshot.
const FinalizerLastSnapshot = "heliostat.ray.io/last-snapshot"

// FinalizerRedisCleanup holds a fault-tolerant cluster until its Redis keys are removed.
const FinalizerRedisCleanup = "ray.io/gcs-ft-redis-cleanup-finalizer"

// FinalizerRayJob holds a RayJob until its job is stopped.
const FinalizerRayJob = "ray.io/rayjob-finalizer"

// FinalizerRayService holds a RayService until its clusters are gone.
const FinalizerRayService = "ray.io/rayservice-finalizer"

// The values of spec.managedBy.
const (
	ManagedByOperator   = "ray.io/kuberay-operator"
	ManagedByMultiKueue = "kueue.x-k8s.io/multikueue"
)

// ManagedElsewhere reports whether spec.managedBy hands the object to another controller.
func ManagedElsewhere(managedBy *string) bool {
	return managedBy != nil && *managedBy != ManagedByOperator
}

package doctor

import (
	"cmp"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A cure asks only for what the Role of a team's users allows. For anything else it says whom to ask, and for what.

// The reasons of the kubelet's events for a pod that it cannot create.
const (
	failedMount   = "FailedMount"
	failedAttach  = "FailedAttachVolume"
	failedSandbox = "FailedCreatePodSandBox"
)

// causeOf gives one word for the reasons that have one cure.
func causeOf(reason string) string {
	switch reason {
	case reasons.ErrImagePull, reasons.ImagePullBackOff, reasons.InvalidImageName, reasons.ErrImageNeverPull:
		return ImagePull
	case reasons.CrashLoopBackOff, reasons.ContainerExited, reasons.PodFailed:
		return Crash
	case reasons.MTLSCertificateExpiringSoon, reasons.MTLSCertificateExpired:
		return CertificateExpiring
	}
	return reason
}

// cureFor goes by the message too, where one cause has several cures.
func cureFor(finding Finding) string {
	for _, special := range curesByMessage {
		if special.cause == finding.Cause && strings.Contains(finding.Problem, special.words) {
			return special.cure
		}
	}
	return cmp.Or(cureForRefusal(finding), cures[finding.Cause], unknownCure)
}

func cureForDisruption(job *rayv1.RayJob) string {
	const notAtFault = "The job itself did not fail. "
	switch {
	case rayspec.SharesCluster(&job.Spec) && job.Status.Disruption.Reason == reasons.ClusterDeleted:
		return notAtFault + "Create its cluster again with `kubectl ray create cluster {cluster}`, and then use " + rerun + "."
	case job.Status.Disruption.Reason == reasons.ClusterDeleted:
		return notAtFault + "Run it again on a new cluster with " + rerun + "."
	}
	return cures[reasons.Disrupted]
}

// Cures, and pieces of them, that are used more than once or outside the tables.
const (
	unknownCure = "Do as the message says, or show it to an administrator. `kubectl describe` has the object's events."

	rerun       = "`kubectl ray job rerun {job}`"
	restartPods = "Restart the pods with `kubectl ray suspend` and then `kubectl ray resume`, which ends what runs on them"
	correctSpec = "Correct the fields that the message names, in the manifest or in the flags that made the object."
	cannotStart = "Correct what the message names in the container's image, command or mounts. " + thenApply
	needsApp    = "Give the service an application, with `kubectl ray serve deploy` or in spec.serveConfigV2."
	storeAgain  = "Send the code again, with `kubectl ray job submit` or `kubectl ray serve deploy`."

	raiseMaxClusters = "raise the limit with `kubectl ray scale pool {pool} --max-clusters N`."

	resumeCluster  = "Resume the cluster with `kubectl ray resume {cluster}`, unless it is waiting in a queue of Kueue's."
	resumeAndRerun = "The job itself did not fail. Resume a shared cluster with `kubectl ray resume {cluster}`, " +
		"and run the job again with " + rerun + "."
	headOutOfMemory = "Raise the head's memory limit (--head-memory). It needs about 2Gi before it runs anything, " +
		"and drivers run there. " + thenApply
	driverKilled = "A signal ended the driver. After exit code 137 or -9 that is most often the kernel, for want of " +
		"memory: make the driver hold less, or raise the head's memory limit (--head-memory). " + thenRunAgain
	keepRaysLogs = "The most common reason is too little CPU or memory. To learn more, mount an emptyDir at /tmp/ray, " +
		"where ray_process_exit.log then outlasts the container, and fetch it with `kubectl ray log`. " + thenApply
	killedFromOutside = "See with `kubectl describe pod` whether its liveness probe failed, as it does when the pod " +
		"has too little CPU. If so, raise its CPU request. " + thenApply
	// A demand has its own cure in status. This one is for an object that only passes its reason on.
	unmetDemand  = "Make the work request less, or give the cluster a worker group that fits it. " + thenApply
	tokenRefused = "The head has another token than the cluster's Secret. " + restartPods + "."
)

var curesByMessage = []struct{ cause, words, cure string }{
	{
		cause: reasons.PoolNotFound,
		words: "CRD",
		cure: "Ask an administrator to install this release's CRDs, and the operator's roles, and the job goes on. " +
			"Or end the job with `kubectl ray job stop {job}`, and submit it without --pool.",
	},
	{
		cause: reasons.PoolFull,
		words: keptAfterEnd,
		cure: "Delete the finished jobs with `kubectl ray delete`, which frees their places, and give later ones a " +
			"shorter --ttl-seconds-after-finished. Or " + raiseMaxClusters,
	},
	{
		cause: failedMount,
		words: "no space left on device",
		cure: "Raise the memory limit, which volumes in memory count against. " + thenApply +
			" If it is ample, ask an administrator to look at the node's disk.",
	},
	{
		cause: failedMount,
		words: "not found",
		cure:  "Correct the name of the volume's source, or create the ConfigMap. For a Secret or a claim, ask an administrator.",
	},
	{cause: reasons.RayUnreachable, words: "refused the operator's token", cure: tokenRefused},
	{cause: reasons.ServeUnavailable, words: "refused the operator's token", cure: tokenRefused},
	{cause: rayv1.ReasonStatusCheckTimeout, words: "refused the operator's token", cure: tokenRefused},
	{
		cause: rayv1.ReasonSubmissionFailed,
		words: "never came up",
		cure: "The job never ran. A head that does not come up most often has too little CPU or memory " +
			"(--head-cpu, --head-memory), or cannot reach its Redis. " + thenApply,
	},
	{
		cause: rayv1.ReasonAppFailed,
		words: "Job supervisor actor",
		cure: "Ray could not start or keep the job's driver. Check that a node has the resources that the entrypoint " +
			"asks for, and that the head has memory to spare. " + thenRunAgain,
	},
}

var cures = map[string]string{
	// The operator.
	NoOperator: "Ask whoever runs the operator to check that it is up, and that it watches this namespace.",
	NotWatched: "Ask whoever runs the operator to add this namespace to its watchNamespace.",

	// A spec.
	reasons.InvalidRayClusterSpec:     correctSpec,
	reasons.InvalidRayClusterMetadata: correctSpec,
	reasons.InvalidRayJobSpec:         correctSpec,
	reasons.InvalidRayServiceSpec:     correctSpec,
	reasons.InvalidRayServiceMetadata: correctSpec,
	reasons.InvalidRayCronJobSpec:     correctSpec,
	reasons.ValidationFailed:          correctSpec,

	// A pod that cannot start.
	reasons.Unschedulable: "Request less for the group's pods, or loosen their node selector. " + thenApply +
		" Or ask an administrator for a node that fits.",
	reasons.SchedulingGated: "Ask whoever owns the gate. With Kueue, see `kubectl describe workloads`.",
	reasons.QuotaExceeded: "Request fewer or smaller pods, delete what this namespace no longer needs, " +
		"or ask an administrator to raise its ResourceQuota.",

	ImagePull: "Correct the image's name and tag (--image). For a private registry, ask an administrator for a " +
		"Secret to name in imagePullSecrets. " + thenApply,
	MemoryTooSmall: "Give the amount a unit, as in 4Gi. " + thenApply,
	failedMount:    "Check the volume's settings. If they are right, ask an administrator to look at the node and its storage.",
	failedAttach:   "Check that no pod on another node has the volume. If none has, ask an administrator to look at the storage.",
	failedSandbox:  "Ask an administrator to look at the node's network and container runtime.",

	reasons.CreateContainerConfigError: "Correct the reference that the message names, or create the ConfigMap. " +
		"For a Secret, ask an administrator.",
	reasons.ContainerCannotStart: cannotStart,
	reasons.StartError:           cannotStart,
	reasons.ContainerCannotRun:   cannotStart,

	// What others do to the operator's objects.
	reasons.ChangedByAdmission: "Ask an administrator to make the webhook or policy leave that field alone. It is " +
		"among the mutatingwebhookconfigurations or mutatingadmissionpolicies. The operator then goes on by itself.",
	reasons.DeletedAtOnce: "Ask an administrator to find in the API server's audit log who deletes them, such as a " +
		"descheduler or a clean-up policy, and to exempt Ray's objects. The operator then goes on by itself.",
	reasons.SubmitterHasNoPod: "Delete what this namespace no longer needs, to make room in its quota, or meet the " +
		"policy that refuses the pod in spec.submitterPodTemplate. `kubectl describe job` has each refusal.",

	// A pod that has ended.
	reasons.OOMKilled: "Raise the container's memory limit (--worker-memory, --head-memory). " +
		"A head needs about 2Gi before it runs anything. " + thenApply,
	reasons.Evicted:      "Raise the pod's requests for what its node ran out of. " + thenApply,
	reasons.PodSucceeded: "Keep the container running: a command of your own must end with `ray start --block`. " + thenApply,
	Crash:                "Correct what the log shows, in the group's command, env or rayStartParams. " + thenApply,
	VersionMismatch:      "Use images with the same Ray and Python for the head and every worker group. " + thenApply,
	HeadStartTimeout: "Give the head at least 1 CPU and 2Gi, as requests and not only as limits (--head-cpu, " +
		"--head-memory). " + thenApply + " If it has that much, ask an administrator whether its node is overloaded.",

	reasons.NodeLost: "Wait for the pod to be replaced. A head with GCS fault tolerance is not: ask an administrator " +
		"to switch its node off, and to give it the taint node.kubernetes.io/out-of-service.",

	// A cluster.
	reasons.HeadPodTerminating: "Wait for the old head to go. If it stays, ask an administrator to look at its node.",
	reasons.MultipleHeadPods:   "Delete all heads but the one that the workers have joined, with `kubectl delete pod`.",
	reasons.ForeignHeadPod:     "Delete the pod that the message names with `kubectl delete pod`, once you know whose it is.",
	reasons.HeadPodLost:        "Remove the annotation ray.io/disable-provisioned-head-restart, or create the cluster anew.",
	reasons.RollingUpdateHalted: "Correct or undo the last edit, whose new pods do not become ready. " +
		"The update then goes on by itself.",
	reasons.AutoscalerServiceAccountNotFound: "Correct the head's serviceAccountName, or ask an administrator to " +
		"create that ServiceAccount.",
	reasons.SecuritySettingsChanged: restartPods + ".",
	reasons.CAReplaced:              restartPods + ".",
	reasons.TokenReplaced:           restartPods + ".",

	// The network.
	MissingDNSRecord: "Check any `address` in rayStartParams, and that `kubectl get services` lists the name. " +
		"If it does, ask an administrator whether cluster DNS runs, and whether the operator's CLUSTER_DOMAIN is right.",
	HeadUnreachable: "Check any `address` in rayStartParams. If there is none, ask an administrator to let the " +
		"cluster's pods reach each other in the namespace's NetworkPolicies.",
	DNSBlocked: "Allow egress to port 53, UDP and TCP, of your cluster's DNS: in spec.networkPolicy if the policy is " +
		"the cluster's own. For any other NetworkPolicy, ask an administrator.",
	reasons.RuleMissing:                "Add the rule that the message names to the cluster's spec.networkPolicy.",
	reasons.NetworkPolicyNameCollision: "Give the cluster another name, or ask an administrator to rename that NetworkPolicy.",
	reasons.RouteNotAccepted:           "Correct the route's host or Gateway, or ask whoever runs the Gateway to admit it.",
	reasons.RayUnreachable: "Ask whoever runs the operator to let it reach the head's dashboard port, " +
		"or to set its useKubernetesProxy.",

	// Certificates.
	CertificateExpiring: restartPods + ", or set spec.tlsOptions.restartBeforeExpiry.",
	reasons.MTLSCertsNotReady: "Wait for the certificate. If it does not come, check spec.tlsOptions, " +
		"and ask an administrator to look at the issuer.",
	reasons.MTLSFailedToReconcile: "Check spec.tlsOptions, and ask an administrator to look at the Certificate or " +
		"the Secret that the message names.",

	// A job that was not at fault.
	ClusterSuspended: resumeCluster,
	HeadFailed: "The job's code is not known to be at fault. If the message says why the head failed, correct that. " +
		"Otherwise run the job again with " + rerun + ".",
	reasons.Disrupted: "The job itself did not fail: run it again with " + rerun + ". To have the operator do that, " +
		"set or raise spec.failurePolicy.disruptionLimit, which needs a cluster of the job's own and a mode other " +
		"than InteractiveMode.",
	reasons.RayClusterNotFound: "Create the cluster with `kubectl ray create cluster {cluster}`, and the job goes on. " +
		"If the name is wrong, end the job with `kubectl ray job stop {job}`, and submit it again.",
	rayv1.ReasonSubmissionFailed: "The job never ran. Correct what the message names in its entrypoint, its runtime " +
		"environment or its submitter. " + thenRunAgain,
	rayv1.ReasonStatusCheckTimeout: "If the head was down, run the job again with " + rerun + ". If it was up, ask " +
		"whoever runs the operator to let it reach the head's dashboard port.",
	rayv1.ReasonDeadlineExceeded: "Give the job longer (--active-deadline-seconds), or correct what the message says " +
		"that it waited for. " + thenRunAgain,
	rayv1.ReasonPreRunningDeadlineExceeded: "Correct what the message says that the job waited for, " +
		"or raise spec.preRunningDeadlineSeconds. " + thenRunAgain,
	rayv1.ReasonGracePeriodExceeded: "Correct the error in the log, and make the job's own submitter end when the " +
		"job does. " + thenRunAgain,

	// A pool.
	reasons.InvalidRayClusterPoolSpec: "Correct the fields that the message names, with `kubectl edit rayclusterpool/{pool}`.",
	reasons.PoolNotFound: "Create the pool with `kubectl ray create pool {pool}`, and the job goes on. " +
		"If the name is wrong, end the job with `kubectl ray job stop {job}`, and submit it again.",
	reasons.PoolFull: "Wait, since the jobs get clusters in order as others end. Or " + raiseMaxClusters,

	// Stored code.
	reasons.StoredCodeMissing: storeAgain,
	reasons.StoredCodeDamaged: "Ask an administrator to delete the Secrets of the package that the message names. " + storeAgain,
	reasons.EnvSecretMissing:  "Submit the job again with `kubectl ray job submit`, which stores its variables anew.",

	// A service.
	reasons.NoServeConfig:  needsApp,
	reasons.NoApplications: needsApp,
	reasons.HeadLost:       "Wait for the new cluster. If it does not start, correct what the message names.",
	reasons.HeadNotReady:   "Wait for the head. If it does not become ready, `kubectl describe pod` says why.",
	reasons.ServeUnavailable: "Look for Serve's error in the head's logs. " + seeLogs +
		" If the head is well, ask whoever runs the operator to let it reach the dashboard port.",
	reasons.NodesNotReadable: "Remove spec.failover, or ask whoever runs the operator to install its chart with readNodes=true.",
	reasons.NoProxy:          "Unset spec.excludeHeadPodFromServeSvc, or choose another proxy_location.",
	reasons.ProxyLocationUnchanged: "Undo the edit of proxy_location, or change the cluster's spec as well, " +
		"which starts a new cluster.",
	reasons.ClusterOutdated: "Set spec.upgradeStrategy.type to NewCluster, or delete the service's RayCluster, " +
		"which interrupts it.",
	reasons.GatewayAPIUnavailable: "Set spec.upgradeStrategy.type to NewCluster, or ask an administrator to install Gateway API.",
	reasons.GatewayNotReady:       "Check gatewayClassName. If it is right, ask an administrator to look at the Gateway's controller.",
	reasons.ZeroStep:              "Raise maxSurgePercent and stepSizePercent above 0.",
	reasons.ProgressDeadlineExceeded: "Correct what the message says that the upgrade waited for, or give it a longer " +
		"deadline. " + thenRunAgain,
	reasons.InitializingTimeout: "Correct what the message says that the start waited for. Then use " +
		"`kubectl ray suspend` and `kubectl ray resume` on the service.",

	// The user's own code.
	ServeImportError: "Correct the application's import path, or put the module in its working directory, " +
		"its runtime environment or the image. " + thenRunAgain,
	reasons.ServeConfigRejected:     "Correct what the message quotes of the Serve config. " + thenRunAgain,
	reasons.ApplicationDeployFailed: "Correct the application or its config. " + thenRunAgain,
	reasons.ApplicationUnhealthy:    "Correct what makes the replicas fail. " + seeLogs + " " + thenRunAgain,
	rayv1.ReasonAppFailed:           "Correct the error in the job's code or command. " + seeLogs + " " + thenRunAgain,

	// Work that Ray cannot place.
	reasons.NoSuchResource:         unmetDemand,
	reasons.NoSuchLabels:           unmetDemand,
	reasons.LargerThanAnyNode:      unmetDemand,
	reasons.PlacementGroupTooLarge: unmetDemand,
	reasons.GroupHasNoPods:         unmetDemand,
	reasons.WorkersCannotStart:     unmetDemand,
	reasons.ClusterFull:            unmetDemand,

	// Inside Ray.
	TaskFailed: "Correct the error in the task's code, or in what it is given. " + seeLogs + " " + thenRunAgain,
	OutOfMemory: "Make it use less memory, or let fewer run at once by raising its num_cpus or memory in @ray.remote. " +
		"Or raise the pod's memory limit (--worker-memory, or --head-memory for the head). " + thenApply,
	WorkerDied: "Look in the log for a crash in native code, or for a call that exits. " + seeLogs +
		" If there is none, raise the pod's memory limit (--worker-memory). " + thenRunAgain,
	RayNodeDied: "See with `kubectl get events` why the pod ended. With max_retries or max_restarts in @ray.remote, " +
		"work survives the loss of a pod. " + thenRunAgain,
	ActorDied: "Correct what ends the actor. " + seeLogs + " " + thenRunAgain,
	ActorRestarting: "Correct what ends the actor's process, since a restart only repeats it. " +
		seeLogs + " " + thenRunAgain,
	RuntimeEnvFailed: "Correct the package, version or address that the error names in the runtime environment. " +
		"If pods here cannot reach a package index, put the packages in the image. " + thenRunAgain,
}

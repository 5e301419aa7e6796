package doctor

import (
	"cmp"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
)

// failedMount is the reason of the kubelet's event for a volume that it cannot mount.
const failedMount = "FailedMount"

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

func cureFor(cause string) string {
	return cmp.Or(cures[cause], "Do as the message says. `kubectl describe` has the object's conditions and events.")
}

var cures = map[string]string{
	// The operator.
	NoOperator: "Start the operator. " +
		"See why it is down with `kubectl get deployments -A -l app.kubernetes.io/name=kuberay-operator`.",
	NotWatched: "Add this namespace to the operator's watchNamespace.",

	// A pod that cannot start.
	reasons.Unschedulable: "Ask for less in the group's resources, loosen its node selector and tolerations, " +
		"or add a node that fits.",
	reasons.SchedulingGated: "Ask whoever owns the gate. With Kueue, see `kubectl describe workloads`.",
	reasons.QuotaExceeded:   "Ask for fewer or smaller pods, delete others in this namespace, or have its ResourceQuota raised.",

	ImagePull:   "Correct the image's name and tag, or add imagePullSecrets for its registry. Then delete the pod.",
	failedMount: "Create the volume's Secret, ConfigMap or claim, or correct its name.",

	reasons.CreateContainerConfigError: "Create the Secret or ConfigMap that the message names, or correct the reference.",

	// What others do to the operator's objects.
	reasons.ChangedByAdmission: "Have an administrator make the webhook or policy leave that field alone. Find it with " +
		"`kubectl get mutatingwebhookconfigurations` or `mutatingadmissionpolicies`. The operator then goes on by itself.",
	reasons.DeletedAtOnce: "Have an administrator find in the API server's audit log who deletes them, such as a " +
		"descheduler or a clean-up policy, and exempt Ray's objects. The operator then goes on by itself.",
	reasons.SubmitterHasNoPod: "Make room for the pod in the namespace's ResourceQuota, or meet the policy that " +
		"refuses it in spec.submitterPodTemplate. `kubectl describe job` has each refusal.",

	// A pod that has ended.
	reasons.OOMKilled: "Raise the container's memory limit. A head needs about 2Gi before it runs anything.",
	reasons.Evicted:   "Raise the pod's requests for what the node ran out of.",
	Crash:             "Correct what the log shows, in the group's command, env or rayStartParams. Then delete the pod.",
	VersionMismatch:   "Use images with the same Ray and Python for the head and every worker group.",

	reasons.NodeLost: "Bring the node back, or wait for the pod to be replaced. A head with GCS fault tolerance waits " +
		"until you have switched the node off and given it the taint node.kubernetes.io/out-of-service.",

	reasons.HeadLost:         "Wait for the new cluster. If it does not start, correct what the message names.",
	reasons.NodesNotReadable: "Install the operator's chart with readNodes=true, or let its account get nodes.",

	// The network.
	MissingDNSRecord: "Check that the name's Service exists, selects the pod and publishes unready addresses; " +
		"that cluster DNS runs; and that the operator's CLUSTER_DOMAIN is right.",
	HeadUnreachable: "Allow traffic among the cluster's pods in your network policies, " +
		"and check any `address` in rayStartParams.",
	DNSBlocked: "Add an egress rule for port 53, UDP and TCP, to the namespace of your cluster's DNS.",
	CertificateExpiring: "Restart the pods, by `kubectl ray suspend` and then `resume`, " +
		"or set spec.tlsOptions.restartBeforeExpiry.",
	reasons.RayUnreachable: "Let the operator reach the head's dashboard port, or set its useKubernetesProxy.",

	// A job that was not at fault.
	reasons.Disrupted: "The job itself did not fail: submit it again. To have the operator do that, set or raise " +
		"spec.failurePolicy.disruptionLimit, which needs a cluster of the job's own and a mode other than InteractiveMode.",

	// The user's own code.
	ServeImportError: "Correct import_path in spec.serveConfigV2, " +
		"or put the module in the image or the application's runtime_env.",
	reasons.ServeConfigRejected:     "Correct spec.serveConfigV2.",
	reasons.ApplicationDeployFailed: "Correct the application or its config, and apply it again.",
	rayv1.ReasonAppFailed:           "Correct the job, and submit it again.",
}

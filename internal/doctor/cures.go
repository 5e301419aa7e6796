package doctor

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/heliostat/heliostat/internal/clip"
)

const logLines = 10

// transient reasons are the ordinary course of things.
func transient(reason string) bool {
	return slices.Contains([]string{"", "Starting", "NotReady", "WaitingForHead", "WaitingForCertificate", "WaitingForRay", "Deploying", "ShiftingTraffic", "HeadPodTerminating"}, reason)
}

// causeOf gives one word for the reasons that have one cure.
func causeOf(reason string) string {
	return cmp.Or(map[string]string{
		"ErrImagePull": "ImagePull", "ImagePullBackOff": "ImagePull", "InvalidImageName": "ImagePull", "ErrImageNeverPull": "ImagePull",
		"CrashLoopBackOff": "Crash", "ContainerExited": "Crash", "PodFailed": "Crash",
		"MTLSCertificateExpiringSoon": "CertificateExpiring", "MTLSCertificateExpired": "CertificateExpiring",
	}[reason], reason)
}

var cures = map[string]string{
	"NoOperator":                 "Start the operator. See why it is down with `kubectl get deployments -A -l app.kubernetes.io/name=kuberay-operator`.",
	"NotWatched":                 "Add this namespace to the operator's watchNamespace.",
	"Unschedulable":              "Ask for less in the group's resources, loosen its node selector and tolerations, or add a node that fits.",
	"SchedulingGated":            "Ask whoever owns the gate. With Kueue, see `kubectl describe workloads`.",
	"ImagePull":                  "Correct the image's name and tag, or add imagePullSecrets for its registry. Then delete the pod.",
	"QuotaExceeded":              "Ask for fewer or smaller pods, delete others in this namespace, or have its ResourceQuota raised.",
	"OOMKilled":                  "Raise the container's memory limit. A head needs about 2Gi before it runs anything.",
	"Crash":                      "Correct what the log shows, in the group's command, env or rayStartParams. Then delete the pod.",
	"VersionMismatch":            "Use images with the same Ray and Python for the head and every worker group.",
	"MissingDNSRecord":           "Check that the name's Service exists, selects the pod and publishes unready addresses; that cluster DNS runs; and that the operator's CLUSTER_DOMAIN is right.",
	"HeadUnreachable":            "Allow traffic among the cluster's pods in your network policies, and check any `address` in rayStartParams.",
	"DNSBlocked":                 "Add an egress rule for port 53, UDP and TCP, to the namespace of your cluster's DNS.",
	"CertificateExpiring":        "Restart the pods, by `kubectl ray suspend` and then `resume`, or set spec.tlsOptions.restartBeforeExpiry.",
	"ServeImportError":           "Correct import_path in spec.serveConfigV2, or put the module in the image or the application's runtime_env.",
	"ServeConfigRejected":        "Correct spec.serveConfigV2.",
	"ApplicationDeployFailed":    "Correct the application or its config, and apply it again.",
	"CreateContainerConfigError": "Create the Secret or ConfigMap that the message names, or correct the reference.",
	"FailedMount":                "Create the volume's Secret, ConfigMap or claim, or correct its name.",
	"Evicted":                    "Raise the pod's requests for what the node ran out of.",
	"AppFailed":                  "Correct the job, and submit it again.",
	"RayUnreachable":             "Let the operator reach the head's dashboard port, or set its useKubernetesProxy.",
}

func cureFor(cause string) string {
	return cmp.Or(cures[cause], "Do as the message says. `kubectl describe` has the object's conditions and events.")
}

// controls could repaint a terminal.
var controls = regexp.MustCompile("\x1b\\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b-\x1f\x7f\u0080-\u009f]")

func plain(text string) string { return controls.ReplaceAllString(text, "") }

func lastLines(text string) []string {
	lines := slices.DeleteFunc(strings.Split(plain(text), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = lines[max(len(lines)-logLines, 0):]
	for i, line := range lines {
		lines[i] = clip.Text(line, 400)
	}
	return lines
}

// LogsOf makes a Doctor's Log.
func LogsOf(pods coreclient.PodsGetter) func(context.Context, *corev1.Pod, string, bool) (string, error) {
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
		options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(4 * logLines)), LimitBytes: new(int64(256 << 10))}
		text, err := pods.Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
		return string(text), err
	}
}

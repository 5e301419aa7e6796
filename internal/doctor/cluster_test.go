package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

func pod(name, group string, status corev1.PodStatus) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: named(name), Status: status}
	p.UID = types.UID(name + "-uid")
	p.Labels = map[string]string{"ray.io/cluster": "c", "ray.io/group": group}
	p.OwnerReferences = []metav1.OwnerReference{{UID: "cluster-uid", Controller: new(true)}}
	return p
}

func head() *corev1.Pod { return pod("h", "headgroup", ready()) }

func worker(status corev1.PodStatus) *corev1.Pod { return pod("w", "small", status) }

func ready() corev1.PodStatus {
	return corev1.PodStatus{Phase: "Running", Conditions: []corev1.PodCondition{{Type: "Ready", Status: "True"}}}
}

func waiting(reason, message string) corev1.PodStatus {
	state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	return corev1.PodStatus{Phase: "Pending", ContainerStatuses: []corev1.ContainerStatus{{Name: "ray", State: state}}}
}

func crashLooping(reason string, code int32) corev1.PodStatus {
	status := waiting("CrashLoopBackOff", "")
	status.Phase = "Running"
	status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code}
	return status
}

// waitLog is the key of the log in which the worker waits for the head.
const waitLog = "w/" + desired.WaitContainerName

func awaitingHead() corev1.PodStatus {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	return corev1.PodStatus{
		Phase:                 "Pending",
		PodIP:                 "10.0.0.2",
		InitContainerStatuses: []corev1.ContainerStatus{{Name: desired.WaitContainerName, State: running}},
	}
}

func warning(podName, reason, message string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     named(podName + "." + fmt.Sprint(len(reason))),
		InvolvedObject: corev1.ObjectReference{UID: types.UID(podName + "-uid")},
		Type:           "Warning",
		Reason:         reason,
		Message:        message,
	}
}

func denyEgress(rules ...networkingv1.NetworkPolicyEgressRule) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: named("shut"),
		Spec:       networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{"Egress"}, Egress: rules},
	}
}

func TestHealthyCluster(t *testing.T) {
	leaving := pod("x", "small", crashLooping("Error", 1))
	leaving.Finalizers = []string{"test/hold"}
	leaving.DeletionTimestamp = new(ago(0))
	foreign := pod("y", "small", crashLooping("Error", 1))
	foreign.OwnerReferences = nil

	report := with(head(), worker(ready()), leaving, foreign).examine(t, cluster(allReady))

	assert.Equal(t, []string{
		"ok RayCluster c: AllPodsReady",
		"  ok Group headgroup: 1 of 1 ready",
		"    ok Pod h: Ready",
		"  ok Group small: 1 of 1 ready",
		"    ok Pod w: Ready",
		"    off Pod x: Terminating",
	}, tree(report.Tree))
	assert.Equal(t, []Finding{}, report.Findings, "the console needs a list, even an empty one")
	assert.Empty(t, report.Unchecked)
}

func TestSuspendedCluster(t *testing.T) {
	for _, reason := range []string{"Suspending", "Suspended"} {
		report := with(worker(crashLooping("Error", 1))).examine(t, cluster(fails("Ready", reason, "")))

		assert.Equal(t, []string{"off RayCluster c: " + reason}, tree(report.Tree))
		assert.Empty(t, report.Findings)
	}
}

func TestBrokenWorker(t *testing.T) {
	const mismatch = "Version mismatch: The cluster was started with:\n Ray: 2.54.0\n Python: 3.11.1\n" +
		"This process was started with:\n Ray: 2.53.0\n Python: 3.10.2\n"

	for want, test := range map[string]struct {
		status corev1.PodStatus
		logs   map[string]string
	}{
		"ImagePull: pod w: container ray cannot start: not found": {status: waiting("ErrImagePull", "not found")},
		"Crash: pod w: container ray keeps ending with exit code 9: see its previous log | no licence": {
			status: crashLooping("Error", 9),
			logs:   map[string]string{"w/ray/previous": "\nno licence\n"},
		},
		"OOMKilled: pod w: container ray was OOMKilled (exit code 137): raise its memory limit | loading": {
			status: crashLooping("OOMKilled", 137),
			logs:   map[string]string{"w/ray/previous": "loading"},
		},
		"VersionMismatch: The head runs Ray 2.54.0 on Python 3.11.1, but pod w has Ray 2.53.0 on Python 3.10.2.": {
			status: crashLooping("Error", 1),
			logs:   map[string]string{"w/ray/previous": mismatch},
		},
		"MissingDNSRecord: pod w is waiting for a name that cluster DNS does not resolve | Waiting for x: Name or service not known": {
			status: awaitingHead(),
			logs:   map[string]string{waitLog: "started\nWaiting for x: Name or service not known\n"},
		},
		"HeadUnreachable: the head is ready, but pod w cannot reach it | started | Waiting for x: timed out": {
			status: awaitingHead(),
			logs:   map[string]string{waitLog: "started\nWaiting for x: timed out\n"},
		},
	} {
		cause, problem, _ := strings.Cut(want, ": ")
		t.Run(cause, func(t *testing.T) {
			w := with(head(), worker(test.status))
			w.logs = test.logs

			report := w.examine(t, cluster(starting, headReady))

			assert.Equal(t, []string{cause + " in group small of RayCluster c: " + problem}, found(report))
			assert.Equal(t, []string{"broken Group small: 0 of 1 ready", "  broken Pod w: " + cause}, tree(report.Tree.Children[1]))
			assert.Equal(t, Broken, report.Tree.Health)
			assert.Empty(t, report.Unchecked)
		})
	}
}

func TestOrdinaryStartIsNotAFinding(t *testing.T) {
	young := worker(awaitingHead())
	young.CreationTimestamp = ago(-time.Hour)

	for name, report := range map[string]Report{
		"the pod is new":        with(head(), young).examine(t, cluster(starting, headReady)),
		"the head is not ready": with(head(), worker(awaitingHead())).examine(t, cluster(starting)),
	} {
		assert.Empty(t, report.Findings, name)
		assert.Equal(t, Waiting, report.Tree.Health, name)
		assert.Equal(t, []string{"logs"}, report.Unchecked, name)
	}
}

func TestEventsExplainAPodThatIsStillBeingCreated(t *testing.T) {
	report := with(
		head(),
		worker(waiting("ContainerCreating", "")),
		warning("w", "FailedMount", "secret absent"),
		warning("w", "FailedScheduling", "that is over"),
		warning("z", "FailedMount", "that is another pod's"),
	).examine(t, cluster(starting))

	assert.Equal(t, []string{"FailedMount in group small of RayCluster c: pod w: secret absent"}, found(report))
}

func TestABrokenPodIsFoundBehindManyStartingOnes(t *testing.T) {
	w := with(head(), pod("y", "small", waiting("ErrImagePull", "gone")), pod("z", "small", waiting("ErrImagePull", "gone")))
	for i := range 5 {
		w.objects = append(w.objects, pod(fmt.Sprint("w", i), "small", waiting("ContainerCreating", "")))
	}

	report := w.examine(t, cluster(starting))

	assert.Equal(t, []string{"ImagePull in group small of RayCluster c: pod y: container ray cannot start: gone"}, found(report))
}

func TestCausesThatOnlyStatusShows(t *testing.T) {
	overQuota := cluster(fails("Ready", "QuotaExceeded", "summary"))
	overQuota.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", Reason: "QuotaExceeded", Message: "no room"}}
	invalid := cluster(fails("Ready", "InvalidRayClusterSpec", "summary"), holds("SpecInvalid", "InvalidRayClusterSpec", "bad"))
	invalid.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", Reason: "InvalidRayClusterSpec"}}

	for want, c := range map[string]*rayv1.RayCluster{
		"QuotaExceeded in group small of RayCluster c: no room": overQuota,
		"InvalidRayClusterSpec in RayCluster c: bad":            invalid,
		"FailedToCreateService in RayCluster c: denied":         cluster(fails("Ready", "FailedToCreateService", "denied")),
		"ChangedByAdmission in RayCluster c: metadata.finalizers": cluster(
			allReady, holds("Stalled", "ChangedByAdmission", "metadata.finalizers")),
		"RollingUpdateHalted in RayCluster c: stuck": cluster(
			allReady, holds("PodsOutdated", "RollingUpdateHalted", "stuck")),
		"CertificateExpiring in RayCluster c: soon": cluster(
			allReady, holds(rayv1.ConditionCertificateExpiring, "MTLSCertificateExpiringSoon", "soon")),
	} {
		assert.Equal(t, []string{want}, found(with(head()).examine(t, c)))
	}
}

func TestBlockedDNSHidesItsSymptoms(t *testing.T) {
	report := with(head(), worker(awaitingHead()), denyEgress()).examine(t, cluster(starting, headReady))

	assert.Equal(t, []string{
		"DNSBlocked in RayCluster c: NetworkPolicy shut restricts the egress of pod h, and no rule allows DNS.",
	}, found(report))
}

func TestWhichPoliciesBlockDNS(t *testing.T) {
	onPorts := func(protocol corev1.Protocol, first intstr.IntOrString, last *int32) *networkingv1.NetworkPolicy {
		port := networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: &first, EndPort: last}
		return denyEgress(networkingv1.NetworkPolicyEgressRule{Ports: []networkingv1.NetworkPolicyPort{port}})
	}
	toPeer := func(peer networkingv1.NetworkPolicyPeer) *networkingv1.NetworkPolicy {
		return denyEgress(networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{peer}})
	}
	ingressOnly := denyEgress()
	ingressOnly.Spec.PolicyTypes[0] = "Ingress"
	forOthers := denyEgress()
	forOthers.Spec.PodSelector.MatchLabels = map[string]string{"app": "other"}

	for name, policy := range map[string]*networkingv1.NetworkPolicy{
		"TCP only":       onPorts("TCP", intstr.FromInt32(53), nil),
		"another port":   onPorts("UDP", intstr.FromInt32(52), nil),
		"this namespace": toPeer(networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}}),
	} {
		assert.Equal(t, []string{"shut"}, policiesBlockingDNS([]networkingv1.NetworkPolicy{*policy}, head()), name)
	}
	for name, policy := range map[string]*networkingv1.NetworkPolicy{
		"port 53":          onPorts("UDP", intstr.FromInt32(53), nil),
		"OpenShift's port": onPorts("UDP", intstr.FromInt32(5353), nil),
		"a range":          onPorts("UDP", intstr.FromInt32(1), new(int32(100))),
		"a named port":     onPorts("UDP", intstr.FromString("dns"), nil),
		"other namespaces": toPeer(networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}}),
		"ingress only":     ingressOnly,
		"other pods":       forOthers,
	} {
		assert.Empty(t, policiesBlockingDNS([]networkingv1.NetworkPolicy{*policy}, head()), name)
	}

	onHost := head()
	onHost.Spec.HostNetwork = true
	assert.Empty(t, policiesBlockingDNS([]networkingv1.NetworkPolicy{*denyEgress()}, onHost))
}

func TestLogIsCutShort(t *testing.T) {
	lines := lastLines("first\n" + strings.Repeat("middle\n\n", 9) + strings.Repeat("x", 5000))

	require.Len(t, lines, 10)
	assert.Equal(t, "middle", lines[0])
	assert.InDelta(t, 400, len(lines[9]), 5)
}

func TestControlCharactersAreRemoved(t *testing.T) {
	w := with(pod("h", "headgroup", waiting("ErrImagePull", "\x1b[2Jgone\a")), worker(crashLooping("Error", 1)))
	w.logs = map[string]string{"w/ray/previous": "\x1b[31mred\x1b[0m\r\n\u009bté\tb\x00\n"}

	report := w.examine(t, cluster(starting))

	require.Len(t, report.Findings, 2)
	assert.Equal(t, "pod h: container ray cannot start: gone", report.Findings[0].Problem)
	assert.Equal(t, []string{"red", "té\tb"}, report.Findings[1].Log)
}

func TestControlCharacterCannotBeAssembledFromBrokenBytes(t *testing.T) {
	assert.NotContains(t, plain("\xc2\x00\x9b2J"), "\u009b")
}

func TestControlCharactersAreRemovedFromAnEventsReason(t *testing.T) {
	w := with(head(), worker(waiting("ContainerCreating", "")), warning("w", "FailedMount\x1b[2J", "secret absent"))

	report := w.examine(t, cluster(starting))

	assert.Equal(t, []string{"FailedMount in group small of RayCluster c: pod w: secret absent"}, found(report))
	assert.Contains(t, tree(report.Tree), "    broken Pod w: FailedMount")
}

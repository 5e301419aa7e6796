package podstate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/internal/cause"
)

func parsePod(t *testing.T, spec, status string) *corev1.Pod {
	pod := &corev1.Pod{}
	pod.Name = "p"
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &pod.Spec))
	require.NoError(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
	return pod
}

func TestDiagnose(t *testing.T) {
	for name, test := range map[string]struct {
		spec, status string
		want         string
		rank         cause.Rank
	}{
		"new": {
			want: "Starting: pod p: it is waiting for the scheduler",
			rank: cause.Starting,
		},
		"gated": {
			spec: `schedulingGates: [{name: a}, {name: b}]`,
			want: "SchedulingGated: pod p: it is held by the scheduling gate a, b",
			rank: cause.Pending,
		},
		"no node fits": {
			status: `conditions: [{type: PodScheduled, status: "False", message: no GPU is free}]`,
			want:   "Unschedulable: pod p: no GPU is free",
			rank:   cause.Pending,
		},
		"another pod of the gang fits no node": {
			status: `conditions: [{type: PodScheduled, status: "False", message: 1 optimistic rejection in PostFilter.}]`,
			want:   "Unschedulable: pod p: it waits for the rest of its gang: 1 optimistic rejection in PostFilter.",
			rank:   cause.HeldByGang,
		},
		"waiting for the head only follows from the head's cause": {
			status: `initContainerStatuses: [{name: wait-gcs-ready, state: {running: {}}}]`,
			want:   "WaitingForHead: pod p: it is waiting to reach the head: the log of its container wait-gcs-ready says why",
			rank:   cause.Waiting,
		},
		"waiting for a certificate": {
			status: `initContainerStatuses: [{name: wait-for-tls-ip-san, state: {running: {}}}]`,
			want:   "WaitingForCertificate: pod p: it is waiting for a certificate with its IP",
			rank:   cause.Starting,
		},
		"a finished init container and a running sidecar are in order": {
			status: `{phase: Running, initContainerStatuses: [{state: {terminated: {}}}, {state: {running: {}}}]}`,
			want:   "NotReady: pod p: it is running, and its readiness probe does not pass",
			rank:   cause.Starting,
		},
		"a missing image": {
			status: `containerStatuses: [{name: ray, state: {waiting: {reason: ErrImagePull, message: not found}}}]`,
			want:   "ErrImagePull: pod p: container ray cannot start: not found",
			rank:   cause.CannotStart,
		},
		"a runtime's words that are not a valid reason": {
			status: `containerStatuses: [{name: ray, state: {waiting: {reason: rpc error}}}]`,
			want:   "ContainerCannotStart: pod p: container ray cannot start: rpc error",
			rank:   cause.CannotStart,
		},
		"any exit of Ray counts, and its last words are left out": {
			status: `containerStatuses: [{name: ray, state: {terminated: {exitCode: 0, message: hunter2}}}]`,
			want:   "ContainerExited: pod p: container ray ended with exit code 0",
			rank:   cause.Crashed,
		},
		"a crash loop": {
			status: `containerStatuses:
- {name: ray, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}`,
			want: "CrashLoopBackOff: pod p: container ray keeps ending with exit code 1: see its previous log",
			rank: cause.Crashed,
		},
		"out of memory, and not a ready container's old exit": {
			status: `containerStatuses:
- {name: logs, ready: true, lastState: {terminated: {exitCode: 1}}}
- {name: ray, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}`,
			want: "OOMKilled: pod p: container ray was OOMKilled (exit code 137): raise its memory limit",
			rank: cause.CannotStart,
		},
		"an eviction comes before the exit code": {
			status: `{phase: Failed, reason: Evicted, message: disk is full, containerStatuses: [{state: {terminated: {}}}]}`,
			want:   "Evicted: pod p: disk is full",
			rank:   cause.CannotStart,
		},
	} {
		t.Run(name, func(t *testing.T) {
			why := Diagnose(parsePod(t, test.spec, test.status))
			assert.Equal(t, test.want, why.Reason+": "+why.Message)
			assert.Equal(t, test.rank, why.Rank)
		})
	}
}

func TestAPodIsReadyOnlyWhileItRuns(t *testing.T) {
	pod := parsePod(t, "", `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	assert.Zero(t, Diagnose(pod))

	pod.Status.Phase = corev1.PodFailed
	assert.Equal(t, "PodFailed", Diagnose(pod).Reason)
}

func TestDiagnoseBoundsTheMessage(t *testing.T) {
	pod := parsePod(t, "", `{phase: Failed, reason: Evicted}`)
	pod.Status.Message = strings.Repeat("a", 5000)
	assert.Len(t, Diagnose(pod).Message, 1000)
}

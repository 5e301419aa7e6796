package raycluster

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/test/fixture"
)

func waiting(reason, message string, last *corev1.ContainerStateTerminated) podEdit {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "ContainersNotReady"}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: "ray", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
			LastTerminationState: corev1.ContainerState{Terminated: last},
		}}
	}
}

func TestReadyNamesTheLeadingCause(t *testing.T) {
	h := pod("h")
	unschedulable := func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: "False", Reason: "Unschedulable", Message: "0/3 nodes"}}
	}
	crashing := func(reason string, code int32) podEdit {
		return waiting("CrashLoopBackOff", "back-off 10s", &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code, Message: "a secret"})
	}
	evicted := func(pod *corev1.Pod) { pod.Status.Reason, pod.Status.Message = "Evicted", "low on disk" }
	for _, test := range []struct {
		pods            pods
		reason, message string
	}{
		{pods{h, pod("w0")}, "AllPodsReady", ""},
		{pods{h, pod("w0"), pod("w1", pending)}, "AllPodsReady", ""},
		{nil, "Starting", "the head is not ready: pods are being created"},
		{pods{pod("h", pending), pod("w0", pending, unschedulable)}, "Unschedulable", "group small has 0 of 1 pods ready: pod w0: 0/3 nodes"},
		{pods{h, pod("w0", pending), pod("w1", waiting("ImagePullBackOff", "no such image", nil))}, "ImagePullBackOff", "pod w1: container ray cannot start: no such image"},
		{pods{pod("h", crashing("Error", 3)), pod("w0", crashing("Error", 1))}, "CrashLoopBackOff", "pod h: container ray keeps ending with exit code 3"},
		{pods{h, pod("w0", crashing("OOMKilled", 137))}, "OOMKilled", "raise its memory limit"},
		{pods{h, pod("w0", failed, evicted)}, "Evicted", "low on disk"},
		{pods{h, pod("w0", waiting("not a reason!", "", nil))}, "ContainerCannotStart", "not a reason!"},
		{pods{h, pod("h2")}, "MultipleHeadPods", "pods h, h2"},
		{pods{pod("h", strangers)}, "ForeignHeadPod", "pod h"},
	} {
		condition := meta.FindStatusCondition(summarize(scene(nil, test.pods), nil).Conditions, rayv1.ConditionReady)
		assert.Equal(t, test.reason, condition.Reason)
		assert.Contains(t, condition.Message, test.message)
		assert.NotContains(t, condition.Message, "a secret")
	}

	status := summarize(scene(nil, pods{pod("h", crashing("Error", 3))}), nil)
	assert.Equal(t, "CrashLoopBackOff", meta.FindStatusCondition(status.Conditions, rayv1.ConditionHeadPodReady).Reason)
}

func TestState(t *testing.T) {
	wasReady := withCondition(rayv1.ConditionProvisioned)
	wasSuspended := func(c *rayv1.RayCluster) { c.Status.State = rayv1.ClusterSuspended }
	for name, test := range map[string]struct {
		spec edits
		pods pods
		want rayv1.ClusterState
	}{
		"a wanted worker is missing": {nil, pods{pod("h")}, ""},
		"all ready":                  {nil, pods{pod("h"), pod("w0")}, rayv1.ClusterReady},
		"degraded":                   {edits{wasReady}, nil, rayv1.ClusterReady},
		"still holding quota":        {edits{wasReady, fixture.Suspend(true)}, pods{pod("h", deleted)}, rayv1.ClusterReady},
		"suspended":                  {edits{wasReady, fixture.Suspend(true)}, nil, rayv1.ClusterSuspended},
		"resuming":                   {edits{wasSuspended}, pods{pod("h", pending)}, ""},
	} {
		status := summarize(scene(test.spec, test.pods), nil)
		assert.Equal(t, test.want, status.State, name)
		assert.Equal(t, test.want == rayv1.ClusterReady, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionProvisioned), name)
	}
}

func TestTotals(t *testing.T) {
	status := summarize(scene(edits{fixture.Hosts(2), fixture.Replicas(99), func(c *rayv1.RayCluster) {
		fixture.WorkerContainer(c).Resources.Limits["nvidia.com/gpu"] = resource.MustParse("2")
		unbounded, paused := fixture.Group("unbounded", 0), fixture.Group("paused", 5)
		unbounded.MaxReplicas, paused.Suspend = new(int32(math.MaxInt32)), new(true)
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, unbounded, paused)
	}}, pods{pod("h"), pod("w0.0", stale), pod("w0.1", unready), pod("w1.0", pending), pod("w1.1", deleted)}), nil)
	assert.Equal(t, []int32{20, math.MaxInt32, 2, 1},
		[]int32{status.DesiredWorkerReplicas, status.MaxWorkerReplicas, status.AvailableWorkerReplicas, status.ReadyWorkerReplicas})
	assert.Equal(t, []string{"2100m", "10752Mi", "40"}, []string{status.DesiredCPU.String(), status.DesiredMemory.String(), status.DesiredGPU.String()})
	group := status.WorkerGroups[0]
	assert.Equal(t, []int32{20, 3, 1, 2}, []int32{group.DesiredReplicas, group.Replicas, group.ReadyReplicas, group.UpdatedReplicas})
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionPodsOutdated))
}

func TestDashboardUnprotected(t *testing.T) {
	ownMode := func(mode string) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			fixture.HeadContainer(c).Env = []corev1.EnvVar{{Name: "RAY_AUTH_MODE", Value: mode}}
		}
	}
	for _, spec := range []edits{nil, {fixture.TLS, fixture.Token}, {fixture.TLS, ownMode("token")}} {
		assert.Nil(t, scene(spec, nil).dashboardUnprotected())
	}
	for reason, spec := range map[string]edits{
		"TLSWithoutAuth":     {fixture.TLS},
		"IngressWithoutAuth": {fixture.Ingress(rayv1.IngressOptions{})},
		"TokenOverridden":    {fixture.Token, ownMode("disabled")},
	} {
		assert.Equal(t, reason, scene(spec, nil).dashboardUnprotected().Reason)
	}
}

func TestTokenThatRayDoesNotDemand(t *testing.T) {
	reporting := func(version string, spec ...fixture.Edit) *cause.Cause {
		s := scene(append(spec, fixture.Token), nil)
		s.reportedVersion = version
		return s.dashboardUnprotected()
	}
	assert.Equal(t, "TokenIgnored", reporting("2.46.0", fixture.OwnImage("2.54.0")).Reason)
	assert.Equal(t, "AgentIgnoresToken", reporting("", fixture.Ray("2.52.1")).Reason)
	assert.Nil(t, reporting("2.52.1", fixture.DenyAll))
	assert.Nil(t, reporting("2.54.0", fixture.OwnImage("2.52.0")))
}

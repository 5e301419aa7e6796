package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// lostFor marks a pod as the node controller does.
func lostFor(age time.Duration) podEdit {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now.Add(-age))},
			{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
		}
	}
}

func graceEnded(ago time.Duration) podEdit {
	return func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: now.Add(-ago)} }
}

func targetedFor(reason string) podEdit {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.NewTime(now),
		})
	}
}

var faultTolerant = fixture.Redis("redis:6379")

func lossTimeout(seconds int32) fixture.Edit {
	return func(c *rayv1.RayCluster) { c.Spec.NodeLossTimeoutSeconds = &seconds }
}

func TestLostPods(t *testing.T) {
	h, w0, lost := pod("h"), pod("w0"), lostFor(10*time.Second)
	tolerate := func(key string) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			fixture.Workers(c).Template.Spec.Tolerations = []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}
		}
	}
	badHead := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.ServiceType = "bad" }
	gated := func(pod *corev1.Pod) { pod.Status.Conditions[0].Reason = "ReadinessGatesNotReady" }
	forcedBefore := func(pod *corev1.Pod) { pod.DeletionGracePeriodSeconds = new(int64(0)) }

	for name, test := range map[string]struct {
		spec edits
		pods pods
		want string
	}{
		"a worker":                     {nil, pods{h, pod("w0", lost)}, "!w0"},
		"not yet":                      {nil, pods{h, pod("w0", lostFor(9*time.Second))}, ""},
		"a longer timeout":             {edits{lossTimeout(60)}, pods{h, pod("w0", lost)}, ""},
		"no timeout":                   {edits{lossTimeout(0)}, pods{h, pod("w0", lostFor(0))}, "!w0"},
		"a readiness gate is no loss":  {nil, pods{h, pod("w0", lost, gated)}, ""},
		"the user's own toleration":    {edits{tolerate(corev1.TaintNodeUnreachable)}, pods{h, pod("w0", lost)}, ""},
		"the field beats it":           {edits{tolerate(corev1.TaintNodeUnreachable), lossTimeout(5)}, pods{h, pod("w0", lost)}, "!w0"},
		"a toleration of everything":   {edits{tolerate("")}, pods{h, pod("w0", lost)}, "!w0"},
		"no replacement could be made": {edits{badHead}, pods{h, pod("w0", lost)}, ""},
		"died while shutting down":     {nil, pods{h, pod("w0", unready, graceEnded(70*time.Second)), pod("w1")}, "!w0"},
		"slow to shut down":            {nil, pods{h, pod("w0", unready, graceEnded(time.Minute)), pod("w1")}, ""},
		"a finalizer holds it":         {nil, pods{h, pod("w0", lost, deleted, forcedBefore), pod("w1")}, ""},

		"a head":                         {nil, pods{pod("h", lost), w0}, "!h"},
		"a head with storage":            {edits{faultTolerant}, pods{pod("h", lostFor(time.Hour)), w0}, ""},
		"the same, evicted":              {edits{faultTolerant}, pods{pod("h", lost, graceEnded(time.Hour)), w0}, ""},
		"its workers are replaced":       {edits{faultTolerant}, pods{pod("h", lost), pod("w0", lost)}, "!w0"},
		"a namesake's head":              {nil, pods{pod("h", namesakes, lost, deleted)}, "!h"},
		"a namesake's head with storage": {edits{faultTolerant}, pods{pod("h", namesakes, lost, deleted)}, ""},
		"a stranger's head":              {nil, pods{pod("h", strangers, lost, deleted)}, ""},
	} {
		assert.Equal(t, test.want, actions(planPods(scene(test.spec, test.pods))), name)
	}
}

func TestTheAlarmRingsWhenTheWaitForANodeEnds(t *testing.T) {
	plan := planPods(scene(nil, pods{pod("h"), pod("w0", lostFor(3*time.Second))}))
	assert.Equal(t, now.Add(7*time.Second), plan.alarm.Next)
}

func TestStatusSaysThatTheNodeIsLost(t *testing.T) {
	for name, test := range map[string]struct {
		spec edits
		pods pods
		want string
	}{
		"worker":            {nil, pods{pod("h"), pod("w0", lostFor(0))}, "pod w0: its node node has stopped answering"},
		"head":              {nil, pods{pod("h", lostFor(0)), pod("w0")}, "pod h: its node node has stopped answering"},
		"head with storage": {edits{faultTolerant}, pods{pod("h", lostFor(0)), pod("w0")}, "kubectl taint node node node.kubernetes.io/out-of-service"},
		"the same, evicted": {edits{faultTolerant}, pods{pod("h", unready, graceEnded(time.Hour)), pod("w0")}, "out-of-service"},
	} {
		status := summarize(scene(test.spec, test.pods), nil)
		ready := meta.FindStatusCondition(status.Conditions, rayv1.ConditionReady)
		assert.Equal(t, reasons.NodeLost, ready.Reason, name)
		assert.Contains(t, ready.Message, test.want, name)
	}
}

func TestDisruptionsOutlastTheirPods(t *testing.T) {
	for want, edit := range map[string]podEdit{
		reasons.NodeLost:  lostFor(0),
		reasons.Evicted:   targetedFor("EvictionByEvictionAPI"),
		reasons.Preempted: targetedFor(corev1.PodReasonPreemptionByScheduler),
	} {
		s := scene(nil, pods{pod("h", edit), pod("w0", edit), pod("w1", failed)})
		status := summarize(s, nil)
		require.Len(t, newDisruptions(&s.cluster.Status, status), 2)
		assert.Equal(t, want, status.Head.LastDisruption.Reason)
		assert.Equal(t, "w0", status.LastWorkerDisruption.PodName)

		later := scene(nil, pods{pod("h"), pod("w2")})
		later.cluster.Status = *status
		assert.Empty(t, newDisruptions(status, summarize(later, nil)))
	}
}

func TestSuspensionEndsWithoutALostHeadButNoSecondOneStarts(t *testing.T) {
	suspending := edits{faultTolerant, fixture.Suspend(true), withCondition(rayv1.ConditionSuspending)}
	assert.Equal(t, suspended, scene(suspending, pods{pod("h", lostFor(time.Minute), deleted)}).suspension())
	assert.NotEqual(t, suspended, scene(suspending, pods{pod("h", lostFor(time.Minute))}).suspension())
	assert.NotEqual(t, suspended, scene(suspending, pods{pod("h", deleted)}).suspension())

	resumed := scene(edits{faultTolerant, withCondition(rayv1.ConditionSuspended)}, pods{pod("h", lostFor(time.Minute), deleted)})
	assert.Empty(t, actions(planPods(resumed)))
}

func TestAPodThatWasNeverReadyGoesByItsNode(t *testing.T) {
	s := scene(nil, pods{pod("h"), pod("w0", unready)})
	assert.Empty(t, actions(planPods(s)))

	s.silentSince = map[string]time.Time{"node": now.Add(-time.Minute)}
	assert.Equal(t, "!w0", actions(planPods(s)))
	status := summarize(s, nil)
	assert.Equal(t, reasons.NodeLost, status.WorkerGroups[0].Reason)
	assert.Equal(t, reasons.NodeLost, status.LastWorkerDisruption.Reason)
}

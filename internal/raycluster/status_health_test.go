package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestRollingUpdateStallsOnlyIfWaitingWillNotHelp(t *testing.T) {
	unschedulable := func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: "False", Reason: "Unschedulable"}}
	}
	recent := aged(time.Minute)
	for name, test := range map[string]struct {
		newPod podSketch
		want   string
	}{
		"starting":           {newPod: pod("w1", recent, unready), want: "Reconciling/RollingUpdate"},
		"waiting for a node": {newPod: pod("w1", recent, pending, unschedulable), want: "Reconciling/RollingUpdateHalted"},
		"no node has come":   {newPod: pod("w1", pending, unschedulable), want: "Stalled/RollingUpdateHalted"},
		"never ready":        {newPod: pod("w1", unready), want: "Stalled/RollingUpdateHalted"},
		"no such image":      {newPod: pod("w1", recent, waiting("ImagePullBackOff", "", nil)), want: "Stalled/RollingUpdateHalted"},
	} {
		status := summarize(scene(edits{fixture.Rolling("0", "1")}, pods{pod("h"), pod("w0", stale), test.newPod}), nil)

		var got []string
		for _, kind := range []string{rayv1.ConditionStalled, rayv1.ConditionReconciling} {
			if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil {
				got = append(got, kind+"/"+condition.Reason)
			}
		}
		assert.Equal(t, []string{test.want}, got, name)
	}
}

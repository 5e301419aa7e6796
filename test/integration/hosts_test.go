package integration

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

var hostEdits = []struct{ from, to int32 }{{from: 1, to: 2}, {from: 2, to: 3}, {from: 3, to: 2}, {from: 2, to: 1}}

func forEachHostEdit(t *testing.T, test func(t *testing.T, from, to int32)) {
	t.Parallel()
	for _, edit := range hostEdits {
		t.Run(fmt.Sprintf("%d to %d", edit.from, edit.to), func(t *testing.T) { test(t, edit.from, edit.to) })
	}
}

func (h *harness) awaitOutdatedButReady() {
	h.T.Helper()
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "SpecChanged")
	assert.Zero(h.T, h.AwaitReady().Status.WorkerGroups[0].UpdatedReplicas)
}

func (h *harness) assertNothingIsOutdated() {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, rayv1.ConditionPodsOutdated))
	})
}

// forgetHosts leaves the workers as a release without the record made them.
func (h *harness) forgetHosts() {
	for _, pod := range h.Pods(worker) {
		h.Update(pod.Name, &pod, func() { delete(pod.Annotations, rayv1.AnnotationNumOfHosts) })
	}
}

func TestEditOfNumOfHostsLeavesReplicasRunning(t *testing.T) {
	forEachHostEdit(t, func(t *testing.T, from, to int32) {
		budget := func(c *rayv1.RayCluster) { c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{} }
		h := startReady(t, fixture.Replicas(2), fixture.Hosts(from), budget)
		old := h.Pods(all)
		h.Edit(fixture.Hosts(to))
		h.awaitOutdatedButReady()
		h.assertUntouched(old)

		assert.NoError(t, h.Get("c-headless", &corev1.Service{}))
		evictions := &policyv1.PodDisruptionBudget{}
		require.NoError(t, h.Get("c-workers-small", evictions))
		assert.EqualValues(t, 2*from-1, evictions.Spec.MinAvailable.IntValue())

		// The replica that loses a host goes whole, and the other stays.
		h.Delete(&h.Pods(worker)[0])
		h.Eventually(func(t *assert.CollectT) {
			workers := driver.Names(h.Pods(worker))
			assert.Len(t, workers, int(from+to))
			isNew := func(name string) bool { return !slices.Contains(driver.Names(old), name) }
			assert.Len(t, slices.DeleteFunc(workers, isNew), int(from))
		})
	})
}

func TestEditOfNumOfHostsRollsOneReplicaAtATime(t *testing.T) {
	forEachHostEdit(t, func(t *testing.T, from, to int32) {
		h := startReady(t, fixture.Replicas(2), fixture.Hosts(from), fixture.Rolling("1", "0"))
		heads := h.Pods(head)
		old := h.Pods(worker)
		h.Edit(fixture.Hosts(to))
		h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RollingUpdate")
		h.quiet()
		assert.Len(t, h.Pods(worker), int(from+to))
		assert.Equal(t, to, h.Cluster().Status.WorkerGroups[0].UpdatedReplicas)

		h.settle()
		h.AwaitPods(worker, int(2*to), old...)
		h.assertNothingIsOutdated()
		assert.Equal(t, driver.Names(heads), driver.Names(h.Pods(head)))
	})
}

func TestEditOfNumOfHostsRecreates(t *testing.T) {
	h := startReady(t, fixture.Hosts(2), fixture.Recreate)
	old := h.Pods(all)
	h.Edit(fixture.Hosts(3))
	h.AwaitPods(all, 4, old...)
	h.settle()
	h.assertNothingIsOutdated()
}

func TestEditOfNumOfHostsDuringAnUpgradeOfTheOperator(t *testing.T) {
	forEachHostEdit(t, func(t *testing.T, from, to int32) {
		h := startReady(t, fixture.Replicas(2), fixture.Hosts(from))
		h.stop()
		h.forgetHosts()
		old := h.Pods(all)
		h.Edit(fixture.Hosts(to))
		h.startOperator()
		h.awaitOutdatedButReady()
		h.assertUntouched(old)

		h.Edit(fixture.Hosts(from))
		h.assertNothingIsOutdated()
		h.assertUntouched(old)
	})
}

func TestHostLostDuringAnUpgradeOfTheOperator(t *testing.T) {
	h := startReady(t, fixture.Hosts(3))
	h.stop()
	h.forgetHosts()
	old := h.Pods(worker)
	last := slices.IndexFunc(old, func(pod corev1.Pod) bool { return pod.Labels[rayv1.LabelHostIndex] == "2" })
	h.Delete(&old[last])
	h.startOperator()
	h.AwaitPods(worker, 3, old...)
}

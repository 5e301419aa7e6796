package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func startReadyWithHistory(t *testing.T) *harness {
	h := newHarness(t)
	h.config.History = true
	h.startOperator()
	h.CreateCluster()
	h.settle()
	h.Patience = lastsnapshot.Patience * 2 / 3 // so that no test passes because the operator has given up
	return h
}

func (h *harness) awaitSnapshotRequest() (token string) {
	h.Eventually(func(t *assert.CollectT) {
		var isOpen bool
		token, isOpen = lastsnapshot.Wanted(h.Cluster())
		assert.True(t, isOpen)
	})
	return token
}

func TestDeletedClusterWaitsForItsLastSnapshot(t *testing.T) {
	h := startReadyWithHistory(t)
	pods := h.Pods(all)
	h.Delete(h.Cluster())
	token := h.awaitSnapshotRequest()
	h.assertUntouched(pods)

	cluster := h.Cluster()
	require.NoError(t, lastsnapshot.Answer(t.Context(), admin, cluster, token))
	h.AwaitGone(h.Name, &rayv1.RayCluster{})
	assert.NoError(t, lastsnapshot.Answer(t.Context(), admin, cluster, token), "an answer may come too late")
}

// No garbage collector runs here, so the test deletes the pods as it, or the deletion of a namespace, would.
func TestForegroundDeletionWaitsOnlyWhileThereArePods(t *testing.T) {
	h := startReadyWithHistory(t)
	pods := h.Pods(all)
	release := h.hold(pods[0])
	h.Delete(h.Cluster(), client.PropagationPolicy(metav1.DeletePropagationForeground))
	for _, pod := range pods {
		h.Delete(&pod)
	}
	h.awaitSnapshotRequest()
	h.quiet()
	assert.Contains(t, h.Cluster().Finalizers, lastsnapshot.Finalizer)

	release()
	h.Eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{metav1.FinalizerDeleteDependents}, h.Cluster().Finalizers)
	})
}

func TestRequestThatAdmissionErasesHoldsNothingUp(t *testing.T) {
	h := startReadyWithHistory(t)
	h.mutate("rayclusters", dropping("metadata", "annotations"))
	h.Edit(fixture.Suspend(true))
	h.AwaitEvent(reasons.LastSnapshotMissed)
	h.AwaitPods(all, 0)
}

func TestClusterRunsThoughTheSnapshotsFinalizerIsRefused(t *testing.T) {
	h := newHarness(t)
	h.config.History = true
	h.CreateCluster()
	mend := h.deny("rayclusters", "this is frozen")
	h.startOperator()
	h.awaitPodCount(2)
	h.AwaitEvent("FailedToUpdateRayCluster")

	mend()
	h.Eventually(func(t *assert.CollectT) { assert.Contains(t, h.Cluster().Finalizers, lastsnapshot.Finalizer) })
}

package raycluster

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/finalizer"
)

// snapshotWait is what memory holds of the wait for a last snapshot. It is zero while no pods are to go.
type snapshotWait struct {
	// ordered tells the wait for a deletion or a suspension from one that came before it.
	ordered time.Time
	noticed time.Time
	// isOver keeps a deletion that has to be tried again from waiting, or warning, a second time.
	isOver bool
}

// needsLastSnapshot is true if a whole cluster or group goes, or a working head with all that Ray knows.
// Single workers come and go too often to wait for.
func (d deletion) needsLastSnapshot() bool {
	switch d.task.kind {
	case kindAllPods, kindWholeGroup:
		return true
	case kindHeadPod:
		return d.why == whyRolled || d.why == whyExpiring
	}
	return false
}

// lastSnapshotStillCounts reports whether pods that were waited for may be yet to go, though the plan deletes none.
func (s *snapshot) lastSnapshotStillCounts(plan *podPlan) bool {
	waitedFor := func(t task) bool { return t == deleteAllTask || t == deleteHeadTask || t.kind == kindWholeGroup }
	return s.suspension() == suspending || slices.ContainsFunc(plan.refused, waitedFor)
}

// deletionNeedsLastSnapshot reports whether a deleted cluster has pods to hold. In a foreground deletion the garbage
// collector takes them regardless, but they can be read while they stop, and the cluster waits for them anyway.
func (s *snapshot) deletionNeedsLastSnapshot() bool {
	if finalizer.Has(s.cluster, metav1.FinalizerDeleteDependents) {
		return len(s.pods) > 0
	}
	return s.anyPodStays()
}

// orderedToStop is when the cluster was deleted, or else began to be suspended. It is zero if neither has happened.
func (s *snapshot) orderedToStop() time.Time {
	if s.cluster.DeletionTimestamp != nil {
		return s.cluster.DeletionTimestamp.Time
	}
	if s.conditionTrue(rayv1.ConditionSuspending) {
		return meta.FindStatusCondition(s.cluster.Status.Conditions, rayv1.ConditionSuspending).LastTransitionTime.Time
	}
	return time.Time{}
}

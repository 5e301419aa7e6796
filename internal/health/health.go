// Package health keeps the conditions Stalled and Reconciling, by which GitOps tools judge an object.
package health

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
)

// Verdict says why an object does not yet do what its spec asks. The zero value means that it does.
type Verdict struct {
	// Stalled lasts until someone acts.
	Stalled *cause.Cause
	// Reconciling ends by itself.
	Reconciling *cause.Cause
}

// Record sets the conditions of a verdict, and removes the others. Stalled excludes Reconciling, because kstatus
// would go by whichever comes first in the list.
func (v Verdict) Record(conditions *[]metav1.Condition, generation int64, now time.Time) {
	if v.Stalled != nil {
		v.Reconciling = nil
	}
	Flag(conditions, rayv1.ConditionStalled, v.Stalled, generation, now)
	Flag(conditions, rayv1.ConditionReconciling, v.Reconciling, generation, now)
}

// Flag keeps a condition that is true while it has a cause, and otherwise absent.
func Flag(conditions *[]metav1.Condition, kind string, why *cause.Cause, generation int64, now time.Time) {
	if why == nil {
		Remove(conditions, kind)
		return
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type:               kind,
		Status:             metav1.ConditionTrue,
		Reason:             why.Reason,
		Message:            clip.Text(why.Message, cause.MaxLength),
		ObservedGeneration: generation,
		LastTransitionTime: metav1.NewTime(now),
	})
}

// Remove takes a condition out. Kubernetes' function copies the list even if that has no such condition.
func Remove(conditions *[]metav1.Condition, kind string) {
	if meta.FindStatusCondition(*conditions, kind) != nil {
		meta.RemoveStatusCondition(conditions, kind)
	}
}

// CauseOf is the cause in a condition whose reason is one of those given, or nil.
func CauseOf(conditions []metav1.Condition, kind string, among ...string) *cause.Cause {
	condition := meta.FindStatusCondition(conditions, kind)
	if condition == nil || !slices.Contains(among, condition.Reason) {
		return nil
	}
	return cause.New(condition.Reason, condition.Message)
}

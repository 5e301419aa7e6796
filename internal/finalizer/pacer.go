package finalizer

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Pacer adds and removes a controller's finalizer, and backs off while admission is in the way. It sends nothing
// before the delay is over, since each try can cause an event that wakes the controller. The zero value is ready.
type Pacer struct{ refusals backoff.ByObject }

// Refusal says why admission is in the way, and when to try again. The zero value means that it is not.
type Refusal struct {
	Why   *cause.Cause
	Retry reconcile.Result
}

// Add gives an error only for a failure that is not admission's doing.
func (p *Pacer) Add(ctx context.Context, c client.Client, object client.Object, name string) (Refusal, error) {
	return p.try(object, func() error { return Add(ctx, c, object, name) })
}

// Remove gives an error only for a failure that is not admission's doing.
func (p *Pacer) Remove(ctx context.Context, c client.Client, object client.Object, name string) (Refusal, error) {
	return p.try(object, func() error { return Remove(ctx, c, object, name) })
}

// Forget drops the back-off of an object that is gone.
func (p *Pacer) Forget(key types.NamespacedName) { p.refusals.Forget(key) }

func (p *Pacer) try(object client.Object, write func() error) (Refusal, error) {
	last := p.refusals.Last(object)
	if time.Now().Before(last.RetryAt) {
		return refusedUntil(&last.Cause, last.RetryAt), nil
	}

	err := write()
	if err == nil {
		p.Forget(client.ObjectKeyFromObject(object))
		return Refusal{}, nil
	}
	if !admission.IsLasting(err) {
		return Refusal{}, err
	}

	reason := admission.Reason(err)
	if reason == "" {
		// The cure comes first, so that a long refusal cannot push it out.
		err = fmt.Errorf("let the operator change %s of the %s, which is refused: %w", field, apply.KindOf(object), err)
	}
	why := cause.FromError(cmp.Or(reason, reasons.Refused(apply.Update, apply.KindOf(object))), err)
	return refusedUntil(why, p.refusals.Refused(object, *why, time.Now())), nil
}

func refusedUntil(why *cause.Cause, retryAt time.Time) Refusal {
	retry := alarm.Alarm{Next: retryAt}
	return Refusal{Why: why, Retry: retry.Result(time.Now())}
}

// WhyStuck gives the cause that FlagStuck has stored, or nil.
func WhyStuck(conditions []metav1.Condition) *cause.Cause {
	stalled := meta.FindStatusCondition(conditions, rayv1.ConditionStalled)
	if stalled == nil || !reasons.IsHoldUp(stalled.Reason) || !strings.Contains(stalled.Message, field) {
		return nil
	}
	return cause.New(stalled.Reason, stalled.Message)
}

// FlagStuck keeps Stalled on a deleted object while a finalizer cannot be removed. The other conditions stay, since
// they may hold a job's result.
func FlagStuck(conditions *[]metav1.Condition, why *cause.Cause, generation int64) {
	if why != nil || WhyStuck(*conditions) != nil {
		health.Verdict{Stalled: why}.Record(conditions, generation, time.Now())
	}
}

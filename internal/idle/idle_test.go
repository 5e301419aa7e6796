package idle

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/ray"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// overdue has been idle for its whole hour, and said so five minutes ago.
func overdue() Facts {
	f := Facts{
		Now:      now,
		Policy:   &rayv1.IdlePolicy{After: metav1.Duration{Duration: time.Hour}},
		Activity: ray.Activity{Asked: now},
		Status: &rayv1.RayClusterStatus{
			Activity: &rayv1.ActivityStatus{State: rayv1.ActivityIdle, LastActivityTime: asStored(now.Add(-time.Hour))},
		},
	}
	announce(&f)
	return f
}

func announce(f *Facts) {
	notice := f.notice(f.Status.Activity.LastActivityTime.Time)
	f.Status.Conditions = []metav1.Condition{{
		Type:               rayv1.ConditionIdleShutdown,
		Reason:             notice.Reason,
		Message:            notice.Message,
		LastTransitionTime: *asStored(now.Add(-5 * time.Minute)),
	}}
}

func TestDecide(t *testing.T) {
	const imminent = "IdleShutdownImminent"
	for name, test := range map[string]struct {
		edit     func(*Facts)
		state    string
		notice   string
		shutdown string
	}{
		"due": {func(*Facts) {}, "Idle", imminent, "Suspend SuspendedWhenIdle"},
		"due for deletion": {func(f *Facts) {
			f.Policy.Action = rayv1.IdleDelete
			announce(f)
		}, "Idle", imminent, "Delete DeletedWhenIdle"},
		"another action was announced": {func(f *Facts) { f.Policy.Action = rayv1.IdleDelete }, "Idle", imminent, ""},
		"nothing was announced":        {func(f *Facts) { f.Status.Conditions = nil }, "Idle", imminent, ""},
		"the notice is too young":      {func(f *Facts) { f.Status.Conditions[0].LastTransitionTime = *asStored(now) }, "Idle", imminent, ""},
		"the answer is too old":        {func(f *Facts) { f.Now = now.Add(5 * time.Second) }, "Idle", imminent, ""},
		"it predates the deadline":     {func(f *Facts) { f.Activity.Asked = now.Add(-time.Second) }, "Idle", imminent, ""},
		"the operator just started":    {func(f *Facts) { f.Activity = ray.Activity{} }, "Idle", imminent, ""},
		"busy":                         {func(f *Facts) { f.Activity.Busy = "a driver" }, "Busy", "", ""},
		"no answer":                    {func(f *Facts) { f.Activity.Failure = "timeout" }, "Unknown", "", ""},
		"a job came and went":          {func(f *Facts) { f.Activity.LastEnd = now.Add(-time.Minute) }, "Idle", "", ""},
		"an outage has just ended":     {func(f *Facts) { f.Status.Activity.State = rayv1.ActivityUnknown }, "Idle", "", ""},
		"no policy":                    {func(f *Facts) { f.Policy = nil }, "", "", ""},
		"suspended": {func(f *Facts) {
			f.Policy = nil
			f.Suspended = true
		}, "", "SuspendedWhenIdle", ""},
	} {
		facts := overdue()
		test.edit(&facts)
		decision := Decide(facts)

		assert.EqualValues(t, test.state, cmp.Or(decision.Activity, &rayv1.ActivityStatus{}).State, name)
		assert.Equal(t, test.notice, cmp.Or(decision.Notice, &cause.Cause{}).Reason, name)
		shutdown := ""
		if decision.Shutdown != nil {
			shutdown = string(decision.Shutdown.Action) + " " + decision.Shutdown.Why.Reason
		}
		assert.Equal(t, test.shutdown, shutdown, name)
	}
}

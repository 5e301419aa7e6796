package rayservice

import (
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/cause"
)

// serveRecheck is how soon a service is looked at again while a Serve cannot be asked.
const serveRecheck = 3 * time.Second

// plan is one step of a service's life. The writes come first, and the status is stored if they succeed.
type plan struct {
	labels []headLabel
	edits  []clusterEdit
	create *rayv1.RayCluster
	// apply is in order: what steers requests comes last.
	apply  []client.Object
	remove []client.Object

	status *rayv1.RayServiceStatus
	// events are recorded once the status is stored.
	events []event
	alarm  alarm.Alarm
}

type event struct {
	reason  string
	message string
	warning bool
}

// planner reads a snapshot and writes a plan.
type planner struct {
	*snapshot
	*plan
	// waiting is what the pending cluster, or the upgrade, waits for.
	waiting *cause.Cause
	// refusal is a write that the API server has just turned down.
	refusal *cause.Cause
	// pendingAboutToServe means that the next step will send the pending cluster its first requests.
	pendingAboutToServe bool
}

// planService is pure. With a refusal it takes no step, and only describes the service.
func planService(s *snapshot, refusal *cause.Cause) *plan {
	p := &planner{
		snapshot: s,
		plan:     &plan{status: s.service.Status.DeepCopy()},
		refusal:  refusal,
	}

	if s.suspended() {
		p.planSuspension()
	} else {
		p.resumeIfSuspended()
		p.planRunning()
	}

	p.recheckUnavailableServe()
	p.setSpecWarning()
	p.setHealth()
	p.setRolledOut()
	p.finishStatus()
	p.warnOfNewReason()
	return p.plan
}

// planRunning plans for a service that is not suspended.
func (p *planner) planRunning() {
	if p.timedOut() {
		p.planTimeout()
		p.planRetirement()
		return
	}
	p.alarm.Await(p.initializingDeadline(), p.now)

	p.describeMembers()
	if p.valid() && p.refusal == nil {
		p.stepOnceUnmarked()
		p.planRouting()
	}
	for _, m := range p.members() {
		p.planHeadLabel(m)
		p.planClusterEdit(m)
	}
	p.planRetirement()
	p.setConditions()
}

// recheckUnavailableServe sets an alarm because the cure may bring no event: a user's own token Secret is not watched.
func (p *planner) recheckUnavailableServe() {
	for _, m := range p.members() {
		if m.report.Failure != "" {
			p.alarm.At(p.now.Add(serveRecheck))
		}
	}
}

// activeStatus is the planned status of the active cluster. Once a step has promoted a cluster, it is not p.active's.
func (p *plan) activeStatus() *rayv1.ServeClusterStatus { return &p.status.ActiveServiceStatus }

// pendingStatus is the planned status of the pending cluster.
func (p *plan) pendingStatus() *rayv1.ServeClusterStatus { return &p.status.PendingServiceStatus }

func (p *plan) announce(reason, format string, args ...any) {
	p.events = append(p.events, event{reason: reason, message: fmt.Sprintf(format, args...)})
}

func (p *plan) warn(reason, message string) {
	p.events = append(p.events, event{reason: reason, message: message, warning: true})
}

// deleteChild plans a deletion, unless it has begun already.
func (p *plan) deleteChild(child client.Object) {
	if child.GetDeletionTimestamp() == nil {
		p.remove = append(p.remove, child)
	}
}

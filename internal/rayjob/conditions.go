package rayjob

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
)

// maxStatusMessage keeps a message well within what the API server accepts in a condition.
const maxStatusMessage = 16 << 10

// setConditions keeps Complete always, with what the job is waiting for, and Failed and Suspended while they hold.
func (p *planner) setConditions() {
	p.setDemands()
	p.status.ObservedGeneration = p.job.Generation
	p.status.Message = clip.Text(p.status.Message, maxStatusMessage)
	p.delay.Message = clip.Text(p.delay.Message, maxStatusMessage)
	stage := p.status.JobDeploymentStatus

	if stage == rayv1.JobComplete {
		p.setCondition(rayv1.ConditionComplete, metav1.ConditionTrue, p.outcome())
	} else {
		p.setCondition(rayv1.ConditionComplete, metav1.ConditionFalse, p.whyIncomplete())
	}

	p.setSpecWarning()

	if p.hasFailed() {
		p.setCondition(rayv1.ConditionFailed, metav1.ConditionTrue, p.outcome())
	} else {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionFailed)
	}

	if stage == rayv1.JobSuspending || stage == rayv1.JobSuspended {
		p.setCondition(rayv1.ConditionJobSuspended, metav1.ConditionTrue, cause.Cause{})
	} else {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionJobSuspended)
	}

	p.setHealth()
}

// setCondition lets the job's stage stand in for a cause that has no reason.
func (p *planner) setCondition(kind string, status metav1.ConditionStatus, why cause.Cause) {
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type:               kind,
		Status:             status,
		Reason:             cmp.Or(why.Reason, string(p.status.JobDeploymentStatus)),
		Message:            why.Message,
		ObservedGeneration: p.job.Generation,
		LastTransitionTime: *p.timestamp(),
	})
}

func (p *planner) hasFailed() bool {
	return p.status.JobDeploymentStatus == rayv1.JobFailed || p.status.JobDeploymentStatus == rayv1.JobValidationFailed
}

func (p *planner) outcome() cause.Cause { return *cause.New(p.status.Reason, p.status.Message) }

func (p *planner) whyIncomplete() cause.Cause {
	if p.hasFailed() {
		return p.outcome()
	}
	if p.status.JobDeploymentStatus != p.job.Status.JobDeploymentStatus {
		return cause.Cause{} // the delay was about the stage that the job is leaving
	}
	return p.delay
}

package rayjob

import (
	"fmt"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// keptAttempts is how many failed attempts status lists.
const keptAttempts = 10

// fail ends an attempt that no disruption accounts for.
func (p *planner) fail(reason, message string) { p.failOrBlame(reason, message, nil) }

// failOrBlame ends the attempt, and puts that down to a disruption unless that is nil.
// The stage Failed and endTime are never stored between attempts: clients take them for final.
func (p *planner) failOrBlame(reason, message string, disruption *rayv1.JobDisruption) {
	status := p.status
	status.Reason = reason
	status.Disruption = disruption
	status.Failed = new(ptr.Deref(status.Failed, 0) + 1)

	if disruption != nil {
		status.Disrupted++
		message = fmt.Sprintf("The attempt was disrupted: %s. %s", disruption.Message, message)
	} else if p.exitCodeIsFatal() {
		message = fmt.Sprintf("spec.failurePolicy allows no retry after exit code %d. %s", *status.RayJobInfo.ExitCode, message)
	}
	status.Message = clip.Text(message, maxStatusMessage)
	p.listFailedAttempt()

	if p.mayRetry() {
		status.JobDeploymentStatus = rayv1.JobRetrying
		return
	}
	status.JobDeploymentStatus = rayv1.JobFailed
	status.EndTime = p.timestamp()
}

func (p *planner) listFailedAttempt() {
	status := p.status
	attempts := append(status.FailedAttempts, rayv1.FailedAttempt{
		Attempt:        rayspec.Attempt(&p.job.Status),
		RayClusterName: status.RayClusterName,
		Reason:         status.Reason,
		Message:        status.Message,
		Disruption:     status.Disruption,
		ExitCode:       status.RayJobInfo.ExitCode,
		StartTime:      status.StartTime,
		Time:           *p.timestamp(),
	})
	status.FailedAttempts = attempts[max(len(attempts)-keptAttempts, 0):]
}

// mayRetry reports whether the failure that status now describes is followed by another attempt.
func (p *planner) mayRetry() bool {
	status := p.status
	disruptionLimit := rayspec.DisruptionLimit(p.spec)
	counted := *status.Failed
	if disruptionLimit != nil {
		counted -= status.Disrupted
	}
	withinBackoffLimit := counted <= ptr.Deref(p.spec.BackoffLimit, 0)

	switch {
	case p.spec.Stop, isUnusable(status.Reason):
		return false
	case status.Disruption != nil && disruptionLimit != nil:
		return status.Disrupted <= *disruptionLimit
	case status.Disruption != nil:
		return withinBackoffLimit
	case status.Reason == rayv1.ReasonDeadlineExceeded, status.Reason == rayv1.ReasonStatusCheckTimeout:
		return false
	}
	return withinBackoffLimit && !p.exitCodeIsFatal()
}

func (p *planner) exitCodeIsFatal() bool {
	code := p.status.RayJobInfo.ExitCode
	if p.status.JobStatus != rayv1.RayJobFailed || code == nil {
		return false
	}
	return rayspec.ActionOnExit(p.spec, *code) == rayv1.FailureActionFailJob
}

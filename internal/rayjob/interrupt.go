package rayjob

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// mustInterrupt reports whether a stop, suspension or a deadline ends the attempt now.
func (p *planner) mustInterrupt() bool {
	return p.spec.Stop || p.spec.Suspend || p.overdue(p.activeDeadline()) || p.overdue(p.preRunningDeadline())
}

// interrupt ends an attempt for which mustInterrupt holds.
func (p *planner) interrupt() {
	if p.spec.Stop {
		p.stop()
		return
	}
	if p.spec.Suspend {
		p.status.JobDeploymentStatus = rayv1.JobSuspending
		return
	}

	waitedFor := ""
	if why := p.clusterDelay(); why.Message != "" {
		waitedFor = ": " + why.Message
	}
	if p.overdue(p.activeDeadline()) {
		p.fail(rayv1.ReasonDeadlineExceeded, "The job did not end within activeDeadlineSeconds"+waitedFor)
		return
	}
	message := "The job did not start within preRunningDeadlineSeconds" + waitedFor
	p.failOrBlame(rayv1.ReasonPreRunningDeadlineExceeded, message, p.disruptionWhileStarting())
}

// watchDeadlines sets the alarm for the deadlines of an attempt that goes on.
func (p *planner) watchDeadlines() {
	p.alarm.At(p.activeDeadline())
	p.alarm.At(p.preRunningDeadline())
}

func (s *snapshot) activeDeadline() time.Time {
	return s.deadlineAfter(s.job.Spec.ActiveDeadlineSeconds)
}

func (p *planner) preRunningDeadline() time.Time {
	if p.status.JobDeploymentStatus == rayv1.JobRunning {
		return time.Time{}
	}
	return p.deadlineAfter(p.spec.PreRunningDeadlineSeconds)
}

// deadlineAfter counts from the attempt's start. The zero time stands for no deadline.
func (s *snapshot) deadlineAfter(seconds *int32) time.Time {
	if seconds == nil || s.job.Status.StartTime == nil {
		return time.Time{}
	}
	return s.job.Status.StartTime.Add(time.Duration(*seconds) * time.Second)
}

func (s *snapshot) overdue(deadline time.Time) bool {
	return !deadline.IsZero() && !s.now.Before(deadline)
}

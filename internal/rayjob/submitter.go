package rayjob

import (
	"cmp"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// submitterLife is the least time between two submitters, in case each fails at once.
	submitterLife = 15 * time.Second
	// submitterCheck is how often the pods of a late submitter are read. They are not cached, so they cause no event.
	submitterCheck = 10 * time.Second
)

// keepSubmitterFollowing replaces a submitter that has gone while Ray has the job, so that its log stays readable.
func (p *planner) keepSubmitterFollowing() {
	p.retryLingeringPod()
	if p.mode() != rayv1.K8sJobMode || rayspec.HasOwnSubmitter(p.spec) {
		return
	}
	if p.submitter == nil {
		p.createSubmitter = true
		return
	}
	p.watchSubmitterPods()
	if p.lostSubmitterPod() != nil {
		p.deleteSubmitter = true
		return
	}
	// A submitter that completed has seen the job end, which Ray's next answer will show.
	end := p.submitterEnd()
	if end == nil || end.Type != batchv1.JobFailed {
		return
	}

	replaceAt := p.submitter.CreationTimestamp.Add(submitterLife)
	if p.now.Before(replaceAt) {
		p.alarm.At(replaceAt)
		return
	}
	p.deleteSubmitter = true
}

// mentionLateFollower says why a job that runs has no submitter to print its log.
func (p *planner) mentionLateFollower() {
	if !desired.IsFollower(p.submitter) || p.submitterEnd() != nil || p.submitterHasReadyPod() {
		return
	}
	if !p.submitterIsLate() {
		p.alarm.At(p.submitter.CreationTimestamp.Add(submitterCheck))
		return
	}
	if why := p.submitterDelay(); why.Reason != reasons.Submitting {
		p.delay.Message += ". " + why.Message
	}
}

// awaitSubmission handles a job that Ray has never had.
func (p *planner) awaitSubmission() {
	p.waitFor(reasons.Submitting, "Ray does not have the job yet")
	if exit := p.sidecarEnd(); exit != nil {
		p.failUnsubmitted(exit.FinishedAt.Time, cmp.Or(exit.Message, fmt.Sprintf("exit code %d", exit.ExitCode)))
		return
	}
	if p.mode() != rayv1.K8sJobMode || p.operatorSubmits() {
		return
	}

	end := p.submitterEnd()
	lost := p.lostSubmitterPod()
	switch {
	case lost != nil && rayspec.HasOwnSubmitter(p.spec):
		p.failUnsubmitted(lostAt(lost), "its node was lost, and a command of your own is not run twice")
	case lost != nil:
		p.deleteSubmitter = true // should the old pod return, Ray refuses a second job with the same id
	case end != nil:
		p.failUnsubmitted(end.LastTransitionTime.Time, cmp.Or(p.submitterFailure(), end.Message, string(end.Type)))
	case p.submitter != nil:
		p.retryLingeringPod()
		p.delay = p.submitterDelay()
		p.alarm.At(p.now.Add(submitterCheck))
	case rayspec.HasOwnSubmitter(p.spec):
		p.failUnsubmitted(time.Time{}, "its Job was deleted, and a command of your own is not run twice")
	default:
		p.createSubmitter = true
	}
}

// failUnsubmitted fails a job whose submitter has ended, once a later answer from Ray shows that it submitted nothing.
func (p *planner) failUnsubmitted(submitterEnded time.Time, how string) {
	// Kubernetes rounds the time of the submitter's end down to a second.
	if !p.report.Asked.After(submitterEnded.Add(time.Second)) {
		p.alarm.At(p.now.Add(time.Second))
		return
	}
	message := "The submitter ended, and Ray does not have the job: " + shorten(how)
	p.failOrBlame(rayv1.ReasonSubmissionFailed, message, p.submitterDisruption())
}

// submitterEnd is how the submitter's Job ended, or would have but for a sidecar. It is nil if it has not.
func (s *snapshot) submitterEnd() *batchv1.JobCondition {
	return cmp.Or(s.submitterJobEnd(), s.lingeringEnd())
}

func (s *snapshot) submitterJobEnd() *batchv1.JobCondition {
	if s.submitter == nil {
		return nil
	}
	for i, condition := range s.submitter.Status.Conditions {
		final := condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed
		if final && condition.Status == corev1.ConditionTrue {
			return &s.submitter.Status.Conditions[i]
		}
	}
	return nil
}

func (s *snapshot) submitterJobBusy() bool { return s.submitter != nil && s.submitterEnd() == nil }

// submitterBusy reports whether the submitter, as a Job or as a sidecar, has yet to end and is worth waiting for.
func (s *snapshot) submitterBusy() bool {
	sidecarBusy := s.sidecar() != nil && s.sidecarEnd() == nil
	jobBusy := s.submitterJobBusy() && s.lostSubmitterPod() == nil
	return jobBusy || sidecarBusy
}

// submitterOverdue reports whether the submitter should have submitted the job by now, and has not.
func (s *snapshot) submitterOverdue() bool {
	unsubmitted := s.job.Status.JobDeploymentStatus == rayv1.JobRunning && s.job.Status.JobStatus == ""
	if s.submitter == nil || !unsubmitted {
		return false
	}
	return s.submitterEnd() != nil || s.overdue(s.submitter.CreationTimestamp.Add(submitterCheck))
}

// submitterFailure is the termination message, or the exit code, of one of the submitter's failed pods.
func (s *snapshot) submitterFailure() string {
	if s.submitterPods == nil {
		return ""
	}
	failure := ""
	for i := range s.submitterPods.Items {
		exit := s.submitterExit(&s.submitterPods.Items[i])
		if exit == nil || exit.ExitCode == 0 {
			continue
		}
		if exit.ExitCode == desired.SubmitterGaveUp {
			return exit.Message
		}
		failure = fmt.Sprintf("exit code %d (%s): see `kubectl logs job/%s`", exit.ExitCode, exit.Reason, s.job.Name)
	}
	return failure
}

// submitterDelay is why a live submitter has not submitted the job.
func (s *snapshot) submitterDelay() cause.Cause {
	unexplained := *cause.Newf(reasons.Submitting,
		"Ray does not have the job yet: if that lasts, see `kubectl logs job/%s`", s.job.Name)
	if s.submitterPods == nil {
		return unexplained
	}
	if len(s.submitterPods.Items) == 0 {
		return *cause.Newf(reasons.SubmitterHasNoPod,
			"The submitter has no pod, as when a quota or an admission policy refuses it: `kubectl describe job %s` says why",
			s.job.Name)
	}

	for i := range s.submitterPods.Items {
		pod := &s.submitterPods.Items[i]
		if pod.Status.Phase == corev1.PodPending && !podstate.Terminating(pod) {
			why := podstate.Diagnose(pod)
			return *cause.New(why.Reason, "The submitter has not started: "+why.Message)
		}
	}
	return unexplained
}

package rayjob

import (
	"cmp"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// submitterLife is the least time between two submitters, in case each fails at once.
	submitterLife = 15 * time.Second
	// submitterCheck is how often the pod of a submitter that is late is looked at. It is not cached.
	submitterCheck = 10 * time.Second
)

// submitterEnd is the condition with which the submitter's Job ended, or nil.
func (s *snapshot) submitterEnd() *batchv1.JobCondition {
	if s.submitter == nil {
		return nil
	}
	for i, condition := range s.submitter.Status.Conditions {
		if (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) && condition.Status == corev1.ConditionTrue {
			return &s.submitter.Status.Conditions[i]
		}
	}
	return nil
}

// submitterOverdue reports whether the submitter should have submitted the job by now, and has not.
func (s *snapshot) submitterOverdue() bool {
	return s.submitter != nil && s.job.Status.JobStatus == "" && s.job.Status.JobDeploymentStatus == rayv1.JobRunning &&
		(s.submitterEnd() != nil || !s.now.Before(s.submitter.CreationTimestamp.Add(submitterCheck)))
}

// submitterLastWord is the termination message, or the exit code, of one of the submitter's failed pods.
func (s *snapshot) submitterLastWord() (word string) {
	for i := range s.submitterPods {
		for _, container := range s.submitterPods[i].Status.ContainerStatuses {
			if exit := container.State.Terminated; exit != nil && exit.ExitCode == desired.SubmitterGaveUp {
				return exit.Message
			} else if exit != nil && exit.ExitCode != 0 {
				word = fmt.Sprintf("exit code %d (%s): see `kubectl logs job/%s`", exit.ExitCode, exit.Reason, s.job.Name)
			}
		}
	}
	return word
}

// submitterDelay is why a live submitter has not submitted the job.
func (s *snapshot) submitterDelay() cause {
	for i := range s.submitterPods {
		if pod := &s.submitterPods[i]; pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil {
			why := podstate.Diagnose(pod)
			return cause{why.Reason, "The submitter has not started: " + why.Message}
		}
	}
	if s.submitterHasNoPod {
		return cause{"SubmitterHasNoPod", "The submitter has no pod, as when a quota or an admission policy refuses it: `kubectl describe job " + s.job.Name + "` says why"}
	}
	return cause{"Submitting", "Ray does not have the job yet: if that lasts, see `kubectl logs job/" + s.job.Name + "`"}
}

func (s *snapshot) sidecar() *corev1.ContainerStatus {
	if s.head == nil || !s.ownsCluster() {
		return nil
	}
	for i := range s.head.Status.ContainerStatuses {
		if status := &s.head.Status.ContainerStatuses[i]; status.Name == desired.SubmitterContainerName {
			return status
		}
	}
	return nil
}

// sidecarEnd is how the sidecar ended for good, or nil. One that restarts is given up on after two tries.
func (s *snapshot) sidecarEnd() *corev1.ContainerStateTerminated {
	sidecar := s.sidecar()
	if sidecar == nil {
		return nil
	}
	if sidecar.RestartCount >= 2 {
		return cmp.Or(sidecar.State.Terminated, sidecar.LastTerminationState.Terminated)
	}
	return sidecar.State.Terminated
}

func (s *snapshot) submitterBusy() bool {
	return s.submitter != nil && s.submitterEnd() == nil || s.sidecar() != nil && s.sidecarEnd() == nil
}

// sidecarsHeadLost reports whether the head that carried the submitter is gone or dead. It is never replaced.
func (s *snapshot) sidecarsHeadLost() bool {
	if s.cluster == nil {
		return s.job.Status.RayClusterStatus.Head.Created
	}
	return s.cluster.Status.Head.Lost
}

// keepSubmitterFollowing replaces a submitter that has gone while Ray has the job, so that its log stays readable.
func (p *planner) keepSubmitterFollowing() {
	if p.mode != rayv1.K8sJobMode || rayspec.HasOwnSubmitter(p.spec) {
		return
	}
	p.createSubmitter = p.submitter == nil
	// One that completed has seen the job end, which the next answer will show.
	if end := p.submitterEnd(); end != nil && end.Type == batchv1.JobFailed {
		p.deleteSubmitter = p.passed(p.submitter.CreationTimestamp.Add(submitterLife))
	}
}

// awaitSubmission handles a job that Ray has never had.
func (p *planner) awaitSubmission() {
	p.delay = cause{"Submitting", "Ray does not have the job yet"}
	var ended time.Time
	var how string
	switch sidecar, end := p.sidecarEnd(), p.submitterEnd(); {
	case sidecar != nil:
		ended, how = sidecar.FinishedAt.Time, cmp.Or(sidecar.Message, fmt.Sprintf("exit code %d", sidecar.ExitCode))
	case p.mode != rayv1.K8sJobMode:
		return
	case end != nil:
		ended, how = end.LastTransitionTime.Time, cmp.Or(p.submitterLastWord(), end.Message, string(end.Type))
	case p.submitter != nil:
		p.delay = p.submitterDelay()
		p.alarm.At(p.now.Add(submitterCheck))
		return
	case rayspec.HasOwnSubmitter(p.spec):
		how = "its Job was deleted, and a command of your own is not run twice"
	default:
		p.createSubmitter = true
		return
	}
	// Only an answer from after the submitter's end shows that it submitted nothing.
	if p.report.Asked.After(ended.Add(time.Second)) {
		p.fail(rayv1.ReasonSubmissionFailed, "The submitter ended, and Ray does not have the job: "+shorten(how))
	} else {
		p.alarm.At(p.now.Add(time.Second))
	}
}

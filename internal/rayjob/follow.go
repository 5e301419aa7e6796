package rayjob

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// maxMessage bounds a message that quotes Ray, a submitter or the API server.
const maxMessage = 2000

// lastStorableTime is the end of what RFC 3339 can write. A later time would make every write of status fail.
var lastStorableTime = time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)

// follow tracks a running attempt. Ray's record comes before every other reason to end it, so that a
// job that succeeded while the operator was away has succeeded.
func (p *planner) follow() {
	p.copyRecord()

	switch {
	case ray.Ended(p.status.JobStatus):
		p.conclude()
	case p.clusterIsGone():
		p.failForLostHead("Ray's record of the job is lost with its cluster")
	case p.report.Asked.IsZero() && !p.spec.Suspend:
		p.waitFor(reasons.Running, "") // Ray's first answer wakes the job
	case p.mustInterrupt():
		p.interrupt()
	default:
		p.watchDeadlines()
		p.followReport()
	}
}

// followReport goes by Ray's latest report on a job that has not ended.
func (p *planner) followReport() {
	if p.recordIsLost() || p.sidecarsHeadLost() {
		p.failForLostHead("The head was lost, and Ray's record of the job with it")
		return
	}
	if !p.report.Answered() {
		p.awaitAnswer()
		return
	}
	p.status.JobStatusCheckFailureStartTime = nil

	rayHadJob := p.status.JobStatus != "" || p.report.Seen
	sessionChanged := p.status.RaySession != "" && p.report.Session != p.status.RaySession
	switch {
	case p.report.Job != nil:
		p.waitFor(reasons.Running, "Ray's status is "+p.report.Job.Status)
		p.recordHeadPod()
		p.keepSubmitterFollowing()
		p.mentionLateFollower()
	case rayHadJob:
		p.failForLostHead("Ray has lost its record of the job, as it does when the head is lost. The job was not submitted again")
	case sessionChanged:
		p.failForLostHead("The head was lost while the job was being submitted. It may have run, so it was not submitted again")
	case p.report.Rejection != "":
		p.fail(rayv1.ReasonSubmissionFailed, "Ray refused the job: "+p.report.Rejection)
	case p.report.Unusable != nil:
		p.failUnusable()
	default:
		p.awaitSubmission()
	}
}

// awaitAnswer waits for Ray to answer, and fails the job once Ray has been unreachable for too long.
func (p *planner) awaitAnswer() {
	if p.report.Failure == "" {
		return // the first question is still on its way
	}
	why := strings.TrimSuffix(p.report.Failure+". "+p.clusterDelay().Message, ". ")
	p.waitFor(reasons.RayUnreachable, why)
	if p.status.JobStatusCheckFailureStartTime == nil {
		p.status.JobStatusCheckFailureStartTime = p.timestamp()
	}

	timeout := p.config.JobStatusCheckTimeout
	deadline := p.status.JobStatusCheckFailureStartTime.Add(timeout)
	if p.now.Before(deadline) {
		p.alarm.At(deadline)
		return
	}

	disruption := cmp.Or(p.headDisruption(), p.disruptionBehindSilence(p.status.JobStatusCheckFailureStartTime.Time))
	message := fmt.Sprintf("Ray gave no answer for %s: %s", timeout.Round(time.Second), why)
	p.failOrBlame(rayv1.ReasonStatusCheckTimeout, message, disruption)
}

// copyRecord takes Ray's record into status. As a rule, the log is saved before the job's end is stored.
func (p *planner) copyRecord() {
	record := p.report.Job
	if record == nil || ray.Ended(p.status.JobStatus) {
		return
	}

	if ray.Ended(record.Status) {
		p.oweResult()
	}
	p.status.JobStatus = rayv1.JobStatus(record.Status)
	p.status.RayJobInfo = rayv1.RayJobInfo{
		StartTime: timeOf(record.StartTime),
		EndTime:   timeOf(record.EndTime),
		ExitCode:  record.ExitCode,
	}
	if p.status.JobDeploymentStatus == rayv1.JobRunning {
		p.status.Message = shorten(record.Message)
		p.status.JobStatusCheckFailureStartTime = nil
	}
}

// timeOf converts one of Ray's times. It is nil for one that Ray has not set, or that status cannot store.
func timeOf(milliseconds int64) *metav1.Time {
	if milliseconds <= 0 || milliseconds > lastStorableTime.UnixMilli() {
		return nil
	}
	return new(metav1.Unix(milliseconds/1000, 0))
}

// believableEnd is Ray's time for the job's end. The attempt's start stands in for one that is missing, or so far
// ahead that a wait from then on would have no bound.
func (s *snapshot) believableEnd(end *metav1.Time) time.Time {
	const clockSkew = time.Minute
	if end == nil || end.After(s.now.Add(clockSkew)) {
		return s.attemptBegan()
	}
	return end.Time
}

// shorten keeps both ends of Ray's message: it starts with the exit code and ends with the exception.
func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	start := clip.Text(message, maxMessage/4)
	end := strings.ToValidUTF8(message[len(message)-maxMessage*3/4:], "")
	return start + end
}

// conclude takes Ray's verdict. A submitter of the user's own is waited for until it exits, since it may have more to do.
func (p *planner) conclude() {
	if p.awaitsReceipt() {
		if p.submitterLogClosed {
			p.alarm.At(p.now.Add(startReportCheck))
		}
		p.waitFor(reasons.WaitingForSubmitter, "the job has ended, and its submitter is printing the end of the log")
		return
	}

	reason := ""
	if rayspec.HasOwnSubmitter(p.spec) && p.submitterBusy() && !p.spec.Suspend && !p.spec.Stop {
		deadline := p.believableEnd(p.status.RayJobInfo.EndTime).Add(p.config.SubmitterGracePeriod)
		if p.now.Before(deadline) {
			p.waitFor(reasons.WaitingForSubmitter, "the job has ended, and its submitter has not")
			p.awaitSubmitter(deadline)
			return
		}
		reason = rayv1.ReasonGracePeriodExceeded
	}

	if p.status.JobStatus == rayv1.RayJobFailed {
		p.judgeFailure(cmp.Or(reason, rayv1.ReasonAppFailed))
		return
	}
	p.status.Reason = reason
	p.status.JobDeploymentStatus = rayv1.JobComplete
	p.status.EndTime = p.timestamp()
	if p.status.JobStatus == rayv1.RayJobSucceeded {
		p.status.Succeeded = new(ptr.Deref(p.status.Succeeded, 0) + 1)
	}
}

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
)

const maxMessage = 2000

// follow tracks a running attempt. Ray's record comes before every other reason to end it, so that a
// job that succeeded while the operator was away has succeeded.
func (p *planner) follow() {
	p.applyService = p.ownsCluster()
	p.copyRecord()
	switch {
	case ray.Ended(p.status.JobStatus):
		p.conclude()
	case p.cluster == nil:
		p.fail(rayv1.ReasonAppFailed, "RayCluster "+p.status.RayClusterName+" was deleted, and Ray's record of the job with it")
	case p.report.Asked.IsZero() && !p.spec.Suspend:
		p.delay = cause{"Running", ""} // the first answer wakes the job
	case p.interrupted():
	case p.mode == rayv1.SidecarMode && p.sidecarsHeadLost():
		p.fail(rayv1.ReasonAppFailed, "The head was lost, and Ray's record of the job with it")
	case p.outage():
	case p.report.Job != nil:
		p.delay = cause{"Running", "Ray's status is " + p.report.Job.Status}
		p.keepSubmitterFollowing()
	case p.status.JobStatus != "" || p.report.Seen:
		p.fail(rayv1.ReasonAppFailed, "Ray has lost its record of the job, as it does when the head is lost. The job was not submitted again")
	case p.status.RaySession != "" && p.report.Session != p.status.RaySession:
		p.fail(rayv1.ReasonAppFailed, "The head was lost while the job was being submitted. It may have run, so it was not submitted again")
	case p.report.Rejection != "":
		p.fail(rayv1.ReasonSubmissionFailed, "Ray refused the job: "+p.report.Rejection)
	default:
		p.awaitSubmission()
	}
}

// copyRecord takes Ray's record into status. The log is saved before the job's end is stored.
func (p *planner) copyRecord() {
	record := p.report.Job
	if record == nil || ray.Ended(p.status.JobStatus) {
		return
	}
	at := func(milliseconds int64) *metav1.Time {
		if milliseconds <= 0 {
			return nil
		}
		return new(metav1.Unix(milliseconds/1000, 0))
	}
	p.status.JobStatus, p.saveResult = rayv1.JobStatus(clip.Text(record.Status, 32)), ray.Ended(record.Status)
	p.status.RayJobInfo = rayv1.RayJobInfo{StartTime: at(record.StartTime), EndTime: at(record.EndTime), ExitCode: record.ExitCode}
	if p.status.JobDeploymentStatus == rayv1.JobRunning {
		p.status.Message, p.status.JobStatusCheckFailureStartTime = shorten(record.Message), nil
	}
}

// shorten keeps both ends of Ray's message: it starts with the exit code and ends with the exception.
func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return clip.Text(message, maxMessage/4) + strings.ToValidUTF8(message[len(message)-maxMessage*3/4:], "")
}

// conclude takes Ray's verdict. Only a submitter of the user's own is waited for, since it may have more to do.
func (p *planner) conclude() {
	if rayspec.HasOwnSubmitter(p.spec) && p.submitterBusy() && !p.spec.Suspend {
		if !p.passed(cmp.Or(p.status.RayJobInfo.EndTime, p.status.StartTime, &metav1.Time{}).Add(p.config.SubmitterGracePeriod)) {
			p.delay = cause{"WaitingForSubmitter", "the job has ended, and its submitter has not"}
			return
		}
		p.status.Reason = rayv1.ReasonGracePeriodExceeded
	}
	if p.status.JobStatus == rayv1.RayJobFailed {
		p.fail(cmp.Or(p.status.Reason, rayv1.ReasonAppFailed), p.status.Message)
		return
	}
	p.status.JobDeploymentStatus, p.status.EndTime = rayv1.JobComplete, p.timestamp()
	if p.status.JobStatus == rayv1.RayJobSucceeded {
		p.status.Succeeded = new(ptr.Deref(p.status.Succeeded, 0) + 1)
	}
}

// outage reports whether Ray's answer is lacking, and fails the job once that has lasted too long.
func (p *planner) outage() bool {
	if p.report.Answered() {
		p.status.JobStatusCheckFailureStartTime = nil
		return false
	}
	if p.report.Failure == "" {
		return true
	}
	p.delay = cause{"RayUnreachable", strings.TrimSuffix(p.report.Failure+". "+p.clusterDelay().message, ". ")}
	p.status.JobStatusCheckFailureStartTime = cmp.Or(p.status.JobStatusCheckFailureStartTime, p.timestamp())
	if timeout := p.config.JobStatusCheckTimeout; p.passed(p.status.JobStatusCheckFailureStartTime.Add(timeout)) {
		p.fail(rayv1.ReasonStatusCheckTimeout, fmt.Sprintf("Ray gave no answer for %s: %s", timeout.Round(time.Second), p.delay.message))
	}
	return true
}

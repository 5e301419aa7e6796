package rayjob

import (
	"cmp"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

const (
	// stopPatience is how long a stopped job may take to end, as for a checkpoint, before its cluster goes.
	stopPatience    = 15 * time.Second
	keptAttempts    = 10
	firstRetryDelay = 2 * time.Second
)

// snapshot is everything that a plan is made from. What does not exist is nil.
type snapshot struct {
	now    time.Time
	config *config.Config
	job    *rayv1.RayJob
	// suffixes end the names of a new attempt's cluster and submission.
	suffixes [2]string

	cluster   *rayv1.RayCluster
	head      *corev1.Pod
	submitter *batchv1.Job
	// submitterPods are read only while a submitter that has submitted nothing has failed, or is late.
	submitterPods     []corev1.Pod
	submitterHasNoPod bool
	report            raypoll.JobReport
}

// plan is one step of a job's life. The actions come first, and the status is stored if they succeed.
type plan struct {
	status *rayv1.RayJobStatus
	// delay says what an unfinished job is waiting for.
	delay cause
	alarm alarm.Alarm

	createCluster, createSubmitter, applyService, saveResult bool
	deleteSubmitter                                          bool
	delete                                                   rayv1.DeletionPolicyType
}

type cause struct{ reason, message string }

type planner struct {
	*snapshot
	*plan
	spec *rayv1.RayJobSpec
	mode rayv1.JobSubmissionMode
}

// planJob is pure.
func planJob(s *snapshot) *plan {
	p := &planner{snapshot: s, plan: &plan{status: s.job.Status.DeepCopy()}, spec: &s.job.Spec, mode: rayspec.SubmissionMode(&s.job.Spec)}
	if s.cluster != nil && !finished(p.status) {
		p.status.RayClusterStatus = s.cluster.Status
	}
	switch stage := p.status.JobDeploymentStatus; {
	case s.job.DecodeError != "" && p.status.StartTime != nil:
		p.delay = cause{"InvalidRayJobSpec", validate.Job(s.job, s.config).String()}
	case stage == rayv1.JobInitializing:
		p.initialize()
	case stage == rayv1.JobWaiting:
		if !p.interrupted() && p.spec.JobID != "" {
			p.status.JobID, p.status.JobDeploymentStatus = p.spec.JobID, rayv1.JobRunning
		}
		p.delay = cause{"WaitingForJobID", "submit the job to Ray, and set spec.jobId to its id"}
	case stage == rayv1.JobRunning:
		p.follow()
	case stage == rayv1.JobSuspending || stage == rayv1.JobRetrying:
		p.tearDown()
	case finished(p.status):
		p.cleanUp()
	case p.status.RayClusterName == "" || stage == "":
		p.begin()
	}
	p.setConditions()
	return p.plan
}

// planRefused keeps a job in its stage after an action has failed, and says why.
func planRefused(s *snapshot, failed *plan, refusal cause) *plan {
	p := &planner{snapshot: s, plan: &plan{status: failed.status, delay: refusal, alarm: failed.alarm}}
	p.status.JobDeploymentStatus, p.status.Conditions = s.job.Status.JobDeploymentStatus, s.job.Status.DeepCopy().Conditions
	p.alarm.At(s.now.Add(retryDelay))
	p.setConditions()
	return p.plan
}

func finished(status *rayv1.RayJobStatus) bool {
	return status.JobDeploymentStatus == rayv1.JobComplete || status.JobDeploymentStatus == rayv1.JobFailed
}

func (p *planner) passed(moment time.Time) bool { return !p.alarm.Await(moment, p.now) }

func (p *planner) timestamp() *metav1.Time { return new(metav1.NewTime(p.now).Rfc3339Copy()) }

// refused marks a job that has not started as invalid, until its spec is corrected.
func (p *planner) refused() bool {
	faults := validate.Job(p.job, p.config)
	if len(faults) > 0 {
		p.clearAttempt()
		p.status.JobDeploymentStatus, p.status.Reason, p.status.Message = rayv1.JobValidationFailed, string(rayv1.JobValidationFailed), faults.String()
		p.status.StartTime = nil
	}
	return len(faults) > 0
}

// begin stores an attempt's names. Nothing is created until they are stored, so a restart duplicates nothing.
func (p *planner) begin() {
	if p.refused() {
		return
	}
	p.clearAttempt()
	if p.spec.Suspend {
		p.status.JobDeploymentStatus = rayv1.JobSuspended
		return
	}
	p.status.JobDeploymentStatus, p.status.StartTime = rayv1.JobInitializing, p.timestamp()
	p.status.RayClusterName = cmp.Or(p.spec.ClusterSelector[rayv1.LabelCluster], p.job.Name+"-"+p.suffixes[0])
	if p.mode != rayv1.InteractiveMode {
		p.status.JobID = cmp.Or(p.spec.JobID, p.job.Name+"-"+p.suffixes[1])
	}
}

func (p *planner) clearAttempt() {
	was := *p.status
	*p.status = rayv1.RayJobStatus{
		JobDeploymentStatus: was.JobDeploymentStatus, StartTime: was.StartTime, Conditions: was.Conditions, FailedAttempts: was.FailedAttempts,
		Succeeded: new(ptr.Deref(was.Succeeded, 0)), Failed: new(ptr.Deref(was.Failed, 0)),
	}
}

// interrupted applies suspension and the deadlines, and reports whether one has ended the attempt.
func (p *planner) interrupted() bool {
	overdue := func(seconds *int32) bool {
		return seconds != nil && p.status.StartTime != nil && p.passed(p.status.StartTime.Add(time.Duration(*seconds)*time.Second))
	}
	waitedFor := ""
	if why := p.clusterDelay(); why.message != "" {
		waitedFor = ": " + why.message
	}
	switch {
	case p.spec.Suspend:
		p.status.JobDeploymentStatus = rayv1.JobSuspending
	case overdue(p.spec.ActiveDeadlineSeconds):
		p.fail(rayv1.ReasonDeadlineExceeded, "The job did not end within activeDeadlineSeconds"+waitedFor)
	case p.status.JobDeploymentStatus != rayv1.JobRunning && overdue(p.spec.PreRunningDeadlineSeconds):
		p.fail(rayv1.ReasonPreRunningDeadlineExceeded, "The job did not start within preRunningDeadlineSeconds"+waitedFor)
	default:
		return false
	}
	return true
}

// fail ends the attempt. Failed and endTime are never stored between attempts, as clients take them for final.
func (p *planner) fail(reason, message string) {
	status := p.status
	status.Reason, status.Message, status.Failed = reason, message, new(ptr.Deref(status.Failed, 0)+1)
	status.FailedAttempts = append(status.FailedAttempts, rayv1.FailedAttempt{
		RayClusterName: status.RayClusterName, Reason: reason, Message: message, ExitCode: status.RayJobInfo.ExitCode, StartTime: status.StartTime, Time: *p.timestamp(),
	})
	status.FailedAttempts = status.FailedAttempts[max(len(status.FailedAttempts)-keptAttempts, 0):]
	if *status.Failed <= ptr.Deref(p.spec.BackoffLimit, 0) && reason != rayv1.ReasonDeadlineExceeded && reason != rayv1.ReasonStatusCheckTimeout {
		status.JobDeploymentStatus = rayv1.JobRetrying
	} else {
		status.JobDeploymentStatus, status.EndTime = rayv1.JobFailed, p.timestamp()
	}
}

// tearDown stops the job and removes what the attempt made. It completes even if suspend is withdrawn.
func (p *planner) tearDown() {
	p.delay = cause{string(p.status.JobDeploymentStatus), "stopping the job and deleting its cluster"}
	p.deleteSubmitter = p.submitter != nil
	if p.ownsCluster() && p.stopped(tearDownBegan(p.status)) {
		p.delete = rayv1.DeleteCluster
	}
	if p.ownsCluster() || p.submitter != nil || p.cluster != nil && !p.stopped(tearDownBegan(p.status)) {
		return
	}
	if p.status.JobDeploymentStatus == rayv1.JobSuspending {
		p.clearAttempt()
		p.status.JobDeploymentStatus = rayv1.JobSuspended
		return
	}
	if attempts := p.status.FailedAttempts; len(attempts) > 0 {
		delay := min(firstRetryDelay<<min(max(ptr.Deref(p.status.Failed, 1)-1, 0), 10), 5*time.Minute)
		if p.delay.message = fmt.Sprintf("waiting %s before the next attempt", delay); !p.passed(attempts[len(attempts)-1].Time.Add(delay)) {
			return
		}
	}
	p.begin()
}

func (s *snapshot) ownsCluster() bool {
	return s.cluster != nil && metav1.IsControlledBy(s.cluster, s.job)
}

// stopped reports whether Ray's job is known not to run, or has had its time to stop since a moment.
func (p *planner) stopped(asked time.Time) bool {
	return !p.mayBeRunning() || p.knownStopped() || p.passed(asked.Add(stopPatience))
}

func (s *snapshot) knownStopped() bool {
	return s.report.Answered() && (s.report.Job == nil || ray.Ended(s.report.Job.Status))
}

// mayBeRunning reports whether the attempt has come far enough for Ray to have a job that has not ended.
func (s *snapshot) mayBeRunning() bool {
	status := &s.job.Status
	submitted := status.DashboardURL != "" || rayspec.SubmissionMode(&s.job.Spec) == rayv1.SidecarMode
	// For these reasons Ray is known to lack the job, and a later one with the same id is someone else's.
	absent := status.Reason == rayv1.ReasonAppFailed || status.Reason == rayv1.ReasonSubmissionFailed
	return s.cluster != nil && s.cluster.Status.Head.PodIP != "" && status.JobID != "" && submitted && !absent && !ray.Ended(status.JobStatus)
}

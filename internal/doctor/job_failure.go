package doctor

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A failed job's cluster is often gone, so its cause is taken from its status and its saved result. Ray, if it can
// still be asked, adds the details.

var actorClass = regexp.MustCompile(`class_name: (\S+)`)

// checkFailedJob reports why a job has failed. The cluster is nil if it is gone.
func (v *visit) checkFailedJob(ctx context.Context, job *rayv1.RayJob, cluster *rayv1.RayCluster) {
	saved := v.savedResult(ctx, job)
	verdict := Finding{
		Cause:   job.Status.Reason,
		Where:   kindAndName(job),
		Problem: ray.WithoutLog(job.Status.Message),
		Log:     lastLines(saved[desired.ResultLogKey]),
	}
	if !failedByItself(job) {
		v.add(withOutsideCause(verdict, job))
		return
	}

	ending := rayerror.Job{Message: job.Status.Message, Log: saved[desired.ResultLogKey], ExitCode: job.Status.RayJobInfo.ExitCode}
	fatal := fatalFailure(job, ending, saved[desired.ResultOOMKillKey], v.pods[job.Status.RayClusterName])
	others := v.failuresOfJob(ctx, job, cluster)
	if fatal == nil {
		v.add(withDriversError(verdict, ending))
	} else if at := slices.IndexFunc(others, fatal.isToldBetterBy); at >= 0 {
		v.addFailure(others[at], verdict.Where)
		others = slices.Delete(others, at, at+1)
	} else {
		v.addFailure(*fatal, verdict.Where)
	}
	for _, other := range others {
		v.addFailure(other, verdict.Where)
	}
}

// failedByItself reports whether Ray has given the verdict, and nothing outside the job accounts for it.
func failedByItself(job *rayv1.RayJob) bool {
	status := &job.Status
	return status.JobStatus == rayv1.RayJobFailed && status.Disruption == nil && !IsOff(&status.RayClusterStatus)
}

// savedResult is empty if there is none of the job's latest attempt.
func (v *visit) savedResult(ctx context.Context, job *rayv1.RayJob) map[string]string {
	result := &corev1.ConfigMap{}
	err := v.get(ctx, desired.ResultName(job.Name), result)
	if apierrors.IsForbidden(err) {
		v.markUnchecked("the saved log")
	}
	if result.Data["jobId"] != job.Status.JobID {
		return nil
	}
	return result.Data
}

// failuresOfJob asks Ray about the job's own tasks and actors.
func (v *visit) failuresOfJob(ctx context.Context, job *rayv1.RayJob, cluster *rayv1.RayCluster) []failure {
	if job.Status.JobID == "" || job.Status.JobStatus == "" {
		return nil
	}
	end := time.Now()
	if ended := job.Status.RayJobInfo.EndTime; ended != nil {
		end = ended.Time
	}
	since := end.Add(-lookBack)

	found := v.askRay(ctx, cluster, job.Status.JobID, since)
	if found == nil {
		return nil
	}
	return grouped(found.failures(since))
}

// withOutsideCause explains a job that was failed by something other than its own code.
func withOutsideCause(verdict Finding, job *rayv1.RayJob) Finding {
	status := &job.Status
	headWasLost := status.Reason == rayv1.ReasonAppFailed
	_, headCrash, _ := strings.Cut(status.Message, "The head had failed: ")
	switch {
	case IsOff(&status.RayClusterStatus) && status.JobDeploymentStatus == rayv1.JobFailed:
		verdict.Cause = ClusterSuspended
		verdict.Problem = "RayCluster " + status.RayClusterName + " was suspended. " + verdict.Problem
		verdict.Log = nil
		verdict.Cure = resumeAndRerun
	case status.Disruption != nil:
		verdict.Cause = reasons.Disrupted
		verdict.Cure = cureForDisruption(job)
	case strings.Contains(headCrash, reasons.OOMKilled):
		verdict.Cause = reasons.OOMKilled
		verdict.Cure = headOutOfMemory
	case headWasLost:
		verdict.Cause = HeadFailed
	}
	return verdict
}

// withDriversError explains a driver that has failed with no help from a task or an actor.
func withDriversError(verdict Finding, ending rayerror.Job) Finding {
	if exception := ending.Exception(); exception != nil {
		verdict.Problem += ": " + clip.Text(exception.Summary, maxLineLength)
		verdict.Log = quote(exception.Traceback)
	}
	if ending.WasKilled() {
		verdict.Cure = driverKilled
	}
	return verdict
}

// fatalFailure is the failure inside Ray that ended the driver, or nil. oomKill is what the operator saw, or empty.
func fatalFailure(job *rayv1.RayJob, ending rayerror.Job, oomKill string, pods podFinder) *failure {
	if ending.NeverStarted() {
		return new(failure{kind: kindJob, name: job.Name}.notSetUp(ending.Message))
	}
	exception := ending.Exception()
	if exception == nil {
		// Ray's message has only ten lines of the log, which the list of a node's processes can fill.
		if rayerror.MonitorKillIn(ending.Message) != nil {
			return new(failure{kind: kindTask}.killedByMonitor(ending.Message, pods))
		}
		return nil
	}

	f := failure{cause: TaskFailed, kind: kindTask, name: exception.Remote}
	if class := actorClass.FindStringSubmatch(exception.Text); class != nil {
		f = failure{cause: ActorDied, kind: kindActor, name: class[1]}
	}
	switch {
	case rayerror.MonitorKillIn(exception.Text) != nil:
		return new(f.killedByMonitor(exception.Text, pods))
	case rayerror.IsSetupFailure(exception.Text):
		return new(f.notSetUp(exception.Text))
	case strings.Contains(exception.Text, "error raised in its creation task"):
		f = failure{cause: ActorDied, kind: kindActor, name: strings.TrimSuffix(exception.Remote, ".__init__")}
		return new(f.failedToConstruct(exception.Text))
	}
	return f.endedBy(exception, oomKill)
}

// endedBy tells Ray's errors for a lost process from an exception of the user's. It is nil for the driver's own.
func (f failure) endedBy(exception *rayerror.Exception, oomKill string) *failure {
	switch exception.Type() {
	case "WorkerCrashedError":
		f = failure{cause: WorkerDied, kind: kindTask}
		f.what = "died with the worker's process. It crashed, or the kernel killed it for memory"
	case "NodeDiedError":
		f = failure{cause: RayNodeDied, kind: kindTask}
		f.what = "died with a Ray node"
	case "ActorDiedError", "ActorUnavailableError", "RayActorError":
		f.cause = ActorDied
		f.kind = kindActor
		f.what = "was dead when the job needed it"
	default:
		if exception.Remote == "" {
			return nil
		}
		return new(f.raised(exception))
	}

	f.abrupt = true
	f.log = quote(exception.Traceback)
	if oomKill != "" {
		f = f.outOfMemory(oomKill)
	}
	return &f
}

// isToldBetterBy reports whether Ray's own record is of the failure that a log tells of.
func (f failure) isToldBetterBy(record failure) bool {
	sameName := f.name == "" || f.name == record.name
	if !sameName {
		return false
	}
	lostItsProcess := record.abrupt || record.cause == OutOfMemory
	if f.abrupt {
		return f.kind == record.kind && lostItsProcess
	}
	return f.cause == record.cause && f.exception == record.exception
}

package plugin

import (
	"strings"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// rayStopped is Ray's status of a job that was stopped.
const rayStopped = "STOPPED"

// verdictIn is what the status of a RayJob that has ended records.
func verdictIn(status *rayv1.RayJobStatus) *ray.Job {
	verdict := &ray.Job{Status: string(status.JobStatus), Message: status.Message, ExitCode: status.RayJobInfo.ExitCode}
	switch {
	case status.Reason == rayv1.ReasonStopped:
		verdict.Status = rayStopped
	case status.JobDeploymentStatus == rayv1.JobFailed:
		verdict.Status = string(rayv1.RayJobFailed)
	}
	return verdict
}

func succeeded(verdict *ray.Job) bool { return verdict.Status == string(rayv1.RayJobSucceeded) }

// exitCodeOf is nil for a job that succeeded. Otherwise it is the job's own code, if a process can exit with that.
func exitCodeOf(verdict *ray.Job) error {
	if succeeded(verdict) {
		return nil
	}
	if code := ptr.Deref(verdict.ExitCode, 0); code > 0 && code < 256 {
		return exitCode(code)
	}
	return exitFailed
}

func (a *app) sayOutcome(job *rayv1.RayJob, verdict *ray.Job) {
	if succeeded(verdict) {
		a.say("%s succeeded", targetOf(job))
	} else {
		a.say("%s %s: %s", targetOf(job), strings.ToLower(verdict.Status), summaryOf(verdict.Message))
	}
	a.sayIfClusterStays(job)
}

func (a *app) sayIfClusterStays(job *rayv1.RayJob) {
	if leavesItsCluster(&job.Spec) && job.Status.RayClusterName != "" {
		a.say("The job's cluster stays until you run `%s`.", a.suggestDelete(job))
	}
}

func (a *app) suggestDelete(job *rayv1.RayJob) string {
	return a.suggest(job.Namespace, "delete", targetOf(job).String())
}

func (a *app) sayHowToComeBack(job *rayv1.RayJob) {
	a.say("The job goes on without this terminal.")
	a.say("  Follow its log:    %s", a.suggest(job.Namespace, "job logs -f", job.Name))
	a.say("  Wait for its end:  %s", a.suggest(job.Namespace, "job wait", job.Name))
	a.say("  Stop it:           %s", a.suggest(job.Namespace, "job stop", job.Name))
	a.sayHowToFetchOutput(job)
}

func leavesItsCluster(spec *rayv1.RayJobSpec) bool {
	hasOwnCluster := rayspec.MakesCluster(spec) && spec.RayClusterSpec != nil
	return hasOwnCluster && !spec.ShutdownAfterJobFinishes && spec.DeletionStrategy == nil
}

// staysForEver is true of a job's cluster that not even an idle policy ends.
func staysForEver(spec *rayv1.RayJobSpec) bool {
	return leavesItsCluster(spec) && spec.RayClusterSpec.IdlePolicy == nil
}

// retries reports whether a failed attempt can be followed by another.
func retries(spec *rayv1.RayJobSpec) bool {
	return ptr.Deref(spec.BackoffLimit, 0) > 0 || ptr.Deref(rayspec.DisruptionLimit(spec), 0) > 0
}

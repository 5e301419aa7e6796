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
		a.say("The job's cluster stays until you run `kubectl ray delete %s%s`.", targetOf(job), a.namespaceHint(job.Namespace))
	}
}

func (a *app) sayHowToComeBack(job *rayv1.RayJob) {
	const format = "The job goes on without this terminal.\n" +
		"  Follow its log:    kubectl ray job logs -f %[1]s\n" +
		"  Wait for its end:  kubectl ray job wait %[1]s\n" +
		"  Stop it:           kubectl ray job stop %[1]s"
	a.say(format, job.Name+a.namespaceHint(job.Namespace))
	a.sayHowToFetchOutput(job)
}

// namespaceHint is what a suggested command needs in order to find an object, with a space before it.
func (a *app) namespaceHint(namespace string) string {
	if *a.flags.Namespace == "" && namespace == a.namespace() {
		return ""
	}
	return " -n " + namespace
}

func leavesItsCluster(spec *rayv1.RayJobSpec) bool {
	hasOwnCluster := !rayspec.SharesCluster(spec) && spec.RayClusterSpec != nil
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

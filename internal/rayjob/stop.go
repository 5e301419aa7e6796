package rayjob

import rayv1 "github.com/heliostat/heliostat/api/v1"

// stop ends the job for spec.stop. The stage is Failed, because clients take Complete for the program's success, and
// Kueue knows no third end. cleanUp then stops Ray's job, as it does after a deadline. No attempt counts as failed.
func (p *planner) stop() {
	p.status.JobDeploymentStatus = rayv1.JobFailed
	p.status.Reason = rayv1.ReasonStopped
	p.status.Message = "The job was stopped on request"
	p.status.EndTime = p.timestamp()
}

// stoppedBeforeItRan reports whether a stopped job's cluster holds nothing that is worth keeping it for.
func stoppedBeforeItRan(status *rayv1.RayJobStatus) bool {
	neverRan := status.JobStatus == "" || status.JobStatus == "PENDING"
	return status.Reason == rayv1.ReasonStopped && neverRan
}

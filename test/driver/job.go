package driver

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// AwaitJob waits until a job's status passes check. The driver then works on the job's cluster.
func (d *Driver) AwaitJob(name string, check func(*rayv1.RayJobStatus) bool) *rayv1.RayJob {
	d.T.Helper()
	var job *rayv1.RayJob
	d.Eventually(func(t *assert.CollectT) {
		job = &rayv1.RayJob{}
		require.NoError(t, d.Get(name, job))
		status := &job.Status
		assert.True(t, check(status), "%s %s %s %v", status.JobDeploymentStatus, status.JobStatus, status.Message, status.Conditions)
	})
	d.Name = job.Status.RayClusterName
	return job
}

// AwaitStage waits until a job is in a stage.
func (d *Driver) AwaitStage(name string, stage rayv1.JobDeploymentStatus) *rayv1.RayJob {
	d.T.Helper()
	return d.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.JobDeploymentStatus == stage })
}

// AwaitRayStatus waits until Ray's status of a job is the given one.
func (d *Driver) AwaitRayStatus(name string, want rayv1.JobStatus) *rayv1.RayJob {
	d.T.Helper()
	return d.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.JobStatus == want })
}

// AwaitEnd waits until a job has ended, and gives its stage, Ray's status and its reason.
func (d *Driver) AwaitEnd(name string) (outcome string, job *rayv1.RayJob) {
	d.T.Helper()
	job = d.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.EndTime != nil })
	return string(job.Status.JobDeploymentStatus) + "/" + string(job.Status.JobStatus) + "/" + job.Status.Reason, job
}

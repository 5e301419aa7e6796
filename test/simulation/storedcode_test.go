package simulation

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/fixture"
)

// jobsWithStoredCode takes each job's first head away, so that the next attempt needs the code again.
func jobsWithStoredCode(r *run) func() {
	const secret = "hunter2-hunter2"
	store := codestore.Store{Reader: r.Client, Writer: r.Client, Namespace: r.Namespace}
	stored, err := store.Put(r.T.Context(), []byte("code"))
	require.NoError(r.T, err)
	envSecret := codestore.NewEnvName()
	require.NoError(r.T, store.PutEnv(r.T.Context(), envSecret, map[string]string{"TOKEN": secret}))

	direct := fixture.Job(rayv1.HTTPMode, "echo "+secret, fixture.Replicas(0))
	direct.Name = "direct"
	direct.Spec.EnvSecret = envSecret
	jobs := []*rayv1.RayJob{direct, fixture.Job(rayv1.K8sJobMode, "true", fixture.Replicas(0))}
	for _, job := range jobs {
		job.Spec.RuntimeEnvYAML = "working_dir: " + codestore.ZipRef(stored.Digest).URI()
		r.Create(retried(job))
	}
	for _, job := range jobs {
		started := r.AwaitJob(job.Name, func(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" })
		r.crashPod(started.Status.RayClusterStatus.Head.PodName)
	}

	for _, job := range jobs {
		outcome, ended := r.AwaitEnd(job.Name)
		assert.Equal(r.T, "Complete/SUCCEEDED/", outcome, ended.Status.Message)
		assert.NotContains(r.T, string(must(json.Marshal(ended.Status))), "Failed to download")
	}
	return func() {
		result := &corev1.ConfigMap{}
		assert.NoError(r.T, r.Get("direct-result", result))
		assert.NotContains(r.T, result.Data["log"], secret)

		// The operator would delete these only an hour after the jobs.
		r.Delete(&corev1.Secret{ObjectMeta: r.Meta(envSecret)})
		r.Delete(&corev1.Secret{ObjectMeta: r.Meta("ray-code-" + stored.Digest + "-0")})
	}
}

// jobsStopped stops a job that Ray has, and one that never runs and has no setting to delete its cluster.
func jobsStopped(r *run) func() {
	stop := func(job *rayv1.RayJob) { r.Update(job.Name, job, func() { job.Spec.Stop = true }) }
	waiting := fixture.Job(rayv1.InteractiveMode, "", fixture.Replicas(0))
	waiting.Name = "waiting"
	r.Create(waiting)
	r.Create(retried(fixture.Job(rayv1.K8sJobMode, "true", fixture.Replicas(0))))

	stop(r.AwaitJob("waiting", func(status *rayv1.RayJobStatus) bool { return status.RayClusterStatus.Head.PodName != "" }))
	stop(r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" }))
	attempt := r.AwaitJob("j", func(*rayv1.RayJobStatus) bool { return true }).Status.Attempt

	outcome, _ := r.AwaitEnd("waiting")
	assert.Equal(r.T, "Failed//Stopped", outcome)
	r.AwaitEnd("j") // an operator that is away for long finds that it has ended by itself
	return func() {
		_, job := r.AwaitEnd("j")
		assert.Equal(r.T, attempt, job.Status.Attempt, "a stopped job was retried")
		r.AwaitClusters()
	}
}

package desired_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func thirdAttempt(mode rayv1.JobSubmissionMode, edits ...fixture.Edit) desired.JobBuilder {
	job := fixture.Job(mode, "true", edits...)
	job.UID = "uid"
	job.Status = rayv1.RayJobStatus{Attempt: 3, JobID: "id", RayClusterName: "c"}
	return desired.JobBuilder{Job: job, Config: config.Default()}
}

var attemptVariables = []corev1.EnvVar{
	{Name: "HELIOSTAT_JOB_NAME", Value: "j"},
	{Name: "HELIOSTAT_JOB_UID", Value: "uid"},
	{Name: "HELIOSTAT_JOB_ATTEMPT", Value: "3"},
}

func TestJobsOwnPodsKnowTheAttemptInEveryMode(t *testing.T) {
	own := corev1.EnvVar{Name: "DIR", Value: "/data/$(HELIOSTAT_JOB_NAME)"}
	for _, mode := range []rayv1.JobSubmissionMode{rayv1.K8sJobMode, rayv1.HTTPMode, rayv1.SidecarMode, rayv1.InteractiveMode} {
		b := thirdAttempt(mode, func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Env = []corev1.EnvVar{own} })
		before := b.Job.DeepCopy()
		cluster := b.Cluster()

		assert.Equal(t, append(attemptVariables[:3:3], own), fixture.HeadContainer(cluster).Env, mode)
		assert.Equal(t, attemptVariables, fixture.WorkerContainer(cluster).Env, mode)
		assert.JSONEq(t, `{"entrypoint": "true", "submission_id": "id"}`, b.Request())
		assert.Equal(t, before, b.Job)
	}
}

func TestSubmitterOfTheUsersOwnKnowsTheAttempt(t *testing.T) {
	b := thirdAttempt(rayv1.K8sJobMode)
	b.Job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Command: []string{"mine"}}}},
	}
	assert.Subset(t, b.Submitter(b.Cluster(), rayspec.Posture{}).Spec.Template.Spec.Containers[0].Env, attemptVariables)
}

func TestJobOnASharedClusterGetsTheAttemptInItsRuntimeEnv(t *testing.T) {
	const added = `"HELIOSTAT_JOB_UID": "uid", "HELIOSTAT_JOB_ATTEMPT": "3"`
	for given, want := range map[string]string{
		"":                                     `{"env_vars": {"HELIOSTAT_JOB_NAME": "j", ` + added + `}}`,
		"{pip: [a], env_vars: {A: b}}":         `{"pip": ["a"], "env_vars": {"A": "b", "HELIOSTAT_JOB_NAME": "j", ` + added + `}}`,
		"env_vars: {HELIOSTAT_JOB_NAME: mine}": `{"env_vars": {"HELIOSTAT_JOB_NAME": "mine", ` + added + `}}`,
		"env_vars: [1]":                        `{"env_vars": [1]}`,
	} {
		b := thirdAttempt(rayv1.HTTPMode)
		b.Job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
		b.Job.Spec.RuntimeEnvYAML = given
		assert.JSONEq(t, `{"entrypoint": "true", "submission_id": "id", "runtime_env": `+want+`}`, b.Request(), given)
	}
}

package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// startTokenHead plays the kubelet and Ray for the only pod, a head that wants the token which its spec names.
func (h *harness) startTokenHead(jobs *fake.Jobs) {
	pod := h.AwaitPods(head, 1)[0]
	token := ""
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.Name == "RAY_AUTH_TOKEN" {
			source := variable.ValueFrom.SecretKeyRef
			token = string(h.Secret(source.Name).Data[source.Key])
		}
	}
	require.NotEmpty(h.T, token)

	status := readyStatus()
	h.listen(status.PodIP, fake.RequireToken(token, fake.Head(jobs, &fake.Serve{})), "8265")
	h.setStatus(pod, status)
}

func TestFailedJobKeepsItsExitCodeAndLog(t *testing.T) {
	h := start(t)
	jobs := &fake.Jobs{Session: "first", Duration: time.Hour}
	h.Create(fixture.Job(rayv1.HTTPMode, "echo training", fixture.Token, fixture.Replicas(0)))
	h.AwaitStage("j", rayv1.JobInitializing)
	h.startTokenHead(jobs)

	id := h.AwaitRayStatus("j", "RUNNING").Status.JobID
	jobs.Print(id, "out of memory\n")
	jobs.Exit(id, 3)

	outcome, job := h.AwaitEnd("j")
	assert.Equal(t, "Failed/FAILED/AppFailed", outcome)
	assert.Equal(t, new(int32(3)), job.Status.RayJobInfo.ExitCode)
	assert.Contains(t, job.Status.Message, "exit code 3")
	assert.Len(t, jobs.Received(), 1)

	result := &corev1.ConfigMap{}
	h.awaitExists("j-result", result)
	assert.Equal(t, "3", result.Data["exitCode"])
	assert.Contains(t, result.Data["log"], "training\nout of memory\n")
}

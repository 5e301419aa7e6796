package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func failsWithLog(log string) edit {
	return func(s *snapshot) {
		says("FAILED")(s)
		s.report.Log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n" + log
		s.report.LogSettled = true
	}
}

func TestFailedJobHasItsExceptionInStatus(t *testing.T) {
	p := planJob(running(edits{failsWithLog("ValueError: bad shape\n")}))
	assert.Equal(t, rayv1.JobFailed, p.status.JobDeploymentStatus)
	assert.Equal(t, "ValueError: bad shape", p.status.Exception)

	succeeds := func(s *snapshot) { s.report.Job.Status = "SUCCEEDED" }
	assert.Empty(t, planJob(running(edits{failsWithLog("OSError: handled\n"), succeeds})).status.Exception)
}

func TestEnvVarsThatRayQuotesAreNotStored(t *testing.T) {
	p := planJob(running(edits{failsWithLog("ValueError: Failed to merge {'env_vars': {'KEY': 'hunter2'}} with\n")}))

	assert.Equal(t, "ValueError: Failed to merge {'env_vars': [hidden]} with", p.status.Exception)
	assert.NotContains(t, p.result["log"], "hunter2")
}

func TestResultTellsOfAWorkerThatWasJustOOMKilled(t *testing.T) {
	const told = "pod w was OOMKilled at its memory limit of 2Gi"
	restarted := func(since time.Duration) edit {
		return func(s *snapshot) {
			s.workers[0].Labels = map[string]string{rayv1.LabelGroup: "small"}
			markExited(s.workers[0], "OOMKilled", since)
		}
	}
	replaced := func(s *snapshot) {
		failure := &rayv1.PodFailure{Reason: "OOMKilled", Message: "pod w: container ray was OOMKilled", Time: *ago(time.Second)}
		s.cluster.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", LastFailure: failure}}
	}
	result := func(kill edit) map[string]string {
		return planJob(running(edits{withPods, failsWithLog(""), kill})).result
	}

	assert.Equal(t, told, result(restarted(20 * time.Second))["oomKill"])
	assert.Equal(t, told, result(replaced)["oomKill"])
	assert.NotContains(t, result(restarted(30*time.Minute)), "oomKill")
}

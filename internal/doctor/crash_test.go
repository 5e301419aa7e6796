package doctor

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// recordedLog is what a container of Ray 2.54 printed.
func recordedLog(t *testing.T, name string) string {
	log, err := os.ReadFile("testdata/" + name + ".txt")
	require.NoError(t, err)
	return string(log)
}

// withRedis is a head whose container is called "ray".
func withRedis(status corev1.PodStatus) *corev1.Pod {
	p := rayPod("h", "headgroup", "")
	p.Status = status
	p.Labels[rayv1.LabelNodeType] = rayv1.NodeTypeHead
	p.Spec.Containers[0].Name = "ray"
	p.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "RAY_REDIS_ADDRESS", Value: "redis://me:hunter2@db:6379"}}
	return p
}

func running(since time.Duration) corev1.PodStatus {
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(since)}}
	return corev1.PodStatus{Phase: "Running", ContainerStatuses: []corev1.ContainerStatus{{Name: "ray", State: state}}}
}

func TestCrashQuotesItsError(t *testing.T) {
	for name, want := range map[string]struct{ cause, problem, lastLine string }{
		"bad-flag":       {cause: Crash, lastLine: "Error: No such option: --no-such"},
		"bad-value":      {cause: Crash, lastLine: "ValueError: Attempting to cap object store memory"},
		"timeout":        {cause: HeadStartTimeout, problem: "a CPU request of 100m", lastLine: "timed out during startup"},
		"redis-no-name":  {cause: RedisUnreachable, problem: "redis://db:6379: that name does not resolve", lastLine: "Host not found"},
		"redis-refused":  {cause: RedisUnreachable, problem: "refused", lastLine: "120 attempts to connect have all failed"},
		"redis-password": {cause: RedisUnreachable, problem: "password", lastLine: "WRONGPASS"},
	} {
		w := with(withRedis(crashLooping("Error", 1)))
		w.logs = map[string]string{"h/ray/previous": recordedLog(t, name)}

		report := w.examine(t, cluster(starting))

		require.Len(t, report.Findings, 1, name)
		finding := report.Findings[0]
		assert.Equal(t, want.cause, finding.Cause, name)
		assert.Contains(t, finding.Problem, want.problem, name)
		assert.Contains(t, finding.Log[len(finding.Log)-1], want.lastLine, name)
		assert.NotRegexp(t, "hunter2|ulimit|INFO|_raylet.so|bug in Ray", found(report)[0], name)
	}
}

func TestHeadThatStillTriesItsRedis(t *testing.T) {
	w := with(withRedis(running(time.Minute)))
	w.logs = map[string]string{"h/ray": recordedLog(t, "redis-retrying")}
	assert.Equal(t, []string{
		"RedisUnreachable: The head h cannot use its Redis at redis://db:6379: the connection is refused, or gets no answer.",
	}, problems(w.examine(t, cluster(starting))))

	w.logs["h/ray"] += "2026-12-31 11:03:12,764\tINFO usage_lib.py:447 -- Usage stats collection is disabled.\n"
	assert.Empty(t, w.examine(t, cluster(starting)).Findings, "it has got through")
}

func TestMemoryInBytesIsNotBlamedOnASecret(t *testing.T) {
	tiny := withRedis(waiting("ContainerCreating", ""))
	tiny.Spec.Containers[0].Resources.Limits["memory"] = resource.MustParse("4")
	full := warning("h", "FailedMount", `MountVolume.SetUp failed for volume "token" : write ca.crt: no space left on device`)

	report := with(tiny, full).examine(t, cluster(starting))

	const want = "MemoryTooSmall: pod h: container ray has a memory limit of 4, and memory is counted in bytes"
	assert.Equal(t, []string{want}, problems(report))
	assert.Contains(t, report.Findings[0].Cure, "4Gi")
}

// exitedAfter has a container that ran for so long, and ended with the code 1 a minute ago.
func exitedAfter(run time.Duration) corev1.PodStatus {
	status := crashLooping("Error", 1)
	exit := status.ContainerStatuses[0].LastTerminationState.Terminated
	exit.StartedAt = ago(time.Minute + run)
	exit.FinishedAt = ago(time.Minute)
	return status
}

func TestBannerIsNotQuoted(t *testing.T) {
	examine := func(run time.Duration) Finding {
		w := with(withRedis(exitedAfter(run)))
		w.logs = map[string]string{"h/ray/previous": recordedLog(t, "banner-after-slow-start")}
		return w.examine(t, cluster(starting)).Findings[0]
	}

	atStart := examine(time.Minute)
	assert.Equal(t, HeadStartTimeout, atStart.Cause)
	assert.Contains(t, atStart.Problem, "Ray took 40s to start")
	assert.Empty(t, atStart.Log)

	later := examine(time.Hour)
	assert.Equal(t, Crash, later.Cause)
	assert.Contains(t, later.Cure, "ray_process_exit.log")
	assert.Empty(t, later.Log)
}

func TestWorkerThatDiedOfItsHeadIsNoSecondFinding(t *testing.T) {
	restarted := running(30 * time.Second)
	restarted.Conditions = ready().Conditions
	restarted.ContainerStatuses[0].LastTerminationState = exitedAfter(time.Hour).ContainerStatuses[0].LastTerminationState
	longReady := running(24 * time.Hour)
	longReady.Conditions = ready().Conditions
	const ofHead = "Crash in group headgroup"
	const ofWorker = "Crash in group small"

	for name, test := range map[string]struct {
		head corev1.PodStatus
		log  string
		want []string
	}{
		"the head is down":       {head: exitedAfter(time.Hour), log: "banner-of-worker", want: []string{ofHead}},
		"the head is back":       {head: restarted, log: "banner-of-worker", want: []string{ofHead}},
		"the head was never out": {head: longReady, log: "banner-of-worker", want: []string{ofWorker}},
		"it has its own error":   {head: exitedAfter(time.Hour), log: "bad-flag", want: []string{ofHead, ofWorker}},
	} {
		dead := rayPod("w", "small", "")
		dead.Spec.Containers[0].Name = "ray"
		dead.Status = exitedAfter(time.Hour)
		w := with(withRedis(test.head), dead)
		w.logs = map[string]string{"h/ray/previous": "no licence", "w/ray/previous": recordedLog(t, test.log)}
		c := cluster(fails("Ready", "CrashLoopBackOff", ""))
		c.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", Reason: "CrashLoopBackOff"}}

		var got []string
		for _, finding := range w.examine(t, c).Findings {
			got = append(got, finding.Cause+" in "+strings.TrimSuffix(finding.Where, " of RayCluster c"))
		}
		assert.Equal(t, test.want, got, name)
	}
}

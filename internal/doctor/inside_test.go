package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

func (w world) reach(context.Context, *rayv1.RayCluster) (ray.Client, error) {
	return ray.Client{HTTP: fake.InMemory(w.dashboard), Dashboard: ray.Dashboard{URL: "http://127.0.0.1"}}, nil
}

func (w world) countKills(_ context.Context, pod *corev1.Pod) (int, error) {
	kills, allowed := w.kernelKills[pod.Name]
	if !allowed {
		return 0, errors.New("forbidden")
	}
	return kills, nil
}

// rayPod is ready at an address, and has a memory limit of 2Gi.
func rayPod(name, group, address string) *corev1.Pod {
	p := pod(name, group, ready())
	p.Spec = fixture.Group(group, 1).Template.Spec
	p.Status.PodIP = address
	return p
}

// replaying has the cluster and the pods of a recording.
func replaying(recorded *fake.Recorded) world {
	w := with(
		cluster(allReady, headReady),
		rayPod("h", "headgroup", "10.244.0.3"),
		rayPod("watched", "small", "10.244.0.4"),
		rayPod("unwatched", "small", "10.244.0.6"),
	)
	w.dashboard = recorded
	return w
}

// submitted is a recorded job as the operator stores it, with its saved result.
func submitted(recorded *fake.Recorded, submission string) (*rayv1.RayJob, *corev1.ConfigMap) {
	record := recorded.Find("jobs", "submission_id", submission)
	j := job(rayv1.JobRunning, "Running")
	j.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
	j.Status.JobID = submission
	j.Status.JobStatus = rayv1.JobStatus(record["status"].(string))
	j.Status.Message = record["message"].(string)
	switch j.Status.JobStatus {
	case rayv1.RayJobSucceeded:
		j.Status.JobDeploymentStatus = rayv1.JobComplete
	case rayv1.RayJobFailed:
		j.Status.JobDeploymentStatus = rayv1.JobFailed
		j.Status.Reason = rayv1.ReasonAppFailed
	}
	data := map[string]string{"jobId": submission, "log": recorded.Logs[submission]}
	return j, &corev1.ConfigMap{ObjectMeta: named("j-result"), Data: data}
}

func (w world) examineSubmission(t *testing.T, recorded *fake.Recorded, submission string) Report {
	j, result := submitted(recorded, submission)
	w.objects = append(slices.Clip(w.objects), result)
	return w.examine(t, j)
}

// problems lists a report's findings without their logs.
func problems(report Report) []string {
	var lines []string
	for _, finding := range report.Findings {
		lines = append(lines, finding.Cause+": "+finding.Problem)
	}
	return lines
}

// keepOnly drops the records of all other submissions.
func keepOnly(recorded *fake.Recorded, submission string) {
	id := recorded.Find("jobs", "submission_id", submission)["job_id"]
	for _, resource := range []string{"jobs", "tasks", "actors"} {
		recorded.Records[resource] = slices.DeleteFunc(recorded.Records[resource], func(r fake.Record) bool { return r["job_id"] != id })
	}
}

func TestFailedJobShowsItsOwnFailuresWithTheFatalOneFirst(t *testing.T) {
	recorded := fake.Replay(0)
	w := replaying(recorded)
	w.kernelKills = map[string]int{"h": 0, "watched": 0, "unwatched": 0}

	report := w.examineSubmission(t, recorded, "bad")

	const noKill = ", which crashed or exited. The kernel did not kill it for memory"
	assert.Equal(t, []string{
		"TaskFailed: 3 tasks train failed with ValueError: bad shape 2.",
		"RuntimeEnvFailed: Task envtask could not start, because the runtime environment does not install.",
		"WorkerDied: Task segv died with the worker's process in pod h" + noKill + ".",
		"RuntimeEnvFailed: Actor EnvActor could not start, because the runtime environment does not install.",
		"ActorDied: Actor Init died in __init__ with KeyError: 'weights'.",
		"ActorDied: Actor Dies died with the worker's process in pod watched" + noKill + ". Ray gave up after 2 restarts.",
	}, problems(report))
	assert.Equal(t, []string{
		"ERROR: Could not find a version that satisfies the requirement no-such-package-x (from versions: none)",
		"ERROR: No matching distribution found for no-such-package-x",
	}, report.Findings[1].Log)
	assert.Empty(t, report.Unchecked)
}

func TestFailedJobKeepsItsCauseOnceItsClusterIsGone(t *testing.T) {
	recorded := fake.Replay(0)
	const killed = "OutOfMemory: Task hog ran out of memory: Ray's memory monitor killed the worker, which held 1.20GB, "
	const notSetUp = "RuntimeEnvFailed: Job j could not start, because the runtime environment does not install."

	assert.Equal(t, []string{killed + "in pod watched, whose memory limit is 2Gi."},
		problems(replaying(recorded).examineSubmission(t, recorded, "monitor")))
	assert.Equal(t, []string{notSetUp}, problems(replaying(recorded).examineSubmission(t, recorded, "env")))

	for submission, want := range map[string]string{
		"monitor": killed + "on a node that has 1.46GB.",
		"env":     notSetUp,
		"bad":     "TaskFailed: Task train failed with ValueError: bad shape 0.",
		"kernel":  "WorkerDied: One task died with the worker's process. It crashed, or the kernel killed it for memory.",
	} {
		assert.Equal(t, []string{want}, problems(with().examineSubmission(t, recorded, submission)))
		withoutLog, _ := submitted(recorded, submission)
		assert.Equal(t, []string{want}, problems(with().examine(t, withoutLog)))
	}

	withoutLog, _ := submitted(recorded, "monitor2")
	assert.Contains(t, problems(with().examine(t, withoutLog))[0], "OutOfMemory: Task hog2 ")
	assert.Equal(t, []string{
		"Traceback (most recent call last):",
		`  File "/tmp/bad.py", line 26, in <module>`,
		"    ray.get(rs)",
		"ray.exceptions.RayTaskError(ValueError): ray::train() (pid=141, ip=10.244.0.6)",
		`  File "/tmp/bad.py", line 5, in train`,
		"ValueError: bad shape 0",
	}, with().examineSubmission(t, recorded, "bad").Findings[0].Log)
}

func TestKernelsKillIsToldFromACrashByItsCount(t *testing.T) {
	recorded := fake.Replay(0)
	const place = "pod unwatched, whose memory limit is 2Gi"
	examine := func(kills map[string]int) Report {
		w := replaying(recorded)
		w.kernelKills = kills
		return w.examineSubmission(t, recorded, "kernel")
	}

	unknown := examine(nil)
	assert.Contains(t, problems(unknown)[0], "WorkerDied: Task hogk died with the worker's process in "+place+". It crashed, or")
	assert.Equal(t, []string{kernelsCount}, unknown.Unchecked)
	assert.Regexp(t, `^WorkerDied: .* killed 1 of the \d workers`, problems(examine(map[string]int{"unwatched": 1}))[0])

	itsWorker := recorded.Find("tasks", "name", "hogk")["worker_id"]
	recorded.Records["workers"] = []fake.Record{recorded.Find("workers", "worker_id", itsWorker.(string))}
	assert.Equal(t, []string{"OutOfMemory: Task hogk ran out of memory: the kernel killed the worker in " + place + "."},
		problems(examine(map[string]int{"unwatched": 1})))
}

func TestOOMKilledContainerIsOneFindingWithItsTask(t *testing.T) {
	recorded := fake.Replay(0)
	keepOnly(recorded, "kernel")
	recorded.Find("workers", "worker_id", recorded.Find("tasks", "name", "hogk")["worker_id"].(string))["end_time_ms"] = 0
	node := recorded.Find("nodes", "node_ip", "10.244.0.6")
	node["state"] = "DEAD"
	node["end_time_ms"] = time.Now().UnixMilli()
	w := replaying(recorded)
	exit := &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: ago(30 * time.Second)}
	w.objects[3].(*corev1.Pod).Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "ray-worker", Ready: true, LastTerminationState: corev1.ContainerState{Terminated: exit}},
	}
	const kill = "pod unwatched was OOMKilled at its memory limit of 2Gi"
	want := []string{"OutOfMemory: Task hogk ran out of memory: " + kill + "."}

	assert.Equal(t, want, problems(w.examine(t, cluster(allReady, headReady))))
	assert.Equal(t, want, problems(w.examineSubmission(t, recorded, "kernel")))

	failed, result := submitted(recorded, "kernel")
	result.Data["oomKill"] = kill
	assert.Equal(t, []string{"OutOfMemory: One task ran out of memory: " + kill + "."}, problems(with(result).examine(t, failed)))

	w.dashboard = nil
	assert.Equal(t, []string{"OOMKilled: " + kill}, problems(w.examine(t, cluster(allReady, headReady))))
	exit.FinishedAt = ago(7 * 24 * time.Hour)
	assert.Empty(t, w.examine(t, cluster(allReady, headReady)).Findings)
}

func TestContainerThatIsBackBeforeRayHasGivenItsNodeUp(t *testing.T) {
	recorded := fake.Replay(time.Minute)
	keepOnly(recorded, "kernel")
	w := replaying(recorded)
	w.kernelKills = map[string]int{"unwatched": 0}
	failed := time.UnixMilli(int64(recorded.Find("tasks", "name", "hogk")["end_time_ms"].(float64)))
	w.objects[3].(*corev1.Pod).Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name:  "ray-worker",
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(time.Minute)}},
		LastTerminationState: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(failed)},
		},
	}}
	assert.NotContains(t, problems(w.examineSubmission(t, recorded, "kernel"))[0], "did not kill", "its counter is new")

	recorded.Records["workers"] = nil
	task := recorded.Find("tasks", "name", "hogk")
	task["error_type"] = "NODE_DIED"
	task["error_message"] = "Task failed because the node it was running on is dead or unavailable. Node IP: 10.244.0.6, node ID: 39"
	assert.Equal(t, []string{"OutOfMemory: Task hogk ran out of memory: pod unwatched was OOMKilled at its memory limit of 2Gi."},
		problems(w.examine(t, cluster(allReady, headReady))))
}

func TestActorThatKeepsDying(t *testing.T) {
	recorded := fake.Replay(0)
	report := replaying(recorded).examineSubmission(t, recorded, "loop")

	require.Len(t, report.Findings, 1)
	assert.Contains(t, problems(report)[0], "ActorRestarting: Actor Loop kept dying, with 8 restarts so far, and last died")

	recovered := fake.Replay(20 * time.Minute)
	assert.Empty(t, replaying(recovered).examineSubmission(t, recovered, "loop").Findings)
}

func TestClusterShowsTheRecentFailuresOfItsJobs(t *testing.T) {
	report := replaying(fake.Replay(0)).examine(t, cluster(allReady, headReady))

	var places []string
	for _, finding := range report.Findings {
		places = append(places, finding.Cause+" in "+finding.Where)
	}
	assert.Subset(t, places, []string{"OutOfMemory in job monitor on RayCluster c", "ActorRestarting in job loop on RayCluster c"})
	assert.Len(t, places, maxFailuresShown)
	assert.NotContains(t, strings.Join(places, "\n"), "job ok")
	assert.NotContains(t, fmt.Sprint(report.Findings), "hunter2secret")
}

func TestOrdinaryEndsAreNoFindings(t *testing.T) {
	healthy := cluster(allReady, headReady)
	assert.Empty(t, replaying(fake.Replay(7*24*time.Hour)).examine(t, healthy).Findings, "last week's failures")

	recorded := fake.Replay(0)
	assert.Empty(t, replaying(recorded).examineSubmission(t, recorded, "ok").Findings, "other jobs' failures")

	keepOnly(recorded, "ok")
	running := recorded.Find("jobs", "submission_id", "ok")
	running["status"] = "RUNNING"
	running["end_time"] = nil
	report := replaying(recorded).examine(t, healthy)
	assert.Empty(t, report.Findings, "kills, cancellations and a retry")
	assert.Empty(t, report.Unchecked)

	for _, verdict := range []string{"SUCCEEDED", "STOPPED"} {
		recorded = fake.Replay(0)
		keepOnly(recorded, "bad")
		recorded.Find("jobs", "submission_id", "bad")["status"] = verdict
		assert.Empty(t, replaying(recorded).examine(t, healthy).Findings, verdict)
	}

	recorded = fake.Replay(time.Minute)
	keepOnly(recorded, "bad")
	assert.NotEmpty(t, replaying(recorded).examine(t, healthy).Findings)
	recorded.Records["jobs"] = append(recorded.Records["jobs"], fake.Record{
		"entrypoint": "python /tmp/bad.py",
		"status":     "SUCCEEDED",
		"start_time": time.Now().UnixMilli(),
	})
	assert.Empty(t, replaying(recorded).examine(t, healthy).Findings, "the same command has since succeeded")
}

func TestFloodOfFailuresIsSampled(t *testing.T) {
	recorded := fake.Replay(0)
	keepOnly(recorded, "bad")
	for i := range 500 {
		task := maps.Clone(recorded.Find("tasks", "name", "train"))
		task["task_id"] = fmt.Sprint("copy", i)
		recorded.Records["tasks"] = append(recorded.Records["tasks"], task)
	}

	found := problems(replaying(recorded).examineSubmission(t, recorded, "bad"))

	assert.Regexp(t, `^TaskFailed: At least \d\d tasks train failed`, found[0])
	assert.Len(t, found, 6, "the rarer failures are still there")
}

func TestEnvVarsAreNeverShown(t *testing.T) {
	recorded := fake.Replay(0)
	quoteSecret := func(record fake.Record, key string) {
		record[key] = strings.ReplaceAll(record[key].(string), "no-such-package-x", "hunter2secret")
	}
	quoteSecret(recorded.Find("tasks", "name", "envtask"), "error_message")
	quoteSecret(recorded.Find("jobs", "submission_id", "env"), "message")
	death := recorded.Find("actors", "class_name", "EnvActor")["death_cause"].(fake.Record)
	quoteSecret(death["runtime_env_failed_context"].(fake.Record), "error_message")

	w := replaying(recorded)
	shown := fmt.Sprint(w.examine(t, cluster(allReady, headReady)), w.examineSubmission(t, recorded, "bad"))

	assert.Contains(t, shown, "No matching distribution found for [hidden]")
	assert.NotContains(t, shown, "hunter2secret")
}

func TestHeadThatHangsOrRefusesIsListedAsUnchecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, dashboard := range map[string]http.Handler{
			"the head did not answer within 10s": http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
			"the dashboard refused the request":  fake.RequireToken("secret", nil),
		} {
			w := replaying(nil)
			w.dashboard = dashboard

			report := w.examine(t, cluster(allReady, metav1.Condition{Type: "HeadPodReady", Status: "True"}))

			assert.Empty(t, report.Findings)
			assert.Equal(t, []string{"Ray's tasks and actors (" + want + ")"}, report.Unchecked)
		}
	})
}

func TestSharedAnswersSpareTheHead(t *testing.T) {
	recorded := fake.Replay(0)
	var questions atomic.Int32
	w := replaying(recorded)
	w.answers = NewAnswers()
	w.dashboard = http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		questions.Add(1)
		recorded.ServeHTTP(out, request)
	})

	first := w.examineSubmission(t, recorded, "bad")
	questions.Store(0)

	assert.Equal(t, first, w.examineSubmission(t, recorded, "bad"))
	assert.Zero(t, questions.Load())
	assert.Contains(t, problems(w.examineSubmission(t, recorded, "loop"))[0], "ActorRestarting", "another job has its own")
}

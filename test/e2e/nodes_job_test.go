//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// volume is a directory that all of the lab's nodes share. A job's pods have it at /data.
type volume struct {
	lab
	path string
}

func (l lab) newVolume(files map[string]string) volume {
	v := volume{lab: l, path: l.T.TempDir()}
	require.NoError(l.T, os.Chmod(v.path, 0o777))
	for name, text := range files {
		v.write(name, text)
	}
	return v
}

func (v volume) write(name, text string) {
	require.NoError(v.T, os.WriteFile(filepath.Join(v.path, name), []byte(text), 0o644))
}

func (v volume) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(v.path, name))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (v volume) awaitLine(name, line string, times int) {
	v.T.Helper()
	v.Eventually(func(t *assert.CollectT) {
		count := 0
		for _, written := range v.lines(name) {
			if strings.HasPrefix(written, line) {
				count++
			}
		}
		assert.GreaterOrEqual(t, count, times, "%q in %s", line, name)
	})
}

// awaitSilence waits until nothing writes to a file any more.
func (v volume) awaitSilence(name string) {
	v.T.Helper()
	v.Eventually(func(t *assert.CollectT) {
		before := len(v.lines(name))
		time.Sleep(3 * time.Second)
		assert.Len(t, v.lines(name), before)
	})
}

func (v volume) mount(c *rayv1.RayCluster) {
	source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: v.path}}
	for _, pod := range []*corev1.PodSpec{&c.Spec.HeadGroupSpec.Template.Spec, &fixture.Workers(c).Template.Spec} {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "data", VolumeSource: source})
		pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	}
}

// spread puts the head on the second node and the worker on the third, or either on the first once its own is lost.
func spread(c *rayv1.RayCluster) {
	placeOn(&c.Spec.HeadGroupSpec.Template, secondNode)
	placeOn(&fixture.Workers(c).Template, thirdNode)
}

func placeOn(template *corev1.PodTemplateSpec, node string) {
	preferNode(template, node)
	allowed := corev1.NodeSelectorRequirement{
		Key:      corev1.LabelHostname,
		Operator: corev1.NodeSelectorOpIn,
		Values:   []string{node, firstNode},
	}
	template.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{allowed}}},
	}
}

// spotJob runs /data/job.py, and is retried after disruptions only.
func (v volume) spotJob(submitterNode string) *rayv1.RayJob {
	job := fixture.Job("", "python /data/job.py", headRunsNoTasks, spread, v.mount)
	job.Spec.BackoffLimit = new(int32(0))
	job.Spec.FailurePolicy = &rayv1.FailurePolicy{DisruptionLimit: new(int32(3))}
	job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "submitter"}}},
	}
	placeOn(job.Spec.SubmitterPodTemplate, submitterNode)
	return job
}

// awaitDisrupted waits for a job's count-th failed attempt, and checks what it is put down to.
func (l lab) awaitDisrupted(count int, node string, since time.Time) {
	l.T.Helper()
	job := l.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return len(status.FailedAttempts) >= count })
	attempt := job.Status.FailedAttempts[count-1]
	l.T.Logf("attempt %d ended %s after its node was lost: %s", count, time.Since(since).Round(time.Second), attempt.Message)

	require.NotNil(l.T, attempt.Disruption, attempt.Message)
	assert.Equal(l.T, rayv1.ReasonAppFailed, attempt.Reason)
	assert.Equal(l.T, "NodeLost", attempt.Disruption.Reason)
	assert.Equal(l.T, node, attempt.Disruption.NodeName)
}

// training takes its steps in an actor, which is lost with its worker, and resumes after the last step on record.
const training = `
import os, time, ray
attempt = os.environ["HELIOSTAT_JOB_ATTEMPT"]
checkpoint = "/data/" + os.environ["HELIOSTAT_JOB_NAME"]

@ray.remote(num_cpus=1)
class Trainer:
    def step(self, number):
        time.sleep(0.5)
        return os.environ["HELIOSTAT_JOB_ATTEMPT"]

trainer = Trainer.remote()
step = len(open(checkpoint).readlines()) if os.path.exists(checkpoint) else 0
print("attempt", attempt, "resumes at", step)
while not os.path.exists("/data/enough"):
    assert ray.get(trainer.step.remote(step)) == attempt
    with open(checkpoint, "a") as file:
        print("attempt", attempt, "step", step, file=file)
    step += 1
`

func TestNodesJobResumesAfterLosingItsHeadAndAWorker(t *testing.T) {
	l := newLabOfNodes(t)
	data := l.newVolume(map[string]string{"job.py": training})
	job := data.spotJob(secondNode)
	job.Spec.ShutdownAfterJobFinishes = true
	l.asRayUser().Create(job)

	t.Log("the node of the head and the submitter is killed")
	data.awaitLine("j", "attempt 1 ", 25)
	l.kill(secondNode)
	lost := time.Now()
	l.awaitDisrupted(1, secondNode, lost)
	data.awaitLine("j", "attempt 2 ", 1)
	t.Log("the job ran again after", time.Since(lost).Round(time.Second))
	assert.Contains(t, l.result("j")["log"], "attempt 1 resumes at 0")

	t.Log("the worker's node is killed")
	data.awaitLine("j", "attempt 2 ", 5)
	l.kill(thirdNode)
	lost = time.Now()
	l.awaitDisrupted(2, thirdNode, lost)
	data.awaitLine("j", "attempt 3 ", 1)
	t.Log("the job ran again after", time.Since(lost).Round(time.Second))

	data.write("enough", "")
	job = l.requireEnd("j", succeeded)
	assert.EqualValues(t, 3, job.Status.Attempt)
	assert.EqualValues(t, 2, job.Status.Disrupted)
	for step, line := range data.lines("j") {
		require.Regexp(t, fmt.Sprintf("^attempt [123] step %d$", step), line, "no step is lost or taken twice")
	}
	t.Log(len(data.lines("j")), "steps")
	l.AwaitEvent("Disrupted")
	l.heal(secondNode) // kubectl would wait for the log of the first submitter
	l.awaitSubmitterLog("j", "attempt 3 resumes at")
}

// holdsAnActor fails once its actor has died. With the argument "crash", the actor kills its own Ray node.
const holdsAnActor = `
import os, sys, time, ray

@ray.remote(num_cpus=1)
class Holder:
    def hold(self, crash):
        with open("/data/holding", "a") as file:
            print(os.environ["HELIOSTAT_JOB_NAME"], os.environ["HELIOSTAT_JOB_ATTEMPT"], file=file)
        if crash:
            os.kill(os.getppid(), 9)
        time.sleep(3600)

ray.get(Holder.remote().hold.remote("crash" in sys.argv))
`

// awaitRestartedWorker waits until Ray knows of a worker's crash. Before that, Ray may start a job on the dead node.
const awaitRestartedWorker = `
def alive(): return sorted(node["Alive"] for node in ray.nodes())
while alive() != [False, True, True]: time.sleep(0.5)
result("restarted")
`

func TestNodesJobWithABugFailsOnce(t *testing.T) {
	l := newLabOfNodes(t)
	data := l.newVolume(map[string]string{
		"job.py":  "import ray\nprint('run', file=open('/data/runs', 'a'))\nray.get(ray.remote(lambda: 1 / 0).remote())",
		"hold.py": holdsAnActor,
	})
	// verdictDelay is from Ray's verdict to the RayJob's.
	verdictDelay := func(job *rayv1.RayJob) time.Duration {
		delay := job.Status.EndTime.Sub(job.Status.RayJobInfo.EndTime.Time)
		t.Logf("%s failed %s after its driver", job.Name, delay)
		return delay
	}
	const soonerThanAnyWait = 20 * time.Second

	l.Create(data.spotJob(firstNode))
	job := l.requireEnd("j", appFailed)
	assert.Nil(t, job.Status.Disruption)
	assert.Len(t, job.Status.FailedAttempts, 1)
	assert.Less(t, verdictDelay(job), soonerThanAnyWait)
	assert.Equal(t, []string{"run"}, data.lines("runs"))
	assert.Contains(t, l.result("j")["log"], "ZeroDivisionError")

	// The failed job's cluster is kept, and serves the next jobs as a shared one.
	cluster := job.Status.RayClusterName
	onThatCluster := func(job *rayv1.RayJob) { job.Spec.ClusterSelector[rayv1.LabelCluster] = cluster }

	t.Log("a worker's own crash is no disruption")
	l.share("crash", rayv1.HTTPMode, "python /data/hold.py crash", onThatCluster)
	job = l.requireEnd("crash", appFailed)
	assert.Nil(t, job.Status.Disruption)
	assert.Less(t, verdictDelay(job), soonerThanAnyWait)

	t.Log("a worker's eviction is one")
	l.python(awaitRestartedWorker)
	l.share("drained", rayv1.K8sJobMode, "python /data/hold.py", onThatCluster)
	data.awaitLine("holding", "drained 1", 1)
	l.drain(thirdNode)
	job = l.requireEnd("drained", appFailed)
	require.NotNil(t, job.Status.Disruption, job.Status.Message)
	assert.Equal(t, "Evicted", job.Status.Disruption.Reason)
	assert.Less(t, verdictDelay(job), soonerThanAnyWait)
	assert.Contains(t, user{lab: l}.ray(1, "doctor", "rayjob/drained"), "disruptionLimit")

	t.Log("so is a deleted cluster, which leaves a log and no submitter")
	l.share("orphan", rayv1.K8sJobMode, "echo last words; sleep 3600", onThatCluster)
	l.awaitSubmitterLog("orphan", "\nlast words")
	l.AwaitRayStatus("orphan", "RUNNING")
	l.Delete(l.Cluster())
	deleted := time.Now()
	_, job = l.AwaitEnd("orphan")
	require.NotNil(t, job.Status.Disruption, job.Status.Message)
	assert.Equal(t, "ClusterDeleted", job.Status.Disruption.Reason)
	l.Eventually(func(t *assert.CollectT) {
		assert.Empty(t, l.must("", "get", "pods", "--selector=job-name=orphan", "--field-selector=status.phase=Running", "-o", "name"))
	})
	t.Log("the submitter ended after", time.Since(deleted).Round(time.Second), "and its Job was kept:", l.Get("orphan", &batchv1.Job{}) == nil)
	assert.Contains(t, l.result("orphan")["log"], "\nlast words")
}

// beating records each start of its driver and of its one task, and has both show that they are alive.
const beating = `
import os, time, ray
attempt = os.environ["HELIOSTAT_JOB_ATTEMPT"]

def beat(who):
    print(who, attempt, file=open("/data/starts", "a"))
    while not os.path.exists("/data/enough"):
        print("beat", file=open(f"/data/{who}-{attempt}", "a"))
        time.sleep(0.5)

task = ray.remote(max_retries=0)(beat).remote("task")
beat("driver")
`

func TestNodesThatReturnRunNothingTwice(t *testing.T) {
	l := newLabOfNodes(t)
	data := l.newVolume(map[string]string{"job.py": beating})
	l.Create(data.spotJob(thirdNode))
	data.awaitLine("starts", "task 1", 1)

	t.Log("the node of the worker and the submitter is cut off, and returns")
	first := &batchv1.Job{}
	require.NoError(t, l.Get("j", first))
	l.AwaitRayStatus("j", "RUNNING")
	firstWorker := l.podOn(thirdNode)
	l.cutOff(thirdNode)
	lost := time.Now()
	l.Eventually(func(t *assert.CollectT) {
		next := &batchv1.Job{}
		require.NoError(t, l.Get("j", next))
		assert.NotEqual(t, first.UID, next.UID)
		assert.Equal(t, new(int32(1)), next.Status.Ready)
	})
	t.Log("the submitter was replaced after", time.Since(lost).Round(time.Second))
	// A worker that returns before it is replaced may carry on with its task.
	l.AwaitGone(firstWorker.Name, &corev1.Pod{})
	l.heal(thirdNode)
	data.awaitSilence("task-1")
	l.Eventually(func(t *assert.CollectT) {
		assert.Len(t, strings.Fields(l.must("", "get", "pods", "--selector=job-name=j", "-o", "name")), 1)
	})
	assert.Empty(t, l.AwaitRayStatus("j", "RUNNING").Status.FailedAttempts)

	t.Log("the head's node is cut off, and returns during the next attempt")
	l.cutOff(secondNode)
	l.awaitDisrupted(1, secondNode, time.Now())
	data.awaitLine("starts", "task 2", 1)
	l.heal(secondNode)
	data.awaitSilence("driver-1")

	data.write("enough", "")
	job := l.requireEnd("j", succeeded)
	assert.EqualValues(t, 2, job.Status.Attempt)
	assert.ElementsMatch(t, []string{"driver 1", "task 1", "driver 2", "task 2"}, data.lines("starts"))
}

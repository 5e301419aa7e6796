//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	succeeded = "Complete/SUCCEEDED/"
	appFailed = "Failed/FAILED/AppFailed"
	// untilTold counts its runs, and ends when the test says so.
	untilTold = "echo run >>/tmp/runs-$ID; echo started; until [ -e /tmp/end-$ID ]; do sleep 0.2; done; echo finished"
)

func (l lab) requireEnd(name, want string) *rayv1.RayJob {
	l.T.Helper()
	outcome, job := l.AwaitEnd(name)
	require.Equal(l.T, want, outcome, job.Status.Message)
	return job
}

func (l lab) result(job string) map[string]string {
	result := &corev1.ConfigMap{}
	require.NoError(l.T, l.Get(job+"-result", result))
	return result.Data
}

func (l lab) awaitSubmitterLog(job, text string) {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) {
		out, _ := l.kubectl("", "logs", "--selector=job-name="+job, "--tail=-1")
		assert.Contains(t, out, text)
	})
}

func (l lab) inHead(command string) string {
	out, err := l.exec(l.Pods(head)[0], "", "bash", "-c", command)
	require.NoError(l.T, err, out)
	return strings.TrimSpace(out)
}

// share creates a job on the cluster "c".
func (l lab) share(name string, mode rayv1.JobSubmissionMode, entrypoint string, edits ...fixture.JobEdit) {
	job := &rayv1.RayJob{ObjectMeta: l.Meta(name), Spec: rayv1.RayJobSpec{
		SubmissionMode: mode, Entrypoint: strings.ReplaceAll(entrypoint, "$ID", name), ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
	}}
	for _, edit := range edits {
		edit(job)
	}
	l.Create(job)
}

func TestJobsOnASharedSecuredCluster(t *testing.T) {
	l := newLab(t, restrictedNamespace)
	l.CreateCluster(fixture.Replicas(0), restricted, fixture.TLS, fixture.Token)
	l.AwaitReady()

	t.Log("verdicts")
	l.share("default-ok", "", `echo "$MINE" $MINE '$MINE' \$HOME `+"`echo tick`"+` && ls conda.sh && echo $FROM_ENV`, func(job *rayv1.RayJob) {
		job.Spec.RuntimeEnvYAML = "{working_dir: /etc/profile.d, env_vars: {FROM_ENV: $(MINE)}}"
		job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "mine", Env: []corev1.EnvVar{{Name: "MINE", Value: "a;b"}}},
		}}}
	})
	l.share("stuck", "", "true", func(job *rayv1.RayJob) {
		job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			NodeSelector: map[string]string{"no": "node"}, Containers: []corev1.Container{{Name: "mine"}},
		}}
	})
	l.share("default-bad", "", "echo oops; exit 3")
	l.share("http-ok", rayv1.HTTPMode, "python -c 'import ray; print(ray.get(ray.remote(lambda: 7).remote()))'")
	l.share("http-bad", rayv1.HTTPMode, "exit 3")
	for _, mode := range []rayv1.JobSubmissionMode{rayv1.K8sJobMode, rayv1.HTTPMode} {
		l.share("refused-"+strings.ToLower(string(mode)), mode, "true", func(job *rayv1.RayJob) { job.Spec.RuntimeEnvYAML = "env_vars: [1]" })
	}
	for name, command := range map[string]string{"own-ok": "true", "own-bad": "false"} {
		l.share(name, rayv1.InteractiveMode, "")
		job := l.AwaitStage(name, rayv1.JobWaiting)
		l.Update(name, job, func() { job.Spec.JobID = name })
		l.inHead("ray job submit --no-wait --address=http://127.0.0.1:8265 --submission-id=" + name + " -- " + command)
	}
	for _, name := range []string{"default", "http", "own"} {
		l.requireEnd(name+"-ok", succeeded)
		l.requireEnd(name+"-bad", appFailed)
	}
	l.awaitSubmitterLog("default-ok", "a;b a;b $MINE /home/ray tick\n")
	l.awaitSubmitterLog("default-ok", "\nconda.sh\n")
	l.awaitSubmitterLog("default-ok", "\na;b\n")
	assert.Equal(t, "3", l.result("default-bad")["exitCode"])
	assert.Contains(t, l.result("default-bad")["log"], "oops")
	for _, name := range []string{"refused-k8sjobmode", "refused-httpmode"} {
		_, job := l.AwaitEnd(name)
		assert.Equal(t, rayv1.JobFailed, job.Status.JobDeploymentStatus)
		assert.Contains(t, job.Status.Message, "env_vars")
	}

	l.Eventually(func(t *assert.CollectT) {
		out, _ := l.kubectl("", "get", "rayjob/stuck", "--output=jsonpath={.status.conditions[0].message}")
		assert.Contains(t, out, "node affinity/selector")
	})

	t.Log("a deadline and a deletion stop the job")
	l.share("late", rayv1.HTTPMode, "sleep 601", func(job *rayv1.RayJob) { job.Spec.ActiveDeadlineSeconds = new(int32(6)) })
	l.share("deleted", "", "sleep 602")
	l.Delete(l.AwaitRayStatus("deleted", "RUNNING"))
	assert.Equal(t, rayv1.ReasonDeadlineExceeded, l.AwaitRayStatus("late", "STOPPED").Status.Reason)
	l.AwaitGone("deleted", &rayv1.RayJob{})
	assert.Empty(t, l.inHead("pgrep -f 'sleep 60[12]' || true"))

	t.Log("the submitter is killed, and then the operator")
	l.share("hardy", "", untilTold)
	l.awaitSubmitterLog("hardy", "started")
	l.AwaitRayStatus("hardy", "RUNNING")
	l.must("", "delete", "pods", "--selector=job-name=hardy", "--grace-period=1")
	l.awaitSubmitterLog("hardy", "started")
	l.must("", "delete", "job", "hardy", "--cascade=background")
	l.Eventually(func(t *assert.CollectT) { assert.NoError(t, l.Get("hardy", &batchv1.Job{})) })
	l.must("", "--namespace=heliostat", "scale", "deployment/kuberay-operator", "--replicas=0")
	l.must("", "--namespace=heliostat", "wait", "--for=delete", "pods", "--all")
	l.inHead("touch /tmp/end-hardy")
	l.awaitSubmitterLog("hardy", "finished")
	l.must("", "--namespace=heliostat", "scale", "deployment/kuberay-operator", "--replicas=1")
	l.requireEnd("hardy", succeeded)
	assert.Equal(t, "run", l.inHead("cat /tmp/runs-hardy"))

	t.Log("a cron tick")
	cron := &rayv1.RayCronJob{ObjectMeta: l.Meta("tick"), Spec: rayv1.RayCronJobSpec{Schedule: "@every 3s", JobTemplate: rayv1.RayJobSpec{
		Entrypoint: "true", SubmissionMode: rayv1.HTTPMode, ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
	}}}
	l.Create(cron)
	l.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, l.Get("tick", cron))
		assert.NotNil(t, cron.Status.LastSuccessfulTime)
	})
	l.Delete(cron)

	t.Log("the head is killed: alone, and together with a submitter")
	lost := []string{"lost-http", "lost-alone", "lost-together"}
	l.share(lost[0], rayv1.HTTPMode, untilTold)
	l.share(lost[1], "", untilTold)
	l.share(lost[2], "", untilTold)
	for _, name := range lost {
		l.AwaitRayStatus(name, "RUNNING")
	}
	l.must("", "delete", "pods", "--selector=job-name=lost-together", "--grace-period=1", "--wait=false")
	l.must("", "delete", "pods", "--selector=ray.io/node-type=head", "--grace-period=1")
	for _, name := range lost {
		outcome, job := l.AwaitEnd(name)
		assert.Regexp(t, "^Failed/.*/AppFailed", outcome, job.Status.Message)
	}
	l.awaitSubmitterLog("lost-together", "not submitted again")
	l.awaitSubmitterLog("lost-alone", "not submitted again")
	assert.Empty(t, l.inHead("cat /tmp/runs-* 2>/dev/null || true"))
}

func TestJobIsRetriedOnANewCluster(t *testing.T) {
	l := newLab(t, nil)
	l.startAddon("netpol")
	job := fixture.Job("", strings.ReplaceAll(untilTold, "$ID", "j"), headRunsNoTasks, fixture.Replicas(0), fixture.DenyAll, func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Labels = map[string]string{rayv1.LabelAppName: "mine"}
	})
	job.Spec.BackoffLimit, job.Spec.ShutdownAfterJobFinishes = new(int32(1)), true
	l.Create(job)
	first := l.AwaitRayStatus("j", "RUNNING").Status.RayClusterName
	_, _ = l.exec(l.Pods(head)[0], "", "pkill", "-KILL", "-f", "until")
	l.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return status.JobStatus == "RUNNING" && status.RayClusterName != first
	})
	l.inHead("touch /tmp/end-j")
	job = l.requireEnd("j", succeeded)
	require.Len(t, job.Status.FailedAttempts, 1)
	assert.Equal(t, first, job.Status.FailedAttempts[0].RayClusterName)
	l.must("", "wait", "--for=condition=Complete", "rayjob/j")
	l.AwaitPods(all, 0)
	assert.Contains(t, l.result("j")["log"], "finished")
	l.awaitSubmitterLog("j", "finished")
}

func TestSidecarMode(t *testing.T) {
	l := newLab(t, nil)
	start := func(name, entrypoint string) {
		job := fixture.Job(rayv1.SidecarMode, entrypoint, headRunsNoTasks, fixture.Replicas(0), fixture.Token)
		job.Name = name
		l.Create(job)
	}

	start("bad", "exit 3")
	l.requireEnd("bad", appFailed)

	start("ok", "echo a && echo b")
	l.requireEnd("ok", succeeded)
	assert.Contains(t, l.result("ok")["log"], "\nb\n")

	start("lost", "sleep 600")
	l.AwaitRayStatus("lost", "RUNNING")
	l.Delete(&l.Pods(head)[0])
	outcome, _ := l.AwaitEnd("lost")
	assert.Regexp(t, "^Failed/.*/AppFailed", outcome)
	assert.Empty(t, l.Pods(head))
}

func TestJobThroughTheKubernetesProxy(t *testing.T) {
	l := newLab(t, nil)
	l.enableInChart("useKubernetesProxy")
	l.Create(fixture.Job(rayv1.HTTPMode, "echo proxied", headRunsNoTasks, fixture.Replicas(0), fixture.Token))
	l.requireEnd("j", succeeded)
	assert.Contains(t, l.result("j")["log"], "proxied")
}

//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// onlyRayOnPath leaves a pod as `uv tool install` would: with a link to ray on PATH, and no Python.
func onlyRayOnPath(pod *corev1.PodSpec) {
	mounts := []corev1.VolumeMount{{Name: "tool", MountPath: "/tool"}}
	pod.Volumes = []corev1.Volume{{Name: "tool"}}
	pod.InitContainers = []corev1.Container{{
		Name:         "link",
		Image:        fixture.Image,
		Command:      []string{"ln", "-s", "/home/ray/anaconda3/bin/ray", "/tool/"},
		VolumeMounts: mounts,
	}}
	pod.Containers[0].VolumeMounts = mounts
	pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: "PATH", Value: "/tool:/usr/bin:/bin"})
}

func TestOwnSetUpWithoutPythonOnPathUnderALimitRange(t *testing.T) {
	l := newLab(t, nil)
	l.apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, min: {memory: 1536Mi}}]}}`)

	// The entrypoint needs a CPU, so it runs on a worker that the autoscaler must add.
	job := fixture.Job(rayv1.K8sJobMode, `echo "$SETUP in $PWD on $RAY_NODE_TYPE_NAME"; command -v python python3 || true`,
		headRunsNoTasks, fixture.TLS, fixture.Autoscaler(""), fixture.Replicas(0), fixture.Drain(60),
		func(c *rayv1.RayCluster) {
			for _, group := range rayspec.Groups(&c.Spec) {
				onlyRayOnPath(&group.Template.Spec)
				ray := group.RayContainer()
				delete(ray.Resources.Requests, corev1.ResourceMemory)
				ray.Command = []string{"bash", "-c"}
				ray.Args = []string{"set -e; echo preparing\nexport SETUP=done\ncd /tmp # so that Ray's workers start there"}
			}
		})
	job.Spec.EntrypointNumCpus = 1
	job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "mine"}}}}
	onlyRayOnPath(&job.Spec.SubmitterPodTemplate.Spec)
	l.Create(job)
	l.requireEnd("j", succeeded)
	assert.Regexp(t, "(?m)^done in /tmp on small$", l.result("j")["log"])
	assert.NotContains(t, l.result("j")["log"], "/python", "PATH has no Python")
	l.awaitSubmitterLog("j", "done in /tmp on small")

	evicted := l.Pods(worker)[0]
	logs := make(chan string)
	go func() {
		out, _ := l.kubectl("", "logs", "--follow", evicted.Name)
		logs <- out
	}()
	require.NoError(t, l.evict(evicted))
	assert.Contains(t, <-logs, "Drain: this node takes no new work")
}

func TestStatusNamesARayThatIsNotTheOneInTheSpec(t *testing.T) {
	l := newLab(t, nil)
	// In the lab this tag is another name for the default image.
	l.CreateCluster(fixture.Ray("2.55.0"), fixture.Replicas(0))
	cluster := l.AwaitCondition(rayv1.ConditionSpecWarning, "True", "the head reports Ray 2.54.0")
	assert.Equal(t, "2.54.0", cluster.Status.Head.RayVersion)
}

func TestSilentJobHoldsOneLogStream(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(fixture.Replicas(0))
	l.AwaitReady()
	l.share("quiet", "", untilTold)
	l.awaitSubmitterLog("quiet", "started\n")

	// Ray opens the log for reading once for each stream, and keeps it open for a stream that was abandoned.
	for minute := 1; minute <= 10; minute++ {
		time.Sleep(time.Minute)
		streams := l.inHead("ls -l /proc/*/fd 2>/dev/null | grep -c '^lr.*job-driver-'")
		require.Equal(t, "1", streams, "after %d minutes", minute)
	}

	l.inHead("touch /tmp/end-quiet")
	l.requireEnd("quiet", succeeded)
	l.awaitSubmitterLog("quiet", "\nfinished\n")
	printed := l.must("", "logs", "--selector=job-name=quiet", "--tail=-1")
	assert.Equal(t, 1, strings.Count(printed, "started\n"))
	assert.NotContains(t, printed, "broke")
}

package desired

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

const printMode = `echo "mode=$RAY_AUTH_MODE"`

func withEnvFrom(c *rayv1.RayCluster) {
	sources := []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{}}}
	fixture.HeadContainer(c).EnvFrom = sources
	c.Spec.AutoscalerOptions.EnvFrom = sources
}

func ownAutoscalerCommand(c *rayv1.RayCluster) { c.Spec.AutoscalerOptions.Args = []string{"ray mine"} }

func TestNewRayRunsOpenUnlessTheUserGivesAToken(t *testing.T) {
	ownStart := headCommand("sh", "-c", "ray start --head")
	for name, edits := range map[string][]fixture.Edit{
		"envFrom":                {fixture.Ray("2.61.0"), withEnvFrom},
		"own image":              {fixture.OwnImage("2.61.0")},
		"stale rayVersion":       {fixture.OwnImage("2.9.0")},
		"own set-up":             {fixture.OwnImage(""), headCommand("bash", "-c", "true")},
		"own command":            {fixture.OwnImage("2.61.0"), ownStart, ownAutoscalerCommand},
		"own command, on latest": {fixture.Images("rayproject/ray:latest"), ownStart, ownAutoscalerCommand},
	} {
		pod := headPod(builder(append([]fixture.Edit{fixture.Autoscaler("")}, edits...)...))
		for _, container := range pod.Spec.Containers {
			assert.Equal(t, "mode=disabled", runWithRay(t, container, printMode), name)
			assert.Equal(t, "mode=token", runWithRay(t, container, printMode, "RAY_AUTH_MODE=token"), name)
			assert.Equal(t, "mode=", runWithRay(t, container, printMode, "RAY_AUTH_TOKEN=x"), "%s: Ray's default holds", name)
		}
	}
}

func TestGeneratedCommandRunsOpenWhenTheUserRunsIt(t *testing.T) {
	container := headPod(builder(fixture.OwnImage(""), headCommand("bash", "-c", "exec $"+envRayStart))).Spec.Containers[0]
	assert.Regexp(t, "^mode=disabled", runWithRay(t, container, printMode))
}

func TestStockImageOfNewRayIsOpenedByAVariable(t *testing.T) {
	b := builder(fixture.Ray("2.61.0"), fixture.Autoscaler(""), fixture.Redis("redis"))
	containers := append(headPod(b).Spec.Containers, workerPod(b).Spec.Containers[0])
	containers = append(containers, b.CleanupJob().Spec.Template.Spec.Containers[0])
	for _, container := range containers {
		assert.Equal(t, "disabled", envOf(container)[rayspec.EnvAuthMode], container.Name)
	}
}

func TestOwnSubmitterOfNewRayRunsOpen(t *testing.T) {
	job := fixture.Job(rayv1.K8sJobMode, "", fixture.OwnImage("2.61.0"))
	job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{}
	job.Spec.SubmitterPodTemplate.Spec.Containers = []corev1.Container{{Command: []string{"ray", "job", "submit"}}}
	j := JobBuilder{Job: job, Config: config.Default()}
	submitter := j.Submitter(j.Cluster(), rayspec.Posture{}).Spec.Template.Spec.Containers[0]
	assert.Equal(t, "mode=disabled", runWithRay(t, submitter, printMode))
}

func TestTokenOfNewRayLeavesMetricsOpen(t *testing.T) {
	for _, container := range headPod(builder(fixture.Ray("2.61.0"), fixture.Autoscaler(""), fixture.Token)).Spec.Containers {
		assert.Equal(t, "token", envOf(container)[rayspec.EnvAuthMode])
		assert.Equal(t, "1", envOf(container)["RAY_AUTH_SKIP_METRICS"])
		assert.NotContains(t, container.Args[0], "disabled")
	}
}

func TestRayDoesNotDrainAgainAfterTheHook(t *testing.T) {
	const timeout = "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S"
	assert.Equal(t, "0", envOf(workerPod(builder(fixture.Ray("2.57.0"), fixture.Drain(60))).Spec.Containers[0])[timeout])
	assert.NotContains(t, envOf(workerPod(builder(fixture.Ray("2.57.0"))).Spec.Containers[0]), timeout)
}

func TestOldRayGetsOnlyFlagsThatItHas(t *testing.T) {
	flags := runContainer(t, headPod(builder(fixture.Ray("2.39.0"), fixture.Redis("redis"), func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Labels = texts{"zone": "a"}
		c.Spec.GcsFaultToleranceOptions.RedisUsername = &rayv1.RedisCredential{Value: "me"}
	})).Spec.Containers[0])
	assert.Contains(t, flags, `--labels={"zone":"a"}`)
	assert.NotContains(t, strings.Join(flags, " "), "--redis-username")
}

func TestOldAutoscalerFindsStartParamsInEveryGroup(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "true", fixture.Ray("2.39.0"), fixture.Autoscaler(""))
	service := &rayv1.RayService{Spec: rayv1.RayServiceSpec{RayClusterConfig: *job.Spec.RayClusterSpec}}
	for _, cluster := range []*rayv1.RayCluster{
		JobBuilder{Job: job, Config: config.Default()}.Cluster(),
		ServiceBuilder{Service: service, Config: config.Default()}.Cluster("c"),
	} {
		text, err := json.Marshal(cluster)
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(string(text), `"rayStartParams":{}`))
	}
}

func TestAutoscalerGetsAListOfGroupsEvenIfThereAreNone(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "true", fixture.Autoscaler(""))
	job.Spec.RayClusterSpec.WorkerGroupSpecs = nil
	text, err := json.Marshal(JobBuilder{Job: job, Config: config.Default()}.Cluster())
	require.NoError(t, err)
	assert.Contains(t, string(text), `"workerGroupSpecs":[]`)
}

func TestHashIgnoresWhatTheTagSaysOfTheAutoscaler(t *testing.T) {
	hash := func(version rayv1.AutoscalerVersion) string {
		b := builder(fixture.Autoscaler(version), func(c *rayv1.RayCluster) { c.Spec.RayVersion = "" })
		return b.SpecHash(rayspec.Head(&b.Cluster.Spec))
	}
	assert.Equal(t, hash(rayv1.AutoscalerV1), hash(""), "running pods were stamped as v1")
}

func TestInitContainersAreSizedAsRayIs(t *testing.T) {
	pod := workerPod(builder(fixture.TLS, fixture.Autoscaler(rayv1.AutoscalerV1), func(c *rayv1.RayCluster) {
		fixture.WorkerContainer(c).Resources.Limits["nvidia.com/gpu"] = fixture.WorkerContainer(c).Resources.Limits["cpu"]
	}))
	require.Len(t, pod.Spec.InitContainers, 2)
	for _, container := range pod.Spec.InitContainers {
		assert.Equal(t, fixture.WorkerContainer(fixture.Cluster()).Resources, container.Resources)
	}
}

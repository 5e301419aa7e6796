package plugin

import (
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/test/fixture"
)

const teamImage = "example.com/ml/ray:7"

func defaultsOf(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: teamdefaults.ConfigMapName},
		Data:       map[string]string{teamdefaults.Key: text},
	}
}

func everyDefault(t *testing.T) *corev1.ConfigMap {
	text, err := os.ReadFile("../teamdefaults/testdata/defaults.yaml")
	require.NoError(t, err)
	return defaultsOf(string(text))
}

// madeInTeam gives the manifest that a command line prints under every default, and what it says besides.
func madeInTeam[T any](t *testing.T, stdin, line string) (*T, string) {
	t.Helper()
	result := runWith(t, kubernetes(t, everyDefault(t)), stdin, line)
	require.NoError(t, result.err, line)
	object := new(T)
	require.NoError(t, yaml.Unmarshal([]byte(result.out), object))
	return object, result.said
}

func clusterInTeam(t *testing.T, flags string) *rayv1.RayCluster {
	t.Helper()
	cluster, _ := madeInTeam[rayv1.RayCluster](t, "", "create cluster c --dry-run "+flags)
	return cluster
}

func TestCreateClusterUsesTheTeamsDefaultsAndSaysSo(t *testing.T) {
	cluster, said := madeInTeam[rayv1.RayCluster](t, "", "create cluster c --dry-run --worker-memory=8Gi")

	assert.Contains(t, said, "Using the team's defaults: image="+teamImage+", rayVersion=2.54.0, head.cpu=1, "+
		"head.memory=2Gi, worker.cpu=0.5, worker.gpu=1, serviceAccount=ray, volume=data, tls=true, auth=true, "+
		"queue=ml, idleTimeoutSeconds=3600 (--no-defaults ignores them)\n")
	assert.Contains(t, said, "the cluster is deleted after 1h0m0s of idle time")
	worker := fixture.WorkerContainer(cluster)
	assert.Equal(t, teamImage, worker.Image)
	assert.Equal(t, "500m", worker.Resources.Limits.Cpu().String())
	assert.Equal(t, "8Gi", worker.Resources.Limits.Memory().String())
	assert.Equal(t, "/data", worker.VolumeMounts[0].MountPath)
	assert.True(t, rayspec.TLSEnabled(&cluster.Spec))
	assert.Equal(t, new(int32(math.MaxInt32)), fixture.Workers(cluster).MaxReplicas)
}

func TestFlagsTurnEachDefaultOff(t *testing.T) {
	plain, _ := dryRun(t, "", "--namespace=ns")

	assert.Equal(t, plain, clusterInTeam(t, "--no-defaults"))
	assert.Equal(t, plain, clusterInTeam(t, "--image=rayproject/ray:2.54.0 --service-account= --tls=false --auth=false "+
		"--head-cpu=2 --head-memory=4Gi --worker-cpu=2 --worker-memory=4Gi --worker-gpu=0 "+
		"--idle-timeout=0 --queue= --no-default-volumes"))

	const file = `{service-account: "", tls: false, auth: false, ray-version: 2.54.0, image: rayproject/ray:2.54.0,
  head: {cpu: 2, memory: 4Gi}, worker-groups: [{cpu: 2, memory: 4Gi, gpu: 0}]}`
	const line = "create cluster c --dry-run --file=- --idle-timeout=0 --queue= --no-default-volumes"
	fromFile, said := madeInTeam[rayv1.RayCluster](t, file, line)
	assert.Equal(t, plain, fromFile)
	assert.Empty(t, said)
}

func TestFlagsReplaceDefaults(t *testing.T) {
	cluster := clusterInTeam(t, "--queue=urgent --idle-timeout=5m --service-account=own --no-cpu-limits")

	assert.Equal(t, "urgent", cluster.Labels[rayspec.KueueQueueLabel])
	assert.Equal(t, 5*time.Minute, cluster.Spec.IdlePolicy.After.Duration)
	assert.Equal(t, rayv1.IdleDelete, cluster.Spec.IdlePolicy.Action)
	assert.Equal(t, "own", fixture.Workers(cluster).Template.Spec.ServiceAccountName)
	assert.NotContains(t, fixture.HeadContainer(cluster).Resources.Limits, corev1.ResourceCPU)
}

func TestTheTeamsImageAndVersionGoTogether(t *testing.T) {
	for flags, want := range map[string][]string{
		"--ray-version=2.54.0":          {teamImage, "2.54.0"},
		"--ray-version=2.55.0":          {"rayproject/ray:2.55.0", "2.55.0"},
		"--image=rayproject/ray:2.53.0": {"rayproject/ray:2.53.0", "2.53.0"},
	} {
		cluster := clusterInTeam(t, flags)
		assert.Equal(t, want, []string{fixture.HeadContainer(cluster).Image, cluster.Spec.RayVersion}, flags)
	}
}

func TestAnAutoscalingClusterInATeamIsBounded(t *testing.T) {
	cluster, said := madeInTeam[rayv1.RayCluster](t, "", "create cluster c --dry-run --autoscaler=v2 --worker-replicas=3")
	assert.Equal(t, new(int32(3)), fixture.Workers(cluster).MaxReplicas)
	assert.Empty(t, cluster.Labels)
	assert.Contains(t, said, "maxReplicas=3")
	assert.Contains(t, said, "is not in the team's queue ml")

	cluster = clusterInTeam(t, "--autoscaler=v2 --worker-max-replicas=7")
	assert.Equal(t, new(int32(7)), fixture.Workers(cluster).MaxReplicas)
}

func TestCreateWorkerGroupUsesTheTeamsDefaultsButTheHeadsImage(t *testing.T) {
	api := kubernetes(t, everyDefault(t), fixture.Cluster(fixture.Autoscaler(rayv1.AutoscalerV2)))
	before := storedCluster(t, api)

	result := runWith(t, api, "", "create workergroup more -c c --worker-cpu=4")
	require.NoError(t, result.err)
	require.NoError(t, runWith(t, api, "", "create workergroup plain -c c --no-defaults").err)

	assert.Equal(t, "Using the team's defaults: worker.memory=3Gi, worker.gpu=1, serviceAccount=ray, volume=data, "+
		"maxReplicas=1 (--no-defaults ignores them)\n", result.said)
	spec := storedCluster(t, api).Spec
	added := spec.WorkerGroupSpecs[1].Template.Spec
	assert.Equal(t, fixture.Image, added.Containers[0].Image)
	assert.Equal(t, "ray", added.ServiceAccountName)
	assert.Equal(t, new(int32(10)), spec.WorkerGroupSpecs[2].MaxReplicas)
	spec.WorkerGroupSpecs = spec.WorkerGroupSpecs[:1]
	assert.Equal(t, before.Spec, spec, "the rest of a running cluster takes no default")
}

func TestSubmitUsesTheTeamsDefaults(t *testing.T) {
	const file = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j}, spec: {submissionMode: InteractiveMode, OWN
  rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: ray}]}}}}}}`
	type limits struct {
		shutdown bool
		ttl      int32
		deadline *int32
		queue    string
	}
	day := new(int32(86400))

	for _, test := range []struct {
		flags string
		own   string
		want  limits
	}{
		{want: limits{shutdown: true, ttl: 600, deadline: day, queue: "ml"}},
		{flags: "-c c", want: limits{deadline: day}},
		{flags: "--autoscaler=v2", want: limits{shutdown: true, ttl: 600, deadline: day}},
		{flags: "--keep-cluster --active-deadline-seconds=0"},
		{flags: "--no-defaults --queue=own", want: limits{shutdown: true, queue: "own"}},
		{
			flags: "--ttl-seconds-after-finished=0 --active-deadline-seconds=9 --queue=",
			want:  limits{shutdown: true, deadline: new(int32(9))},
		},
		{flags: "-f -", want: limits{shutdown: true, ttl: 600, deadline: day, queue: "ml"}},
		{flags: "-f -", own: "shutdownAfterJobFinishes: false, activeDeadlineSeconds: 5,", want: limits{deadline: new(int32(5))}},
	} {
		stdin := strings.Replace(file, "OWN", test.own, 1)
		job, _ := madeInTeam[rayv1.RayJob](t, stdin, "job submit --dry-run "+test.flags+" -- true")

		got := limits{
			shutdown: job.Spec.ShutdownAfterJobFinishes,
			ttl:      job.Spec.TTLSecondsAfterFinished,
			deadline: job.Spec.ActiveDeadlineSeconds,
			queue:    job.Labels[rayspec.KueueQueueLabel],
		}
		assert.Equal(t, test.want, got, test.flags+test.own)
		if spec := job.Spec.RayClusterSpec; spec != nil && !strings.Contains(test.flags, "--no-defaults") {
			assert.Equal(t, teamImage, rayspec.Head(spec).RayContainer().Image)
			assert.Nil(t, spec.IdlePolicy)
		}
	}
}

func TestFlagsThatCannotHoldAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"job submit --dry-run -c c --queue=a -- true":               "leave it out for an existing cluster",
		"job submit --dry-run --keep-cluster --queue=a -- true":     "a job whose cluster is shut down",
		"job submit --dry-run --active-deadline-seconds=-1 -- true": "spec.activeDeadlineSeconds",
		"create cluster c --dry-run --idle-timeout=-1s":             "--idle-timeout is negative",
		"create cluster c --dry-run --queue=a/b":                    "metadata.labels",
	} {
		assert.ErrorContains(t, runWith(t, kubernetes(t), "", line).err, want)
	}
}

func TestFaultyDefaults(t *testing.T) {
	api := kubernetes(t, defaultsOf("head: {memory: 2GB}"), fixture.Cluster())
	for _, line := range []string{"create cluster d", "create cluster d --dry-run", "create workergroup g -c c", "job submit true"} {
		assert.ErrorContains(t, runWith(t, api, "", line).err, `ray-defaults in namespace ns): head.memory "2GB"`, line)
	}
	assert.NoError(t, runWith(t, api, "", "create cluster d --no-defaults").err)

	result := runWith(t, kubernetes(t, defaultsOf("colour: red")), "", "create cluster d")
	require.NoError(t, result.err)
	assert.Contains(t, result.said, `unknown field "colour" is ignored`)
}

func TestDryRunDoesWithoutAKubernetesThatDoesNotAnswer(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		<-request.Context().Done()
	}))
	defer silent.Close()

	const line = "create cluster c --dry-run --annotations=heliostat.ray.io/owner=bob --server="
	code, out, said := offline(t, "", strings.Fields(line+silent.URL)...)

	require.Zero(t, code, said)
	assert.Contains(t, out, "kind: RayCluster")
	assert.NotContains(t, out, "owner", "somebody else may apply the manifest")
	assert.Contains(t, said, "Kubernetes was not reached")
}

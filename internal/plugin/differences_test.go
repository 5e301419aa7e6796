package plugin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// dryRun gives the cluster that `create cluster` would make, and what it says besides.
func dryRun(t *testing.T, stdin, flags string) (*rayv1.RayCluster, string) {
	code, out, warnings := offline(t, stdin, strings.Fields("create cluster c --dry-run "+flags)...)
	require.Zero(t, code, warnings)
	cluster := &rayv1.RayCluster{}
	require.NoError(t, yaml.Unmarshal([]byte(out), cluster))
	return cluster, warnings
}

func TestCPULimits(t *testing.T) {
	cluster, warnings := dryRun(t, "", "")
	assert.Equal(t, "2", fixture.HeadContainer(cluster).Resources.Limits.Cpu().String())
	assert.Empty(t, warnings)

	_, warnings = dryRun(t, "", "--worker-cpu=500m")
	assert.Contains(t, warnings, "use --no-cpu-limits")

	cluster, warnings = dryRun(t, "", "--worker-cpu=500m --no-cpu-limits")
	assert.Empty(t, warnings)
	for _, container := range []*corev1.Container{fixture.HeadContainer(cluster), fixture.WorkerContainer(cluster)} {
		assert.NotContains(t, container.Resources.Limits, corev1.ResourceCPU)
		assert.Contains(t, container.Resources.Limits, corev1.ResourceMemory)
		assert.Contains(t, container.Resources.Requests, corev1.ResourceCPU)
	}
}

func TestUnnamedGroupKeepsItsNameWithAWarning(t *testing.T) {
	cluster, warnings := dryRun(t, "worker-groups: [{name: a}, {replicas: 2}]", "--file=-")
	assert.Equal(t, "worker-group-1", cluster.Spec.WorkerGroupSpecs[1].GroupName)
	assert.Contains(t, warnings, "worker-groups[1] is called worker-group-1")
}

func TestFlagsBesideAJobFileAreIgnoredWithAWarning(t *testing.T) {
	const job = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j},
  spec: {submissionMode: InteractiveMode, rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: mine}]}}}}}}`
	code, out, warnings := offline(t, job, strings.Fields("job submit -f - --image=other --dry-run -- true")...)

	require.Zero(t, code, warnings)
	assert.Contains(t, out, "image: mine")
	assert.Contains(t, warnings, "--image is ignored")
}

func TestEveryGroupHasTheKeyRayStartParams(t *testing.T) {
	for _, line := range []string{"create cluster c --dry-run", "job submit --dry-run -- true"} {
		_, out, _ := offline(t, "", strings.Fields(line)...)
		assert.Equal(t, 2, strings.Count(out, "rayStartParams: {}"), line)
	}

	api := kubernetes(t, fixture.Cluster(func(c *rayv1.RayCluster) { fixture.Workers(c).RayStartParams = map[string]string{} }))
	_, err := online(t, api, "create workergroup more -c c")
	require.NoError(t, err)
	groups := storedCluster(t, api).Spec.WorkerGroupSpecs
	assert.NotNil(t, groups[0].RayStartParams)
	assert.NotNil(t, groups[1].RayStartParams)
}

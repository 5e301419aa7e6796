package integration

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/driver"
)

// helmRelease is a release of one chart, in a namespace of its own.
type helmRelease struct {
	*driver.Driver
	chart string
	name  string
}

func newHelmRelease(t *testing.T, chart, name string) helmRelease {
	return helmRelease{Driver: driver.New(t, admin, time.Minute, nil), chart: chart, name: name}
}

// upgrade installs or upgrades the release, and gives the chart's notes.
func (r helmRelease) upgrade(values string, flags ...string) string {
	r.T.Helper()
	tools, err := exec.Command("../../hack/toolset.sh", "helm").Output()
	require.NoError(r.T, err)
	args := []string{
		"upgrade", "--install", r.name, "../../charts/" + r.chart, "--namespace", r.Namespace,
		"--kubeconfig", kubeconfig(r.T), "--values=-", "--reset-values",
	}
	command := exec.Command(filepath.Join(strings.TrimSpace(string(tools)), "helm"), append(args, flags...)...)
	command.Stdin = strings.NewReader(values)
	out, err := command.CombinedOutput()
	require.NoError(r.T, err, string(out))
	return string(out)
}

// withinNamespace keeps the operator's chart from what other tests share, and from the name by which they find operators.
const withinNamespace = "--set=singleNamespaceInstall=true,crds.manage=never,nameOverride=operator"

func (r helmRelease) operatorPod(deployment string) corev1.PodSpec {
	r.T.Helper()
	found := &appsv1.Deployment{}
	require.NoError(r.T, r.Get(deployment, found))
	return found.Spec.Template.Spec
}

func (r helmRelease) cluster() *rayv1.RayCluster {
	r.T.Helper()
	found := &rayv1.RayCluster{}
	require.NoError(r.T, r.Get(r.name+"-kuberay", found))
	return found
}

func TestOperatorChartKeepsTheNamesThatKubeRaysGave(t *testing.T) {
	t.Parallel()
	const unnamed = `{fullnameOverride: "", serviceAccount: {create: false, name: ""}}`

	takenOver := newHelmRelease(t, "heliostat-operator", "ray-operator")
	takenOver.upgrade(`{fullnameOverride: ray-operator, serviceAccount: {create: false, name: default}}`, withinNamespace)
	assert.Contains(t, takenOver.upgrade(unnamed, withinNamespace), "runs as the account default")
	assert.Equal(t, "default", takenOver.operatorPod("ray-operator").ServiceAccountName)

	t.Log("any other release has the names of this chart's first release")
	const long = "ray-operator-operator"
	ours := newHelmRelease(t, "heliostat-operator", "ray-operator")
	for range 2 {
		ours.upgrade(unnamed, withinNamespace)
		assert.Equal(t, long, ours.operatorPod(long).ServiceAccountName)
	}
}

func TestOperatorChartReplacesAMirrorOfKubeRaysImage(t *testing.T) {
	t.Parallel()
	const mirror = "image: {repository: mirror.example.test/ray-operator, tag: v1.7.0}\n"
	const ours = "heliostatImage: example.test/ours\n"
	for values, want := range map[string]string{
		mirror + ours:                   "example.test/ours:0.1.0",
		ours + "image: {tag: 0.2.0}":    "example.test/ours:0.2.0",
		"image: {repository: a.test/b}": "a.test/b:0.1.0",
		ours + "image: {repository: a.test/heliostat, tag: 0.2.0}": "a.test/heliostat:0.2.0",
	} {
		out, err := helmTemplate(t, "heliostat-operator", values+"\ncrds: {manage: never}")
		require.NoError(t, err, out)
		assert.Contains(t, out, `image: "`+want+`"`, values)
	}

	r := newHelmRelease(t, "heliostat-operator", "r")
	notes := r.upgrade(mirror+"rbacEnable: false", withinNamespace)
	assert.Contains(t, notes, "looks like KubeRay's image")
	assert.Contains(t, notes, "kubectl ray migrate check")

	notes = r.upgrade(mirror+ours+"watchNamespace: ["+r.Namespace+"]", "--set=crds.manage=never,nameOverride=operator", "--dry-run=client")
	assert.NotContains(t, notes, "looks like KubeRay's image")
	assert.Contains(t, notes, "has a Role in each of those namespaces")
}

func TestClusterChartWithKubeRaysHabits(t *testing.T) {
	t.Parallel()
	r := newHelmRelease(t, "ray-cluster", "r")
	notes := r.upgrade(`
fullnameOverride: r-kuberay
nameOverride: mine
worker: {maxReplicas: 0}
additionalWorkerGroups:
  parked: {maxReplicas: 0}
  smallGroup:
    disabled: false
    sidecarContainers: [{name: logs, image: logs, volumeMounts: [{name: log-volume, mountPath: /logs}]}]
  tpu: {resources: {limits: {google.com/tpu: 4}}}
`)
	assert.Contains(t, notes, "the group parked has maxReplicas 0")
	assert.Contains(t, notes, "smallGroup has no maximum")
	assert.Contains(t, notes, "will skip the group tpu")
	assert.Equal(t, 3, strings.Count(notes, "Warning"), notes)

	cluster := r.cluster()
	assert.Empty(t, validate.Cluster(cluster, config.Default()).Faults)
	groups := cluster.Spec.WorkerGroupSpecs
	assert.Equal(t, []int32{2147483647, 0}, []int32{*groups[0].MaxReplicas, *groups[1].MaxReplicas})
	small := groups[2].Template.Spec
	assert.Equal(t, groups[0].Template.Spec.Volumes, small.Volumes)
	assert.Equal(t, groups[0].Template.Spec.Containers[0].VolumeMounts, small.Containers[0].VolumeMounts)

	r.upgrade("additionalWorkerGroups: {smallGroup: {disabled: false}}")
	assert.Empty(t, r.cluster().Spec.WorkerGroupSpecs[1].Template.Spec.Volumes, "a group that mounts nothing stays as it was")
}

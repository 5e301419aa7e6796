package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/gitops"
)

const (
	podInGit = `template: {spec: {containers: [{name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: 1}}}]}}`
	cpuGroup = `{groupName: cpu, maxReplicas: 10, labels: {zone: a}, ` + podInGit + `}`
	gpuGroup = `{groupName: gpu, maxReplicas: 2, ` + podInGit + `}`
	// editedCPUGroup has another limit, and no labels.
	editedCPUGroup = `{groupName: cpu, maxReplicas: 20, ` + podInGit + `}`
)

// inGit is the manifest of the object "c", whose cluster is autoscaled and has those groups.
func (h *harness) inGit(kind string, groups ...string) *unstructured.Unstructured {
	const cluster = `{enableInTreeAutoscaling: true, headGroupSpec: {%s}, workerGroupSpecs: [%s]}`
	spec := fmt.Sprintf(cluster, podInGit, strings.Join(groups, ", "))
	switch kind {
	case rayv1.KindRayJob:
		spec = `{entrypoint: "true", suspend: true, shutdownAfterJobFinishes: true, rayClusterSpec: ` + spec + `}`
	case rayv1.KindRayService:
		spec = `{suspend: true, rayClusterConfig: ` + spec + `}`
	}

	const manifest = `{apiVersion: ray.io/v1, kind: %s, metadata: {name: c, namespace: %s}, spec: %s}`
	return parse(h.T, fmt.Sprintf(manifest, kind, h.Namespace, spec))
}

func (h *harness) sync(manifest *unstructured.Unstructured) (drifted bool) {
	h.T.Helper()
	drifted, err := gitops.Sync(h.T.Context(), admin, manifest)
	require.NoError(h.T, err)
	return drifted
}

// autoscale sends the patch that Ray's autoscaler does.
func (h *harness) autoscale(group, replicas int) {
	h.T.Helper()
	const operations = `[{"op": "replace", "path": "/spec/workerGroupSpecs/%[1]d/replicas", "value": %[2]d},
		{"op": "replace", "path": "/spec/workerGroupSpecs/%[1]d/scaleStrategy", "value": {"workersToDelete": ["idle"]}}]`
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, operations, group, replicas))
	require.NoError(h.T, admin.Patch(h.T.Context(), h.Cluster(), patch, client.FieldOwner("python-requests")))
}

// assertOnlyEditedGroupIsLeft checks that Git's edits have arrived, and that the autoscaler's have stayed.
func (h *harness) assertOnlyEditedGroupIsLeft() {
	h.T.Helper()
	groups := h.Cluster().Spec.WorkerGroupSpecs
	require.Len(h.T, groups, 1)
	assert.EqualValues(h.T, 20, *groups[0].MaxReplicas)
	assert.Empty(h.T, groups[0].Labels)
	assert.EqualValues(h.T, 3, *groups[0].Replicas)
	assert.Equal(h.T, []string{"idle"}, groups[0].ScaleStrategy.WorkersToDelete)
}

func TestGitAndTheAutoscalerShareTheGroups(t *testing.T) {
	h := newHarness(t)
	manifest := h.inGit(rayv1.KindRayCluster, cpuGroup, gpuGroup)
	h.sync(manifest)
	h.autoscale(0, 3)
	h.autoscale(1, 1)
	assert.False(t, h.sync(manifest), "scaling counts as drift")

	t.Log("an apply that is not forced meets no conflict")
	text, err := manifest.MarshalJSON()
	require.NoError(t, err)
	h.kubectlApply(string(text), "--server-side", "--field-manager", gitops.Manager)

	assert.True(t, h.sync(h.inGit(rayv1.KindRayCluster, editedCPUGroup)))
	h.assertOnlyEditedGroupIsLeft()
}

func TestClientSideApplyResetsReplicasButDeletesNoWorker(t *testing.T) {
	h := start(t)
	manifest, err := h.inGit(rayv1.KindRayCluster, cpuGroup).MarshalJSON()
	require.NoError(t, err)
	h.kubectlApply(string(manifest))
	h.autoscale(0, 2)
	h.settle()
	pods := h.Pods(all)

	h.kubectlApply(string(manifest))
	assert.Zero(t, *h.Cluster().Spec.WorkerGroupSpecs[0].Replicas)
	h.assertUntouched(pods)
}

func TestClusterChartCanLeaveReplicasToTheAutoscaler(t *testing.T) {
	t.Parallel()
	cluster := rendered(t, "ray-cluster", `{head: {enableInTreeAutoscaling: true}, worker: {replicas: null}}`)
	assert.Contains(t, cluster[rayv1.KindRayCluster], "minReplicas:")
	assert.NotContains(t, cluster[rayv1.KindRayCluster], " replicas:")
}

// groupSchemas has, for each kind, the place of the worker groups in its CRD.
var groupSchemas = map[string]string{
	rayv1.KindRayCluster: "/spec/properties/workerGroupSpecs",
	rayv1.KindRayJob:     "/spec/properties/rayClusterSpec/properties/workerGroupSpecs",
	rayv1.KindRayService: "/spec/properties/rayClusterConfig/properties/workerGroupSpecs",
}

// setGroupListType changes a kind's CRD, and waits until the API server follows it.
func (h *harness) setGroupListType(kind, listType string) {
	keys := "null"
	if listType == "map" {
		keys = `["groupName"]`
	}
	const operations = `[{"op": "add", "path": "%[1]s/x-kubernetes-list-type", "value": %[2]q},
		{"op": "add", "path": "%[1]s/x-kubernetes-list-map-keys", "value": %[3]s}]`
	path := "/spec/versions/0/schema/openAPIV3Schema/properties" + groupSchemas[kind]
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, operations, path, listType, keys))

	crd := parse(h.T, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}`)
	crd.SetName(strings.ToLower(kind) + "s.ray.io")
	require.NoError(h.T, admin.Patch(context.Background(), crd, patch))

	h.Eventually(func(t *assert.CollectT) {
		trial := h.inGit(kind, cpuGroup)
		trial.SetName("trial")
		require.NoError(t, admin.Create(context.Background(), trial, client.DryRunAll))
		keyed := strings.Contains(trial.GetManagedFields()[0].FieldsV1.String(), "f:groupName")
		assert.Equal(t, listType == "map", keyed)
	})
}

func TestGroupsAppliedUnderEarlierCRDsCanStillBeRemoved(t *testing.T) {
	h := newSerialHarness(t)
	for kind := range groupSchemas {
		func() {
			h.setGroupListType(kind, "atomic")
			defer h.setGroupListType(kind, "map")
			h.sync(h.inGit(kind, cpuGroup, gpuGroup))
			if kind == rayv1.KindRayCluster {
				h.autoscale(0, 3)
			}
		}()
	}

	h.startOperator()
	for kind := range groupSchemas {
		h.Eventually(func(t *assert.CollectT) {
			assert.Contains(t, fmt.Sprint(h.stored(kind, "c").GetManagedFields()), "f:groupName")
		})
		assert.False(t, h.sync(h.inGit(kind, cpuGroup, gpuGroup)), kind)

		h.sync(h.inGit(kind, editedCPUGroup))
		spec := fmt.Sprint(h.stored(kind, "c").Object["spec"])
		assert.NotContains(t, spec, "gpu", kind)
		assert.NotContains(t, spec, "zone", kind)
	}
	h.assertOnlyEditedGroupIsLeft()
}

// KubeRay's CRDs, like ray.io/v1alpha1, accept a list that cannot be keyed.
func TestStoredGroupsOfOneNameCanBeCorrected(t *testing.T) {
	h := start(t)
	stored := h.inGit(rayv1.KindRayCluster, cpuGroup, cpuGroup)
	stored.SetAPIVersion("ray.io/v1alpha1")
	h.Create(stored)
	h.AwaitCondition(rayv1.ConditionStalled, metav1.ConditionTrue, "groupName")

	h.sync(h.inGit(rayv1.KindRayCluster, cpuGroup, gpuGroup))
	h.settle()
	assert.Len(t, h.Cluster().Spec.WorkerGroupSpecs, 2)
}

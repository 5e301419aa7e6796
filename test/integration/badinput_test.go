package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fixture"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func TestSchemaRefusesAtApplyTime(t *testing.T) {
	t.Parallel()
	named := fixture.Named
	groups := func(names ...string) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			for _, name := range names {
				c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group(name, 0))
			}
		}
	}
	var many []string
	for i := range 255 {
		many = append(many, strings.Repeat("g", 60)+string(rune('a'+i/26))+string(rune('a'+i%26)))
	}
	for name, test := range map[string]struct {
		edit    fixture.Edit
		refusal string
	}{
		"longest name":     {named(strings.Repeat("a", 53)), ""},
		"long name":        {named(strings.Repeat("a", 54)), "at most 53 characters"},
		"digit first":      {named("1a"), "start with a letter"},
		"dotted name":      {named("a.b"), "metadata.name"},
		"odd group names":  {groups("GPU", "a_b.c"), ""},
		"most groups":      {groups(many...), ""},
		"duplicate groups": {groups("small"), "workerGroupSpecs[1]: Duplicate value"},
		"head's name":      {groups("headgroup"), "is the head's"},
		"no label":         {groups("a b"), "label value"},
		"both ingress spellings": {func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.IngressOptions = &rayv1.IngressOptions{}
			c.Spec.HeadGroupSpec.IngressConfig = &rayv1.IngressOptions{}
		}, "keep one"},
		"unknown manager": {func(c *rayv1.RayCluster) { c.Spec.ManagedBy = new("me") }, "managedBy must be"},
	} {
		cluster := fixture.Cluster(test.edit)
		cluster.Namespace = "default"
		err := admin.Create(t.Context(), cluster, client.DryRunAll)
		if test.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, test.refusal, name)
		}
	}
}

func TestSchemaStoresTheDefaultsThatRayIndexes(t *testing.T) {
	t.Parallel()
	cluster := parse(t, `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: c, namespace: default},
spec: {headGroupSpec: {template: {}}, workerGroupSpecs: [{groupName: g, template: {}}]}}`)
	require.NoError(t, admin.Create(t.Context(), cluster, client.DryRunAll))
	groups, _, _ := unstructured.NestedSlice(cluster.Object, "spec", "workerGroupSpecs")
	assert.Subset(t, groups[0], map[string]any{
		"replicas":    int64(0),
		"minReplicas": int64(0),
		"maxReplicas": int64(2147483647),
		"numOfHosts":  int64(1),
	})
}

func TestSchemaRefusesADurationThatCannotBeRead(t *testing.T) {
	t.Parallel()
	create := func(duration string) error {
		return admin.Create(t.Context(), parse(t, `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: c, namespace: default},
spec: {headGroupSpec: {template: {}}, tlsOptions: {duration: `+duration+`}}}`), client.DryRunAll)
	}
	assert.NoError(t, create("2160h0m0s"))
	assert.NoError(t, create("1.5h"))
	assert.ErrorContains(t, create("90d"), "no unit for days")
}

func TestCRDsFitClientSideApply(t *testing.T) {
	paths, _ := filepath.Glob("../../config/crd/*")
	require.Len(t, paths, 5)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		compact, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		assert.Less(t, len(compact), 255<<10, path)
	}
}

func TestExamplesAreValid(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../examples/*.yaml")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			object := parse(t, document)
			object.SetNamespace("default")
			strict := client.FieldValidation(metav1.FieldValidationStrict)
			require.NoError(t, admin.Create(t.Context(), object, client.DryRunAll, strict), path)
			stored, err := object.MarshalJSON()
			require.NoError(t, err)

			typed := manifest.New(object.GetKind())
			if typed == nil {
				continue
			}
			require.NoError(t, json.Unmarshal(stored, typed))
			found := validate.Object(typed, config.Default())
			assert.Empty(t, found.Faults, path)
			if object.GetKind() == rayv1.KindRayCluster {
				assert.Empty(t, found.Warnings, path)
			}
		}
	}
}

func TestBadEditCostsNoPodAndOtherGroupsStillHeal(t *testing.T) {
	h := startReady(t, func(c *rayv1.RayCluster) {
		c.Finalizers = []string{rayv1.FinalizerRedisCleanup}
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("sound", 1))
	}, fixture.Recreate)
	pods := h.Pods(all)
	h.Edit(func(c *rayv1.RayCluster) {
		group := fixture.Workers(c)
		group.GroupName = "renamed"
		group.MinReplicas = new(int32(11))
		group.Resources = map[string]string{"CPU": "lots"}
	})
	h.AwaitCondition(rayv1.ConditionSpecInvalid, metav1.ConditionTrue,
		"spec.workerGroupSpecs[0].minReplicas", "spec.workerGroupSpecs[0].resources[CPU]")
	h.AwaitEvent("InvalidRayClusterSpec")
	h.assertUntouched(pods)

	sound := h.Pods(worker)[1]
	require.Equal(t, "sound", sound.Labels[rayv1.LabelGroup])
	h.kill(sound, "Error", 1)
	h.AwaitPods(worker, 2, sound)

	h.Delete(h.Cluster())
	h.AwaitGone("c", &rayv1.RayCluster{})
}

func TestUndecodableObjectsStopNoOther(t *testing.T) {
	h := newHarness(t)
	damaged := func(kind, name, spec string) {
		h.Create(parse(t, `{apiVersion: ray.io/v1alpha1, kind: `+kind+`, metadata: {name: `+name+`}, spec: `+spec+`}`))
	}
	damaged("RayCluster", "listed", `{headGroupSpec: {template: {}}, workerGroupSpecs: [{groupName: g, replicas: three}]}`)
	damaged("RayJob", "job", `{entrypoint: [1]}`)
	damaged("RayService", "service", `{suspend: maybe}`)
	h.startOperator()
	h.CreateCluster()
	h.settle()
	damaged("RayCluster", "watched", `{headGroupSpec: {template: {spec: {overhead: {cpu: lots}}}}}`)
	h.Edit(fixture.Replicas(2))
	h.settle()

	for name, fault := range map[string]string{"listed": "replicas", "watched": "quantities"} {
		h.Name = name
		h.AwaitCondition(rayv1.ConditionSpecInvalid, metav1.ConditionTrue, "cannot be read", fault)
	}
}

func TestV1alpha1ClusterRuns(t *testing.T) {
	h := start(t)
	template := `{spec: {containers: [{name: ray, image: ray}]}}`
	h.Create(parse(t, `{apiVersion: ray.io/v1alpha1, kind: RayCluster, metadata: {name: c},
spec: {headGroupSpec: {template: `+template+`}, workerGroupSpecs: [{groupName: g, replicas: 1, template: `+template+`}]}}`))
	h.settle()
	assert.Len(t, h.Pods(worker), 1)
}

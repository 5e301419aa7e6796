package integration

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fixture"
)

const workloadGroup, standInGroup = "scheduling.k8s.io", "scheduling.example.test"

// The API server lets no CRD into a built-in group, so the workload API's stand-in has another.
func init() {
	desired.WorkloadKind.Group, desired.WorkloadGroupKind.Group = standInGroup, standInGroup
	for i := range desired.GangKinds[config.WorkloadAPI] {
		desired.GangKinds[config.WorkloadAPI][i].Group = standInGroup
	}
}

// startWithScheduler has the API server refuse any field that the scheduler's CRD lacks.
func startWithScheduler(t *testing.T, scheduler string) *harness {
	h := newHarness(t)
	h.config.BatchScheduler = scheduler
	if scheduler == config.WorkloadAPI {
		h.config.BatchScheduler, h.config.Gates = "", config.Gates{config.GateWorkloadAPI: true}
	}
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet && strings.HasPrefix(request.URL.Path, "/apis/scheduling.") {
			request.URL.RawQuery = "fieldValidation=Strict"
		}
		return next.RoundTrip(request)
	})
	h.startOperator()
	return h
}

func (h *harness) installScheduler() {
	for _, kind := range desired.GangKinds[h.config.GangScheduler()] {
		text, err := os.ReadFile("../schedulers/crds/" + strings.Replace(kind.Group, standInGroup, workloadGroup, 1) + "_" + strings.ToLower(kind.Kind) + "s.yaml")
		require.NoError(h.T, err)
		crd := parse(h.T, strings.ReplaceAll(string(text), workloadGroup, standInGroup))
		if kind.Group == standInGroup {
			dropRules(crd.Object) // those of a built-in type cost more than a CRD may
		}
		require.NoError(h.T, client.IgnoreAlreadyExists(admin.Create(h.T.Context(), crd)))
	}
}

func dropRules(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		delete(schema, "x-kubernetes-validations")
		dropRules(slices.Collect(maps.Values(schema)))
	case []any:
		for _, item := range schema {
			dropRules(item)
		}
	}
}

func (h *harness) awaitField(kind schema.GroupVersionKind, name, path string, want any) (object *unstructured.Unstructured) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		object = optional.ObjectOf(kind)
		require.NoError(t, h.Get(name, object))
		got, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
		assert.EqualValues(t, want, got)
	})
	return object
}

func TestVolcano(t *testing.T) {
	h := startWithScheduler(t, config.Volcano)
	h.CreateCluster(fixture.Label("volcano.sh/queue-name", "q"), fixture.Label("ray.io/priority-class-name", "high"),
		fixture.Label("volcano.sh/network-topology-mode", "hard"), fixture.Label(desired.VolcanoHighestTier, "2"))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "is not installed")
	assert.Empty(t, h.Pods(all))
	h.installScheduler()
	pod := h.AwaitPods(worker, 1)[0]
	assert.Equal(t, []string{"volcano", "ray-c-pg", "q"}, []string{pod.Spec.SchedulerName, pod.Annotations["scheduling.k8s.io/group-name"], pod.Labels["volcano.sh/queue-name"]})
	h.awaitField(desired.VolcanoGroupKind, "ray-c-pg", "spec.networkTopology.highestTierAllowed", 2)
	h.Edit(fixture.Replicas(3))
	group := h.awaitField(desired.VolcanoGroupKind, "ray-c-pg", "spec.minMember", 4)
	h.quiet()
	h.Edit(fixture.Suspend(true))
	h.AwaitGone("ray-c-pg", group)

	t.Log("a job owns its group, which has room for the submitter until the job ends")
	job := fixture.Job("", "true")
	h.Create(job)
	group = h.awaitField(desired.VolcanoGroupKind, "ray-j-pg", "spec.minResources.cpu", "700m")
	assert.True(t, metav1.IsControlledBy(group, job))
	h.AwaitStage("j", rayv1.JobInitializing)
	assert.Equal(t, "ray-j-pg", h.AwaitPods(head, 1)[0].Annotations["scheduling.k8s.io/group-name"])
	h.Update("j", job, func() { job.Spec.ActiveDeadlineSeconds = new(int32(1)) })
	h.awaitField(desired.VolcanoGroupKind, "ray-j-pg", "spec.minResources.cpu", "200m")
	h.Update("j", job, func() { job.Spec.ShutdownAfterJobFinishes = true })
	h.AwaitGone("ray-j-pg", group)
}

func TestSchedulerPlugins(t *testing.T) {
	h := startWithScheduler(t, config.SchedulerPlugins)
	h.installScheduler()
	h.Create(fixture.Service(func(s *rayv1.RayService) { s.Labels = map[string]string{rayv1.LabelGangScheduling: "true"} }))
	h.Name = h.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.PendingServiceStatus.RayClusterName != "" }).PendingServiceStatus.RayClusterName
	assert.Equal(t, h.Name, h.AwaitPods(head, 1)[0].Labels["scheduling.x-k8s.io/pod-group"])
	h.Edit(fixture.Replicas(2))
	group := h.awaitField(desired.PluginsGroupKind, h.Name, "spec.minMember", 3)
	assert.Nil(t, metav1.GetControllerOf(group))
	h.quiet()
	h.Edit(fixture.Suspend(true))
	h.AwaitGone(h.Name, group)
}

func TestWorkloadAPI(t *testing.T) {
	const size = "spec.schedulingPolicy.gang.minCount"
	h := startWithScheduler(t, config.WorkloadAPI)
	h.installScheduler()
	role := &rbacv1.Role{}
	h.Update("operator-rules", role, func() {
		for i, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, workloadGroup) {
				role.Rules[i].APIGroups = []string{standInGroup}
			}
		}
	})
	h.CreateCluster(fixture.Label(rayv1.LabelGangScheduling, "True"))
	first := h.awaitField(desired.WorkloadGroupKind, "c-cluster", size, 2)
	h.Update("c-cluster", first, func() { first.SetFinalizers([]string{"scheduling.k8s.io/podgroup-protection"}) })
	h.Edit(fixture.Replicas(2))
	assert.NotEqual(t, first.GetUID(), h.awaitField(desired.WorkloadGroupKind, "c-cluster", size, 3).GetUID())
	h.AwaitPods(worker, 2)
	workload := h.awaitField(desired.WorkloadKind, "c", "metadata.generation", 1)
	h.quiet()
	h.Edit(fixture.Autoscaler(""))
	h.AwaitGone("c", workload)
	h.AwaitGone("c-cluster", first)
}

package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// finalized is a kind that gets a finalizer.
type finalized struct {
	object     func() client.Object
	finalizer  string
	conditions func(*harness) []metav1.Condition
	// condition says why the finalizer cannot be added.
	condition string
}

var finalizedByResource = map[string]finalized{
	"rayjobs": {
		object:     func() client.Object { return fixture.Job(rayv1.HTTPMode, "true") },
		finalizer:  rayv1.FinalizerRayJob,
		conditions: (*harness).jobConditions,
		condition:  rayv1.ConditionComplete,
	},
	"rayservices": {
		object:     func() client.Object { return fixture.Service() },
		finalizer:  rayv1.FinalizerRayService,
		conditions: (*harness).serviceConditions,
		condition:  rayv1.ConditionDegraded,
	},
	"rayclusters": {
		object:     func() client.Object { return fixture.Cluster(fixture.Redis("redis:6379")) },
		finalizer:  rayv1.FinalizerRedisCleanup,
		conditions: func(h *harness) []metav1.Condition { return h.Cluster().Status.Conditions },
		condition:  rayv1.ConditionReady,
	},
}

// hindrancesToFinalizer lists what can happen to the patch of a finalizer. undo is a mutation that undoes it.
func hindrancesToFinalizer(undo mutation) map[string]hindrance {
	const cure = "let the operator change metadata.finalizers"
	return map[string]hindrance{
		"undone": changing(undo.and(stamping).on(admissionv1.Update), "metadata.finalizers"),
		"policy": {
			begin: func(h *harness, resource string) func() { return h.deny(resource, "this is frozen") },
			words: []string{"FailedToUpdateRay", "this is frozen", cure},
		},
		"webhook": {
			begin: func(h *harness, resource string) func() { return h.mutate(resource, refusingInNewWords).mend },
			words: []string{"FailedToUpdateRay", "is needed", cure},
		},
	}
}

func TestFinalizerThatCannotBeAddedBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for resource, kind := range finalizedByResource {
		for name, hindrance := range hindrancesToFinalizer(dropping("metadata", "finalizers")) {
			t.Run(resource+"/"+name, func(t *testing.T) {
				h := newHarness(t)
				conditions := func() []metav1.Condition { return kind.conditions(h) }
				object := kind.object()
				h.Create(object)
				mend := hindrance.begin(h, resource)
				h.startOperator()
				h.assertBacksOff(resource)
				h.awaitSaying(conditions, kind.condition, hindrance.words...)
				assert.Empty(t, h.namesOf("v1", "Pod"))

				mend()
				h.awaitPodCount(2)
				require.NoError(t, h.Get(object.GetName(), object))
				assert.Contains(t, object.GetFinalizers(), kind.finalizer)
				h.Eventually(func(t *assert.CollectT) {
					for _, condition := range conditions() {
						assert.NotContains(t, condition.Message, "metadata.finalizers")
					}
				})
			})
		}
	}
}

func TestFinalizerThatCannotBeRemovedBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for resource, kind := range finalizedByResource {
		for name, hindrance := range hindrancesToFinalizer(appending(kind.finalizer, "metadata", "finalizers")) {
			t.Run(resource+"/"+name, func(t *testing.T) {
				h := newHarness(t)
				conditions := func() []metav1.Condition { return kind.conditions(h) }
				object := kind.object()
				// An orphaning deletion needs no Redis clean-up. No garbage collector runs here, so the object stays.
				object.SetFinalizers([]string{kind.finalizer, metav1.FinalizerOrphanDependents})
				h.Create(object)
				require.NoError(t, admin.Delete(t.Context(), object))
				mend := hindrance.begin(h, resource)
				h.startOperator()
				h.assertBacksOff(resource)
				h.awaitSaying(conditions, rayv1.ConditionStalled, hindrance.words...)

				mend()
				h.awaitSaying(conditions, rayv1.ConditionStalled)
				require.NoError(t, h.Get(object.GetName(), object))
				assert.Equal(t, []string{metav1.FinalizerOrphanDependents}, object.GetFinalizers())
			})
		}
	}
}

func TestDeletedServiceSaysThatItsClusterKeepsAFinalizer(t *testing.T) {
	h := start(t)
	h.Create(fixture.Service(fixture.OnCluster(fixture.Redis("redis:6379"))))
	h.awaitPodCount(2)
	h.deny("jobs", "no clean-up")
	policy := h.mutate("rayclusters", refusingInNewWords)
	h.Delete(&rayv1.RayService{ObjectMeta: h.Meta("s")})
	h.awaitSaying(h.serviceConditions, rayv1.ConditionStalled, "FailedToUpdateRayCluster", "is needed")

	policy.mend()
	h.Eventually(func(t *assert.CollectT) { assert.Empty(t, h.namesOf("ray.io/v1", "RayService")) })
}

func TestRefusalOfAServicesFinalizerShowsNoCredential(t *testing.T) {
	const password = "correct-horse-battery"
	h := newHarness(t)
	service := fixture.Service()
	service.Spec.ServeConfigV2 = "applications: [{name: a, import_path: 'a:app', args: {password: " + password + "}}]"
	h.Create(service)
	h.deny("rayservices", password+" belongs in a Secret")
	h.startOperator()
	h.awaitSaying(h.serviceConditions, rayv1.ConditionDegraded, "belongs in a Secret")

	require.NoError(t, h.Get("s", service))
	assert.Equal(t, "FailedToUpdateRayService", service.Status.Reason)
	assert.NotContains(t, fmt.Sprint(service.Status), password)
}

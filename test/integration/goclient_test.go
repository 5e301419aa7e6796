package integration

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	rayapply "github.com/heliostat/heliostat/pkg/client/applyconfiguration/ray/v1"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned/fake"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// goBackend gives a clientset, and an empty namespace in which no operator runs.
type goBackend func(*testing.T) (versioned.Interface, string)

func onAPIServer(t *testing.T) (versioned.Interface, string) {
	clients, err := versioned.NewForConfig(adminREST)
	require.NoError(t, err)
	return clients, driver.New(t, admin, time.Minute, nil).Namespace
}

func onFake(*testing.T) (versioned.Interface, string) { return fake.NewClientset(), "ml" }

func onSimpleFake(*testing.T) (versioned.Interface, string) { return fake.NewSimpleClientset(), "ml" }

// The fakes pass the same tests as the API server. The simple one has no server-side apply.
var (
	allGoBackends      = map[string]goBackend{"server": onAPIServer, "fake": onFake, "simple fake": onSimpleFake}
	applyingGoBackends = map[string]goBackend{"server": onAPIServer, "fake": onFake}
)

func onEachBackend(t *testing.T, backends map[string]goBackend, test func(*testing.T, versioned.Interface, string)) {
	t.Parallel()
	for name, backend := range backends {
		t.Run(name, func(t *testing.T) {
			clients, namespace := backend(t)
			test(t, clients, namespace)
		})
	}
}

func TestGoClientEverydayCalls(t *testing.T) {
	onEachBackend(t, allGoBackends, func(t *testing.T, clients versioned.Interface, namespace string) {
		for name, kind := range goKinds(clients, namespace) {
			t.Run(name, kind.testEverydayCalls)
		}
	})
}

func TestGoClientApplies(t *testing.T) {
	onEachBackend(t, applyingGoBackends, func(t *testing.T, clients versioned.Interface, namespace string) {
		for name, kind := range goKinds(clients, namespace) {
			t.Run(name, kind.testApply)
		}
	})
}

func (k goKind[T, L, C]) testEverydayCalls(t *testing.T) {
	ctx := t.Context()
	events := k.watch(ctx, t)
	object := k.create(t, "a")
	assert.Equal(t, "a", k.next(t, events, watch.Added).GetName())
	k.startInformer(ctx, t)
	_, err := k.lister.Get("a")
	require.NoError(t, err)

	object.SetLabels(map[string]string{"team": "ml"})
	object, err = k.client.Update(ctx, object, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.Equal(t, "ml", k.next(t, events, watch.Modified).GetLabels()["team"])

	*k.observed(object) = 7
	_, err = k.client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 7, *k.observed(k.next(t, events, watch.Modified)))

	patch := []byte(`{"metadata": {"labels": {"team": "web"}}}`)
	_, err = k.client.Patch(ctx, "a", types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 7, *k.observed(k.next(t, events, watch.Modified)))
	assert.Len(t, k.list(ctx, t, "team=web"), 1)
	assert.Empty(t, k.list(ctx, t, "team=ml"))
	eventuallyCached(t, func(t *assert.CollectT) {
		cached, err := k.lister.Get("a")
		require.NoError(t, err)
		assert.Equal(t, "web", cached.GetLabels()["team"])
	})

	require.NoError(t, k.client.Delete(ctx, "a", metav1.DeleteOptions{}))
	k.next(t, events, watch.Deleted)
	_, err = k.client.Get(ctx, "a", metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), err)
	eventuallyCached(t, func(t *assert.CollectT) {
		_, err := k.lister.Get("a")
		assert.True(t, apierrors.IsNotFound(err), err)
	})
}

func (k goKind[T, L, C]) testApply(t *testing.T) {
	ctx := t.Context()
	first := metav1.ApplyOptions{FieldManager: "first"}
	second := metav1.ApplyOptions{FieldManager: "second"}
	spec, err := json.Marshal(k.content(t, k.example)["spec"])
	require.NoError(t, err)

	whole := k.configuration(t, "a", `{"metadata": {"finalizers": ["a.test/first"]}, "spec": `+string(spec)+`}`)
	_, err = k.client.Apply(ctx, whole, first)
	require.NoError(t, err)
	object, err := k.client.Apply(ctx, k.configuration(t, "a", `{"metadata": {"finalizers": ["a.test/second"]}}`), second)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"a.test/first", "a.test/second"}, object.GetFinalizers())

	extracted, err := k.extract(object, first.FieldManager)
	require.NoError(t, err)
	assert.Equal(t, k.content(t, whole)["metadata"], k.content(t, extracted)["metadata"])
	again, err := k.client.Apply(ctx, extracted, first)
	require.NoError(t, err)
	assert.Equal(t, k.content(t, object)["spec"], k.content(t, again)["spec"])

	status := k.configuration(t, "a", `{"status": {"observedGeneration": 7}}`)
	object, err = k.client.ApplyStatus(ctx, status, metav1.ApplyOptions{FieldManager: "status"})
	require.NoError(t, err)
	assert.EqualValues(t, 7, *k.observed(object))
}

func TestGoClientMergesWorkerGroupsByName(t *testing.T) {
	onEachBackend(t, applyingGoBackends, func(t *testing.T, clients versioned.Interface, namespace string) {
		clusters := clients.RayV1().RayClusters(namespace)
		pod := coreapply.PodTemplateSpec().WithSpec(coreapply.PodSpec().WithContainers(
			coreapply.Container().WithName("ray").WithImage(fixture.Image).
				WithPorts(coreapply.ContainerPort().WithContainerPort(8000))))
		apply := func(manager, group string, replicas int32) error {
			cluster := rayapply.RayCluster("c", namespace).WithSpec(rayapply.RayClusterSpec().
				WithHeadGroupSpec(rayapply.HeadGroupSpec().WithTemplate(pod)).
				WithWorkerGroupSpecs(rayapply.WorkerGroupSpec().WithGroupName(group).WithReplicas(replicas).WithTemplate(pod)))
			_, err := clusters.Apply(t.Context(), cluster, metav1.ApplyOptions{FieldManager: manager})
			return err
		}

		require.NoError(t, apply("first", "cpu", 1))
		require.NoError(t, apply("second", "gpu", 2))
		err := apply("second", "cpu", 3)
		assert.True(t, apierrors.IsConflict(err), err)

		oneField := rayapply.RayCluster("c", namespace).WithSpec(rayapply.RayClusterSpec().
			WithWorkerGroupSpecs(rayapply.WorkerGroupSpec().WithGroupName("cpu").WithReplicas(4)))
		cluster, err := clusters.Apply(t.Context(), oneField, metav1.ApplyOptions{FieldManager: "resizer", Force: true})
		require.NoError(t, err)
		replicas := map[string]int32{}
		for _, group := range cluster.Spec.WorkerGroupSpecs {
			replicas[group.GroupName] = *group.Replicas
			assert.Len(t, group.Template.Spec.Containers, 1)
		}
		assert.Equal(t, map[string]int32{"cpu": 4, "gpu": 2}, replicas)
	})
}

func TestGoClientScalesAPool(t *testing.T) {
	onEachBackend(t, allGoBackends, func(t *testing.T, clients versioned.Interface, namespace string) {
		ctx := t.Context()
		pools := clients.HeliostatV1alpha1().RayClusterPools(namespace)
		_, err := pools.GetScale(ctx, "p", metav1.GetOptions{})
		assert.True(t, apierrors.IsNotFound(err), err)

		pool := fixture.Pool(2)
		pool.Namespace = namespace
		pool, err = pools.Create(ctx, pool, metav1.CreateOptions{})
		require.NoError(t, err)
		pool.Status.Ready = 1
		_, err = pools.UpdateStatus(ctx, pool, metav1.UpdateOptions{})
		require.NoError(t, err)

		scale, err := pools.GetScale(ctx, "p", metav1.GetOptions{})
		require.NoError(t, err)
		assert.EqualValues(t, 2, scale.Spec.Replicas)
		assert.EqualValues(t, 1, scale.Status.Replicas)

		bare := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: "p", Namespace: namespace}}
		for size, wanted := range []*autoscalingv1.Scale{scale, bare} {
			wanted.Spec.Replicas = int32(size)
			stored, err := pools.UpdateScale(ctx, "p", wanted, metav1.UpdateOptions{})
			require.NoError(t, err)
			assert.EqualValues(t, size, stored.Spec.Replicas)

			pool, err = pools.Get(ctx, "p", metav1.GetOptions{})
			require.NoError(t, err)
			assert.EqualValues(t, size, pool.Spec.Size)
		}
	})
}

func (k goKind[T, L, C]) create(t *testing.T, name string) T {
	object := k.example.DeepCopyObject().(T)
	object.SetName(name)
	object.SetNamespace(k.namespace)
	created, err := k.client.Create(t.Context(), object, metav1.CreateOptions{})
	require.NoError(t, err)
	return created
}

// configuration gives an apply configuration that has the fields of a JSON object.
func (k goKind[T, L, C]) configuration(t *testing.T, name, fields string) C {
	configuration := k.configure(name, k.namespace)
	require.NoError(t, json.Unmarshal([]byte(fields), configuration))
	return configuration
}

func (k goKind[T, L, C]) content(t *testing.T, object any) map[string]any {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	require.NoError(t, err)
	return content
}

func (k goKind[T, L, C]) list(ctx context.Context, t *testing.T, selector string) []runtime.Object {
	list, err := k.client.List(ctx, metav1.ListOptions{LabelSelector: selector})
	require.NoError(t, err)
	items, err := meta.ExtractList(list)
	require.NoError(t, err)
	return items
}

func (k goKind[T, L, C]) watch(ctx context.Context, t *testing.T) watch.Interface {
	events, err := k.client.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(t, err)
	t.Cleanup(events.Stop)
	return events
}

func (k goKind[T, L, C]) next(t *testing.T, events watch.Interface, want watch.EventType) T {
	t.Helper()
	var event watch.Event
	select {
	case event = <-events.ResultChan():
	case <-time.After(time.Minute):
	}
	require.Equal(t, want, event.Type, event.Object)
	return event.Object.(T)
}

func (k goKind[T, L, C]) startInformer(ctx context.Context, t *testing.T) {
	k.informers.StartWithContext(ctx)
	t.Cleanup(k.informers.Shutdown)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	require.NoError(t, k.informers.WaitForCacheSyncWithContext(ctx).AsError())
}

func eventuallyCached(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 10*time.Millisecond)
}

package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

func serveConfig(text string) fixture.ServiceEdit {
	return func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = text }
}

func TestServiceSendsEachConfigOnceAndRepairsServe(t *testing.T) {
	w := startService(t)
	active := w.AwaitServing()
	w.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.NumServeEndpoints == 2 })
	w.quiet()
	w.restartOperator()
	w.EditService(func(s *rayv1.RayService) { s.Spec.ServiceUnhealthySecondThreshold = new(int32(1)) })
	w.AwaitServing()
	w.quiet()
	assert.Len(t, w.serveOf(active).Received(), 1)

	w.EditService(fixture.Application("hello:second"))
	assert.Contains(t, w.awaitReceived(active, 2)[1], "hello:second")
	w.AwaitEvent("UpdatedServeApplications")
	w.quiet()

	t.Log("a config that is no mapping changes nothing, not even the cluster that is edited with it")
	w.EditService(serveConfig("- a"), fixture.Version("2"))
	status := w.AwaitServiceReason("InvalidRayServiceSpec")
	assert.Equal(t, "True/NonZeroServeEndpoints", driver.ServiceCondition(status, rayv1.ConditionReady))
	w.AwaitClusters(active)

	t.Log("a head that restarts under a rejected config gets the last accepted one")
	w.EditService(serveConfig("apps: []"), func(s *rayv1.RayService) { s.Spec.RayClusterConfig = fixture.Cluster().Spec })
	assert.Contains(t, w.AwaitServiceReason("ServeConfigRejected").Message, "field required")
	w.serveOf(active).Restart()
	assert.Contains(t, w.awaitReceived(active, 4)[3], "hello:second")
}

func TestServiceUpgradeKeepsTheNewConfigFromTheOldCluster(t *testing.T) {
	w := startService(t)
	old := w.AwaitServing()
	address := w.service("s-serve-svc").Spec.ClusterIP
	w.quiet()
	w.frozen.Store(true)
	w.EditService(fixture.Version("2"), fixture.Application("hello:second"))
	next := w.awaitPending()
	w.restartOperator()
	w.serveOf(old).Restart()
	assert.Equal(t, w.serveOf(old).Received()[0], w.awaitReceived(old, 2)[1])
	assert.Contains(t, w.AwaitServiceReason("Starting").Upgrade.Cause, "headGroupSpec.template.spec.containers[0].env")
	assert.Equal(t, old, w.service("s-serve-svc").Spec.Selector[rayv1.LabelCluster])

	w.frozen.Store(false)
	assert.Equal(t, next, w.AwaitServing())
	assert.Equal(t, next, w.service("s-head-svc").Spec.Selector[rayv1.LabelCluster])
	assert.Equal(t, next, w.service("s-serve-svc").Spec.Selector[rayv1.LabelCluster])
	assert.Equal(t, address, w.service("s-serve-svc").Spec.ClusterIP)
	w.AwaitClusters(next)
	assert.Len(t, w.serveOf(old).Received(), 2)
}

func TestServiceUpgradeIsCancelledAbandonedAndTriedAgain(t *testing.T) {
	w := startService(t, fixture.Version("1"))
	old := w.AwaitServing()
	w.EditService(fixture.Version("2"), fixture.Application("missing:app"))
	assert.Contains(t, w.AwaitServiceReason("ApplicationDeployFailed").Message, "No module named 'missing'")
	w.EditService(fixture.Version("1"), fixture.Application("hello:app"))
	assert.Equal(t, old, w.AwaitServing())
	w.AwaitClusters(old)

	w.EditService(fixture.Version("2"), fixture.Application("missing:app"))
	w.AwaitServiceReason("ApplicationDeployFailed")
	w.EditService(fixture.Deadline(1))
	assert.Contains(t, w.AwaitServiceReason("ProgressDeadlineExceeded").Message, "No module named 'missing'")
	w.AwaitClusters(old)
	w.quiet()
	assert.Len(t, w.serveOf(old).Received(), 1)

	t.Log("a dead head stops no upgrade")
	w.frozen.Store(true)
	w.kill(w.Pods(head)[0], "Error", 1)
	w.EditService(fixture.Application("hello:app"), fixture.Deadline(600))
	next := w.awaitPending()
	w.Name = next
	w.listen("127.2.0.1", w.serveOf(next), "8265", "8000")
	status := readyStatus()
	status.PodIP = "127.2.0.1"
	w.setStatus(w.AwaitPods(head, 1)[0], status)
	assert.Equal(t, next, w.AwaitServing())
}

func TestServiceFieldsHaveOneOwner(t *testing.T) {
	w := startService(t, fixture.OnCluster(fixture.Autoscaler("")))
	active := w.AwaitServing()

	t.Log("the autoscaler and others edit the cluster, and the user edits the service")
	w.Edit(fixture.Replicas(3), func(c *rayv1.RayCluster) {
		fixture.Workers(c).ScaleStrategy.WorkersToDelete = []string{"idle"}
		c.Labels["theirs"] = "kept"
	})
	editService := func(s *rayv1.RayService) {
		s.Labels = map[string]string{"team": "a"}
		s.Spec.ServeService = &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "front", Annotations: map[string]string{"a": "b"}},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "serve", Port: 80}}},
		}
	}
	editClusterConfig := fixture.OnCluster(fixture.Replicas(0), func(c *rayv1.RayCluster) {
		fixture.Workers(c).MaxReplicas = new(int32(7))
		c.Spec.HeadServiceAnnotations = map[string]string{"c": "d"}
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("more", 0))
	})
	w.EditService(editService, editClusterConfig)
	assert.Equal(t, active, w.AwaitServing())
	w.quiet()

	cluster := w.Cluster()
	workers := fixture.Workers(cluster)
	assert.Len(t, cluster.Spec.WorkerGroupSpecs, 2)
	assert.Equal(t, int32(3), *workers.Replicas)
	assert.Equal(t, int32(7), *workers.MaxReplicas)
	assert.Equal(t, []string{"idle"}, workers.ScaleStrategy.WorkersToDelete)
	assert.Equal(t, "kept", cluster.Labels["theirs"])
	assert.Equal(t, "a", cluster.Labels["team"])
	assert.Equal(t, "d", w.service("s-head-svc").Annotations["c"])

	front := w.service("front")
	assert.Equal(t, "b", front.Annotations["a"])
	assert.Equal(t, int32(80), front.Spec.Ports[0].Port)
	assert.Equal(t, int32(8000), front.Spec.Ports[0].TargetPort.IntVal)
	assert.Empty(t, w.service("s-serve-svc").Name)
}

func TestServiceTimesOutIsSuspendedAndDeleted(t *testing.T) {
	w := startService(t, fixture.Application("missing:app"))
	w.AwaitServiceReason("ApplicationDeployFailed")
	w.EditService(func(s *rayv1.RayService) {
		s.Annotations = map[string]string{rayv1.AnnotationInitializingTimeout: "1"}
	})
	assert.Contains(t, w.AwaitServiceReason("InitializingTimeout").Message, "No module named")
	w.EditService(fixture.Application("hello:app"), func(s *rayv1.RayService) { s.Annotations = nil })
	w.AwaitClusters()
	w.AwaitServiceReason("InitializingTimeout")

	suspendAndResume := func() {
		w.EditService(func(s *rayv1.RayService) { s.Spec.Suspend = true })
		status := w.AwaitServiceReason("SuspendComplete")
		assert.Equal(t, "True/SuspendComplete", driver.ServiceCondition(status, rayv1.ConditionServiceSuspended))
		w.AwaitClusters()
		w.EditService(func(s *rayv1.RayService) { s.Spec.Suspend = false })
		w.AwaitServing()
	}
	suspendAndResume()
	address := w.service("s-serve-svc").Spec.ClusterIP
	suspendAndResume()
	assert.Equal(t, address, w.service("s-serve-svc").Spec.ClusterIP)

	service := &rayv1.RayService{ObjectMeta: w.Meta("s")}
	w.Delete(service)
	w.AwaitGone("s", service)
	w.AwaitClusters()
}

func TestServiceSaysWhyItsClusterIsRefused(t *testing.T) {
	w := startService(t)
	old := w.AwaitServing()
	w.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/rayclusters") {
			return nil, assert.AnError
		}
		return next.RoundTrip(request)
	})
	w.EditService(fixture.Version("2"), fixture.Deadline(2))
	assert.Contains(t, w.AwaitServiceReason("ProgressDeadlineExceeded").Message, assert.AnError.Error())
	w.AwaitClusters(old)
}

func TestIncrementalUpgradeIsRolledBackAndCompleted(t *testing.T) {
	const surge = 50
	w := startService(t, fixture.Version("1"), fixture.Incremental(surge, 25))
	old := w.AwaitServing()
	until := func(done func(*rayv1.RayServiceStatus) bool) *rayv1.RayServiceStatus {
		return w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
			active := status.ActiveServiceStatus
			pending := status.PendingServiceStatus
			if pending.RayClusterName != "" {
				assert.LessOrEqual(t, *active.TargetCapacity+*pending.TargetCapacity, int32(100+surge))
				assert.EqualValues(t, 100, *active.TrafficRoutedPercent+*pending.TrafficRoutedPercent)
				assert.LessOrEqual(t, *active.TrafficRoutedPercent, *active.TargetCapacity)
				assert.LessOrEqual(t, *pending.TrafficRoutedPercent, *pending.TargetCapacity)
			}
			return done(status)
		})
	}
	serving := func(status *rayv1.RayServiceStatus) bool { return status.Reason == "Serving" }

	w.EditService(fixture.Version("2"), fixture.Application("hello:second"))
	until(func(status *rayv1.RayServiceStatus) bool {
		return ptr.Deref(status.PendingServiceStatus.TrafficRoutedPercent, 0) >= 50
	})
	w.restartOperator()
	until(func(status *rayv1.RayServiceStatus) bool { return *status.ActiveServiceStatus.TargetCapacity == 50 })

	t.Log("a third version rolls the second back first")
	w.EditService(fixture.Version("3"), fixture.Application("hello:third"))
	w.AwaitEvent("RollbackComplete")
	assert.EqualValues(t, 100, w.serveOf(old).Capacity())
	status := until(serving)
	assert.NotEqual(t, old, w.Name)
	assert.Empty(t, driver.ServiceCondition(status, rayv1.ConditionRollbackInProgress))
	for _, config := range w.serveOf(old).Received() {
		assert.Contains(t, config, "hello:app")
	}
	assert.EqualValues(t, 50, w.serveOf(old).Capacity(), "it keeps replicas for the deletion delay")

	route := optional.ObjectOf(desired.HTTPRouteKind)
	require.NoError(t, w.Get("s-httproute", route))
	rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "rules")
	backend := map[string]any{
		"group":  "",
		"kind":   "Service",
		"name":   w.Name + "-serve-svc",
		"port":   int64(8000),
		"weight": int64(100),
	}
	assert.Equal(t, []any{backend}, rules[0].(map[string]any)["backendRefs"])
	w.AwaitClusters(w.Name)
	w.quiet()
}

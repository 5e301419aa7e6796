package integration

import (
	"context"
	"maps"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// serveWorld plays the kubelet, Ray Serve, the EndpointSlice controller and a Gateway's controller.
type serveWorld struct {
	*harness
	serves   sync.Map
	packages sync.Map
	// frozen leaves new pods Pending.
	frozen atomic.Bool
}

func startService(t *testing.T, edits ...fixture.ServiceEdit) *serveWorld {
	w := &serveWorld{harness: start(t)}
	service := fixture.Service(append([]fixture.ServiceEdit{fixture.DeletionDelay(1)}, edits...)...)
	gateways := service.Spec.UpgradeStrategy != nil && service.Spec.UpgradeStrategy.ClusterUpgradeOptions != nil
	if gateways {
		w.serve(desired.GatewayKind)
		w.serve(desired.HTTPRouteKind)
	}
	w.play(func(ctx context.Context) {
		w.runPods(ctx)
		if gateways {
			w.acceptRoutes(ctx)
		}
	})
	w.Create(service)
	return w
}

// play repeats a round until the test ends.
func (w *serveWorld) play(round func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() {
		for ctx := w.T.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			round(ctx)
		}
	})
	w.T.Cleanup(running.Wait)
}

func (w *serveWorld) serveOf(cluster string) *fake.Serve {
	serve, _ := w.serves.LoadOrStore(cluster, &fake.Serve{})
	return serve.(*fake.Serve)
}

// packagesOf is where a head pod stores code.
func (w *serveWorld) packagesOf(pod string) *fake.Jobs {
	jobs, _ := w.packages.LoadOrStore(pod, &fake.Jobs{})
	return jobs.(*fake.Jobs)
}

func (w *serveWorld) runPods(ctx context.Context) {
	var pods corev1.PodList
	var services corev1.ServiceList
	_ = admin.List(ctx, &pods, client.InNamespace(w.Namespace))
	_ = admin.List(ctx, &services, client.InNamespace(w.Namespace), client.HasLabels{rayv1.LabelServe})
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodPending || w.frozen.Load() {
			continue
		}
		status := readyStatus()
		if pod.Labels[rayv1.LabelNodeType] == head {
			dashboard := http.NewServeMux()
			dashboard.Handle("/api/packages/", w.packagesOf(pod.Name))
			dashboard.Handle("/", w.serveOf(pod.Labels[rayv1.LabelCluster]))
			w.listen(status.PodIP, dashboard, "8265", "8000")
		}
		w.setStatus(pod, status)
	}
	for _, service := range services.Items {
		slice := &discoveryv1.EndpointSlice{ObjectMeta: w.Meta(service.Name), AddressType: discoveryv1.AddressTypeIPv4}
		_, _ = controllerutil.CreateOrUpdate(ctx, admin, slice, func() error {
			slice.Labels, slice.Endpoints = maps.Clone(service.Labels), nil
			for _, pod := range pods.Items {
				if pod.Status.Phase == corev1.PodRunning && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
					// The API refuses loopback here. Nothing is sent to this address, which is reserved for documentation.
					slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{"192.0.2.1"}, TargetRef: &corev1.ObjectReference{Name: pod.Name, UID: pod.UID}})
				}
			}
			return nil
		})
	}
}

// listen answers at a simulated pod's address until the test ends.
func (h *harness) listen(address string, handler http.Handler, ports ...string) {
	for _, port := range ports {
		if listener, err := net.Listen("tcp", net.JoinHostPort(address, port)); assert.NoError(h.T, err) {
			server := &http.Server{Handler: handler}
			go func() { _ = server.Serve(listener) }()
			context.AfterFunc(h.T.Context(), func() { _ = server.Close() })
		}
	}
}

func (w *serveWorld) acceptRoutes(ctx context.Context) {
	conditions := func(kinds ...string) (list []any) {
		for _, kind := range kinds {
			list = append(list, map[string]any{"type": kind, "status": "True"})
		}
		return list
	}
	for kind, status := range map[schema.GroupVersionKind]map[string]any{
		desired.GatewayKind:   {"conditions": conditions("Accepted", "Programmed")},
		desired.HTTPRouteKind: {"parents": []any{map[string]any{"parentRef": map[string]any{"name": "s-gateway"}, "conditions": conditions("Accepted", "ResolvedRefs")}}},
	} {
		objects := optional.ListOf(kind)
		_ = admin.List(ctx, objects, client.InNamespace(w.Namespace))
		for _, object := range objects.Items {
			if object.Object["status"] == nil {
				object.Object["status"] = status
				_ = admin.Update(ctx, &object)
			}
		}
	}
}

func (w *serveWorld) restartOperator() {
	w.stop()
	w.startOperator()
}

func (w *serveWorld) awaitReceived(cluster string, count int) []string {
	w.T.Helper()
	w.Eventually(func(t *assert.CollectT) { assert.Len(t, w.serveOf(cluster).Received(), count) })
	return w.serveOf(cluster).Received()
}

func (w *serveWorld) awaitPending() string {
	w.T.Helper()
	return w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.PendingServiceStatus.RayClusterStatus.ObservedGeneration > 0
	}).PendingServiceStatus.RayClusterName
}

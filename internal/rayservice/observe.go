package rayservice

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
)

// observe makes the snapshot. It only reads: it writes nothing to the API server and sends nothing to Ray.
func (r *reconciler) observe(ctx context.Context, service *rayv1.RayService) (*snapshot, error) {
	s := newSnapshot(service, r.config, time.Now())
	s.suffix = rand.String(desired.SuffixLength)

	if err := r.observeClusters(ctx, s); err != nil {
		return nil, err
	}
	if err := r.observeServices(ctx, s); err != nil {
		return nil, err
	}
	if err := r.observeEndpoints(ctx, s); err != nil {
		return nil, err
	}
	if err := r.observeGateway(ctx, s); err != nil {
		return nil, err
	}

	s.assignConfigs()
	r.observeNodes(s)
	r.observeServe(ctx, s)
	r.observeRetiredHeads(ctx, s)
	return s, nil
}

// withOrigin lists the cache's own copies of what was made for a service, or for one of its clusters.
func withOrigin(namespace, name string) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(namespace),
		client.MatchingFields{originIndex: name},
		client.UnsafeDisableDeepCopy,
	}
}

func (r *reconciler) observeClusters(ctx context.Context, s *snapshot) error {
	var err error
	s.clusters, err = r.clustersOf(ctx, s.service)
	if err != nil {
		return err
	}
	s.active, err = r.findMember(ctx, s.service, s.service.Status.ActiveServiceStatus.RayClusterName)
	if err != nil {
		return err
	}
	s.pending, err = r.findMember(ctx, s.service, s.service.Status.PendingServiceStatus.RayClusterName)
	return err
}

func (r *reconciler) clustersOf(ctx context.Context, service *rayv1.RayService) ([]*rayv1.RayCluster, error) {
	var list rayv1.RayClusterList
	if err := r.Client.List(ctx, &list, withOrigin(service.Namespace, service.Name)...); err != nil {
		return nil, err
	}

	var owned []*rayv1.RayCluster
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], service) {
			owned = append(owned, &list.Items[i])
		}
	}
	return owned, nil
}

// findMember does not take the cache's word that a cluster is missing, since another would be made in its place.
func (r *reconciler) findMember(ctx context.Context, service *rayv1.RayService, name string) (*member, error) {
	cluster, err := apply.Find[rayv1.RayCluster](ctx, r.Get, service.Namespace, name)
	if err != nil {
		return nil, err
	}
	if cluster == nil || cluster.DeletionTimestamp != nil || !metav1.IsControlledBy(cluster, service) {
		return nil, nil
	}

	var pods corev1.PodList
	if err := r.Client.List(ctx, &pods, caching.InCluster(cluster)...); err != nil {
		return nil, err
	}
	return newMember(cluster, pods.Items), nil
}

func (r *reconciler) observeServices(ctx context.Context, s *snapshot) error {
	var list corev1.ServiceList
	if err := r.Client.List(ctx, &list, withOrigin(s.service.Namespace, s.service.Name)...); err != nil {
		return err
	}
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], s.service) {
			s.services = append(s.services, &list.Items[i])
		}
	}
	return nil
}

func (r *reconciler) observeEndpoints(ctx context.Context, s *snapshot) error {
	origins := []string{s.service.Name}
	for _, m := range s.members() {
		origins = append(origins, m.Name)
	}

	for _, origin := range origins {
		var list discoveryv1.EndpointSliceList
		if err := r.Client.List(ctx, &list, withOrigin(s.service.Namespace, origin)...); err != nil {
			return err
		}
		s.endpoints[origin] = countReadyPods(list.Items)
	}
	return nil
}

// countReadyPods counts a pod once, though under dual stack it is in two slices.
func countReadyPods(endpointSlices []discoveryv1.EndpointSlice) int32 {
	const readyIfUnknown = true // as Kubernetes defines it

	pods := sets.New[corev1.ObjectReference]()
	for i := range endpointSlices {
		for _, endpoint := range endpointSlices[i].Endpoints {
			pod := endpoint.TargetRef
			if pod != nil && ptr.Deref(endpoint.Conditions.Ready, readyIfUnknown) {
				pods.Insert(corev1.ObjectReference{Name: pod.Name, UID: pod.UID})
			}
		}
	}
	return int32(len(pods))
}

// observeGateway takes a missing Gateway API for no error: status reports it, if the service needs that API.
func (r *reconciler) observeGateway(ctx context.Context, s *snapshot) error {
	gatewayMissing := r.optional.Require(ctx, desired.GatewayKind, s.service.Namespace)
	routeMissing := r.optional.Require(ctx, desired.HTTPRouteKind, s.service.Namespace)
	s.noGatewayAPI = cmp.Or(routeMissing, gatewayMissing)

	var err error
	if gatewayMissing == nil {
		s.gateway, err = r.findChild(ctx, s.service, desired.GatewayKind, s.build.GatewayName())
		if err != nil {
			return err
		}
	}
	if routeMissing == nil {
		s.route, err = r.findChild(ctx, s.service, desired.HTTPRouteKind, s.build.RouteName())
	}
	return err
}

// findChild is nil unless the service owns an object of that kind and name.
func (r *reconciler) findChild(
	ctx context.Context, service *rayv1.RayService, kind schema.GroupVersionKind, name string,
) (*unstructured.Unstructured, error) {
	child := optional.ObjectOf(kind)
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: service.Namespace, Name: name}, child); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !metav1.IsControlledBy(child, service) {
		return nil, nil
	}
	return child, nil
}

// observeNodes reads what the poller last heard of the heads' nodes.
func (r *reconciler) observeNodes(s *snapshot) {
	for _, m := range s.members() {
		if s.failoverEnabled() && m.head != nil {
			m.node = r.nodes.Latest(m.head.Spec.NodeName)
		}
	}
}

// observeServe finds the way to each ready head, and reads what the poller last heard from it.
func (r *reconciler) observeServe(ctx context.Context, s *snapshot) {
	for _, m := range s.members() {
		if !m.headReady() {
			continue
		}
		dashboard, err := r.heads.Dashboard(ctx, m.RayCluster, m.head)
		if err != nil {
			m.report = raypoll.ServeReport{For: desired.Digest(m.ordered), Failure: err.Error()}
			continue
		}
		s.dashboards[m.Name] = dashboard
		m.proxyURL = r.heads.URL(m.RayCluster, m.head, m.servePort())
		m.report = r.poller.Latest(client.ObjectKeyFromObject(s.service), m.Name, dashboard)
	}
}

// observeRetiredHeads finds the way to the clusters that need a farewell job. One that cannot be reached gets none.
func (r *reconciler) observeRetiredHeads(ctx context.Context, s *snapshot) {
	for _, cluster := range s.clusters {
		if !s.needsFarewell(cluster) {
			continue
		}
		dashboard, err := r.heads.Dashboard(ctx, cluster, r.heads.Of(ctx, cluster))
		if err == nil {
			s.dashboards[cluster.Name] = dashboard
		}
	}
}

package rayservice

import (
	"context"
	"slices"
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
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (r *reconciler) observe(ctx context.Context, service *rayv1.RayService) (s *snapshot, err error) {
	s = newSnapshot(service, r.config, time.Now())
	s.suffix = rand.String(desired.SuffixLength)
	if s.clusters, err = r.clustersOf(ctx, service); err != nil {
		return nil, err
	}
	if s.active, err = r.member(ctx, service, service.Status.ActiveServiceStatus.RayClusterName); err != nil {
		return nil, err
	}
	if s.pending, err = r.member(ctx, service, service.Status.PendingServiceStatus.RayClusterName); err != nil {
		return nil, err
	}
	if err := r.observeServices(ctx, s); err != nil {
		return nil, err
	}
	if s.gateway, err = r.ownedOfKind(ctx, s, desired.GatewayKind, s.build.GatewayName()); err != nil {
		return nil, err
	}
	if s.route, err = r.ownedOfKind(ctx, s, desired.HTTPRouteKind, s.build.RouteName()); err != nil {
		return nil, err
	}
	s.assignConfigs()
	r.askRay(ctx, s)
	return s, nil
}

func fromService(namespace, name string) []client.ListOption {
	return []client.ListOption{client.InNamespace(namespace), client.MatchingFields{originIndex: name}, client.UnsafeDisableDeepCopy}
}

func (r *reconciler) clustersOf(ctx context.Context, service *rayv1.RayService) (owned []*rayv1.RayCluster, err error) {
	var list rayv1.RayClusterList
	err = r.Client.List(ctx, &list, fromService(service.Namespace, service.Name)...)
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], service) {
			owned = append(owned, &list.Items[i])
		}
	}
	return owned, err
}

// member does not take the cache's word that a cluster is missing, since another would be made for it.
func (r *reconciler) member(ctx context.Context, service *rayv1.RayService, name string) (*member, error) {
	cluster, err := apply.Find[rayv1.RayCluster](ctx, r.Get, service.Namespace, name)
	if cluster == nil || cluster.DeletionTimestamp != nil || !metav1.IsControlledBy(cluster, service) {
		return nil, err
	}
	m := &member{RayCluster: cluster}
	var pods corev1.PodList
	err = r.Client.List(ctx, &pods, caching.InCluster(cluster)...)
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, cluster) {
			continue
		}
		if pod.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead && (m.head == nil || pod.Name == cluster.Status.Head.PodName) {
			m.head = pod
		}
		if pod.Labels[rayv1.LabelServe] == "true" && podReady(pod) {
			m.readyPods++
		}
	}
	return m, err
}

func (r *reconciler) observeServices(ctx context.Context, s *snapshot) error {
	var services corev1.ServiceList
	if err := r.Client.List(ctx, &services, fromService(s.service.Namespace, s.service.Name)...); err != nil {
		return err
	}
	for i := range services.Items {
		if metav1.IsControlledBy(&services.Items[i], s.service) {
			s.services = append(s.services, &services.Items[i])
		}
	}
	origins := []string{s.service.Name}
	for _, m := range s.members() {
		origins = append(origins, m.Name)
	}
	s.endpoints = map[string]int32{}
	for _, origin := range origins {
		var list discoveryv1.EndpointSliceList
		if err := r.Client.List(ctx, &list, fromService(s.service.Namespace, origin)...); err != nil {
			return err
		}
		s.endpoints[origin] = readyPods(list.Items)
	}
	return nil
}

// readyPods counts a pod once, though under dual stack it is in two slices.
func readyPods(all []discoveryv1.EndpointSlice) int32 {
	pods := sets.New[corev1.ObjectReference]()
	for i := range all {
		for endpoint := range slices.Values(all[i].Endpoints) {
			if target := endpoint.TargetRef; target != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
				pods.Insert(corev1.ObjectReference{Name: target.Name, UID: target.UID})
			}
		}
	}
	return int32(len(pods))
}

func (r *reconciler) ownedOfKind(ctx context.Context, s *snapshot, kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
	if err := r.optional.Require(ctx, kind, s.service.Namespace); err != nil {
		s.noGatewayAPI = err
		return nil, nil //nolint:nilerr // status reports it, if the service needs the API
	}
	object := optional.ObjectOf(kind)
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: s.service.Namespace, Name: name}, object); err != nil || !metav1.IsControlledBy(object, s.service) {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

func (r *reconciler) askRay(ctx context.Context, s *snapshot) {
	orders := map[string]raypoll.ServeOrder{}
	for _, m := range s.members() {
		if !m.readyHead() {
			continue
		}
		dashboard, err := r.heads.Dashboard(ctx, m.RayCluster, m.head)
		if err != nil {
			m.report = raypoll.ServeReport{For: desired.Digest(m.ordered), Failure: err.Error()}
			continue
		}
		order := raypoll.ServeOrder{Dashboard: dashboard, Config: m.ordered, Fallback: m.fallback, Receipt: m.Annotations[rayv1.AnnotationServeReceipt]}
		if !s.service.Spec.ExcludeHeadPodFromServeSvc {
			order.ProxyURL = r.heads.URL(m.head, desired.ServePort(rayspec.Head(&m.Spec)))
		}
		orders[m.Name] = order
	}
	for _, cluster := range s.clusters {
		if s.hasOpenConnections(cluster) {
			if dashboard, err := r.heads.Dashboard(ctx, cluster, r.heads.Of(ctx, cluster)); err == nil {
				orders[cluster.Name] = raypoll.ServeOrder{Dashboard: dashboard, Farewell: desired.DisconnectRequest()}
			}
		}
	}
	key := client.ObjectKeyFromObject(s.service)
	r.poller.Follow(key, orders)
	for _, m := range s.members() {
		if order, asked := orders[m.Name]; asked {
			m.report = r.poller.Latest(key, m.Name, order.Dashboard)
		}
	}
}

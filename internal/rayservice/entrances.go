package rayservice

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

// planEntrances makes the Services and the route lead where the planned status says.
func (p *planner) planEntrances() {
	if p.incremental() {
		p.planGateway()
	}
	serving := p.named(&p.status.ActiveServiceStatus)
	if serving == nil {
		return
	}
	head, serve := p.build.HeadService(serving.RayCluster), p.build.ServeService(serving.RayCluster)
	p.apply = slices.Insert(p.apply, 0, client.Object(head))
	// Clients may still use a serve Service from before the strategy became incremental.
	if !p.incremental() || slices.ContainsFunc(p.services, func(s *corev1.Service) bool { return s.Name == serve.Name }) {
		p.apply = append(p.apply, serve)
	}
	for _, service := range p.services {
		if service.Name != head.Name && service.Name != serve.Name && !apply.LeftBehind(service) {
			p.discard(service)
		}
	}
	if !p.incremental() && p.route != nil {
		p.discard(p.route)
	}
	if p.gateway != nil && (!p.incremental() || p.build.Gateway() == nil) {
		p.discard(p.gateway)
	}
}

func (p *planner) planGateway() {
	if p.noGatewayAPI != nil {
		p.alarm.At(p.now.Add(optional.Recheck))
		return
	}
	if gateway := p.build.Gateway(); gateway != nil {
		p.apply = append(p.apply, gateway)
	}
	for _, m := range p.members() {
		p.apply = append(p.apply, p.build.ClusterServeService(m.RayCluster))
	}
	if p.named(&p.status.ActiveServiceStatus) != nil {
		p.apply = append(p.apply, p.wantedRoute())
	}
}

func (p *planner) wantedRoute() *unstructured.Unstructured {
	active, pending := &p.status.ActiveServiceStatus, &p.status.PendingServiceStatus
	shares := []desired.Share{{Cluster: p.named(active).RayCluster, Percent: *active.TrafficRoutedPercent}}
	if m := p.named(pending); m != nil {
		shares = append(shares, desired.Share{Cluster: m.RayCluster, Percent: *pending.TrafficRoutedPercent})
	}
	return p.build.Route(shares...)
}

func (p *planner) discard(object client.Object) {
	if object.GetDeletionTimestamp() == nil {
		p.remove = append(p.remove, object)
	}
}

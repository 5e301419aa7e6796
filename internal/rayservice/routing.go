package rayservice

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

// planRouting makes the Services, the Gateway and its route lead where the planned status says.
func (p *planner) planRouting() {
	active := p.memberIn(p.activeStatus())
	if active == nil {
		p.planGateway()
		return
	}
	head := p.build.HeadService(active.RayCluster, p.clusters...)
	serve := p.build.ServeService(active.RayCluster)

	p.apply = append(p.apply, head)
	p.planGateway()
	// Clients may still use a serve Service from before the strategy became incremental.
	if !p.incremental() || p.ownsService(serve.Name) {
		p.apply = append(p.apply, serve)
	}

	p.pruneServices(head.Name, serve.Name)
	p.pruneGateway()
}

func (s *snapshot) ownsService(name string) bool {
	return slices.ContainsFunc(s.services, func(service *corev1.Service) bool { return service.Name == name })
}

// planGateway plans what only the incremental strategy has: a Gateway, a serve Service for each cluster, and a route.
func (p *planner) planGateway() {
	if !p.incremental() {
		return
	}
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
	if p.memberIn(p.activeStatus()) != nil {
		p.apply = append(p.apply, p.wantedRoute())
	}
}

// wantedRoute splits the traffic as the planned status says.
func (p *planner) wantedRoute() *unstructured.Unstructured {
	var shares []desired.Share
	for _, status := range []*rayv1.ServeClusterStatus{p.activeStatus(), p.pendingStatus()} {
		if m := p.memberIn(status); m != nil {
			shares = append(shares, desired.Share{Cluster: m.RayCluster, Percent: *status.TrafficRoutedPercent})
		}
	}
	return p.build.Route(shares...)
}

func rulesOf(route *unstructured.Unstructured) any {
	rules, _, _ := unstructured.NestedFieldNoCopy(route.Object, "spec", "rules")
	return rules
}

// pruneServices deletes the Services that have other names, except those that another operator left behind.
func (p *planner) pruneServices(wanted ...string) {
	for _, service := range p.services {
		if !slices.Contains(wanted, service.Name) && !apply.LeftBehind(service) {
			p.deleteChild(service)
		}
	}
}

func (p *planner) pruneGateway() {
	if p.route != nil && !p.incremental() {
		p.deleteChild(p.route)
	}
	if p.gateway != nil && !p.wantsOwnGateway() {
		p.deleteChild(p.gateway)
	}
}

// wantsOwnGateway is false if the service needs no Gateway, or uses one that exists.
func (s *snapshot) wantsOwnGateway() bool { return s.incremental() && s.build.Gateway() != nil }

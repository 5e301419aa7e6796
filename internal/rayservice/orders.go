package rayservice

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// planOrders says what Ray is to do, by the name of the cluster: each member runs its Serve config, and a replaced
// cluster gets the farewell job, which closes its clients' connections. A cluster that is left out is not polled.
// Orders follow from what is stored, and never from this reconcile's step, whose status write may yet fail.
func planOrders(s *snapshot) map[string]raypoll.ServeOrder {
	orders := map[string]raypoll.ServeOrder{}
	for _, m := range s.members() {
		if dashboard, reachable := s.dashboards[m.Name]; reachable {
			orders[m.Name] = s.deployOrder(m, dashboard)
		}
	}
	for _, cluster := range s.clusters {
		if dashboard, reachable := s.dashboards[cluster.Name]; reachable && s.needsFarewell(cluster) {
			orders[cluster.Name] = raypoll.ServeOrder{Dashboard: dashboard, Farewell: desired.DisconnectRequest()}
		}
	}
	return orders
}

func (s *snapshot) deployOrder(m *member, dashboard ray.Dashboard) raypoll.ServeOrder {
	order := raypoll.ServeOrder{
		Dashboard: dashboard,
		Config:    m.ordered,
		Fallback:  m.fallback,
		Receipt:   m.Annotations[rayv1.AnnotationServeReceipt],
		InMesh:    rayspec.InMesh(&m.Spec),
		Steady:    s.pending == nil,
		ReadyPods: m.readyPods,
	}
	if !s.service.Spec.ExcludeHeadPodFromServeSvc {
		order.ProxyURL = m.proxyURL
	}
	return order
}

// needsFarewell reports whether clients may still be connected to a replaced cluster.
func (s *snapshot) needsFarewell(cluster *rayv1.RayCluster) bool {
	if s.incremental() {
		return false // a Gateway moves its clients by itself
	}
	marked := cluster.Annotations[rayv1.AnnotationRetiredAt] != ""
	ranServe := cluster.Annotations[rayv1.AnnotationServeConfig] != ""
	return s.retired(cluster) && marked && ranServe
}

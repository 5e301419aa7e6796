package desired

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Share is a cluster's percentage of a service's traffic.
type Share struct {
	Cluster *rayv1.RayCluster
	Percent int32
}

// Gateway builds the entrance of a service with incremental upgrades, or is nil if the spec names an existing one.
func (s ServiceBuilder) Gateway() *unstructured.Unstructured {
	options := s.Service.Spec.UpgradeStrategy.ClusterUpgradeOptions
	if options.Gateway != nil {
		return nil
	}
	return foreignKind(GatewayKind, s.owned(s.GatewayName()), object{
		"gatewayClassName": options.GatewayClassName,
		"listeners":        list{object{"name": "http", "protocol": "HTTP", "port": int64(80)}},
	})
}

// Route builds the HTTPRoute that splits the traffic.
func (s ServiceBuilder) Route(shares ...Share) *unstructured.Unstructured {
	var backends list
	for _, share := range shares {
		service := s.ClusterServeService(share.Cluster)
		backends = append(backends, backendRef(service.Name, httpPortOf(service), share.Percent))
	}

	options := s.Service.Spec.UpgradeStrategy.ClusterUpgradeOptions
	gateway := ptr.Deref(options.Gateway, rayv1.GatewayReference{Name: s.GatewayName()})
	spec := object{
		"parentRefs": list{parentRef(gateway)},
		"rules":      list{routeRule("PathPrefix", "/", backends)},
	}
	if len(options.Hostnames) > 0 {
		spec["hostnames"] = listOf(options.Hostnames...)
	}
	return foreignKind(HTTPRouteKind, s.owned(s.RouteName()), spec)
}

// httpPortOf is a serve Service's port named serve, or else its first.
func httpPortOf(service *corev1.Service) int32 {
	if port, found := portNamed(service.Spec.Ports, rayspec.ServePortName); found {
		return port.Port
	}
	return service.Spec.Ports[0].Port
}

// The parts of an HTTPRoute spell out the API's defaults, so that the stored route does not look changed.

func routeRule(matchType, path string, backends list) object {
	return object{
		"matches":     list{object{"path": object{"type": matchType, "value": path}}},
		"backendRefs": backends,
	}
}

func parentRef(gateway rayv1.GatewayReference) object {
	parent := object{"group": GatewayKind.Group, "kind": GatewayKind.Kind, "name": gateway.Name}
	setIfGiven(parent, "namespace", gateway.Namespace)
	setIfGiven(parent, "sectionName", gateway.SectionName)
	return parent
}

func backendRef(service string, port, weight int32) object {
	return object{"group": "", "kind": "Service", "name": service, "port": int64(port), "weight": int64(weight)}
}

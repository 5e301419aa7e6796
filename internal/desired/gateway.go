package desired

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Share is a cluster's percentage of a service's traffic.
type Share struct {
	Cluster *rayv1.RayCluster
	Percent int32
}

// GatewayName names the Gateway that is made for an incremental upgrade.
func (s ServiceBuilder) GatewayName() string { return s.Service.Name + "-gateway" }

// RouteName names its route.
func (s ServiceBuilder) RouteName() string { return s.Service.Name + "-httproute" }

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

// Route builds the HTTPRoute that splits the traffic. It spells out the API's defaults, so that the stored route does not look changed.
func (s ServiceBuilder) Route(shares ...Share) *unstructured.Unstructured {
	options := s.Service.Spec.UpgradeStrategy.ClusterUpgradeOptions
	var backends list
	for _, share := range shares {
		service := s.ClusterServeService(share.Cluster)
		serve := max(slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == servePortName }), 0)
		backends = append(backends, backendRef(service.Name, service.Spec.Ports[serve].Port, share.Percent))
	}
	spec := object{
		"parentRefs": list{parentRef(*cmp.Or(options.Gateway, &rayv1.GatewayReference{Name: s.GatewayName()}))},
		"rules":      list{object{"matches": list{object{"path": object{"type": "PathPrefix", "value": "/"}}}, "backendRefs": backends}},
	}
	if len(options.Hostnames) > 0 {
		spec["hostnames"] = listOf(options.Hostnames...)
	}
	return foreignKind(HTTPRouteKind, s.owned(s.RouteName()), spec)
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

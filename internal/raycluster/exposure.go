package raycluster

import (
	"cmp"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// dashboardURL is the dashboard's address through its Ingress or route, or else inside the Kubernetes cluster.
func (s state) dashboardURL() string {
	return s.builder.DashboardURL(s.exposedHost())
}

func (s state) exposedHost() string {
	if s.exposure == nil {
		return ""
	}
	host := rayspec.IngressOptions(&s.cluster.Spec).Host
	switch exposure := s.exposure.(type) {
	case *networkingv1.Ingress:
		for _, entry := range exposure.Status.LoadBalancer.Ingress {
			host = cmp.Or(host, entry.Hostname, entry.IP)
		}
	case *unstructured.Unstructured:
		if kindOf(exposure) == desired.RouteKind {
			host, _, _ = unstructured.NestedString(exposure.Object, "spec", "host") // OpenShift fills it in
		}
	}
	return host
}

// routeRejection is why a router turns a route down, or nil. Both kinds of route list their routers in
// status, each with conditions of its own.
func routeRejection(exposure client.Object) *cause.Cause {
	route, isRoute := exposure.(*unstructured.Unstructured)
	if !isRoute {
		return nil
	}
	routersField := "parents"
	needed := []string{"Accepted", "ResolvedRefs"}
	if kindOf(route) == desired.RouteKind {
		routersField = "ingress"
		needed = []string{"Admitted"}
	}

	routers, _, _ := unstructured.NestedSlice(route.Object, "status", routersField)
	for _, entry := range routers {
		router, _ := entry.(map[string]any)
		for _, condition := range needed {
			status, message := optional.ConditionOf(router, condition, 0, "conditions")
			if status == "False" {
				why := cause.Newf(reasons.RouteNotAccepted, "%s %s is not accepted: %s", route.GetKind(), route.GetName(), message)
				return why.Ranked(cause.NeedsUser)
			}
		}
	}
	return nil
}

// explainRouteRefusal adds the cure to OpenShift's refusal of a certificate that its router may not read. The operator
// does not grant that right itself: any tenant could then have the router serve any Secret that the operator can read.
func explainRouteRefusal(wanted client.Object, err error) error {
	if err == nil || kindOf(wanted) != desired.RouteKind || !strings.Contains(err.Error(), "externalCertificate") {
		return err
	}
	route := wanted.(*unstructured.Unstructured)
	secret, _, _ := unstructured.NestedString(route.Object, "spec", "tls", "externalCertificate", "name")
	if len(validation.IsDNS1123Subdomain(secret)) > 0 {
		return err // the name would not be safe in a command
	}

	const format = "OpenShift's router must be able to read Secret %[1]s. To let it, run " +
		"`kubectl -n %[2]s create role router-%[1]s --verb=get,list,watch --resource=secrets --resource-name=%[1]s` and " +
		"`kubectl -n %[2]s create rolebinding router-%[1]s --role=router-%[1]s --serviceaccount=openshift-ingress:router`: %[3]w"
	return fmt.Errorf(format, secret, route.GetNamespace(), err)
}

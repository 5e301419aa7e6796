package raycluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// syncIngress exposes the dashboard in one of three ways, and works out its address.
func (p *pass) syncIngress(ctx context.Context) {
	host, options := "", rayspec.IngressOptions(&p.cluster.Spec)
	switch {
	case !rayspec.IngressEnabled(&p.cluster.Spec):
	case options.Gateway != nil:
		if route := p.applyRoute(ctx, p.build.HTTPRoute(), "parents", "Accepted", "ResolvedRefs"); route != nil {
			host = options.Host
		}
	case p.usesOpenShiftRoutes(ctx):
		if route := p.applyRoute(ctx, p.build.Route(), "ingress", "Admitted"); route != nil {
			host, _, _ = unstructured.NestedString(route.Object, "spec", "host")
		} else {
			p.keep(p.build.Ingress()) // a failed look-up of the Route API must not cost a working Ingress
		}
	default:
		if ingress, ok := p.applyChild(ctx, child{Object: p.build.Ingress()}).(*networkingv1.Ingress); ok {
			host = options.Host
			for _, entry := range ingress.Status.LoadBalancer.Ingress {
				host = cmp.Or(host, entry.Hostname, entry.IP)
			}
		}
	}
	p.dashboardURL = p.build.DashboardURL(host)
}

func (p *pass) usesOpenShiftRoutes(ctx context.Context) bool {
	return !p.config.IngressOnOpenShift && !errors.Is(p.optional.Require(ctx, desired.RouteKind, p.cluster.Namespace), optional.ErrNotInstalled)
}

// applyRoute applies either kind of route, and reports a router that turns it down. Both kinds list
// their routers in status, each with conditions that give its verdict.
func (p *pass) applyRoute(ctx context.Context, wanted *unstructured.Unstructured, routers string, verdicts ...string) *unstructured.Unstructured {
	p.keep(wanted)
	if err := p.optional.Require(ctx, wanted.GroupVersionKind(), p.cluster.Namespace); err != nil {
		p.childFailed(ctx, task{apply.Create, wanted.GetKind(), wanted.GetName()}, fmt.Errorf("spec.headGroupSpec.enableIngress: %w", err), false)
		return nil
	}
	route, ok := p.applyChild(ctx, child{Object: wanted}).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	entries, _, _ := unstructured.NestedSlice(route.Object, "status", routers)
	for _, entry := range entries {
		router, _ := entry.(map[string]any)
		for _, verdict := range verdicts {
			if status, message := optional.ConditionOf(router, verdict, 0, "conditions"); status == "False" {
				p.note(cause{"RouteNotAccepted", fmt.Sprintf("%s %s is not accepted: %s", route.GetKind(), route.GetName(), message), rankRefused})
			}
		}
	}
	return route
}

package apiserver

import (
	"context"
	"errors"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rights"
)

// headRoute is the way to a cluster's dashboard, through Kubernetes' proxy to the head's Service.
type headRoute struct {
	builder desired.Builder
	// service is as name:port.
	service string
}

func routeTo(cluster *rayv1.RayCluster) (headRoute, error) {
	builder := desired.Builder{Cluster: cluster, Config: config.Default()}
	name := builder.HeadServiceName()
	_, port, _ := strings.Cut(builder.DashboardAddress(), ":")
	return headRoute{builder: builder, service: name + ":" + port}, checkNames(name)
}

// right is what a caller needs to take the route. A team's viewers lack it.
func (r headRoute) right() authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{
		Namespace:   r.builder.Cluster.Namespace,
		Verb:        "get",
		Resource:    "services",
		Subresource: "proxy",
		Name:        r.service,
	}
}

// isClosedTo has to ask, because Ray's client would report Kubernetes' refusal as Ray's.
func (r headRoute) isClosedTo(ctx context.Context, c *caller) bool {
	allowed, err := rights.AskAboutSelf(c.authorization)(ctx, r.right())
	return err == nil && !allowed
}

// headClient calls a dashboard with the caller's own rights.
func (s *server) headClient(ctx context.Context, c *caller, route headRoute) (ray.Client, error) {
	token, err := clusterToken(ctx, c, route.builder)
	if err != nil {
		return ray.Client{}, err
	}

	proxy := s.upstream.JoinPath("api/v1/namespaces", route.builder.Cluster.Namespace, "services", route.service, "proxy")
	dashboard := ray.Dashboard{URL: proxy.String(), Token: token}
	return ray.Client{HTTP: &http.Client{Transport: c.transport}, Dashboard: dashboard}, nil
}

// reachAs makes a Doctor's Reach.
func (s *server) reachAs(c *caller) func(context.Context, *rayv1.RayCluster) (ray.Client, error) {
	return func(ctx context.Context, cluster *rayv1.RayCluster) (ray.Client, error) {
		route, err := routeTo(cluster)
		if err != nil {
			return ray.Client{}, err
		}
		// Callers share the heads' answers, so the right must be certain.
		allowed, err := rights.AskAboutSelf(c.authorization)(ctx, route.right())
		if err != nil {
			return ray.Client{}, err
		}
		if !allowed {
			return ray.Client{}, errors.New("you may not get services/proxy")
		}
		return s.headClient(ctx, c, route)
	}
}

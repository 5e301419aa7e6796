package rights

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/heliostat/heliostat/internal/config"
)

// Ask finds out whether an account may make a request.
type Ask func(context.Context, authorizationv1.ResourceAttributes) (bool, error)

// Gap is the verbs that an account lacks on one resource.
type Gap struct {
	Need Need
	// Namespace is empty for a right that is needed in all of them.
	Namespace string
	Resource  string
	Verbs     []string
}

// Right names what is missing, such as "list, watch poddisruptionbudgets.policy in all namespaces".
func (g Gap) Right() string {
	resource, subresource, isSubresource := strings.Cut(g.Resource, "/")
	if g.Need.Group != "" {
		resource += "." + g.Need.Group
	}
	if isSubresource {
		resource += "/" + subresource
	}

	right := strings.Join(g.Verbs, ", ") + " " + resource
	switch {
	case slices.Contains(ofNodes.Resources, g.Resource):
		return right
	case g.Namespace == "":
		return right + " in all namespaces"
	default:
		return right + " in namespace " + g.Namespace
	}
}

// Gaps lists all that an account lacks to be an operator with these settings.
func Gaps(ctx context.Context, ask Ask, cfg *config.Config, served func(group string) bool) ([]Gap, error) {
	namespaces := cfg.Namespaces()
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}

	var gaps []Gap
	needs := InManagedNamespaces(cfg, served)
	for _, namespace := range namespaces {
		found, err := gapsIn(ctx, ask, namespace, needs)
		if err != nil {
			return nil, err
		}
		gaps = append(gaps, found...)
	}

	found, err := gapsIn(ctx, ask, "", []Need{ofNodes})
	if err != nil {
		return nil, err
	}
	gaps = append(gaps, found...)

	if namespace := LeaseNamespace(cfg); namespace != "" {
		found, err := gapsIn(ctx, ask, namespace, OfLease)
		return append(gaps, found...), err
	}
	return gaps, nil
}

func gapsIn(ctx context.Context, ask Ask, namespace string, needs []Need) ([]Gap, error) {
	var gaps []Gap
	for _, need := range needs {
		for _, resource := range need.Resources {
			gap := Gap{Need: need, Namespace: namespace, Resource: resource}
			verbs, err := gap.missingVerbs(ctx, ask)
			if err != nil {
				return nil, err
			}
			if len(verbs) > 0 {
				gap.Verbs = verbs
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps, nil
}

func (g Gap) missingVerbs(ctx context.Context, ask Ask) ([]string, error) {
	var missing []string
	for _, verb := range g.Need.Verbs {
		allowed, err := ask(ctx, g.request(verb))
		if err != nil {
			return nil, err
		}
		if !allowed {
			missing = append(missing, verb)
		}
	}
	if !g.Need.UpdateWillDo || !slices.Contains(missing, "patch") {
		return missing, nil
	}

	mayUpdate, err := ask(ctx, g.request("update"))
	if mayUpdate {
		missing = slices.DeleteFunc(missing, func(verb string) bool { return verb == "patch" })
	}
	return missing, err
}

func (g Gap) request(verb string) authorizationv1.ResourceAttributes {
	resource, subresource, _ := strings.Cut(g.Resource, "/")
	return authorizationv1.ResourceAttributes{
		Namespace:   g.Namespace,
		Verb:        verb,
		Group:       g.Need.Group,
		Resource:    resource,
		Subresource: subresource,
		Name:        g.Need.Name,
	}
}

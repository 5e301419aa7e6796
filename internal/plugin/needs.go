package plugin

import (
	"context"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/manifest"
)

var (
	toListPods = need{verb: "list", resource: "pods"}
	toReadLogs = need{verb: "get", resource: "pods", subresource: "log"}
	// Some versions of Kubernetes take a stream over a WebSocket for a get.
	toForward = need{verb: "create", otherVerb: "get", resource: "pods", subresource: "portforward"}
	toExec    = need{verb: "create", otherVerb: "get", resource: "pods", subresource: "exec"}

	toReadHistory = toReadSecret(historyapi.RecordsSecret)
	toFindHistory = need{verb: "list", resource: "secrets", name: historyapi.RecordsSecret}
)

func toReadSecret(name string) need { return need{verb: "get", resource: "secrets", name: name} }

// onKind is a need on one of Ray's kinds as a whole.
func onKind(verb, kind string) need {
	return need{verb: verb, group: manifest.GroupVersionOf(kind).Group, resource: strings.ToLower(kind) + "s"}
}

func (t target) need(verb string) need {
	onObject := onKind(verb, t.kind)
	onObject.name = t.name
	return onObject
}

// cluster has no name for a job or a service, whose status says which cluster it has.
func (t target) cluster() target {
	if t.kind == rayv1.KindRayCluster {
		return t
	}
	return target{kind: rayv1.KindRayCluster}
}

// requireOnTargets is for a command that reads each argument's object, and may then use more verbs on it.
func (a *app) requireOnTargets(ctx context.Context, args []string, verbs ...string) error {
	var needs []need
	for _, arg := range args {
		wanted, err := parseTarget(arg)
		if err != nil {
			return err
		}
		needs = append(needs, wanted.need("get"))
		for _, verb := range verbs {
			needs = append(needs, wanted.need(verb))
		}
	}
	return a.require(ctx, a.namespace(), needs...)
}

// requireWithCluster is for a command that calls clusterOf, and then needs more.
func (a *app) requireWithCluster(ctx context.Context, arg string, more ...need) error {
	wanted, err := parseTarget(arg)
	if err != nil {
		return err
	}
	needs := []need{wanted.need("get")}
	if wanted != wanted.cluster() {
		needs = append(needs, wanted.cluster().need("get"))
	}
	return a.require(ctx, a.namespace(), append(needs, more...)...)
}

// requireToEdit is for a command that calls editCluster.
func (a *app) requireToEdit(ctx context.Context, arg string, more ...need) error {
	wanted, err := parseTarget(arg)
	if err != nil {
		return err
	}
	return a.requireWithCluster(ctx, arg, append([]need{wanted.cluster().need("patch")}, more...)...)
}

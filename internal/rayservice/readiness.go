package rayservice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// These reasons are the ordinary course of things. Any other is a fault.
const (
	reasonStarting  = "Starting"
	reasonDeploying = "Deploying"
	reasonShifting  = "ShiftingTraffic"
	// reasonAsking lasts from an order to Ray until its answer. Status keeps what it said before.
	reasonAsking = "WaitingForRay"
)

func (c *cause) fault() bool {
	return c != nil && !slices.Contains([]string{reasonStarting, reasonDeploying, reasonShifting, reasonAsking, "NotReady", "WaitingForHead"}, c.reason)
}

func (m *member) because(reason, format string, args ...any) *cause {
	return &cause{reason, "RayCluster " + m.Name + ": " + fmt.Sprintf(format, args...)}
}

// podTrouble is why the cluster's pods are not all ready, in its own words, or nil.
func (m *member) podTrouble() *cause {
	if ready := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return m.because(ready.Reason, "%s", ready.Message)
	}
	return nil
}

// notServeReady is nil if Serve has the config that it was ordered, and all of its applications run.
func (m *member) notServeReady() *cause {
	switch report := m.report; {
	case !m.readyHead():
		return cmp.Or(m.podTrouble(), m.because(reasonStarting, "waiting for the head"))
	case !report.About(m.ordered):
		return m.because(reasonAsking, "waiting for Serve's answer")
	case report.Rejection != "":
		return m.because("ServeConfigRejected", "Ray rejects spec.serveConfigV2: %s", report.Rejection)
	case report.Failure != "":
		return m.because("ServeUnavailable", "%s", report.Failure)
	case len(report.Applications) == 0:
		return m.because("NoApplications", "Serve has no application: list one in spec.serveConfigV2")
	}
	var waiting *cause
	for _, name := range slices.Sorted(maps.Keys(m.report.Applications)) {
		app := m.report.Applications[name]
		words := app.Message
		for _, name := range slices.Sorted(maps.Keys(app.Deployments)) {
			if deployment := app.Deployments[name]; deployment.Message != "" && deployment.Status != "HEALTHY" {
				words += fmt.Sprintf(" Deployment %s is %s: %s", name, deployment.Status, deployment.Message)
			}
		}
		why := m.because(reasonDeploying, "application %s is %s. %s", name, app.Status, words)
		switch app.Status {
		case "RUNNING":
		case "DEPLOY_FAILED":
			return &cause{"ApplicationDeployFailed", why.message}
		case "UNHEALTHY":
			return &cause{"ApplicationUnhealthy", why.message}
		default:
			waiting = cmp.Or(waiting, why)
		}
	}
	return m.orPodFault(waiting)
}

// orPodFault prefers a fault of the pods to a wait that it probably explains.
func (m *member) orPodFault(waiting *cause) *cause {
	if pods := m.podTrouble(); waiting != nil && pods.fault() {
		return pods
	}
	return waiting
}

// notTakingRequests is nil if a Service that selected the cluster would have an endpoint.
func (s *snapshot) notTakingRequests(m *member) *cause {
	excluded := s.service.Spec.ExcludeHeadPodFromServeSvc
	switch location := m.report.ProxyLocation; {
	case m.readyPods > 0 || location == rayspec.ProxyDisabled:
		return nil
	case excluded && location == rayspec.ProxyHeadOnly:
		return m.because("NoProxy", "proxy_location is HeadOnly, so no pod can take requests: unset spec.excludeHeadPodFromServeSvc")
	case excluded:
		return m.orPodFault(m.because(reasonStarting, "no worker's Serve proxy is ready. Serve runs one only beside a replica"))
	}
	return m.because(reasonStarting, "no Serve proxy answers on port %d yet. If Serve has another port, declare it as the container port named serve",
		desired.ServePort(rayspec.Head(&m.Spec)))
}

// notFit is nil if traffic may move to a cluster.
func (s *snapshot) notFit(m *member) *cause { return cmp.Or(m.notServeReady(), s.notTakingRequests(m)) }

// lackingReplicas catches what RUNNING hides: an application has that status while it scales up.
func (m *member) lackingReplicas() *cause {
	for _, app := range slices.Sorted(maps.Keys(m.report.Applications)) {
		deployments := m.report.Applications[app].Deployments
		for _, name := range slices.Sorted(maps.Keys(deployments)) {
			if d := deployments[name]; d.Running < d.Wanted {
				return m.orPodFault(m.because(reasonDeploying, "deployment %s of application %s runs %d of %d replicas. %s", name, app, d.Running, d.Wanted, d.Message))
			}
		}
	}
	return nil
}

// gatewayNotReady is nil if the Gateway has taken in the route as it now is.
func (s *snapshot) gatewayNotReady() *cause {
	if s.noGatewayAPI != nil {
		return &cause{"GatewayAPIUnavailable", s.noGatewayAPI.Error() + ": install Gateway API, or use upgradeStrategy.type NewCluster"}
	}
	ours := s.build.Gateway() != nil
	if s.route == nil || ours && s.gateway == nil {
		return &cause{reasonStarting, "the Gateway and its route are being created"}
	}
	if ours {
		if why := unmet(s.gateway, s.gateway.Object, []string{"status", "conditions"}, "Accepted", "Programmed"); why != nil {
			return why
		}
	}
	gateway := cmp.Or(s.options().Gateway, &rayv1.GatewayReference{Name: s.build.GatewayName()}).Name
	entry := map[string]any{}
	parents, _, _ := unstructured.NestedSlice(s.route.Object, "status", "parents")
	for _, parent := range parents {
		fields, _ := parent.(map[string]any)
		if name, _, _ := unstructured.NestedString(fields, "parentRef", "name"); name == gateway {
			entry = fields
		}
	}
	return unmet(s.route, entry, []string{"conditions"}, "Accepted", "ResolvedRefs")
}

func unmet(object *unstructured.Unstructured, holder map[string]any, path []string, kinds ...string) *cause {
	for _, kind := range kinds {
		switch status, message := optional.ConditionOf(holder, kind, object.GetGeneration(), path...); status {
		case "True":
		case "False":
			return &cause{"GatewayNotReady", fmt.Sprintf("%s %s is not %s: %s", object.GetKind(), object.GetName(), kind, message)}
		default:
			return &cause{reasonStarting, fmt.Sprintf("%s %s is not %s yet: if that lasts, check that the Gateway's controller runs", object.GetKind(), object.GetName(), kind)}
		}
	}
	return nil
}

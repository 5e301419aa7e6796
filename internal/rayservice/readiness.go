package rayservice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Serve's words for the state of an application or a deployment.
const (
	serveRunning      = "RUNNING"
	serveDeployFailed = "DEPLOY_FAILED"
	serveUnhealthy    = "UNHEALTHY"
	serveHealthy      = "HEALTHY"
)

// needsAttention reports whether there is a cause, and it is not a wait that ends by itself.
// A suspended cluster needs attention too, since a service cannot run on it.
func needsAttention(why *cause.Cause) bool {
	return why != nil && reasons.ClassOf(why.Reason) != reasons.ClassWaiting
}

// because makes a cause that names the cluster.
func (m *member) because(reason, format string, args ...any) *cause.Cause {
	return cause.Newf(reason, "RayCluster %s: %s", m.Name, fmt.Sprintf(format, args...))
}

// whyNotServing is nil if traffic may move to a cluster.
func (s *snapshot) whyNotServing(m *member) *cause.Cause {
	return cmp.Or(m.whyServeNotReady(), s.whyNoProxy(m))
}

// failing reports whether requests should leave the cluster at once.
func (m *member) failing() bool {
	return m.readyPods == 0 || needsAttention(m.whyServeNotReady())
}

// whyPodsNotReady passes on the cluster's own words. It is nil if the cluster is ready, or has not said.
func (m *member) whyPodsNotReady() *cause.Cause {
	ready := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return nil
	}
	return m.because(ready.Reason, "%s", ready.Message)
}

// explainByPods prefers pods that need attention to a wait that they probably explain.
func (m *member) explainByPods(waiting *cause.Cause) *cause.Cause {
	if pods := m.whyPodsNotReady(); needsAttention(pods) {
		return pods
	}
	return waiting
}

// whyServeNotReady is nil if Serve has the config that was ordered, and all of its applications run.
func (m *member) whyServeNotReady() *cause.Cause {
	switch {
	case !m.headReady():
		return cmp.Or(m.whyPodsNotReady(), m.because(reasons.Starting, "the head is not ready yet"))
	case !m.report.About(m.ordered):
		return m.because(reasons.WaitingForRay, "Serve has not answered yet")
	case m.report.Rejection != "":
		return m.because(reasons.ServeConfigRejected, "Ray rejects spec.serveConfigV2: %s", m.report.Rejection)
	case m.report.UnusableCode != nil:
		return m.whyCodeUnusable()
	case m.report.Failure != "":
		return m.because(reasons.ServeUnavailable, "%s", m.report.Failure)
	case len(m.report.Applications) == 0:
		return m.because(reasons.NoApplications, "Serve has no application: list one in spec.serveConfigV2")
	default:
		return m.whyApplicationsNotRunning()
	}
}

// whyApplicationsNotRunning names the first application that has failed, or else the first that does not run yet.
func (m *member) whyApplicationsNotRunning() *cause.Cause {
	var deploying *cause.Cause
	for _, name := range slices.Sorted(maps.Keys(m.report.Applications)) {
		app := m.report.Applications[name]
		if app.Status == serveRunning {
			continue
		}

		description := describeApplication(name, app)
		switch app.Status {
		case serveDeployFailed:
			return m.because(reasons.ApplicationDeployFailed, "%s", description)
		case serveUnhealthy:
			return m.because(reasons.ApplicationUnhealthy, "%s", description)
		default:
			deploying = cmp.Or(deploying, m.because(reasons.Deploying, "%s", description))
		}
	}

	if deploying == nil {
		return nil
	}
	return m.explainByPods(deploying)
}

func describeApplication(name string, app ray.Application) string {
	sentences := []string{fmt.Sprintf("application %s is %s. %s", name, app.Status, app.Message)}
	for _, name := range slices.Sorted(maps.Keys(app.Deployments)) {
		deployment := app.Deployments[name]
		if deployment.Message != "" && deployment.Status != serveHealthy {
			sentences = append(sentences, fmt.Sprintf("Deployment %s is %s: %s", name, deployment.Status, deployment.Message))
		}
	}
	return strings.Join(sentences, " ")
}

// whyNoProxy is nil if a Service that selected the cluster would have an endpoint, or if Serve is to have no proxy.
func (s *snapshot) whyNoProxy(m *member) *cause.Cause {
	location := m.report.ProxyLocation
	if m.readyPods > 0 || location == rayspec.ProxyDisabled {
		return nil
	}

	headExcluded := s.service.Spec.ExcludeHeadPodFromServeSvc
	switch {
	case headExcluded && location == rayspec.ProxyHeadOnly:
		const message = "proxy_location is HeadOnly, so no pod can take requests: unset spec.excludeHeadPodFromServeSvc"
		return m.because(reasons.NoProxy, message)
	case headExcluded:
		const message = "no worker's Serve proxy is ready. Serve runs one only beside a replica"
		return m.explainByPods(m.because(reasons.Starting, message))
	default:
		const format = "no Serve proxy answers on port %d yet. " +
			"If Serve has another port, declare it as the container port named serve"
		return m.because(reasons.Starting, format, m.servePort())
	}
}

// whyReplicasMissing catches what RUNNING hides: an application has that status while it scales up.
func (m *member) whyReplicasMissing() *cause.Cause {
	const format = "deployment %s of application %s runs %d of %d replicas. %s"
	for _, app := range slices.Sorted(maps.Keys(m.report.Applications)) {
		deployments := m.report.Applications[app].Deployments
		for _, name := range slices.Sorted(maps.Keys(deployments)) {
			d := deployments[name]
			if d.Running < d.Wanted {
				return m.explainByPods(m.because(reasons.Deploying, format, name, app, d.Running, d.Wanted, d.Message))
			}
		}
	}
	return nil
}

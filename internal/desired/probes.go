package desired

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// A node has startAllowance + hangAllowance seconds to start, and from then on is restarted after
	// hanging for hangAllowance. Ray gives a silent worker up for dead sooner than that.
	startAllowance = 450
	hangAllowance  = 180
	// readinessTolerance is how many seconds of failed probes make a node unready.
	readinessTolerance = 30

	rayletHealthPath = "/api/local_raylet_healthz"
	// httpOK asks with bash alone: slim images have no wget, and Python is slow to start.
	httpOK = `ok() { code=; exec 3<>/dev/tcp/localhost/$1 && printf 'GET %s HTTP/1.0\r\n\r\n' $2 >&3` +
		` && read -r _ code _ <&3 && [ "$code" = 200 ] || { echo "$2 on port $1: ${code:-no answer}"; exit 1; }; }`
)

// addProbes adds the probes that the user has not written.
func (b Builder) addProbes(ray *corev1.Container, group rayspec.Group) {
	if ray.LivenessProbe == nil {
		ray.LivenessProbe = b.livenessProbe(group)
	}
	if ray.ReadinessProbe == nil {
		ray.ReadinessProbe = b.readinessProbe(group)
	}
}

func (b Builder) livenessProbe(group rayspec.Group) *corev1.Probe {
	const period = 5
	return &corev1.Probe{
		ProbeHandler:        b.healthCheck(group),
		InitialDelaySeconds: startAllowance,
		TimeoutSeconds:      probeTimeout(group),
		PeriodSeconds:       period,
		SuccessThreshold:    1,
		FailureThreshold:    hangAllowance / period,
	}
}

func (b Builder) readinessProbe(group rayspec.Group) *corev1.Probe {
	probe := &corev1.Probe{
		ProbeHandler:     b.healthCheck(group),
		TimeoutSeconds:   probeTimeout(group),
		PeriodSeconds:    1,
		SuccessThreshold: 1,
	}
	if b.takesRequests(group) {
		probe.ProbeHandler = execCheck(rayletCheck(group), check(ServePort(group), "/-/healthz"))
	}
	if probe.Exec != nil {
		probe.PeriodSeconds = 2 // an exec costs the node far more than a request
	}

	probe.FailureThreshold = readinessTolerance / probe.PeriodSeconds
	if b.takesRequests(group) {
		probe.FailureThreshold = 1 // a proxy that fails must leave the serve Service at once
	}
	return probe
}

func probeTimeout(group rayspec.Group) int32 {
	if group.IsHead() {
		return 5
	}
	return 2
}

func (b Builder) healthCheck(group rayspec.Group) corev1.ProbeHandler {
	// A probe that the image lacks would never pass, so the group's own tag has the last word.
	version := cmp.Or(group.ImageVersion(), rayspec.EffectiveVersion(&b.Cluster.Spec))
	if version.Has(rayspec.HealthEndpoint) {
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
			Path: "/api/healthz",
			Port: intstr.FromInt32(group.Port(rayspec.AgentPort)),
		}}
	}
	hasDashboard := group.IsHead() && !strings.EqualFold(group.Params["include-dashboard"], "false")
	if hasDashboard {
		return execCheck(rayletCheck(group), check(group.Port(rayspec.DashboardPort), "/api/gcs_healthz"))
	}
	return execCheck(rayletCheck(group))
}

func rayletCheck(group rayspec.Group) string {
	return check(group.Port(rayspec.AgentPort), rayletHealthPath)
}

func check(port int32, path string) string { return fmt.Sprintf("ok %d %s", port, path) }

func execCheck(checks ...string) corev1.ProbeHandler {
	script := httpOK + "; " + strings.Join(checks, "; ")
	return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"bash", "-c", script}}}
}

// ServePort is where Serve's proxy listens in a group's pods.
func ServePort(group rayspec.Group) int32 {
	for _, port := range group.RayContainer().Ports {
		if port.Name == servePortName {
			return port.ContainerPort
		}
	}
	return defaultServePort
}

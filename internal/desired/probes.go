package desired

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// A node has startAllowance + hangAllowance seconds to start, and from then on is restarted after
	// hanging for hangAllowance. Ray gives a silent worker up for dead sooner than that.
	startAllowance = 450
	hangAllowance  = 180
	// readinessTolerance is how many seconds of failed probes make a node unready.
	readinessTolerance = 30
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
		probe.ProbeHandler = b.proxyCheck(group)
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

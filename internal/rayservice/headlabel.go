package rayservice

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// headLabel admits a head to the serve Service, or takes it out.
type headLabel struct {
	pod   *corev1.Pod
	value string
}

// planHeadLabel admits a head whose Serve proxy is healthy. It leaves the label as it is until a probe has answered.
func (p *planner) planHeadLabel(m *member) {
	if m.head == nil || p.undecodable() {
		return
	}

	eligible := m.headReady() && !p.service.Spec.ExcludeHeadPodFromServeSvc
	if eligible && m.report.ProxyHealthy == nil {
		return
	}

	admit := eligible && *m.report.ProxyHealthy
	if admit && m.workersServeAlone() {
		return
	}

	value := strconv.FormatBool(admit)
	if m.head.Labels[rayv1.LabelServe] != value {
		p.labels = append(p.labels, headLabel{pod: m.head, value: value})
	}
}

// workersServeAlone reports whether pods take requests although no application runs on the head's Serve.
// A lost head's workers go on answering for a while, and the next head's proxy is healthy before it has a replica.
func (m *member) workersServeAlone() bool {
	for _, app := range m.report.Applications {
		if app.Status == serveRunning {
			return false
		}
	}
	return m.readyPods > 0
}

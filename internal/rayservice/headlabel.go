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

	value := strconv.FormatBool(eligible && *m.report.ProxyHealthy)
	if m.head.Labels[rayv1.LabelServe] != value {
		p.labels = append(p.labels, headLabel{pod: m.head, value: value})
	}
}

package rayspec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const defaultNodeLossTimeout = 10 * time.Second

// NodeLossTimeout is how long a pod is waited for once its node is marked as lost.
func NodeLossTimeout(spec *rayv1.RayClusterSpec) time.Duration {
	if spec.NodeLossTimeoutSeconds == nil || *spec.NodeLossTimeoutSeconds < 0 {
		return defaultNodeLossTimeout
	}
	return time.Duration(*spec.NodeLossTimeoutSeconds) * time.Second
}

// LeavesNodeLossToKubernetes reports whether the group's own toleration says how long its pods wait for a lost node.
func LeavesNodeLossToKubernetes(spec *rayv1.RayClusterSpec, group Group) bool {
	namesTheTaint := func(toleration corev1.Toleration) bool { return toleration.Key == corev1.TaintNodeUnreachable }
	return spec.NodeLossTimeoutSeconds == nil && slices.ContainsFunc(group.Template.Spec.Tolerations, namesTheTaint)
}

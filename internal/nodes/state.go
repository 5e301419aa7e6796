package nodes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// DrainTaints are put on a node that is about to be drained: by a cordon, by the cluster autoscaler, and by Karpenter
// from and before its version 1.
var DrainTaints = []corev1.Taint{
	{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule},
	{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule},
	{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule},
	{Key: "karpenter.sh/disruption", Effect: corev1.TaintEffectNoSchedule},
}

// State is the latest that is known of a node. The zero value means that the API server has not answered yet.
type State struct {
	// Known means that the fields below Forbidden describe the node.
	Known bool
	// Forbidden means that the operator may not read the node.
	Forbidden bool

	// Cordoned means that the node has been closed to new pods, as it is before a drain.
	Cordoned bool
	// SilentSince is when Kubernetes marked the node as not answering. It is zero while the node answers.
	SilentSince time.Time
	// Gone means that the node has been deleted.
	Gone bool
}

// Lost reports whether the node has stopped answering, or is gone.
func (s State) Lost() bool { return s.Gone || !s.SilentSince.IsZero() }

func stateOf(node *corev1.Node) State {
	state := State{
		Known:    true,
		Cordoned: node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, announcesDrain),
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionUnknown {
			state.SilentSince = condition.LastTransitionTime.UTC()
		}
	}
	return state
}

func announcesDrain(taint corev1.Taint) bool {
	return slices.ContainsFunc(DrainTaints, func(known corev1.Taint) bool { return known.MatchTaint(&taint) })
}

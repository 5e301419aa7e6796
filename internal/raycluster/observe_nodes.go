package raycluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/podstate"
)

// ordinaryStart is how long a new pod may be unready before its node is looked at.
const ordinaryStart = 30 * time.Second

// observedNodes is what is known of the nodes of unready pods. Kubernetes marks only the ready pods of a lost node.
type observedNodes struct {
	// silentSince is empty if the operator may not read nodes.
	silentSince map[string]time.Time
}

func (r *Reconciler) observeNodes(s *snapshot) observedNodes {
	silentSince := map[string]time.Time{}
	for _, pod := range those(s.pods, hidesNodeLoss) {
		silentSince[pod.Spec.NodeName] = r.nodes.Latest(pod.Spec.NodeName).SilentSince
	}
	return observedNodes{silentSince: silentSince}
}

// pollNodes has the nodes read in the background.
func (p *pass) pollNodes() {
	var names []string
	for _, pod := range those(p.pods, hidesNodeLoss) {
		overdue := pod.CreationTimestamp.Add(ordinaryStart)
		if p.now.Before(overdue) {
			p.alarm.At(overdue)
			continue
		}
		names = append(names, pod.Spec.NodeName)
	}
	p.nodes.Follow(client.ObjectKeyFromObject(p.cluster), names...)
}

// hidesNodeLoss reports whether a pod would look no different if its node were lost.
func hidesNodeLoss(pod *corev1.Pod) bool {
	_, marked := podstate.NodeLostAt(pod)
	return pod.Spec.NodeName != "" && !marked && !podstate.Ready(pod) && !podstate.Ended(pod)
}

// markedAt is when Kubernetes marked a pod's node as lost, or zero.
func (s *snapshot) markedAt(pod *corev1.Pod) time.Time {
	if hidesNodeLoss(pod) {
		return s.silentSince[pod.Spec.NodeName]
	}
	marked, _ := podstate.NodeLostAt(pod)
	return marked
}

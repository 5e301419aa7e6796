package simulation

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

const (
	// drainRetry is kubectl's pause after a refused eviction.
	drainRetry = 5 * time.Second
	// drainTimeout ends a drain that a budget holds up for ever, as one that protects a head does.
	drainTimeout = 8 * time.Minute
)

type drainResult int

const (
	drainNotBegun drainResult = iota
	drainEnded
	drainTimedOut
)

func (w *world) evict(pod *corev1.Pod, reason string) {
	w.editStatus(pod, func(status *corev1.PodStatus) {
		setCondition(status, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
	})
	_, _ = w.store.remove("Pod", pod.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}

func (r *run) preemptPod(name string) {
	r.strikePod(name, podIsPreempted, func(pod *corev1.Pod) { r.world.evict(pod, corev1.PodReasonPreemptionByScheduler) })
}

// drain is `kubectl drain` and then `kubectl uncordon`, for one node at a time.
func (r *run) drain(ctx context.Context, n *node) drainResult {
	w := r.world
	began := false
	w.disturb(func() { began = w.cordon(n) })
	if !began {
		return drainNotBegun
	}
	defer w.disturb(func() {
		w.note("%s is uncordoned", n.name)
		n.cordoned = false
		w.publishNode(n)
	})

	for deadline := time.Now().Add(drainTimeout); time.Now().Before(deadline); {
		left := 0
		w.disturb(func() { left = w.evictAll(n) })
		if left == 0 || !sleep(ctx, drainRetry) {
			return drainEnded
		}
	}
	return drainTimedOut
}

func (w *world) cordon(n *node) bool {
	for _, other := range w.nodes {
		if other.cordoned {
			return false
		}
	}
	if len(w.processesOn(n)) > 0 {
		w.hit(nodeIsDrained, n.name)
	}
	for _, pod := range w.podsOn(n) {
		if podstate.IsHead(pod) {
			w.past.headsDisrupted.Add(1)
		}
	}
	n.cordoned = true
	w.publishNode(n)
	return true
}

// evictAll evicts the pods whose budgets allow it, and counts those that it found.
func (w *world) evictAll(n *node) int {
	pods := w.podsOn(n)
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || !w.budgetsAllow(pod) {
			continue
		}
		if p := w.processOf(pod); p != nil {
			w.disrupt(p)
		}
		cluster := pod.Labels[rayv1.LabelCluster]
		if podstate.IsHead(pod) && !w.past.has(cluster, headHeld) && !w.leavesOperatorAlone() {
			w.past.record(cluster, headEvictedUnheld)
		}
		w.evict(pod, "EvictionByEvictionAPI")
	}
	return len(pods)
}

// budgetsAllow has the Eviction API's rules, for budgets that count in minAvailable.
func (w *world) budgetsAllow(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodRunning {
		return true
	}
	var budgets []*policyv1.PodDisruptionBudget
	for _, budget := range each[policyv1.PodDisruptionBudget](w.store, "PodDisruptionBudget") {
		if selectorOf(budget).Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, budget)
		}
	}
	if len(budgets) != 1 {
		return len(budgets) == 0 // a pod with two budgets cannot be evicted
	}

	spec := budgets[0].Spec
	spare := w.countHealthy(selectorOf(budgets[0])) - spec.MinAvailable.IntValue()
	if podstate.Ready(pod) {
		return spare > 0
	}
	return spare >= 0 || ptr.Deref(spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
}

func selectorOf(budget *policyv1.PodDisruptionBudget) labels.Selector {
	return must(metav1.LabelSelectorAsSelector(budget.Spec.Selector))
}

func (w *world) countHealthy(selector labels.Selector) int {
	healthy := 0
	pods, _ := w.store.list("Pod", selector)
	for _, o := range pods {
		if pod := typed[corev1.Pod](o); podstate.Ready(pod) && pod.DeletionTimestamp == nil {
			healthy++
		}
	}
	return healthy
}

package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

const (
	// markAfter is how long Kubernetes takes to notice a lost node, and evictAfter how long its pods then stay.
	markAfter  = 48 * time.Second
	evictAfter = 300 * time.Second
	// adminAfter is how long a person takes to do what a cluster's status asks.
	adminAfter = 2 * time.Minute
)

// node is the truth about a machine. Kubernetes learns it late, or never.
type node struct {
	name string
	// lost is true while nothing can reach the node. It needs no mutex.
	lost   atomic.Bool
	lostAt time.Time
	// kubeletBackAt is when the kubelet of a node that has returned has caught up. Its pods can be reached before that.
	kubeletBackAt time.Time

	// marked is true while Kubernetes knows that the node is lost.
	marked       bool
	cordoned     bool
	outOfService bool
	dead         bool
}

func (w *world) addNode() {
	n := &node{name: fmt.Sprint("node-", len(w.nodes)+1)}
	w.nodes = append(w.nodes, n)
	w.add("v1", "Node", &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}})
	w.publishNode(n)
}

func (w *world) publishNode(n *node) {
	ready := corev1.ConditionTrue
	taints := []any{}
	taint := func(key string, effect corev1.TaintEffect) {
		taints = append(taints, fields{"key": key, "effect": string(effect)})
	}
	if n.marked {
		ready = corev1.ConditionUnknown
		taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)
		taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
	}
	if n.cordoned {
		taint(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule)
	}
	if n.outOfService {
		taint(corev1.TaintNodeOutOfService, corev1.TaintEffectNoExecute)
	}

	stored := one[corev1.Node](w.store, "Node", n.name)
	condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.Now()}
	if was := stored.Status.Conditions; len(was) > 0 && was[0].Status == ready {
		condition = was[0]
	}
	w.store.patch("Node", stored, fields{
		"spec":   fields{"unschedulable": n.cordoned, "taints": taints},
		"status": fields{"conditions": []any{fieldsOf(&condition)}},
	})
}

func (w *world) podsOn(n *node) []*corev1.Pod {
	return slices.DeleteFunc(each[corev1.Pod](w.store, "Pod"), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != n.name })
}

// schedulePods takes a node that is lost for a good one, until it has been marked.
func (w *world) schedulePods() {
	open := slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n.marked || n.cordoned })
	for _, pod := range each[corev1.Pod](w.store, "Pod") {
		if pod.Spec.NodeName != "" {
			continue
		}
		if n, found := choose(w.run, open); found {
			w.store.patch("Pod", pod, fields{"spec": fields{"nodeName": n.name}})
		}
	}
}

// loseNode returns once the node has, or at once if it never will.
func (r *run) loseNode(ctx context.Context, n *node, how fault) {
	w := r.world
	wasUp := false
	w.disturb(func() {
		wasUp = n.hasKubelet() && !n.marked
		if wasUp {
			w.takeDown(n, how)
		}
	})
	if !wasUp || how == nodeDies {
		return
	}

	// Most outages end around the time at which the node is marked and its pods are replaced.
	longest, _ := choose(r, []time.Duration{markAfter + 30*time.Second, 3 * time.Minute, markAfter + evictAfter + 2*time.Minute})
	sleep(ctx, r.between(5*time.Second, longest))
	w.disturb(func() { w.bringBack(n) })
}

func (w *world) takeDown(n *node, how fault) {
	w.hit(how, n.name)
	n.lost.Store(true)
	n.lostAt = time.Now()
	for _, p := range w.processesOn(n) {
		w.disrupt(p)
	}
	if how != nodeIsCutOff {
		w.switchOff(n)
	}
	if how == nodeDies {
		w.retire(n)
	}
}

func (w *world) switchOff(n *node) {
	for _, p := range w.processesOn(n) {
		p.stopped.Store(true)
	}
}

// retire has the cloud provide another node for one that will not return.
func (w *world) retire(n *node) {
	if !n.dead {
		n.dead = true
		w.addNode()
	}
}

func (w *world) bringBack(n *node) {
	if n.dead {
		return
	}
	w.note("%s returns", n.name)
	n.lost.Store(false)
	n.kubeletBackAt = time.Now().Add(w.between(0, 10*time.Second))
}

func (n *node) hasKubelet() bool { return !n.lost.Load() && !time.Now().Before(n.kubeletBackAt) }

// watchNodes is the node controller, the eviction by taints and the garbage collector of pods.
func (w *world) watchNodes() {
	for _, n := range w.nodes {
		if n.lost.Load() {
			w.watchLostNode(n)
		} else if w.reached(n.kubeletBackAt) && n.marked {
			n.marked = false
			w.publishNode(n)
		}
	}
}

func (w *world) watchLostNode(n *node) {
	markedAt := n.lostAt.Add(markAfter)
	if !w.reached(markedAt) {
		return
	}
	if !n.marked {
		w.mark(n)
	}
	if w.isAskedToSwitchOff(n) && w.reached(markedAt.Add(adminAfter)) {
		w.putOutOfService(n)
	}

	for _, pod := range w.podsOn(n) {
		w.checkLostPod(pod, markedAt)
		if pod.DeletionTimestamp == nil && (n.outOfService || w.reached(markedAt.Add(evictAfter))) {
			w.evict(pod, "DeletionByTaintManager")
		} else if n.outOfService {
			w.collectPod(pod)
		}
	}
}

// mark turns Ready false and changes nothing else, so ContainersReady stays true.
func (w *world) mark(n *node) {
	w.note("Kubernetes marks %s", n.name)
	n.marked = true
	w.publishNode(n)
	for _, pod := range w.podsOn(n) {
		if podstate.IsHead(pod) && w.processOf(pod) == nil {
			w.past.headsDisrupted.Add(1)
		}
		if podstate.Ready(pod) {
			w.editStatus(pod, func(status *corev1.PodStatus) {
				setCondition(status, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse})
			})
		}
	}
}

// isAskedToSwitchOff reads status as a person would. Nobody helps a cluster that does not say how.
func (w *world) isAskedToSwitchOff(n *node) bool {
	command := "kubectl taint node " + n.name + " " + corev1.TaintNodeOutOfService
	return !n.outOfService && slices.ContainsFunc(each[rayv1.RayCluster](w.store, rayv1.KindRayCluster), func(c *rayv1.RayCluster) bool {
		return slices.ContainsFunc(c.Status.Conditions, func(c metav1.Condition) bool { return strings.Contains(c.Message, command) })
	})
}

func (w *world) putOutOfService(n *node) {
	w.note("%s is switched off and put out of service", n.name)
	w.switchOff(n)
	w.retire(n)
	n.outOfService = true
	w.publishNode(n)
}

func (w *world) collectPod(pod *corev1.Pod) {
	w.editStatus(pod, func(status *corev1.PodStatus) { status.Phase = corev1.PodFailed })
	w.removeAtOnce(pod)
}

// deleteDeadNodes is the cloud's clean-up. It comes last, so that no promise can depend on it.
func (w *world) deleteDeadNodes() {
	w.disturb(func() {
		for _, n := range w.nodes {
			if !n.dead {
				continue
			}
			_, _ = w.store.remove("Node", n.name, metav1.DeleteOptions{})
			for _, pod := range w.podsOn(n) {
				w.collectPod(pod)
			}
		}
	})
}

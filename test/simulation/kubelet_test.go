package simulation

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

const exitKilled = 137

// process is one run of a pod's container. On a node that is cut off, it outlives its pod.
type process struct {
	name    string
	uid     types.UID
	cluster string
	node    *node
	// head and submitter are nil for any other process.
	head      *head
	submitter *submitter
	// joined is the head that a worker belongs to.
	joined *head
	// stopped needs no mutex.
	stopped atomic.Bool
	// stopsAt is when the process of a deleted pod will have shut down.
	stopsAt time.Time
	// replacedIn has an entry for each Service that has led to the process, which is true once another has its place.
	replacedIn map[types.UID]bool
}

func (p *process) reachable() bool { return !p.stopped.Load() && !p.node.lost.Load() }

func (w *world) processAt(address string) *process {
	found, _ := w.byAddress.Load(address)
	p, _ := found.(*process)
	return p
}

// processOf is the pod's latest process, which may have stopped. It is nil if the pod has not started.
func (w *world) processOf(pod *corev1.Pod) *process { return w.processAt(pod.Status.PodIP) }

func (w *world) processesOn(n *node) []*process {
	return slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return p.node != n || p.stopped.Load() })
}

func (w *world) reachableProcesses() []*process {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return !p.reachable() })
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func (w *world) runKubelets() {
	for _, n := range w.nodes {
		if !n.hasKubelet() {
			continue
		}
		pods := w.podsOn(n)
		for _, p := range w.processesOn(n) {
			if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == p.uid }) {
				p.stopped.Store(true) // its pod was deleted by force
			}
		}
		for _, pod := range pods {
			w.syncPod(n, pod)
		}
	}
}

func (w *world) syncPod(n *node, pod *corev1.Pod) {
	p := w.processOf(pod)
	switch {
	case pod.DeletionTimestamp != nil:
		w.shutDown(pod, p)
	case hasEnded(pod):
		return
	case p == nil:
		w.start(n, pod)
	case p.stopped.Load() && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		w.end(pod, exitKilled)
	case p.stopped.Load():
		w.start(n, pod) // the node has rebooted
	case !podstate.Ready(pod):
		w.editStatus(pod, setReady)
	}
}

func (w *world) shutDown(pod *corev1.Pod, p *process) {
	if p != nil && !p.stopped.Load() {
		if w.awaitsSuccessor(pod) {
			return
		}
		if p.stopsAt.IsZero() {
			p.stopsAt = time.Now().Add(w.between(0, 4*time.Second))
		}
		if !w.reached(p.stopsAt) {
			return
		}
		p.stopped.Store(true)
	}
	w.removeAtOnce(pod)
}

// awaitsSuccessor plays the hook of a service's worker, which holds the pod until its replicas can move.
func (w *world) awaitsSuccessor(worker *corev1.Pod) bool {
	if worker.Annotations[rayv1.AnnotationServeDrain] == "" || w.reached(worker.DeletionTimestamp.Time) {
		return false
	}
	hasHead := false
	for _, pod := range each[corev1.Pod](w.store, "Pod") {
		sameCluster := pod.Labels[rayv1.LabelCluster] == worker.Labels[rayv1.LabelCluster]
		if !sameCluster || pod.DeletionTimestamp != nil || !podstate.Ready(pod) {
			continue
		}
		if !podstate.IsHead(pod) {
			return false
		}
		hasHead = true
	}
	return hasHead
}

func (w *world) removeAtOnce(pod *corev1.Pod) {
	thatPod := metav1.NewUIDPreconditions(string(pod.UID))
	_, _ = w.store.remove("Pod", pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: thatPod})
}

func (w *world) start(n *node, pod *corev1.Pod) {
	p := &process{name: pod.Name, uid: pod.UID, cluster: pod.Labels[rayv1.LabelCluster], node: n, replacedIn: map[types.UID]bool{}}
	if podstate.IsHead(pod) {
		w.startHead(p, pod)
	}
	if isOfJob(pod) {
		p.submitter = w.newSubmitter(pod)
	}
	w.processes = append(w.processes, p)
	address := fmt.Sprintf("127.1.%d.%d", len(w.processes)/250, len(w.processes)%250+1)
	w.byAddress.Store(address, p)

	w.editStatus(pod, func(status *corev1.PodStatus) {
		container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Ready: true}
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}
		if len(status.ContainerStatuses) > 0 {
			container.RestartCount = status.ContainerStatuses[0].RestartCount + 1
			container.LastTerminationState = exited(exitKilled)
		}
		status.Phase = corev1.PodRunning
		status.PodIP = address
		status.ContainerStatuses = []corev1.ContainerStatus{container}
		setReady(status)
	})
}

// end stops a pod for good.
func (w *world) end(pod *corev1.Pod, exitCode int32) {
	w.processOf(pod).stopped.Store(true)
	w.editStatus(pod, func(status *corev1.PodStatus) {
		status.Phase = corev1.PodFailed
		reason := "PodFailed"
		if exitCode == 0 {
			status.Phase = corev1.PodSucceeded
			reason = "PodCompleted"
		}
		status.ContainerStatuses[0].Ready = false
		status.ContainerStatuses[0].State = exited(exitCode)
		for _, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.ContainersReady} {
			setCondition(status, corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason})
		}
	})
}

func exited(code int32) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.Now()}}
}

// crashPod does nothing to a pod that is not running, or whose kubelet could not tell.
func (r *run) crashPod(name string) {
	r.strikePod(name, podCrashes, func(pod *corev1.Pod) { r.world.end(pod, exitKilled) })
}

func (r *run) strikePod(name string, blow fault, strike func(*corev1.Pod)) {
	w := r.world
	w.disturb(func() {
		pod := one[corev1.Pod](w.store, "Pod", name)
		if pod == nil || pod.DeletionTimestamp != nil {
			return
		}
		if p := w.processOf(pod); p != nil && p.reachable() && p.node.hasKubelet() {
			w.hit(blow, name)
			w.disrupt(p)
			strike(pod)
		}
	})
}

// editStatus starts from the pod as it is now, since one step can write to it twice.
func (w *world) editStatus(pod *corev1.Pod, edit func(*corev1.PodStatus)) {
	_, _ = w.store.update("Pod", pod.Name, func(before *object) (fields, error) {
		if before.GetUID() != pod.UID {
			return before.Object, nil
		}
		status := typed[corev1.Pod](before).Status.DeepCopy()
		edit(status)
		return withStatusOf(fields{"status": fieldsOf(status)}, before.Object), nil
	})
}

func setReady(status *corev1.PodStatus) {
	setCondition(status, corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionTrue})
	setCondition(status, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	condition.LastTransitionTime = metav1.Now()
	place := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	if place < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[place].Status != condition.Status {
		status.Conditions[place] = condition
	}
}

func variable(container corev1.Container, name string) string {
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return container.Env[i].Value
	}
	return ""
}

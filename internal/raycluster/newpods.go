package raycluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/podstate"
)

// The delay before a group's next pods, once its replacements too are deleted at once.
const (
	firstLossDelay   = time.Second
	longestLossDelay = 2 * time.Minute
)

// newPods follows each pod through its first moments, to notice that something deletes them all, or takes their
// marks. The zero value is ready.
type newPods struct {
	// mutex guards byName while pods are created in parallel.
	mutex  sync.Mutex
	byName map[string]newPod
	// losses are by the task that creates a group's pods.
	losses map[task]*losses
	// discards are the changed pods that are yet to be deleted.
	discards []*corev1.Pod
}

type newPod struct {
	// uid is empty while the pod's creation is in doubt.
	uid     types.UID
	task    task
	created time.Time
	sent    markedParts
	// gated pods are followed until someone updates them to lift the gate, since admission sees that update too.
	gated bool
}

// losses is a group's run of lost pods. It grows with each round of replacements that is lost, not with each pod.
type losses struct {
	rounds int32
	latest time.Time
	// changed are the pods that lost their marks. Those of a first round stay, since a person may have done that.
	changed []*corev1.Pod
}

// markedParts are the parts of a trimmed pod that hold its marks.
type markedParts struct {
	labels      map[string]string
	annotations map[string]string
	owners      []metav1.OwnerReference
}

func markedPartsOf(trimmed metav1.ObjectMeta) markedParts {
	return markedParts{labels: trimmed.Labels, annotations: trimmed.Annotations, owners: trimmed.OwnerReferences}
}

func (m markedParts) sameIn(pod *corev1.Pod) bool {
	sameOwner := func(a, b metav1.OwnerReference) bool { return a.UID == b.UID && ptr.Equal(a.Controller, b.Controller) }
	return maps.Equal(m.labels, pod.Labels) &&
		maps.Equal(m.annotations, pod.Annotations) &&
		slices.EqualFunc(m.owners, pod.OwnerReferences, sameOwner)
}

// changedIn names the marks that a pod has lost, besides those that the operator changes on a young pod.
func (m markedParts) changedIn(pod *corev1.Pod) []string {
	if m.sameIn(pod) {
		return nil
	}
	sent := metav1.ObjectMeta{Labels: m.labels, Annotations: m.annotations, OwnerReferences: m.owners}
	marks := admission.MarksOf(&corev1.Pod{ObjectMeta: sent})
	marks.Forget(rayv1.LabelServe, rayv1.AnnotationCertificate)
	return marks.ChangedIn(pod)
}

// follow starts with a pod that is about to be sent.
func (n *newPods) follow(pod *corev1.Pod, now time.Time) {
	t := createWorkersTask(podstate.Group(pod))
	if podstate.IsHead(pod) {
		t = createHeadTask
	}

	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.byName == nil {
		n.byName = map[string]newPod{}
	}
	n.byName[pod.Name] = newPod{task: t, created: now, sent: markedPartsOf(caching.TrimPodMetadata(pod))}
}

// confirm takes in the API server's copy of a pod.
func (n *newPods) confirm(pod *corev1.Pod) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	followed := n.byName[pod.Name]
	followed.uid = pod.UID
	followed.gated = len(pod.Spec.SchedulingGates) > 0
	n.byName[pod.Name] = followed
}

func (n *newPods) forget(name string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	delete(n.byName, name)
	if len(n.byName) == 0 {
		n.byName = nil // a map keeps the memory of its largest size
	}
}

// forgetPlanned ends the watch on the pods that the operator itself is about to delete or stamp.
func (n *newPods) forgetPlanned(plan *podPlan) {
	planned := slices.Concat(plan.lost, plan.restamps)
	for _, d := range plan.deletions {
		planned = append(planned, d.pods...)
	}
	for _, pod := range planned {
		n.forget(pod.Name)
	}
}

// reviewNewPods looks at what has become of the new pods. It returns why a group must wait, by its task.
func (r *Reconciler) reviewNewPods(ctx context.Context, s *snapshot, n *newPods) (map[task]error, error) {
	if len(n.byName) == 0 {
		return nil, nil
	}
	own := make(map[string]*corev1.Pod, len(s.pods))
	for _, pod := range s.pods {
		own[pod.Name] = pod
	}

	waits := map[task]error{}
	for name, followed := range n.byName {
		pod := own[name]
		if !followed.is(pod) && followed.matters(s.now) {
			// Only the API server can tell a pod that is gone from one that has lost its labels.
			var err error
			pod, err = r.findLivePod(ctx, s.key(name))
			if err != nil {
				return nil, err
			}
		}
		if why := n.review(s.key(name), followed, pod, s.now); why != nil {
			waits[followed.task] = why
		}
	}
	return waits, nil
}

// findLivePod gives a pod as the cache would keep it, or nil if there is none.
func (r *Reconciler) findLivePod(ctx context.Context, key types.NamespacedName) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	if err := r.Live.Get(ctx, key, pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return caching.TrimPod(pod), nil
}

func (p newPod) is(pod *corev1.Pod) bool { return pod != nil && (p.uid == "" || p.uid == pod.UID) }

func (p newPod) young(now time.Time) bool { return now.Sub(p.created) < admission.ShortLife }

func (p newPod) matters(now time.Time) bool { return p.young(now) || p.gated }

// review judges one pod, which is nil if it is gone. An error is why its group must wait from now on.
func (n *newPods) review(key types.NamespacedName, followed newPod, pod *corev1.Pod, now time.Time) error {
	if !followed.is(pod) || podstate.Terminating(pod) {
		n.forget(key.Name)
		if followed.uid == "" || !followed.young(now) {
			return nil
		}
		return n.lose(followed, admission.DeletedError("pod"), now)
	}

	changed := followed.sent.changedIn(pod)
	if len(changed) > 0 && followed.matters(now) {
		n.forget(key.Name)
		stub := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: pod.UID}}
		return n.loseToChange(followed, stub, admission.ChangedError("Pod", changed), now)
	}

	if followed.sent.sameIn(pod) {
		followed.sent = markedPartsOf(pod.ObjectMeta) // the cache holds these anyway
	}
	followed.uid = pod.UID
	followed.gated = len(pod.Spec.SchedulingGates) > 0
	n.byName[key.Name] = followed
	if !followed.young(now) {
		n.survive(followed)
	}
	if !followed.matters(now) {
		n.forget(key.Name)
	}
	return nil
}

// lose counts a loss. It returns why only if that begins a round after the first, which is replaced with no delay.
func (n *newPods) lose(followed newPod, why error, now time.Time) error {
	if n.losses == nil {
		n.losses = map[task]*losses{}
	}
	run := n.losses[followed.task]
	if run == nil || now.Sub(run.latest) > failureMemory {
		n.losses[followed.task] = &losses{rounds: 1, latest: now}
		return nil
	}
	if followed.created.Before(run.latest) {
		return nil
	}
	run.rounds++
	run.latest = now
	return why
}

func (n *newPods) loseToChange(followed newPod, pod *corev1.Pod, why error, now time.Time) error {
	why = n.lose(followed, why, now)
	run := n.losses[followed.task]
	run.changed = append(run.changed, pod)
	bornChanged := followed.uid == ""
	if run.rounds > 1 || bornChanged {
		n.discards = append(n.discards, run.changed...)
		run.changed = nil
	}
	return why
}

// survive ends a group's run of losses, if the pod was made after the last of them.
func (n *newPods) survive(followed newPod) {
	run := n.losses[followed.task]
	if run != nil && !followed.created.Before(run.latest) && !followed.gated {
		delete(n.losses, followed.task)
	}
}

// delay is how long a group waits after its latest round of losses.
func (n *newPods) delay(t task) time.Duration {
	return backoff.Doubling(firstLossDelay, longestLossDelay, n.losses[t].rounds-1)
}

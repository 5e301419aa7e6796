// Package ledger remembers the operator's pod writes until the cache shows them.
package ledger

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/caching"
)

// Patience is how long a created pod may stay out of the cache before the API server is asked about it.
const Patience = 5 * time.Second

// Ledger remembers one owner's pod writes until the cache shows them. Laid over the cache it gives
// a view that is never behind the operator's own actions, so planning need not wait. The zero value is ready.
type Ledger struct {
	mutex   sync.Mutex
	created map[string]creation
	deleted map[string]deletion
}

type creation struct {
	pod     *corev1.Pod
	checked time.Time
}

type deletion struct {
	// uid is empty for a pod whose creation was in doubt.
	uid  types.UID
	when metav1.Time
}

// pending reports whether the cache has yet to show the deletion. The pod is the cache's of that name, or nil.
func (d deletion) pending(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil {
		return false
	}
	return d.uid == "" || d.uid == pod.UID
}

// Creating records a pod before it is sent: the request may take effect even if it fails.
func (l *Ledger) Creating(pod *corev1.Pod, now time.Time) {
	pod = caching.TrimPod(pod)
	pod.CreationTimestamp = metav1.NewTime(now)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.created == nil {
		l.created = map[string]creation{}
	}
	l.created[pod.Name] = creation{pod: pod, checked: now}
	delete(l.deleted, pod.Name)
}

// Confirmed replaces a recorded pod with the API server's copy.
func (l *Ledger) Confirmed(pod *corev1.Pod, now time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if _, awaited := l.created[pod.Name]; awaited {
		l.created[pod.Name] = creation{pod: caching.TrimPod(pod), checked: now}
	}
}

// Settle forgets a creation, because the cache has shown the pod or the API server has refused it.
func (l *Ledger) Settle(name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.created, name)
	if len(l.created) == 0 {
		l.created = nil // a map keeps the memory of its largest size
	}
}

// Deleted records a deletion that succeeded.
func (l *Ledger) Deleted(pod *corev1.Pod, now time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.deleted == nil {
		l.deleted = map[string]deletion{}
	}
	l.deleted[pod.Name] = deletion{uid: pod.UID, when: metav1.NewTime(now)}
}

// Awaiting reports whether any created pod has yet to reach the cache.
func (l *Ledger) Awaiting() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.created) > 0
}

// Verify asks the API server about the pods that are overdue in the cache, and forgets those that do not exist.
func (l *Ledger) Verify(ctx context.Context, live client.Reader, now time.Time) error {
	for _, entry := range l.creations() {
		if now.Sub(entry.checked) < Patience {
			continue
		}
		pod := &corev1.Pod{}
		err := live.Get(ctx, client.ObjectKeyFromObject(entry.pod), pod)
		switch {
		case apierrors.IsNotFound(err):
			l.Settle(entry.pod.Name)
		case err != nil:
			return err
		default:
			l.Confirmed(pod, now)
		}
	}
	return nil
}

func (l *Ledger) creations() []creation {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Collect(maps.Values(l.created))
}

// View lists the cached pods, adds those just created, and marks those just deleted as terminating.
func (l *Ledger) View(listCached func() ([]corev1.Pod, error)) ([]*corev1.Pod, error) {
	// In this order a pod that moves from the ledger to the cache is seen twice, never missed.
	created := l.creations()
	cached, err := listCached()
	if err != nil {
		return nil, err
	}

	byName := make(map[string]*corev1.Pod, len(cached)+len(created))
	for _, entry := range created {
		byName[entry.pod.Name] = entry.pod
	}
	for i := range cached {
		byName[cached[i].Name] = &cached[i]
	}
	l.markDeleted(byName)

	pods := make([]*corev1.Pod, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pods = append(pods, byName[name])
	}
	return pods, nil
}

// markDeleted shows the pods that were just deleted as terminating, and forgets the deletions that the cache shows.
func (l *Ledger) markDeleted(byName map[string]*corev1.Pod) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for name, deleted := range l.deleted {
		pod := byName[name]
		if !deleted.pending(pod) {
			delete(l.deleted, name)
			continue
		}
		terminating := *pod // the cache's own pod must not change
		terminating.DeletionTimestamp = &deleted.when
		byName[name] = &terminating
	}
}

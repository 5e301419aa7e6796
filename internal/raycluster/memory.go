package raycluster

import (
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/ledger"
)

// memory is what the operator remembers of a cluster between passes. It covers for a lagging cache and
// paces retries; losing it in a restart costs a retry at most. Only the ledger and podGone are shared
// with the event handlers.
type memory struct {
	uid     types.UID
	ledger  ledger.Ledger
	podGone atomic.Bool

	generation int64
	hashes     map[string]string
	leaves     leafCache
	refusals   map[task]refusal
	// unfinished names the multi-host replicas of which the API server refused some pods.
	unfinished sets.Set[string]
	// headSuffix is kept while a head's creation is in doubt, so that a retry cannot make a second head.
	headSuffix string

	heldSince time.Time
}

// task is something that the API server can refuse, and that is then retried with back-off.
type task struct {
	verb    apply.Change
	kind    string
	subject string
}

type refusal struct {
	cause
	count   int32
	retryAt time.Time
}

type memories struct {
	mutex  sync.Mutex
	byName map[types.NamespacedName]*memory
}

func (m *memories) of(cluster *rayv1.RayCluster) *memory {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.Name}
	if known := m.byName[key]; known != nil && known.uid == cluster.UID {
		return known
	}
	if m.byName == nil {
		m.byName = map[types.NamespacedName]*memory{}
	}
	m.byName[key] = &memory{uid: cluster.UID, generation: -1, unfinished: sets.New[string]()}
	return m.byName[key]
}

func (m *memories) forget(key types.NamespacedName) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.byName, key)
}

func (m *memories) sawPod(key types.NamespacedName, pod *corev1.Pod, gone bool) {
	m.mutex.Lock()
	known := m.byName[key]
	m.mutex.Unlock()
	switch {
	case known == nil:
	case gone:
		known.podGone.Store(true)
	default:
		known.ledger.Settle(pod.Name)
	}
}

// refresh drops the back-offs that an edit, or quota freed by a pod's end, may have made pointless.
func (m *memory) refresh(cluster *rayv1.RayCluster) {
	if m.generation != cluster.Generation {
		m.generation, m.hashes, m.refusals = cluster.Generation, nil, map[task]refusal{}
	}
	if m.podGone.Swap(false) {
		for task, refusal := range m.refusals {
			refusal.retryAt = time.Time{}
			m.refusals[task] = refusal
		}
	}
}

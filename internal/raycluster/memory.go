package raycluster

import (
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ledger"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/reasons"
)

// memory is what the operator remembers of a cluster between passes. It covers for a lagging cache, paces
// retries and spares work. Losing it in a restart costs a retry at most. Only the ledger, podGone,
// podCount and absent are shared with the event handlers.
type memory struct {
	uid     types.UID
	ledger  ledger.Ledger
	podGone atomic.Bool
	// podCount is that of the last pass.
	podCount atomic.Int64
	absent   absentKinds

	// hashes, emptyFields and refusals hold for this generation of the spec.
	generation  int64
	hashes      map[string]string
	emptyFields map[string]string
	refusals    map[task]backoff.Refusal

	findings lastFindings
	newPods  newPods
	leaves   leafCache
	// unfinished names the multi-host replicas of which the API server refused some pods.
	unfinished sets.Set[string]
	// headSuffix is kept while a head's creation is in doubt, so that a retry cannot make a second head.
	headSuffix string
	// lastHead is the name of the last head that was asked for, whatever came of it.
	lastHead string
	// statusHeldSince is when a change of status began to wait for the next one.
	statusHeldSince time.Time
	// demandsWritten is when status.demands last changed.
	demandsWritten time.Time

	// listingAsked is when the Redis clean-up began to wait for a listing of its keys' users, or zero.
	listingAsked time.Time

	snapshotWait snapshotWait
	// deaths has when each dead pod was first seen so, while history is on.
	deaths map[string]time.Time
}

// refresh drops the back-offs that an edit, or quota freed by a pod's end, may have made pointless.
func (m *memory) refresh(b desired.Builder) {
	if m.generation != b.Cluster.Generation {
		m.generation = b.Cluster.Generation
		m.hashes = specHashes(b)
		m.emptyFields = digestByGroup(b, b.EmptyFieldsDigest)
		m.refusals = map[task]backoff.Refusal{}
	}
	// The hashes are of an empty spec, and mending a status does not move the generation.
	if b.Cluster.DecodeError != "" {
		m.generation = -1
	}
	podGone := m.podGone.Swap(false)
	if !podGone {
		return
	}
	for task, refusal := range m.refusals {
		// With these causes, the pod that has gone is the very one that failed.
		if refusal.Cause.Reason == reasons.ChangedByAdmission || refusal.Cause.Reason == reasons.DeletedAtOnce {
			continue
		}
		refusal.RetryAt = time.Time{}
		m.refusals[task] = refusal
	}
}

type memories struct {
	mutex  sync.Mutex
	byName map[types.NamespacedName]*memory
}

// of gives a cluster's memory, which is new if the cluster is.
func (m *memories) of(cluster *rayv1.RayCluster) *memory {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := client.ObjectKeyFromObject(cluster)
	if known := m.byName[key]; known != nil && known.uid == cluster.UID {
		return known
	}
	if m.byName == nil {
		m.byName = map[types.NamespacedName]*memory{}
	}
	m.byName[key] = &memory{uid: cluster.UID, generation: -1, unfinished: sets.New[string]()}
	return m.byName[key]
}

// find is nil for a cluster that has not been reconciled.
func (m *memories) find(key types.NamespacedName) *memory {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.byName[key]
}

func (m *memories) forget(key types.NamespacedName) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.byName, key)
}

// leafCache spares parsing and verifying every certificate in every pass. It holds those of the last two passes.
type leafCache struct {
	// mutex guards current while certificates are issued in parallel.
	mutex    sync.Mutex
	current  map[string]cachedLeaf
	previous map[string]cachedLeaf
}

type cachedLeaf struct {
	version string
	leaf    *pki.Leaf
}

func (c *leafCache) startPass() {
	c.previous = c.current
	c.current = nil
}

func (c *leafCache) parse(secret *corev1.Secret, now time.Time) (*pki.Leaf, error) {
	known := c.previous[secret.Name]
	if known.leaf == nil || known.version != secret.ResourceVersion || now.After(known.leaf.NotAfter) {
		leaf, err := pki.ParseLeaf(secret.Data, now)
		if err != nil {
			return nil, err
		}
		known = cachedLeaf{version: secret.ResourceVersion, leaf: leaf}
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.current == nil {
		c.current = map[string]cachedLeaf{}
	}
	c.current[secret.Name] = known
	return known.leaf, nil
}

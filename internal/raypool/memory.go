package raypool

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// tolerableVanishings is how many rounds of new clusters may go at once before the pool slows down. One or two may be
// a person's doing.
const tolerableVanishings = 2

// memory is what the controller knows of one pool besides the API. A restart may lose all of it.
type memory struct {
	uid types.UID

	// listed tells that the API server has been asked for the pool's clusters, and so for an earlier leader's too.
	listed bool
	// awaited are the clusters that may exist, and that the cache has not shown yet.
	awaited sets.Set[string]

	// young has the time of each creation, for as long as a deletion would count as coming at once.
	young map[string]time.Time

	// These start anew with each edit.
	generation int64
	findings   *validate.Result
	refusal    backoff.Refusal
	vanishings int32
}

// memories has a memory for each pool. Only the pool's own reconcile uses it.
type memories struct{ byPool sync.Map }

func (m *memories) of(pool *poolv1.RayClusterPool) *memory {
	key := client.ObjectKeyFromObject(pool)
	stored, _ := m.byPool.Load(key)
	found, _ := stored.(*memory)
	if found == nil || found.uid != pool.UID {
		found = &memory{uid: pool.UID, awaited: sets.New[string](), young: map[string]time.Time{}}
		m.byPool.Store(key, found)
	}
	if found.generation != pool.Generation {
		found.generation = pool.Generation
		found.findings = nil
		found.refusal = backoff.Refusal{}
		found.vanishings = 0
	}
	return found
}

func (m *memories) forget(key client.ObjectKey) { m.byPool.Delete(key) }

// cacheIsComplete reports whether the cache has shown every cluster that the pool has.
func (m *memory) cacheIsComplete() bool { return m.listed && m.awaited.Len() == 0 }

// noteCached takes in what the cache shows.
func (m *memory) noteCached(cached []*rayv1.RayCluster, now time.Time) {
	m.awaited = m.awaited.Difference(namesOf(cached))
	m.noteVanished(cached, m.awaited, now)
}

// noteListed takes in what the API server has listed.
func (m *memory) noteListed(listed, cached []*rayv1.RayCluster, now time.Time) {
	m.listed = true
	m.awaited = namesOf(listed).Difference(namesOf(cached))
	m.noteVanished(listed, nil, now)
}

// noteVanished slows the pool down if something deletes each new cluster, which would otherwise go on without pause.
func (m *memory) noteVanished(clusters []*rayv1.RayCluster, unknown sets.Set[string], now time.Time) {
	staying := sets.New[string]()
	for _, cluster := range clusters {
		if !desired.IdleInPool(cluster) {
			m.noteSurvivor(cluster.Name)
		} else if cluster.DeletionTimestamp == nil {
			staying.Insert(cluster.Name)
		}
	}

	vanished := false
	for name, created := range m.young {
		if now.Sub(created) > admission.ShortLife {
			m.noteAged(name, staying.Has(name))
		} else if !staying.Has(name) && !unknown.Has(name) {
			delete(m.young, name)
			vanished = true
		}
	}
	if !vanished {
		return
	}

	m.vanishings++
	if m.vanishings > tolerableVanishings {
		why := cause.FromError(reasons.DeletedAtOnce, admission.DeletedError(rayv1.KindRayCluster))
		delay := backoff.Doubling(backoff.FirstDelay, backoff.LongestDelay, m.vanishings)
		m.refusal = backoff.Refusal{Cause: *why, Count: m.vanishings, RetryAt: now.Add(delay)}
	}
}

func (m *memory) noteAged(name string, stays bool) {
	if stays {
		m.noteSurvivor(name)
	}
	delete(m.young, name)
}

func (m *memory) noteSurvivor(name string) {
	if _, wasYoung := m.young[name]; wasYoung {
		m.vanishings = 0
		delete(m.young, name)
	}
}

func namesOf(clusters []*rayv1.RayCluster) sets.Set[string] {
	names := sets.New[string]()
	for _, cluster := range clusters {
		names.Insert(cluster.Name)
	}
	return names
}

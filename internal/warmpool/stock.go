// Package warmpool has the rules of a RayClusterPool: which of its clusters are on offer, and which job gets which.
// They are pure, and the controllers of pools and of jobs both go by them.
package warmpool

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/desired"
)

// Stock sorts a pool's clusters by what they are good for. Each list has the oldest first.
type Stock struct {
	// Ready and Starting are on offer.
	Ready    []*rayv1.RayCluster
	Starting []*rayv1.RayCluster
	// Ailing clusters are not on offer, and may recover.
	Ailing []Rejected
	// Unfit clusters are to be replaced now.
	Unfit []Rejected
	// Taken clusters are the jobs'.
	Taken []*rayv1.RayCluster
	// Leaving counts those that are being deleted.
	Leaving int
	// Changes is when time alone moves a cluster to another list.
	Changes alarm.Alarm
}

// Rejected is a cluster that no job gets.
type Rejected struct {
	Cluster *rayv1.RayCluster
	Why     string
}

// Survey sorts the clusters that bear a pool's label. It leaves out any that neither the pool nor a job controls.
func Survey(pool *poolv1.RayClusterPool, clusters []*rayv1.RayCluster, now time.Time) Stock {
	templateHash := sync.OnceValue(func() string { return desired.PoolTemplateHash(pool) })

	var stock Stock
	for _, cluster := range slices.SortedFunc(slices.Values(clusters), byAge) {
		idle := metav1.IsControlledBy(cluster, pool)
		switch {
		case !idle && !isTaken(cluster):
			continue
		case cluster.DeletionTimestamp != nil:
			stock.Leaving++
		case !idle:
			stock.Taken = append(stock.Taken, cluster)
		case editedSince(pool, cluster) && cluster.Annotations[poolv1.AnnotationTemplateHash] != templateHash():
			stock.Unfit = append(stock.Unfit, Rejected{Cluster: cluster, Why: "the pool's template has changed"})
		default:
			stock.add(cluster, examine(cluster, now))
		}
	}
	return stock
}

func (s *Stock) add(cluster *rayv1.RayCluster, found finding) {
	s.Changes.At(found.lasts.Next)
	switch found.health {
	case ready:
		s.Ready = append(s.Ready, cluster)
	case starting:
		s.Starting = append(s.Starting, cluster)
	case ailing:
		s.Ailing = append(s.Ailing, Rejected{Cluster: cluster, Why: found.why})
	case unfit:
		s.Unfit = append(s.Unfit, Rejected{Cluster: cluster, Why: found.why})
	}
}

// Offers are the clusters that a job may take, with the best first.
func (s *Stock) Offers() []*rayv1.RayCluster { return slices.Concat(s.Ready, s.Starting) }

// Total is what counts towards maxClusters.
func (s *Stock) Total() int {
	return len(s.Ready) + len(s.Starting) + len(s.Ailing) + len(s.Unfit) + len(s.Taken) + s.Leaving
}

func isTaken(cluster *rayv1.RayCluster) bool {
	owner := metav1.GetControllerOfNoCopy(cluster)
	return owner != nil && owner.Kind == rayv1.KindRayJob && desired.FromPool(cluster)
}

// editedSince keeps a new default in the CRD, or a lagging copy of the pool, from outdating a cluster.
func editedSince(pool *poolv1.RayClusterPool, cluster *rayv1.RayCluster) bool {
	madeAt, _ := strconv.ParseInt(cluster.Annotations[poolv1.AnnotationPoolGeneration], 10, 64)
	return madeAt < pool.Generation
}

func byAge(a, b *rayv1.RayCluster) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

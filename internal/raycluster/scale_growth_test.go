package raycluster

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// podsReadToGrowTo adds up the pods that each pass reads, while a cluster grows from its head alone.
func podsReadToGrowTo(workers int) (read int) {
	unbounded := func(c *rayv1.RayCluster) { fixture.Workers(c).MaxReplicas = nil }
	s := scene(edits{fixture.Replicas(int32(workers)), unbounded}, pods{pod("h"), pod("w0")})
	all := s.pods
	for len(all) <= workers {
		s.observedPods = sortPods(s.cluster, all)
		read += len(all)
		for _, replica := range planPods(s).creations[0].replicas {
			worker := all[1].DeepCopy()
			worker.Labels[rayv1.LabelReplicaIndex] = strconv.Itoa(replica.index)
			all = append(all, worker)
		}
	}
	return read
}

func TestGrowingReadsEachPodOnlyAFewTimes(t *testing.T) {
	for _, workers := range []int{1_000, 10_000} {
		assert.LessOrEqual(t, podsReadToGrowTo(workers), 5*workers)
	}
}

// delays is a queue that notes how long each request is to wait.
type delays struct {
	queue
	all []time.Duration
}

func (d *delays) AddAfter(_ reconcile.Request, delay time.Duration) { d.all = append(d.all, delay) }

func TestOnlyALargeClustersWorkersWaitForAPass(t *testing.T) {
	s := scene(nil, pods{pod("h"), pod("w0")})
	r := &Reconciler{}
	q := &delays{}
	for _, size := range []int64{100, 10_000} {
		r.memories.of(s.cluster).podCount.Store(size)
		for _, changed := range []*corev1.Pod{s.head(), s.pods[1]} {
			r.childSeen(changed, q)
		}
	}
	assert.Equal(t, []time.Duration{gatherEvents, gatherEvents, gatherEvents, 2500 * time.Millisecond}, q.all)
}

package simulation

import (
	"context"
	"math"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
)

// runRecorder answers each request for a last snapshot, after snapshotTakes.
func (r *run) runRecorder(ctx context.Context) {
	var snapshots sync.WaitGroup
	defer snapshots.Wait()
	begun := sets.New[string]()

	for ctx.Err() == nil {
		_, changed := r.store.since(rayv1.KindRayCluster, math.MaxInt32)
		for _, cluster := range each[rayv1.RayCluster](r.store, rayv1.KindRayCluster) {
			token, isOpen := lastsnapshot.Wanted(cluster)
			if isOpen && !begun.Has(cluster.Name+token) {
				begun.Insert(cluster.Name + token)
				snapshots.Go(func() { r.takeSnapshot(ctx, cluster, token) })
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (r *run) takeSnapshot(ctx context.Context, cluster *rayv1.RayCluster, token string) {
	if !sleep(ctx, r.snapshotTakes) {
		return
	}
	r.note("The recorder has the last snapshot of %s", cluster.Name)
	if err := lastsnapshot.Answer(ctx, r.Client, cluster, token); err != nil && ctx.Err() == nil {
		r.broke("the recorder could not answer: %v", err)
	}
}

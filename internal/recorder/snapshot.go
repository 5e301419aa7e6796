package recorder

import (
	"context"
	"slices"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
)

// answerSnapshots lets the operator go on. Call it once the record is stored.
func (r *run) answerSnapshots(ctx context.Context, seen *sight) error {
	r.reportSnapshot(seen.cluster)

	// No attempt is on any other cluster of the run, so there is nothing to take from it.
	isAwaited := func(cluster *rayv1.RayCluster) bool { return cluster == seen.cluster && !r.allHaveTaken(cluster) }
	if err := r.answer(ctx, slices.DeleteFunc(slices.Clone(seen.own), isAwaited)...); err != nil {
		return err
	}

	s := &r.schedule
	if token := wantedSnapshot(seen.cluster); !s.asked.IsZero() && (token == "" || token == s.snapshot) {
		r.metrics.snapshots.Observe(time.Since(s.asked).Seconds())
		s.asked = time.Time{}
	}
	return nil
}

func (r *recorder) answer(ctx context.Context, clusters ...*rayv1.RayCluster) error {
	for _, cluster := range clusters {
		token := wantedSnapshot(cluster)
		if token == "" {
			continue
		}
		if err := lastsnapshot.Answer(ctx, r.writer, cluster, token); err != nil {
			return err
		}
	}
	return nil
}

// reportSnapshot wakes the run that owns a shared cluster, which answers for all the jobs on it.
func (r *run) reportSnapshot(cluster *rayv1.RayCluster) {
	before := r.snapshotTaken.Swap(r.schedule.snapshot)
	if cluster == nil || r.schedule.snapshot == "" || before == r.schedule.snapshot {
		return
	}
	for _, host := range r.interests.in(podsOf(cluster.UID)) {
		host.inbox.wake()
	}
}

func (r *run) allHaveTaken(cluster *rayv1.RayCluster) bool {
	token := wantedSnapshot(cluster)
	lacksIt := func(other *run) bool { return other.snapshotTaken.Load() != token }
	return !slices.ContainsFunc(r.interests.in(topic(cluster.UID)), lacksIt)
}

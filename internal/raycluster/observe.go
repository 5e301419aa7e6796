package raycluster

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/idle"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// observe reads all that the plans need. It writes nothing, to Kubernetes or to Ray.
func (r *Reconciler) observe(ctx context.Context, cluster *rayv1.RayCluster, memory *memory) (*snapshot, error) {
	s, err := r.observeSpecAndPods(ctx, cluster, memory)
	if err != nil {
		return nil, err
	}
	if err := r.observeNewPods(ctx, s, memory); err != nil {
		return nil, err
	}
	if err := r.observeChildren(ctx, s, memory); err != nil {
		return nil, err
	}
	s.observedActivity = r.observeActivity(ctx, s)
	s.observedVersion = r.observeVersion(ctx, s)
	s.observedRivals = r.observeRivals(ctx, s)
	s.observedDemands = r.observeDemands(ctx, s)
	s.observedNodes = r.observeNodes(s)
	s.warnings = s.warningsOnReportedVersion()
	return s, nil
}

// observeSpecAndPods is all that a deleted cluster needs.
func (r *Reconciler) observeSpecAndPods(ctx context.Context, cluster *rayv1.RayCluster, memory *memory) (*snapshot, error) {
	builder := desired.Builder{Cluster: cluster, Config: r.config}
	memory.refresh(builder)
	builder.KnownHashes = memory.hashes
	findings := memory.findings.of(cluster, r.config)
	s := &snapshot{
		now:         time.Now(),
		cluster:     cluster,
		builder:     builder,
		faults:      findings.Faults,
		warnings:    findings.Warnings,
		hashes:      memory.hashes,
		emptyFields: memory.emptyFields,
		refusals:    maps.Clone(memory.refusals),
	}

	if err := memory.ledger.Verify(ctx, r.Live, s.now); err != nil {
		return nil, err
	}
	pods, err := r.observePods(ctx, cluster, memory)
	if err != nil {
		return nil, err
	}
	s.observedPods = pods
	s.builder.Posture = s.runningPosture()
	s.builder.EarlierReplicaSizes = s.earlierReplicaSizes()

	memory.unfinished = s.stillUnfinished(memory.unfinished)
	s.unfinished = memory.unfinished.Clone()
	memory.deaths = s.deathsSeen(memory.deaths)
	s.deaths = memory.deaths
	return s, nil
}

// observePods lays the ledger over the cache, so the operator's own creations and deletions always show.
func (r *Reconciler) observePods(ctx context.Context, cluster *rayv1.RayCluster, memory *memory) (observedPods, error) {
	labelled, err := memory.ledger.View(func() ([]corev1.Pod, error) {
		var list corev1.PodList
		err := r.Client.List(ctx, &list, caching.InCluster(cluster)...)
		return list.Items, err
	})
	memory.podCount.Store(int64(len(labelled)))
	return sortPods(cluster, labelled), err
}

func specHashes(b desired.Builder) map[string]string { return digestByGroup(b, b.SpecHash) }

func digestByGroup(b desired.Builder, digest func(rayspec.Group) string) map[string]string {
	digests := map[string]string{}
	for _, group := range rayspec.Groups(&b.Cluster.Spec) {
		if _, taken := digests[group.Name]; !taken {
			digests[group.Name] = digest(group)
		}
	}
	return digests
}

// observedActivity is what is known of the use of a cluster that has an idlePolicy.
type observedActivity struct {
	activity ray.Activity
	// activityOrder is nil if the head is not to be asked, or cannot be.
	activityOrder *raypoll.ActivityOrder
	// noWayToHead tells that the head is ready, but its address or token could not be read.
	noWayToHead bool
}

func (r *Reconciler) observeActivity(ctx context.Context, s *snapshot) observedActivity {
	policy := s.idlePolicy()
	head := s.head()
	if policy == nil || head == nil || !podstate.Ready(head) {
		return observedActivity{activity: ray.Activity{Asked: s.now, Failure: "the head is not ready"}}
	}
	dashboard, err := r.heads.Dashboard(ctx, s.cluster, head)
	if err != nil {
		return observedActivity{activity: ray.Activity{Asked: s.now, Failure: err.Error()}, noWayToHead: true}
	}
	order := raypoll.ActivityOrder{Dashboard: dashboard, Interval: idle.PollInterval(policy)}
	return observedActivity{
		activity:      r.activities.Latest(client.ObjectKeyFromObject(s.cluster), order),
		activityOrder: &order,
	}
}

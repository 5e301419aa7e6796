package rayjob

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
)

// managesPodGroup reports whether the job looks after a Volcano PodGroup. Every other scheduler's objects
// belong to the cluster.
func (s *snapshot) managesPodGroup() bool {
	return s.config.GangScheduler() == config.Volcano && s.job.DecodeError == "" && s.job.DeletionTimestamp == nil
}

// planPodGroup keeps the job's PodGroup the size of what the job runs, from before its cluster until after it.
func (p *planner) planPodGroup() {
	if !p.managesPodGroup() {
		return
	}
	p.applyPodGroup = p.wantedPodGroup()
	p.deletePodGroup = p.applyPodGroup == nil && p.podGroup != nil
}

// wantedPodGroup is nil unless the job has, or is about to have, a cluster of its own that runs pods.
func (p *planner) wantedPodGroup() *unstructured.Unstructured {
	b := p.builder(p.status)
	cluster := p.cluster
	if p.createCluster {
		cluster = b.Cluster()
	}
	// A pool's cluster has had a PodGroup of its own since before the job.
	if cluster == nil || !metav1.IsControlledBy(cluster, p.job) || desired.FromPool(cluster) {
		return nil
	}
	suspended := cluster.Spec.Suspend != nil && *cluster.Spec.Suspend
	if suspended || cluster.DeletionTimestamp != nil {
		return nil
	}
	return b.VolcanoGroup(cluster, finished(p.status))
}

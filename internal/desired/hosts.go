package desired

import "github.com/heliostat/heliostat/internal/rayspec"

// ExpectedPods is how many pods a group has when none is missing. That differs from what it wants while replicas
// of an earlier numOfHosts still run.
func (b Builder) ExpectedPods(group rayspec.Group) int {
	pods := b.podsIn(group, group.WantedReplicas())
	if rayspec.Autoscaling(&b.Cluster.Spec) {
		return min(pods, group.WantedPods()) // the autoscaler takes a larger replica for several
	}
	return pods
}

// podsIn counts the pods in some of a group's replicas, those of an earlier size first.
func (b Builder) podsIn(group rayspec.Group, replicas int) int {
	sizes := b.EarlierReplicaSizes[group.Name]
	pods := replicas * group.Hosts()
	for _, size := range sizes[:min(len(sizes), replicas)] {
		pods += size - group.Hosts()
	}
	return pods
}

// IsMultiHost reports whether a group has replicas of several pods, in its spec or still running.
func (b Builder) IsMultiHost(group rayspec.Group) bool {
	return group.Hosts() > 1 || len(b.EarlierReplicaSizes[group.Name]) > 0
}

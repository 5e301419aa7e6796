package raycluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// planGroup brings one worker group to its wanted number of replicas. Terminating pods do not count,
// so one that is stuck holds nothing up.
func (p *podPlanner) planGroup(group rayspec.Group, rights workerRights) {
	if group.Suspended() {
		if p.valid() {
			p.planDeletion(deleteGroupTask(group.Name), "their group is suspended", p.workers[group.Name]...)
		}
		return
	}

	replicas := p.replicas(group)
	kept := p.planRemovals(group, replicas)
	kept = p.planScaleDown(group, kept)

	// Replacing a pod whose deletion must wait would leave a surplus.
	deletionWaits := func() bool { return len(kept) < len(replicas) && !p.due(deleteWorkersTask(group.Name)) }
	if rights != createWorkersToo || deletionWaits() {
		return
	}
	kept = p.planRolling(group, kept)
	if !deletionWaits() {
		p.planCreation(group, kept)
	}
}

// planRemovals deletes the replicas that must go whatever the wanted number is, and returns the others.
func (p *podPlanner) planRemovals(group rayspec.Group, replicas []replica) []replica {
	named := sets.New(group.Worker.ScaleStrategy.WorkersToDelete...)
	var kept []replica
	for _, r := range replicas {
		why := p.planFateOf(group, r, named)
		if why == "" {
			kept = append(kept, r)
		} else {
			p.planDeletion(deleteWorkersTask(group.Name), why, r.pods...)
		}
	}
	return kept
}

// planFateOf returns why a replica must go, or nothing if it stays.
func (p *podPlanner) planFateOf(group rayspec.Group, r replica, named sets.Set[string]) string {
	isNamed := func(pod *corev1.Pod) bool { return named.Has(pod.Name) }
	if p.valid() && slices.ContainsFunc(r.pods, isNamed) {
		return "scaleStrategy.workersToDelete asks for it"
	}
	for _, pod := range r.pods {
		if dead(pod, group) {
			return p.planReplacement(group, pod)
		}
	}
	if p.expiring.Has(r.pods[0].Name) {
		return whyExpiring
	}
	if len(r.pods) != r.size && p.valid() && !p.unfinished.Has(r.name) {
		return "a multi-host replica works only whole, and this one is not"
	}
	return ""
}

// planScaleDown deletes the replicas beyond the wanted number, and returns the others.
func (p *podPlanner) planScaleDown(group rayspec.Group, kept []replica) []replica {
	// Under the autoscaler only Ray knows which workers are idle, and it names them.
	mayChoose := !rayspec.Autoscaling(&p.cluster.Spec) || p.builder.Config.RandomPodDelete
	wanted := p.wantedWithSurge(group, kept)
	if len(kept) <= wanted || !mayChoose || !p.valid() {
		return kept
	}

	outdatedLast := func(r replica) int32 { return min(count(r.pods, p.outdated), 1) }
	slices.SortStableFunc(kept, func(a, b replica) int {
		return cmp.Or(
			cmp.Compare(b.progress(group), a.progress(group)),
			cmp.Compare(outdatedLast(a), outdatedLast(b)),
			cmp.Compare(a.index, b.index),
		)
	})
	for _, surplus := range kept[wanted:] {
		p.planDeletion(deleteWorkersTask(group.Name), "the group was scaled down", surplus.pods...)
	}
	return kept[:wanted]
}

func (p *podPlanner) planCreation(group rayspec.Group, kept []replica) {
	lacking := p.replicasToComplete(kept)
	short := p.wantedWithSurge(group, kept) - len(kept) - p.replicasInSpareHosts(group, kept)
	if len(lacking) == 0 && short <= 0 {
		return
	}
	p.planRetry(createWorkersTask(group.Name))
	if !p.due(createWorkersTask(group.Name)) {
		return
	}

	c := creation{group: group, podSize: p.builder.Pod(group, desired.Slot{}).Size()}
	for _, r := range lacking {
		p.planHosts(&c, r)
	}

	used := sets.New[int]()
	for _, r := range kept {
		used.Insert(r.index)
	}
	_, size := p.replicaShape(group)
	allHosts := replica{size: size}.missingHosts()
	for index := 0; short > 0 && p.budget > 0; index++ {
		if !used.Has(index) {
			p.planHosts(&c, newReplica{index: index, hosts: allHosts})
			short--
		}
	}

	if short > 0 {
		p.alarm.At(p.now) // the next pass goes on
	}
	if len(c.replicas) > 0 {
		p.creations = append(p.creations, c)
	}
}

// planHosts adds a replica's hosts to a creation. A replica is split between passes only if it exceeds a whole pass.
func (p *podPlanner) planHosts(c *creation, r newReplica) {
	if p.budget <= 0 {
		p.alarm.At(p.now)
		return
	}

	cost := 1 + c.podSize/ordinaryPodSize
	most := max(p.podsInOnePass()/cost, 1)
	if len(r.hosts) > most {
		r.hosts = r.hosts[:most]
		p.budget = 0 // no other replica begins before this one is whole
		p.alarm.At(p.now)
	}
	c.replicas = append(c.replicas, r)
	p.budget -= cost * len(r.hosts)
}

// replicasToComplete are those that quota, or the end of a pass, cut short.
// Completing one is better than deleting it and trying again.
func (s *snapshot) replicasToComplete(kept []replica) []newReplica {
	var lacking []newReplica
	for _, r := range kept {
		if !s.unfinished.Has(r.name) {
			continue
		}
		if missing := r.missingHosts(); len(missing) > 0 {
			lacking = append(lacking, newReplica{index: r.index, name: r.name, hosts: missing})
		}
	}
	return lacking
}

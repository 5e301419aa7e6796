package raycluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// planGroup brings one worker group to its wanted number of replicas. Terminating pods do not count,
// so one that is stuck holds nothing up.
func (p *planner) planGroup(group rayspec.Group, mayCreate bool) {
	if group.Suspended() {
		if p.valid() {
			p.delete(task{apply.Delete, kindWholeGroup, group.Name}, "their group is suspended", p.workers[group.Name]...)
		}
		return
	}
	removal := task{apply.Delete, kindWorkerPod, group.Name}
	remove := func(r replica, why string) {
		p.delete(removal, why, r.pods...)
		mayCreate = mayCreate && p.due(removal) // replacing a pod whose deletion must wait would leave a surplus
	}

	named := sets.New(group.Worker.ScaleStrategy.WorkersToDelete...)
	var kept []replica
	for _, replica := range p.replicas(group) {
		if why, goes := p.mustGo(group, replica, named); goes {
			remove(replica, why)
		} else {
			kept = append(kept, replica)
		}
	}

	// Under the autoscaler only Ray knows which workers are idle, and it names them.
	mayChoose := !rayspec.Autoscaling(&p.cluster.Spec) || p.build.Config.RandomPodDelete
	wanted, _ := p.replicaShape(group)
	if wanted += p.surge(group, kept); len(kept) > wanted && mayChoose && p.valid() {
		age := func(r replica) int32 { return min(count(r.pods, p.outdated), 1) }
		slices.SortStableFunc(kept, func(a, b replica) int {
			return cmp.Or(cmp.Compare(b.progress(group), a.progress(group)), cmp.Compare(age(a), age(b)), cmp.Compare(a.index, b.index))
		})
		for _, surplus := range kept[wanted:] {
			remove(surplus, "the group was scaled down")
		}
		kept = kept[:wanted]
	}
	if !mayCreate {
		return
	}
	for _, old := range p.nextToRoll(group, kept) {
		remove(old, whyRolled)
		kept = slices.DeleteFunc(kept, func(r replica) bool { return r.pods[0] == old.pods[0] })
	}
	if mayCreate {
		p.planCreation(group, kept)
	}
}

// mustGo finds a reason to delete a replica, whatever the wanted number is.
func (p *planner) mustGo(group rayspec.Group, r replica, named sets.Set[string]) (why string, goes bool) {
	if p.valid() && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return named.Has(pod.Name) }) {
		return "scaleStrategy.workersToDelete asks for it", true
	}
	for _, pod := range r.pods {
		if dead(pod, group) {
			return p.replacement(group, pod)
		}
	}
	if p.rotated.Has(r.pods[0].Name) {
		return whyRotated, true
	}
	if len(r.pods) != r.size && p.valid() && !p.unfinished.Has(r.name) {
		return "a multi-host replica works only whole, and this one is not", true
	}
	return "", false
}

func (p *planner) planCreation(group rayspec.Group, kept []replica) {
	var lacking []newReplica
	used := sets.New[int]()
	for _, replica := range kept {
		used.Insert(replica.index)
		// Completing a replica that quota cut short is better than deleting it and trying again.
		if missing := replica.missingHosts(); p.unfinished.Has(replica.name) && len(missing) > 0 {
			lacking = append(lacking, newReplica{replica.index, replica.name, missing})
		}
	}
	wanted, size := p.replicaShape(group)
	short := wanted + p.surge(group, kept) - len(kept)
	if len(lacking) == 0 && short <= 0 || !p.due(createWorkersTask(group.Name)) {
		return
	}
	hosts := replica{size: size}.missingHosts()
	for index := 0; short > 0 && p.budget > 0; index++ {
		if !used.Has(index) {
			lacking = append(lacking, newReplica{index: index, hosts: hosts})
			short, p.budget = short-1, p.budget-len(hosts)
		}
	}
	if short > 0 {
		p.alarm.At(p.now)
	}
	if len(lacking) > 0 {
		p.creations = append(p.creations, creation{group, lacking})
	}
}

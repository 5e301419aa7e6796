package raycluster

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// observedRivals is what the heads have said, in a cluster that has more than one.
type observedRivals struct {
	// workersJoined has a count for each head that has answered.
	workersJoined map[string]int
	// membersOrder is nil if no head is to be asked.
	membersOrder raypoll.MembersOrder
}

func (r *Reconciler) observeRivals(ctx context.Context, s *snapshot) observedRivals {
	heads := s.runningHeads()
	// In a mesh the heads can be reached only by the name that they share.
	if len(heads) < 2 || rayspec.InMesh(&s.cluster.Spec) {
		return observedRivals{}
	}

	order := raypoll.MembersOrder{}
	for _, head := range heads {
		if dashboard, err := r.heads.Dashboard(ctx, s.cluster, head); err == nil {
			order[head.Name] = dashboard
		}
	}
	return observedRivals{
		workersJoined: r.members.Latest(client.ObjectKeyFromObject(s.cluster), order),
		membersOrder:  order,
	}
}

// pollRivals has the heads asked in the background.
func (p *pass) pollRivals() {
	key := client.ObjectKeyFromObject(p.cluster)
	if p.membersOrder == nil {
		p.members.Forget(key)
		return
	}
	p.members.Follow(key, p.membersOrder)
}

// planRivalHeads deletes all heads but one, as soon as it is known which one holds the work.
func (p *podPlanner) planRivalHeads() {
	kept := p.headToKeep()
	if kept == nil {
		return
	}
	others := those(p.headPods, func(head *corev1.Pod) bool { return head != kept })
	p.planDeletion(deleteHeadTask, "the cluster has several heads, and keeps pod "+kept.Name, others...)
}

// headToKeep is the head that most workers have joined, and the oldest among equals. It is nil while that is unknown.
func (s *snapshot) headToKeep() *corev1.Pod {
	running := s.runningHeads()
	if len(running) == 0 {
		return slices.MinFunc(podstate.Staying(s.headPods), oldestFirst)
	}

	best := slices.MinFunc(running, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(s.workersJoined[b.Name], s.workersJoined[a.Name]), oldestFirst(a, b))
	})
	runningWorkers := int(count(s.pods, func(pod *corev1.Pod) bool { return !podstate.IsHead(pod) && podstate.Running(pod) }))
	allAnswered := len(s.workersJoined) == len(running)
	hasMajority := 2*s.workersJoined[best.Name] > runningWorkers
	if len(running) == 1 || runningWorkers == 0 || allAnswered || hasMajority {
		return best
	}
	return nil
}

// runningHeads are those that a worker could have joined.
func (s *snapshot) runningHeads() []*corev1.Pod {
	group := rayspec.Head(&s.cluster.Spec)
	return those(podstate.Staying(s.headPods), func(head *corev1.Pod) bool {
		return podstate.Running(head) && !dead(head, group)
	})
}

func oldestFirst(a, b *corev1.Pod) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

package raycluster

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// podsPerPass bounds the creations of one pass, so that status stays fresh, a big cluster gives way
// to others, and no replica count can exhaust memory. A cluster that is already large has a higher bound.
const podsPerPass = 250

// ordinaryPodSize is in bytes. A larger pod counts as several towards podsPerPass.
const ordinaryPodSize = 32 << 10

// podPlan is what to do to a cluster's pods.
type podPlan struct {
	// lost are the pods to delete by force, since their nodes will not confirm that they have stopped.
	lost []*corev1.Pod
	// tryFirst means that healthy pods go for an edit's sake, which must wait for a trial of the new pods.
	tryFirst bool
	// restamps are adopted pods to mark as made from the present spec.
	restamps []*corev1.Pod
	// deletions are carried out in order.
	deletions []deletion
	// createHead comes before creations, so that workers do not take the head's quota.
	createHead bool
	creations  []creation

	// failures is the back-off record of each group, the head's too.
	failures map[string]*rayv1.PodFailure
	// refused are the refusals that still stand in the way.
	refused []task
	alarm   alarm.Alarm
}

// deletion is pods that go for one reason.
type deletion struct {
	task task
	pods []*corev1.Pod
	why  string
}

// creation is the pods that one group lacks.
type creation struct {
	group    rayspec.Group
	replicas []newReplica
	// podSize is the size of each pod, in bytes.
	podSize int
}

// newReplica is a replica to create, or with a name, one to complete.
type newReplica struct {
	index int
	name  string
	hosts []int
}

func (p *podPlan) changesPods() bool {
	return p.createHead || len(p.creations) > 0 || p.deletesPods()
}

func (p *podPlan) deletesPods() bool { return len(p.deletions) > 0 || len(p.lost) > 0 }

// podPlanner's methods that start with "plan" add to the plan. The rest only answer.
type podPlanner struct {
	state
	*podPlan
	// budget is how many more pods this pass may create.
	budget int
	// expiring names the head, and the first pod of each replica, that go for their certificate's sake.
	expiring sets.Set[string]
}

// planPods decides which pods to create and delete. It is pure.
func planPods(s state) *podPlan {
	p := &podPlanner{state: s, podPlan: &podPlan{}, budget: s.podsInOnePass()}
	p.planFailureRecords()
	p.planExpiry()
	p.planLostPods()
	if s.suspension() != active {
		p.planSuspension()
		return p.podPlan
	}
	if !s.manageable() {
		return p.podPlan
	}

	p.planRestamps()
	if s.needsRecreate() {
		p.planRetry(trialTask)
		if s.due(trialTask) {
			p.planRecreate()
			return p.podPlan
		}
	}
	p.planWorkers(p.planHead())
	return p.podPlan
}

func (s *snapshot) podsInOnePass() int { return pace.Batch(len(s.pods), podsPerPass) }

// workerRights is what may be done to the workers, given the state of the head.
type workerRights int

const (
	leaveWorkers workerRights = iota
	deleteWorkersOnly
	createWorkersToo
)

func (p *podPlanner) planWorkers(rights workerRights) {
	if rights == leaveWorkers {
		return
	}
	if !p.mayCreate() {
		rights = deleteWorkersOnly
	}
	for _, group := range p.validWorkerGroups() {
		p.planGroup(group, rights)
	}
	if p.valid() {
		p.planRemovedGroups()
	}
}

func (p *podPlanner) planRemovedGroups() {
	for _, name := range slices.Sorted(maps.Keys(p.workers)) {
		if _, inSpec := p.hashes[name]; inSpec {
			continue
		}
		pods := those(p.workers[name], func(pod *corev1.Pod) bool { return !p.leftOver(pod) })
		p.planDeletion(deleteGroupTask(name), "their group is no longer in the spec", pods...)
	}
}

// due reports whether a task may be tried now: it was never refused, or its back-off is over.
func (s *snapshot) due(t task) bool { return !s.now.Before(s.refusals[t].RetryAt) }

// planRetry keeps the refusal of a task that is still needed, and sets the alarm for its next try.
func (p *podPlanner) planRetry(t task) {
	refusal, refused := p.refusals[t]
	if !refused {
		return
	}
	p.refused = append(p.refused, t)
	p.planLookAt(refusal.RetryAt)
}

// planLookAt sets the alarm for a moment, unless that has passed.
func (p *podPlanner) planLookAt(moment time.Time) {
	if moment.After(p.now) {
		p.alarm.At(moment)
	}
}

// planDeletion passes over the pods that are being deleted already.
func (p *podPlanner) planDeletion(t task, why string, pods ...*corev1.Pod) {
	pods = podstate.Staying(pods)
	if len(pods) == 0 {
		return
	}
	p.planRetry(t)
	if !p.due(t) {
		return
	}
	if len(p.deletions) > 0 {
		last := &p.deletions[len(p.deletions)-1]
		if last.task == t && last.why == why {
			last.pods = append(last.pods, pods...)
			return
		}
	}
	p.deletions = append(p.deletions, deletion{task: t, pods: pods, why: why})
}

package raycluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// podsPerPass bounds the creations of one pass, so that status stays fresh, a big cluster gives way
// to others, and no replica count can exhaust memory.
const podsPerPass = 250

// plan is what to do to a cluster's pods.
type plan struct {
	// deletions are carried out in order.
	deletions []deletion
	// createHead comes before creations, so that workers do not take the head's quota.
	createHead bool
	creations  []creation
	// restamps are adopted pods to mark as made from the present spec.
	restamps []*corev1.Pod
	// tryFirst means that healthy pods go for an edit's sake, which must wait for a trial of the new pods.
	tryFirst bool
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
}

// newReplica is a replica to create, or with a name, one to complete.
type newReplica struct {
	index int
	name  string
	hosts []int
}

// The kinds of pod task. Each is a word in an event's reason.
const (
	kindAnyPod     = "Pod"
	kindHeadPod    = "HeadPod"
	kindWorkerPod  = "WorkerPod"
	kindWholeGroup = "WorkerPodCollection"
	kindAllPods    = "PodCollection"
)

var (
	createHeadTask = task{apply.Create, kindHeadPod, rayv1.HeadGroupName}
	deleteAllTask  = task{verb: apply.Delete, kind: kindAllPods}
	workerGroups   = field.NewPath("spec", "workerGroupSpecs")
)

func createWorkersTask(group string) task { return task{apply.Create, kindWorkerPod, group} }

type planner struct {
	*snapshot
	*plan
	budget int
	// rotated names the head, and the first pod of each replica, that go for their certificate's sake.
	rotated sets.Set[string]
}

// planPods decides which pods to create and delete. It is pure.
func planPods(s *snapshot) *plan {
	p := &planner{snapshot: s, plan: &plan{}, budget: podsPerPass}
	p.carryFailures()
	p.planRotation()
	if p.planSuspension() || !s.manageable() || p.planUpgrade() {
		return p.plan
	}
	if mayCreateWorkers, manageWorkers := p.planHead(); manageWorkers {
		p.planWorkers(mayCreateWorkers)
	}
	return p.plan
}

// manageable reports whether the spec is sound enough to act on. Faults within worker groups leave
// the rest of a running cluster healing and growing; a new cluster waits until it is valid.
func (s *snapshot) manageable() bool {
	started := len(s.pods) > 0 || s.cluster.Status.State == rayv1.ClusterReady
	return s.valid() || started && s.verdict.Faults.OnlyUnder(workerGroups)
}

// valid is needed to delete a healthy pod: a bad edit must cost nothing that runs.
func (s *snapshot) valid() bool { return len(s.verdict.Faults) == 0 }

func (s *snapshot) mayCreate() bool { return s.obstacle == nil }

func (p *planner) planWorkers(mayCreate bool) {
	for _, group := range rayspec.Workers(&p.cluster.Spec) {
		if !p.verdict.Faults.Under(group.Path) {
			p.planGroup(group, mayCreate && p.mayCreate())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.workers)) {
		if _, inSpec := p.hashes[name]; !inSpec && p.valid() {
			p.delete(task{apply.Delete, kindWholeGroup, name}, "their group is no longer in the spec", slices.DeleteFunc(slices.Clone(p.workers[name]), p.leftOver)...)
		}
	}
}

// due reports whether a task may be tried now, and otherwise sets the alarm for its retry.
func (p *planner) due(t task) bool {
	refusal, refused := p.refusals[t]
	if !refused {
		return true
	}
	p.refused = append(p.refused, t)
	if p.now.Before(refusal.retryAt) {
		p.alarm.At(refusal.retryAt)
		return false
	}
	return true
}

// delete plans the deletion of those pods that are not being deleted already.
func (p *planner) delete(t task, why string, pods ...*corev1.Pod) {
	if pods = staying(pods); len(pods) == 0 || !p.due(t) {
		return
	}
	if last := len(p.deletions) - 1; last >= 0 && p.deletions[last].task == t && p.deletions[last].why == why {
		p.deletions[last].pods = append(p.deletions[last].pods, pods...)
		return
	}
	p.deletions = append(p.deletions, deletion{t, pods, why})
}

package raycluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	whyRolled = "the spec has changed, and upgradeStrategy is RollingUpdate"
	// overdueTermination is how long past its grace period a pod that does not go holds up the next.
	overdueTermination = 30 * time.Second
)

// rolls reports whether outdated pods are to be replaced one by one now.
func (s *snapshot) rolls() bool {
	return rayspec.UpgradeType(&s.cluster.Spec) == rayv1.RayClusterUpgradeRolling && s.valid() && s.restartRequired() == nil
}

func (s *snapshot) anyOutdated(r replica) bool { return slices.ContainsFunc(r.pods, s.outdated) }

// surge is how many replicas a group may have now beyond those that it wants.
func (s *snapshot) surge(group rayspec.Group, kept []replica) (extra int) {
	if !s.rolls() {
		return 0
	}
	wanted, _ := s.replicaShape(group)
	_, surge := rayspec.RollingBudget(&s.cluster.Spec, wanted)
	for _, r := range kept {
		if extra < surge && s.anyOutdated(r) {
			extra++
		}
	}
	return extra
}

// nextToRoll chooses the outdated replicas that can go now. New ones that are not ready use up the budget, so a bad
// edit stops by itself.
func (p *planner) nextToRoll(group rayspec.Group, kept []replica) []replica {
	var old []replica
	wanted, _ := p.replicaShape(group)
	unavailable, surge := rayspec.RollingBudget(&p.cluster.Spec, wanted)
	room := unavailable - wanted
	for _, r := range kept {
		if p.anyOutdated(r) {
			old, room = append(old, r), room+1
		} else if r.progress(group) == progressReady {
			room++
		}
	}
	// Under the autoscaler a group can have more pods than it wants, and those would not be replaced.
	room = min(room, unavailable+surge-p.stillDraining(group), len(old))
	head := p.head()
	if room <= 0 || !p.rolls() || head == nil || !ready(head) || !p.due(trialTask) {
		return nil
	}
	slices.SortStableFunc(old, func(a, b replica) int { return cmp.Compare(a.progress(group), b.progress(group)) })
	p.tryFirst = true
	return old[:room]
}

// stillDraining counts a group's outdated replicas that are on their way out, since they still hold their resources.
func (p *planner) stillDraining(group rayspec.Group) int {
	replicas := sets.New[string]()
	for _, pod := range p.workers[group.Name] {
		if terminating(pod) && !ended(pod) && p.outdated(pod) && p.alarm.Await(pod.DeletionTimestamp.Add(overdueTermination), p.now) {
			replicas.Insert(cmp.Or(pod.Labels[rayv1.LabelReplicaName], pod.Name))
		}
	}
	return len(replicas)
}

// keepsState reports whether a new head would find the running one's data.
func (s *snapshot) keepsState(head *corev1.Pod) bool {
	store := s.build.StoreID()
	return store != "" && head.Annotations[rayv1.AnnotationFaultTolerance] == "true" && cmp.Or(head.Annotations[rayv1.AnnotationGCSStore], store) == store
}

// headRollsNow lets the head go last, once the workers have shown that the edit works.
func (p *planner) headRollsNow(head *corev1.Pod) bool {
	workersLeft := slices.ContainsFunc(p.pods, func(pod *corev1.Pod) bool { return !isHead(pod) && p.outdated(pod) && !terminating(pod) })
	if !p.rolls() || !p.outdated(head) || !p.keepsState(head) || !p.mayCreate() || p.headRestartDisabled() {
		return false
	}
	// A head that does not work has nothing to lose, and the workers may be waiting for it.
	if ready(head) && (workersLeft || p.replacementsUnderWay(longestPatience) > 0 || slices.ContainsFunc(rayspec.Workers(&p.cluster.Spec), func(g rayspec.Group) bool { return p.stillDraining(g) > 0 })) {
		return false
	}
	p.tryFirst = p.due(trialTask)
	return p.tryFirst
}

// outdatedPods says which pods are from an earlier spec, and what is being done about it, or is nil.
func (m *summary) outdatedPods() *cause {
	pods := slices.DeleteFunc(staying(m.pods), func(pod *corev1.Pod) bool { return !m.outdated(pod) })
	if len(pods) == 0 {
		return nil
	}
	which := "Made from an earlier spec: " + describePods(pods)
	if trial := m.trialRefusal(); trial != nil {
		return trial
	}
	if rayspec.UpgradeType(&m.cluster.Spec) != rayv1.RayClusterUpgradeRolling {
		return &cause{reason: "SpecChanged", message: which + ". Delete them, or set spec.upgradeStrategy.type to Recreate or RollingUpdate"}
	}
	if len(pods) == 1 && isHead(pods[0]) && !m.keepsState(pods[0]) {
		return &cause{reason: "HeadNotReplaced", message: which + ". A new head would lose the cluster's state, so it is left to you: delete it, or use Recreate"}
	}
	if why := cmp.Or(m.specFault(), m.restartRequired(), m.obstacle, m.rollingObstacle()); why != nil {
		return &cause{reason: reasonRollingHalted, message: why.message}
	}
	return &cause{reason: "RollingUpdate", message: which + ". They are being replaced"}
}

const reasonRollingHalted = "RollingUpdateHalted"

// trialRefusal is why the API server would refuse the pods of the present spec, or nil.
func (s *snapshot) trialRefusal() *cause {
	refusal, refused := s.refusals[trialTask]
	switch {
	case !refused:
		return nil
	case rayspec.UpgradeType(&s.cluster.Spec) == rayv1.RayClusterUpgradeRolling:
		return &cause{reasonRollingHalted, refusal.message, rankRefused}
	}
	return &cause{"RecreateBlocked", refusal.message, rankRefused}
}

// rollingObstacle is why the new pods of a group that still has old ones do not become ready, or nil.
func (m *summary) rollingObstacle() *cause {
	for _, group := range rayspec.Workers(&m.cluster.Spec) {
		pods := staying(m.workers[group.Name])
		fresh := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return m.outdated(pod) || ready(pod) })
		_, refused := m.refusals[createWorkersTask(group.Name)]
		if !slices.ContainsFunc(pods, m.outdated) || len(fresh) == 0 && !refused {
			continue
		}
		slow := slices.ContainsFunc(fresh, func(pod *corev1.Pod) bool { return m.now.Sub(pod.CreationTimestamp.Time) > longestPatience })
		if why := m.groupCause(group, fresh, createWorkersTask(group.Name)); why.rank > rankStarting || slow {
			return &cause{message: fmt.Sprintf("The new pods of group %s do not become ready, so the old ones stay: %s", group.Name, why.message)}
		}
	}
	return nil
}

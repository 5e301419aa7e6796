package raycluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	whyRolled = "the spec has changed, and upgradeStrategy is RollingUpdate"
	// overdueTermination is how long past its grace period a pod that does not go holds up the next.
	overdueTermination = 30 * time.Second
	// longestPatience is how long a replacement that does not become ready holds up the next.
	longestPatience = 10 * time.Minute
)

// underWay counts replacements that hold up the next one.
type underWay struct {
	count int
	// until is when the first of them stops counting by itself, or zero.
	until time.Time
}

func (u underWay) plus(other underWay) underWay {
	first := alarm.Alarm{Next: u.until}
	first.At(other.until)
	return underWay{count: u.count + other.count, until: first.Next}
}

func (s *snapshot) wantsRolling() bool {
	return rayspec.UpgradeType(&s.cluster.Spec) == rayv1.RayClusterUpgradeRolling
}

// rolls reports whether outdated pods are to be replaced one by one now.
func (s state) rolls() bool {
	return s.wantsRolling() && s.valid() && s.restartRequired() == nil
}

func (s *snapshot) anyOutdated(r replica) bool { return slices.ContainsFunc(r.pods, s.outdated) }

// wantedWithSurge is how many replicas a group may have now: those that it wants, and some more while it rolls.
func (s state) wantedWithSurge(group rayspec.Group, kept []replica) int {
	wanted, _ := s.replicaShape(group)
	if !s.rolls() {
		return wanted
	}
	outdated := 0
	for _, r := range kept {
		if s.anyOutdated(r) {
			outdated++
		}
	}
	_, surge := rayspec.RollingBudget(&s.cluster.Spec, wanted)
	return wanted + min(surge, outdated)
}

// planRolling deletes the outdated replicas that can go now, and returns the others. New ones that are not ready
// use up the budget, so a bad edit stops by itself.
func (p *podPlanner) planRolling(group rayspec.Group, kept []replica) []replica {
	head := p.head()
	if !p.rolls() || head == nil || !podstate.Ready(head) {
		return kept
	}
	var outdated []replica
	readyAndCurrent := 0
	for _, r := range kept {
		if p.anyOutdated(r) {
			outdated = append(outdated, r)
		} else if r.progress(group) == progressReady {
			readyAndCurrent++
		}
	}

	wanted, _ := p.replicaShape(group)
	unavailable, surge := rayspec.RollingBudget(&p.cluster.Spec, wanted)
	draining := p.stillDraining(group)
	p.planLookAt(draining.until)
	spare := len(outdated) + readyAndCurrent - (wanted - unavailable)
	// Under the autoscaler a group can have more pods than it wants, and those would not be replaced.
	room := min(spare, unavailable+surge-draining.count, len(outdated))
	if room <= 0 {
		return kept
	}
	p.planRetry(trialTask)
	if !p.due(trialTask) {
		return kept
	}

	p.tryFirst = true
	slices.SortStableFunc(outdated, func(a, b replica) int { return cmp.Compare(a.progress(group), b.progress(group)) })
	going := sets.New[*corev1.Pod]()
	for _, old := range outdated[:room] {
		p.planDeletion(deleteWorkersTask(group.Name), whyRolled, old.pods...)
		going.Insert(old.pods[0])
	}
	return slices.DeleteFunc(kept, func(r replica) bool { return going.Has(r.pods[0]) })
}

// stillDraining counts a group's outdated replicas that are on their way out, since they still hold their resources.
func (s *snapshot) stillDraining(group rayspec.Group) underWay {
	replicas := sets.New[string]()
	var first alarm.Alarm
	for _, pod := range s.workers[group.Name] {
		if !podstate.Terminating(pod) || podstate.Ended(pod) || !s.outdated(pod) {
			continue
		}
		if overdue := pod.DeletionTimestamp.Add(overdueTermination); s.now.Before(overdue) {
			first.At(overdue)
			replicas.Insert(cmp.Or(pod.Labels[rayv1.LabelReplicaName], pod.Name))
		}
	}
	return underWay{count: len(replicas), until: first.Next}
}

// replacementsUnderWay counts the workers that are missing, or new and not ready yet.
func (s *snapshot) replacementsUnderWay(patience time.Duration) underWay {
	var busy underWay
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		pods := podstate.Staying(s.workers[group.Name])
		busy.count += max(s.builder.ExpectedPods(group)-len(pods), 0)
		for _, pod := range those(pods, notReady) {
			if until := pod.CreationTimestamp.Add(patience); s.now.Before(until) {
				busy = busy.plus(underWay{count: 1, until: until})
			}
		}
	}
	return busy
}

// workersRolling counts what the head waits for. It goes last, once the workers have shown that the edit works.
func (s *snapshot) workersRolling() underWay {
	busy := s.replacementsUnderWay(longestPatience)
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		busy = busy.plus(s.stillDraining(group))
	}
	for _, pod := range podstate.Staying(s.pods) {
		if !podstate.IsHead(pod) && s.outdated(pod) {
			busy.count++
		}
	}
	return busy
}

// headMayRoll reports whether the head is outdated, and can be replaced at no loss.
func (s state) headMayRoll(head *corev1.Pod) bool {
	return s.rolls() && s.outdated(head) && s.keepsState(head) && s.mayCreate() && !s.headRestartDisabled()
}

// keepsState reports whether a new head would find the running one's data.
func (s *snapshot) keepsState(head *corev1.Pod) bool {
	store := s.builder.StoreID()
	if store == "" || head.Annotations[rayv1.AnnotationFaultTolerance] != "true" {
		return false
	}
	headsStore := head.Annotations[rayv1.AnnotationGCSStore]
	return headsStore == "" || headsStore == store // an adopted head does not say
}

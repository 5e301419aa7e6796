package raycluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

var workerGroups = field.NewPath("spec", "workerGroupSpecs")

// snapshot is everything that was observed of a cluster. Nothing changes it once observe has returned.
type snapshot struct {
	now     time.Time
	cluster *rayv1.RayCluster
	// builder has the posture that new pods take, which is that of the running ones if there are any.
	builder  desired.Builder
	faults   validate.Findings
	warnings validate.Findings
	// hashes has the spec hash of each group, the head's too.
	hashes map[string]string
	// emptyFields has each group's digest of the empty values that its hash leaves out, or an empty one.
	emptyFields map[string]string

	observedPods
	observedChildren
	observedActivity
	observedVersion
	observedRivals
	observedDemands
	observedNodes

	// refusals, unfinished and deaths are copies of the memory's.
	refusals   map[task]backoff.Refusal
	unfinished sets.Set[string]
	deaths     map[string]time.Time
	// newLosses says of each group that has just lost another round of new pods how that happened.
	newLosses []cause.Cause
}

// observedPods sorts the pods that carry a cluster's label.
type observedPods struct {
	// pods are the cluster's own, by name, terminating ones included. headPods and workers divide them.
	pods     []*corev1.Pod
	headPods []*corev1.Pod
	workers  map[string][]*corev1.Pod
	// earlierHosts has, by pod name, the numOfHosts of the workers that were made with another than their group's.
	earlierHosts map[string]int
	// strayHead is another owner's head that the head Service would select.
	strayHead *corev1.Pod
}

// state is a snapshot, with what came of acting on the children. Pods are planned from it, and status.
type state struct {
	*snapshot
	childOutcome
}

// childOutcome is what pods and status need to know of the children.
type childOutcome struct {
	// blocker is why no pod may be created now: something that pods need is missing.
	blocker *cause.Cause
	// problem is about a child that pods can start without.
	problem *cause.Cause
	// brokenCredentials says that the token or the CA is no longer the one that running pods know.
	brokenCredentials *cause.Cause
	blockedTraffic    *cause.Cause
	// drift is what was adopted as it was found, although the spec says otherwise.
	drift []string

	// headService and exposure are as the API server has them, or nil.
	headService *corev1.Service
	exposure    client.Object
	// sharedLeaves are the sound shared certificates, by node type, and anchors the CAs behind any issued now.
	sharedLeaves map[string]*pki.Leaf
	anchors      []string
}

// block stops the creation of pods. The first cause given is the one reported.
func (o *childOutcome) block(why *cause.Cause) { o.blocker = cmp.Or(o.blocker, why) }

// note reports a problem that stops no pod from being created. The first cause given is the one reported.
func (o *childOutcome) note(why *cause.Cause) { o.problem = cmp.Or(o.problem, why) }

func (s state) mayCreate() bool { return s.blocker == nil }

// sortPods counts as the cluster's only those pods that it owns.
func sortPods(cluster *rayv1.RayCluster, labelled []*corev1.Pod) observedPods {
	sorted := observedPods{workers: map[string][]*corev1.Pod{}}
	for _, pod := range labelled {
		own := metav1.IsControlledBy(pod, cluster)
		switch {
		case own && podstate.IsHead(pod):
			sorted.pods = append(sorted.pods, pod)
			sorted.headPods = append(sorted.headPods, pod)
		case own && podstate.NodeType(pod) == rayv1.NodeTypeWorker:
			group := podstate.Group(pod)
			sorted.pods = append(sorted.pods, pod)
			sorted.workers[group] = append(sorted.workers[group], pod)
		case podstate.IsHead(pod) && wouldShareService(cluster, pod):
			sorted.strayHead = pod
		}
	}
	sorted.earlierHosts = findEarlierHosts(cluster, sorted.workers)
	return sorted
}

// wouldShareService reports whether workers could join someone else's head. A deleted namesake's is
// waited for only while it terminates, which the garbage collector sees to.
func wouldShareService(cluster *rayv1.RayCluster, head *corev1.Pod) bool {
	if podstate.Ended(head) {
		return false
	}
	return !ofNamesake(cluster, head) || podstate.Terminating(head)
}

// head is the head pod that is not being deleted, if there is exactly one.
func (o observedPods) head() *corev1.Pod {
	heads := podstate.Staying(o.headPods)
	if len(heads) != 1 {
		return nil
	}
	return heads[0]
}

// anyHeadRuns counts a head that is shutting down too.
func (o observedPods) anyHeadRuns() bool {
	return slices.ContainsFunc(o.headPods, func(head *corev1.Pod) bool { return !podstate.Ended(head) })
}

func (o observedPods) anyPodStays() bool {
	return slices.ContainsFunc(o.pods, func(pod *corev1.Pod) bool { return !podstate.Terminating(pod) })
}

// isNew reports whether no operator has acted on the cluster yet.
func (s *snapshot) isNew() bool { return s.cluster.Status.ObservedGeneration == 0 && len(s.pods) == 0 }

// valid is needed to delete a healthy pod or a child: a bad edit must cost nothing that runs.
func (s *snapshot) valid() bool { return len(s.faults) == 0 }

// manageable reports whether the spec is sound enough to act on. Faults within worker groups leave
// the rest of a running cluster healing and growing. A new cluster waits until it is valid.
func (s *snapshot) manageable() bool {
	if s.valid() {
		return true
	}
	started := len(s.pods) > 0 || s.cluster.Status.State == rayv1.ClusterReady
	return started && s.faults.OnlyUnder(workerGroups)
}

// validWorkerGroups are those that have no fault.
func (s *snapshot) validWorkerGroups() []rayspec.Group {
	return slices.DeleteFunc(rayspec.Workers(&s.cluster.Spec), func(group rayspec.Group) bool {
		return s.faults.Under(group.Path)
	})
}

func (s *snapshot) conditionTrue(kind string) bool {
	return meta.IsStatusConditionTrue(s.cluster.Status.Conditions, kind)
}

func (s *snapshot) owns(object metav1.Object) bool { return metav1.IsControlledBy(object, s.cluster) }

func (s *snapshot) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}
}

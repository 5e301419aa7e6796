package simulation

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// past is what the promises remember of a run.
type past struct {
	happened  sync.Map
	headOfJob sync.Map
	// headsDisrupted counts the blows to heads, each of which may cost a service a cluster.
	headsDisrupted atomic.Int64

	// The rest needs the store locked.
	mostPods     map[string]int
	clustersMade map[string]int64
}

// A milestone is something that has happened to a cluster, and that a promise depends on.
type milestone struct{ cluster, what string }

const (
	headDisrupted = "a blow has hit its head"
	headHeld      = "its head has had a budget"
	// An operator that is hindered can let a new cluster serve before it has got as far as the head's budget.
	headEvictedUnheld = "its head was evicted before it had a budget"
)

func (p *past) record(cluster, what string) {
	p.happened.Store(milestone{cluster: cluster, what: what}, true)
}

func (p *past) has(cluster, what string) bool {
	_, happened := p.happened.Load(milestone{cluster: cluster, what: what})
	return happened
}

// once breaks a promise if it is told the same thing twice.
func (r *run) once(format string, args ...any) {
	what := fmt.Sprintf(format, args...)
	if _, again := r.past.happened.LoadOrStore(what, true); again {
		r.broke("%s twice", what)
	}
}

// checkChange holds each write against the promises. The store is locked.
func (r *run) checkChange(c change) {
	r.checkPools(c)
	if c.gone {
		return
	}
	switch c.after.GetKind() {
	case "Pod":
		if c.before == nil {
			r.checkNewPod(typed[corev1.Pod](c.after))
		}
	case "PodDisruptionBudget":
		selects := typed[policyv1.PodDisruptionBudget](c.after).Spec.Selector.MatchLabels
		if selects[rayv1.LabelNodeType] == rayv1.NodeTypeHead {
			r.past.record(selects[rayv1.LabelCluster], headHeld)
		}
	case "Service":
		r.checkSwitch(c)
	case rayv1.KindRayCluster:
		r.checkCluster(c)
	case rayv1.KindRayJob:
		r.checkJob(c)
	case rayv1.KindRayService:
		r.checkCapacity(statusOf[rayv1.RayServiceStatus](c.after))
	}
}

func (r *run) checkCluster(c change) {
	if c.before != nil && c.before.GetGeneration() == c.after.GetGeneration() {
		return
	}
	cluster := typed[rayv1.RayCluster](c.after)
	for _, group := range rayspec.Workers(&cluster.Spec) {
		_, extra := rayspec.RollingBudget(&cluster.Spec, group.WantedReplicas())
		key := cluster.Name + "/" + group.Name
		r.past.mostPods[key] = max(r.past.mostPods[key], group.WantedPods()+extra*group.Hosts())
	}

	owner := metav1.GetControllerOf(cluster)
	if c.before != nil || owner == nil || desired.IdleInPool(cluster) {
		return
	}
	if owner.Kind == rayv1.KindRayService {
		r.checkNewServiceCluster(cluster)
		return
	}
	ofJob := labels.SelectorFromSet(labels.Set{rayv1.LabelOriginName: owner.Name})
	if len(r.store.matching(rayv1.KindRayCluster, ofJob)) > 1 {
		r.broke("RayJob %s has two clusters", owner.Name)
	}
}

func (r *run) checkNewServiceCluster(cluster *rayv1.RayCluster) {
	version := variable(*rayspec.Head(&cluster.Spec).RayContainer(), "VERSION")
	r.past.clustersMade[version]++
	if r.past.clustersMade[version] > 1+r.past.headsDisrupted.Load() {
		r.broke("a cluster of version %s was made again for no reason", version)
	}
}

func (r *run) checkNewPod(pod *corev1.Pod) {
	if isOfJob(pod) {
		return
	}
	cluster := pod.Labels[rayv1.LabelCluster]
	group := pod.Labels[rayv1.LabelGroup]
	isHead := group == rayv1.HeadGroupName
	inGroup := labels.SelectorFromSet(labels.Set{rayv1.LabelCluster: cluster, rayv1.LabelGroup: group})
	peers := slices.DeleteFunc(r.store.matching("Pod", inGroup), func(o *object) bool {
		// A head counts until it has stopped, and a worker until it is told to.
		peer := typed[corev1.Pod](o)
		leavingWorker := !isHead && peer.DeletionTimestamp != nil
		return leavingWorker || hasEnded(peer) || isOfJob(peer)
	})
	if isHead && len(peers) > 1 {
		r.broke("RayCluster %s has two heads", cluster)
	}
	if !isHead && len(peers) > r.past.mostPods[cluster+"/"+group] {
		r.broke("group %s of %s has a surplus pod", group, cluster)
	}

	if r.store.find(rayv1.KindRayCluster, cluster) == nil {
		return
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret != nil && r.store.find("Secret", volume.Secret.SecretName) == nil {
			r.broke("pod %s was made before its certificate", pod.Name)
		}
	}
}

// checkNewHead goes by what really runs, which a forced deletion hides from Kubernetes.
func (w *world) checkNewHead(h *head) {
	for _, p := range w.processes {
		sharesState := p.head != nil && p.head.sharesState && p.cluster == h.process.cluster
		if sharesState && !p.stopped.Load() {
			w.broke("the heads %s and %s share the GCS's storage", p.name, h.process.name)
		}
	}
}

// checkLostPod checks that a pod on a lost node makes room in time, unless a second one would share its storage.
func (w *world) checkLostPod(pod *corev1.Pod, markedAt time.Time) {
	p := w.processOf(pod)
	if !w.leavesOperatorAlone() || p == nil || p.submitter != nil || hasEnded(pod) {
		return
	}
	mustWait := p.head != nil && p.head.sharesState
	cluster := one[rayv1.RayCluster](w.store, rayv1.KindRayCluster, p.cluster)
	if !mustWait && cluster != nil && w.reached(markedAt.Add(30*time.Second)) {
		w.broke("pod %s is still there 30 s after its node was marked", pod.Name)
	}
}

// checkPodCounts counts the pods that are terminating too, which on a dead node they would be for ever.
func (r *run) checkPodCounts() {
	for _, cluster := range each[rayv1.RayCluster](r.store, rayv1.KindRayCluster) {
		pods, _ := r.store.list("Pod", labels.SelectorFromSet(labels.Set{rayv1.LabelCluster: cluster.Name}))
		if len(pods) != 1+int(cluster.Status.DesiredWorkerReplicas) {
			r.broke("RayCluster %s ends with %d pods", cluster.Name, len(pods))
		}
	}
}

// checkConfig checks that a head gets only the config that was written with its spec.
func (h *head) checkConfig(config string) {
	if !strings.Contains(config, "hello:v"+h.version) {
		h.broke("a cluster of version %s was sent %s", h.version, config)
	}
}

// checkSwitch makes an exception for a head that has had a blow, which the operator may not have heard of.
func (r *run) checkSwitch(c change) {
	if c.before == nil || c.after.labels()[rayv1.LabelServe] == "" {
		return
	}
	from := typed[corev1.Service](c.before).Spec.Selector[rayv1.LabelCluster]
	to := typed[corev1.Service](c.after).Spec.Selector[rayv1.LabelCluster]
	if from == to || r.past.has(to, headDisrupted) {
		return
	}
	if h := r.world.headOf(to); h == nil || h.serve.Capacity() == 0 {
		r.broke("traffic moved to %s, which serves nothing", to)
	}
}

func (r *run) checkCapacity(status *rayv1.RayServiceStatus) {
	sum := ptr.Deref(status.ActiveServiceStatus.TargetCapacity, 0) + ptr.Deref(status.PendingServiceStatus.TargetCapacity, 0)
	if sum > 100+surge {
		r.broke("the clusters have %d%% of capacity", sum)
	}
}

// checkTraffic checks that a Service never leads back to a pod whose place another took while its node was marked as lost.
func (w *world) checkTraffic(service *corev1.Service, targets []*process) {
	for _, p := range targets {
		if p.replacedIn[service.UID] && p.reachable() {
			w.broke("Service %s leads to pod %s, which has returned after it was replaced", service.Name, p.name)
		}
		if _, known := p.replacedIn[service.UID]; !known {
			p.replacedIn[service.UID] = false
		}
	}

	for _, p := range w.processes {
		_, wasTarget := p.replacedIn[service.UID]
		knownToBeLost := p.node.marked && p.node.lost.Load()
		if wasTarget && knownToBeLost && slices.ContainsFunc(targets, p.isReplacedBy) && !w.isHalfSwitched(service, p.cluster) {
			p.replacedIn[service.UID] = true
		}
	}
}

// isHalfSwitched reports whether only a RayService's head Service has left a cluster. A crash undoes that much.
func (w *world) isHalfSwitched(service *corev1.Service, cluster string) bool {
	serve := one[corev1.Service](w.store, "Service", "s-serve-svc")
	hasLeft := service.Name == "s-head-svc" && service.Spec.Selector[rayv1.LabelCluster] != cluster
	return hasLeft && serve != nil && serve.Spec.Selector[rayv1.LabelCluster] == cluster
}

// checkRequests checks that a request to the service would be answered, whichever pod it went to.
func (w *world) checkRequests(service *corev1.Service, targets []*process) {
	cluster := service.Spec.Selector[rayv1.LabelCluster]
	if !w.mustServe.Load() || service.Name != "s-serve-svc" || w.past.has(cluster, headEvictedUnheld) {
		return
	}
	// Several failed probes in a row rightly take a head out, even while its only worker is being replaced.
	if len(targets) == 0 && w.failures == 0 {
		w.broke("the service has no pod to send a request to")
	}
	if h := w.headOf(cluster); h == nil || h.serve.Capacity() == 0 {
		w.broke("the service leads to a cluster that serves nothing")
	}
}

func (p *process) isReplacedBy(other *process) bool {
	bothHeads := p.head != nil && other.head != nil
	return other.cluster != p.cluster || (bothHeads && other != p)
}

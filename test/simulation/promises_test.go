package simulation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (r *run) broke(format string, args ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.broken = append(r.broken, fmt.Sprintf(format, args...))
}

// once breaks a promise if it is told the same thing twice.
func (r *run) once(what string) {
	if _, again := r.happened.LoadOrStore(what, true); again {
		r.broke("%s twice", what)
	}
}

func (r *run) jobStarted(id string) {
	if !strings.HasPrefix(id, "heliostat-") {
		r.once("job " + id + " ran")
	}
}

// configSent checks that a head gets only the config that was written with its spec.
func (r *run) configSent(h *head, config string) {
	if !strings.Contains(config, "hello:v"+h.version) {
		r.broke("a cluster of version %s was sent %s", h.version, config)
	}
}

// checkChange holds each write against the promises. The store is locked.
func (r *run) checkChange(c change) {
	switch kind := c.after.GetKind(); {
	case c.gone:
	case kind == "Pod" && c.before == nil:
		r.checkNewPod(typed[corev1.Pod](c.after))
	case kind == rayv1.KindRayCluster:
		r.checkCluster(typed[rayv1.RayCluster](c.after), c.before == nil)
	case kind == rayv1.KindRayJob && c.before == nil:
		r.once("RayJob " + c.after.GetName() + " was made")
	case kind == "Service" && c.before != nil && c.after.GetLabels()[rayv1.LabelServe] != "" && !r.killing:
		was, now := typed[corev1.Service](c.before).Spec.Selector[rayv1.LabelCluster], typed[corev1.Service](c.after).Spec.Selector[rayv1.LabelCluster]
		if h := r.headOf(now); was != now && (h == nil || h.serve.Capacity() == 0) {
			r.broke("traffic moved to %s, which serves nothing", now)
		}
	case kind == rayv1.KindRayService:
		status := typed[rayv1.RayService](c.after).Status
		if sum := ptr.Deref(status.ActiveServiceStatus.TargetCapacity, 0) + ptr.Deref(status.PendingServiceStatus.TargetCapacity, 0); sum > 100+surge {
			r.broke("the clusters have %d%% of capacity", sum)
		}
	}
}

func (r *run) checkCluster(cluster *rayv1.RayCluster, created bool) {
	for _, group := range rayspec.Groups(&cluster.Spec) {
		_, extra := rayspec.RollingBudget(&cluster.Spec, group.WantedReplicas())
		if key := cluster.Name + "/" + group.Name; !group.IsHead() {
			r.mostPods[key] = max(r.mostPods[key], group.WantedPods()+extra*group.Hosts())
		}
	}
	owner := metav1.GetControllerOf(cluster)
	if !created || owner == nil {
		return
	}
	if owner.Kind == rayv1.KindRayService {
		r.once("a cluster of version " + variable(*rayspec.Head(&cluster.Spec).RayContainer(), "VERSION") + " was made")
	} else if len(r.store.matching(rayv1.KindRayCluster, labels.SelectorFromSet(labels.Set{rayv1.LabelOriginName: owner.Name}))) > 1 {
		r.broke("RayJob %s has two clusters", owner.Name)
	}
}

func (r *run) checkNewPod(pod *corev1.Pod) {
	cluster, group := pod.Labels[rayv1.LabelCluster], pod.Labels[rayv1.LabelGroup]
	peers := slices.DeleteFunc(r.store.matching("Pod", labels.SelectorFromSet(labels.Set{rayv1.LabelCluster: cluster, rayv1.LabelGroup: group})), func(o *object) bool {
		// A head counts until it has stopped, and a worker until it is told to.
		leavingWorker := group != rayv1.HeadGroupName && o.GetDeletionTimestamp() != nil
		return leavingWorker || typed[corev1.Pod](o).Status.Phase == corev1.PodFailed
	})
	if group == rayv1.HeadGroupName && len(peers) > 1 {
		r.broke("RayCluster %s has two heads", cluster)
	} else if group != rayv1.HeadGroupName && len(peers) > r.mostPods[cluster+"/"+group] {
		r.broke("group %s of %s has a surplus pod", group, cluster)
	}
	for _, volume := range pod.Spec.Volumes {
		owned := r.store.objects[keyOf(rayv1.KindRayCluster, cluster)] != nil
		if secret := volume.Secret; owned && secret != nil && r.store.objects[keyOf("Secret", secret.SecretName)] == nil {
			r.broke("pod %s was made before its certificate", pod.Name)
		}
	}
}

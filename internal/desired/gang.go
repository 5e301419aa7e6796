package desired

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Labels and annotations that the schedulers read.
const (
	volcanoQueue       = "volcano.sh/queue-name"
	volcanoPriority    = "ray.io/priority-class-name"
	volcanoGroup       = "scheduling.k8s.io/group-name"
	volcanoTask        = "volcano.sh/task-spec"
	volcanoTopology    = "volcano.sh/network-topology-mode"
	VolcanoHighestTier = "volcano.sh/network-topology-highest-tier-allowed"
	yuniKornTaskGroups = "yunikorn.apache.org/task-groups"
	kaiQueue           = "kai.scheduler/queue"
)

// Scheduler is the batch scheduler of the cluster's pods, or empty.
func (b Builder) Scheduler() string {
	scheduler := b.Config.GangScheduler()
	optedOut := b.Cluster.Labels[rayv1.LabelBatchScheduler] == "none"
	if optedOut || scheduler == config.WorkloadAPI && (!strings.EqualFold(b.Cluster.Labels[rayv1.LabelGangScheduling], "true") || rayspec.Autoscaling(&b.Cluster.Spec)) {
		return ""
	}
	return scheduler
}

func (b Builder) asksForGang() bool {
	_, asks := b.Cluster.Labels[rayv1.LabelGangScheduling]
	return asks
}

// joinQueue hands a pod to the scheduler, in the cluster's queue.
func (b Builder) joinQueue(meta *metav1.ObjectMeta, spec *corev1.PodSpec) {
	copyLabel := func(from, to string) {
		if value, set := b.Cluster.Labels[from]; set {
			meta.Labels[to] = value
		}
	}
	switch scheduler := b.Scheduler(); scheduler {
	case config.Volcano:
		spec.SchedulerName = scheduler
		metav1.SetMetaDataAnnotation(meta, volcanoGroup, b.volcanoGroupName())
		copyLabel(volcanoQueue, volcanoQueue)
		copyLabel(volcanoPriority, volcanoPriority)
	case config.YuniKorn:
		spec.SchedulerName = scheduler
		copyLabel("yunikorn.apache.org/app-id", "applicationId")
		copyLabel("yunikorn.apache.org/queue", "queue")
	case config.KAI:
		spec.SchedulerName = scheduler
		copyLabel(kaiQueue, kaiQueue)
	}
}

// scheduleBeside puts a job's submitter in its own cluster's queue. It starts after the gang, so it is no member.
func (b Builder) scheduleBeside(submitter *corev1.PodTemplateSpec) {
	if job := b.owningJob(); job != "" && job == submitter.Labels[rayv1.LabelOriginName] {
		if b.joinQueue(&submitter.ObjectMeta, &submitter.Spec); b.Scheduler() == config.Volcano {
			submitter.Annotations[volcanoTask] = "submittergroup"
		}
	}
}

func (b Builder) joinGang(pod *corev1.Pod, group rayspec.Group) {
	b.joinQueue(&pod.ObjectMeta, &pod.Spec)
	switch b.Scheduler() {
	case config.Volcano:
		pod.Annotations[volcanoTask] = group.Name
	case config.YuniKorn:
		if b.asksForGang() {
			pod.Annotations["yunikorn.apache.org/task-group-name"] = group.Name
			pod.Annotations[yuniKornTaskGroups] = cmp.Or(b.Cluster.Annotations[yuniKornTaskGroups], b.taskGroups())
		}
	case config.SchedulerPlugins:
		if pod.Spec.SchedulerName = "scheduler-plugins-scheduler"; b.asksForGang() {
			pod.Labels["scheduling.x-k8s.io/pod-group"] = b.Cluster.Name
		}
	case config.WorkloadAPI:
		pod.Spec.SchedulerName = corev1.DefaultSchedulerName
		pod.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: new(b.workloadGroupName())}
	}
}

// gangMembers is how many of a group's pods must start together. The autoscaler adds its own one by one.
func (b Builder) gangMembers(group rayspec.Group) int {
	if group.IsHead() || group.Suspended() || !rayspec.Autoscaling(&b.Cluster.Spec) {
		return group.WantedPods()
	}
	least, _ := group.Bounds()
	return max(least, 0) * group.Hosts()
}

// sizedGroups leaves out a group that no pod can be built for.
func (b Builder) sizedGroups() (groups []rayspec.Group) {
	for _, group := range rayspec.Groups(&b.Cluster.Spec) {
		if len(group.Template.Spec.Containers) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// gangSize counts the members and what they request, with every init container and sidecar.
func (b Builder) gangSize() (members int64, total corev1.ResourceList) {
	total = corev1.ResourceList{}
	for _, group := range b.sizedGroups() {
		if count := int64(b.gangMembers(group)); count > 0 {
			members += count
			addTimes(total, podRequests(b.soloPod(group, Slot{})), count)
		}
	}
	return min(members, math.MaxInt32), total
}

func addTimes(total, each corev1.ResourceList, times int64) {
	for name, quantity := range each {
		quantity = quantity.DeepCopy()
		quantity.Mul(times)
		quantity.Add(total[name])
		total[name] = quantity
	}
}

// podRequests is what the scheduler will see, once the API server has let limits stand in for missing requests.
func podRequests(pod *corev1.Pod) corev1.ResourceList {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			resources := &containers[i].Resources
			resources.Requests = overlay(resources.Limits, resources.Requests)
		}
	}
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}

// taskGroups describes the gang to YuniKorn, which holds a placeholder for each member.
func (b Builder) taskGroups() string {
	type taskGroup struct {
		Name         string              `json:"name"`
		MinMember    int                 `json:"minMember"`
		MinResource  corev1.ResourceList `json:"minResource"`
		NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
		Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
		Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
	}
	var groups []taskGroup
	for _, group := range b.sizedGroups() {
		pod := b.soloPod(group, Slot{})
		groups = append(groups, taskGroup{group.Name, b.gangMembers(group), podRequests(pod), pod.Spec.NodeSelector, pod.Spec.Tolerations, pod.Spec.Affinity})
	}
	text, _ := json.Marshal(groups) // it was decoded from JSON
	return string(text)
}

package desired

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Labels and annotations that the schedulers read.
const (
	volcanoQueue        = "volcano.sh/queue-name"
	volcanoPriority     = "ray.io/priority-class-name"
	volcanoGroup        = "scheduling.k8s.io/group-name"
	volcanoTask         = "volcano.sh/task-spec"
	volcanoTopology     = "volcano.sh/network-topology-mode"
	VolcanoHighestTier  = "volcano.sh/network-topology-highest-tier-allowed"
	YuniKornTaskGroups  = "yunikorn.apache.org/task-groups"
	yuniKornTaskGroup   = "yunikorn.apache.org/task-group-name"
	yuniKornApplication = "yunikorn.apache.org/app-id"
	yuniKornQueue       = "yunikorn.apache.org/queue"
	pluginsGroup        = "scheduling.x-k8s.io/pod-group"
	kaiQueue            = "kai.scheduler/queue"
)

// submitterGroup is the name under which Volcano and YuniKorn know a job's submitter.
const submitterGroup = "submittergroup"

// Scheduler is the batch scheduler of the cluster's pods, or empty.
func (b Builder) Scheduler() string {
	if b.Cluster.Labels[rayv1.LabelBatchScheduler] == "none" {
		return ""
	}
	scheduler := b.Config.GangScheduler()
	if scheduler == config.WorkloadAPI && !b.suitsWorkloadAPI() {
		return ""
	}
	return scheduler
}

// suitsWorkloadAPI reports whether the cluster opts in to Kubernetes' own gangs, and has a fixed size.
func (b Builder) suitsWorkloadAPI() bool {
	optsIn := strings.EqualFold(b.Cluster.Labels[rayv1.LabelGangScheduling], "true")
	return optsIn && !rayspec.Autoscaling(&b.Cluster.Spec)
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

	scheduler := b.Scheduler()
	switch scheduler {
	case config.Volcano:
		spec.SchedulerName = scheduler
		metav1.SetMetaDataAnnotation(meta, volcanoGroup, b.volcanoGroupName())
		copyLabel(volcanoQueue, volcanoQueue)
		copyLabel(volcanoPriority, volcanoPriority)
	case config.YuniKorn:
		spec.SchedulerName = scheduler
		copyLabel(yuniKornApplication, "applicationId")
		copyLabel(yuniKornQueue, "queue")
	case config.KAI:
		spec.SchedulerName = scheduler
		copyLabel(kaiQueue, kaiQueue)
	}
}

// scheduleBeside puts a job's submitter in its own cluster's queue. It starts after the gang.
func (b Builder) scheduleBeside(submitter *corev1.PodTemplateSpec) {
	job := b.owningJob()
	if job == "" || job != submitter.Labels[rayv1.LabelOriginName] {
		return
	}

	// KAI is left out: it would count the submitter with the job's gang, and skip it for being in no Ray group.
	switch b.Scheduler() {
	case config.Volcano:
		b.joinQueue(&submitter.ObjectMeta, &submitter.Spec)
		submitter.Annotations[volcanoTask] = submitterGroup
	case config.YuniKorn:
		b.joinQueue(&submitter.ObjectMeta, &submitter.Spec)
		b.joinTaskGroup(&submitter.ObjectMeta, submitterGroup)
	}
}

func (b Builder) joinGang(pod *corev1.Pod, group rayspec.Group) {
	b.joinQueue(&pod.ObjectMeta, &pod.Spec)
	switch b.Scheduler() {
	case config.Volcano:
		pod.Annotations[volcanoTask] = group.Name
	case config.YuniKorn:
		b.joinTaskGroup(&pod.ObjectMeta, group.Name)
	case config.SchedulerPlugins:
		pod.Spec.SchedulerName = "scheduler-plugins-scheduler"
		if b.asksForGang() {
			pod.Labels[pluginsGroup] = b.Cluster.Name
		}
	case config.WorkloadAPI:
		pod.Spec.SchedulerName = corev1.DefaultSchedulerName
		pod.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: new(b.workloadGroupName())}
	}
}

package desired

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// The kinds that describe a gang.
var (
	VolcanoGroupKind  = schema.GroupVersionKind{Group: "scheduling.volcano.sh", Version: "v1beta1", Kind: "PodGroup"}
	PluginsGroupKind  = schema.GroupVersionKind{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Kind: "PodGroup"}
	WorkloadKind      = schema.GroupVersionKind{Group: "scheduling.k8s.io", Version: "v1alpha2", Kind: "Workload"}
	WorkloadGroupKind = WorkloadKind.GroupVersion().WithKind("PodGroup")
)

// GangKinds has each scheduler's kinds, in the order of their deletion.
var GangKinds = map[string][]schema.GroupVersionKind{
	config.Volcano:          {VolcanoGroupKind},
	config.SchedulerPlugins: {PluginsGroupKind},
	config.WorkloadAPI:      {WorkloadGroupKind, WorkloadKind},
}

// Gang builds the objects that must exist before the cluster's pods, in the order of their creation.
func (b Builder) Gang() []*unstructured.Unstructured {
	scheduler := b.Scheduler()
	switch {
	case scheduler == config.Volcano && b.owningJob() == "":
		return []*unstructured.Unstructured{b.volcanoGroup(b.base(b.volcanoGroupName()), nil)}
	case scheduler == config.SchedulerPlugins && b.asksForGang():
		return []*unstructured.Unstructured{b.pluginsGroup()}
	case scheduler == config.WorkloadAPI:
		return b.workloadAndGroup()
	}
	return nil
}

// pluginsGroup builds the PodGroup of scheduler-plugins, which the cluster owns without being its controller.
func (b Builder) pluginsGroup() *unstructured.Unstructured {
	meta := b.base(b.Cluster.Name)
	meta.OwnerReferences[0].Controller = nil
	meta.OwnerReferences[0].BlockOwnerDeletion = nil
	return foreignKind(PluginsGroupKind, meta, b.minimums(nil))
}

func (b Builder) workloadAndGroup() []*unstructured.Unstructured {
	const template = "cluster"
	name := b.Cluster.Name
	members, _ := b.gangSize()
	policy := func() object { return object{"gang": object{"minCount": members}} }

	workload := foreignKind(WorkloadKind, b.base(name), object{
		"controllerRef":     object{"apiGroup": rayv1.GroupVersion.Group, "kind": rayv1.KindRayCluster, "name": name},
		"podGroupTemplates": list{object{"name": template, "schedulingPolicy": policy()}},
	})
	group := foreignKind(WorkloadGroupKind, b.base(b.workloadGroupName()), object{
		"podGroupTemplateRef": object{"workload": object{"workloadName": name, "podGroupTemplateName": template}},
		"schedulingPolicy":    policy(),
	})
	return []*unstructured.Unstructured{workload, group}
}

// minimums is the part of a PodGroup's spec that says how large the gang is, with room for extra.
func (b Builder) minimums(extra corev1.ResourceList) object {
	members, total := b.gangSize()
	addTimes(total, extra, 1)
	resources := object{}
	for name, quantity := range total {
		resources[string(name)] = quantity.String()
	}
	return object{"minMember": members, "minResources": resources}
}

func (b Builder) volcanoGroup(meta metav1.ObjectMeta, extra corev1.ResourceList) *unstructured.Unstructured {
	labels := b.Cluster.Labels
	spec := b.minimums(extra)
	setIfGiven(spec, "queue", labels[volcanoQueue])
	setIfGiven(spec, "priorityClassName", labels[volcanoPriority])
	if mode := labels[volcanoTopology]; mode != "" {
		topology := object{"mode": mode}
		if tier, err := strconv.ParseInt(labels[VolcanoHighestTier], 10, 32); err == nil {
			topology["highestTierAllowed"] = tier
		}
		spec["networkTopology"] = topology
	}
	meta.Annotations = inheritable(b.Cluster.Annotations)
	return foreignKind(VolcanoGroupKind, meta, spec)
}

// VolcanoGroup builds the PodGroup of a job's own cluster, or is nil under any other scheduler. While the job
// has not ended it holds room for the submitter too.
func (j JobBuilder) VolcanoGroup(cluster *rayv1.RayCluster, ended bool) *unstructured.Unstructured {
	b := Builder{Cluster: cluster, Config: j.Config}
	if b.Scheduler() != config.Volcano {
		return nil
	}
	b.Posture = b.SpecPosture()
	var submitter corev1.ResourceList
	if !ended && rayspec.SubmissionMode(&j.Job.Spec) == rayv1.K8sJobMode {
		submitter = PodRequests(&corev1.Pod{Spec: j.Submitter(cluster, b.Posture).Spec.Template.Spec})
	}
	return b.volcanoGroup(j.owned(j.VolcanoGroupName()), submitter)
}

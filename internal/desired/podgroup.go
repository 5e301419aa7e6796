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
	config.Volcano: {VolcanoGroupKind}, config.SchedulerPlugins: {PluginsGroupKind}, config.WorkloadAPI: {WorkloadGroupKind, WorkloadKind},
}

// owningJob names the RayJob that made the cluster, or is empty.
func (b Builder) owningJob() string {
	if owner := metav1.GetControllerOfNoCopy(b.Cluster); owner != nil && owner.Kind == rayv1.KindRayJob {
		return owner.Name
	}
	return ""
}

func (b Builder) volcanoGroupName() string {
	if job := b.owningJob(); job != "" {
		return "ray-" + job + "-pg"
	}
	return "ray-" + b.Cluster.Name + "-pg"
}

func (b Builder) workloadGroupName() string { return b.Cluster.Name + "-cluster" }

// Gang builds the objects that must exist before the cluster's pods, in the order of their creation.
func (b Builder) Gang() []*unstructured.Unstructured {
	switch scheduler := b.Scheduler(); {
	case scheduler == config.Volcano && b.owningJob() == "":
		return []*unstructured.Unstructured{b.volcanoGroup(b.base(b.volcanoGroupName()), nil)}
	case scheduler == config.SchedulerPlugins && b.asksForGang():
		meta := b.base(b.Cluster.Name)
		meta.OwnerReferences[0].Controller, meta.OwnerReferences[0].BlockOwnerDeletion = nil, nil
		return []*unstructured.Unstructured{foreignKind(PluginsGroupKind, meta, b.minimums(nil))}
	case scheduler == config.WorkloadAPI:
		const template = "cluster"
		members, _ := b.gangSize()
		policy := func() object { return object{"gang": object{"minCount": members}} }
		return []*unstructured.Unstructured{
			foreignKind(WorkloadKind, b.base(b.Cluster.Name), object{
				"controllerRef":     object{"apiGroup": rayv1.GroupVersion.Group, "kind": rayv1.KindRayCluster, "name": b.Cluster.Name},
				"podGroupTemplates": list{object{"name": template, "schedulingPolicy": policy()}},
			}),
			foreignKind(WorkloadGroupKind, b.base(b.workloadGroupName()), object{
				"podGroupTemplateRef": object{"workload": object{"workloadName": b.Cluster.Name, "podGroupTemplateName": template}},
				"schedulingPolicy":    policy(),
			}),
		}
	}
	return nil
}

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
	spec, labels := b.minimums(extra), b.Cluster.Labels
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

// VolcanoGroupName names a job's PodGroup.
func (j JobBuilder) VolcanoGroupName() string { return "ray-" + j.Job.Name + "-pg" }

// VolcanoGroup builds the PodGroup of a job's own cluster, or is nil under any other scheduler. While the job
// has not ended it holds room for the submitter too.
func (j JobBuilder) VolcanoGroup(cluster *rayv1.RayCluster, ended bool) *unstructured.Unstructured {
	b := Builder{Cluster: cluster, Config: j.Config}
	if b.Scheduler() != config.Volcano {
		return nil
	}
	b.Posture = b.WantedPosture(nil, false)
	var submitter corev1.ResourceList
	if !ended && rayspec.SubmissionMode(&j.Job.Spec) == rayv1.K8sJobMode {
		submitter = podRequests(&corev1.Pod{Spec: j.Submitter(cluster, b.Posture).Spec.Template.Spec})
	}
	return b.volcanoGroup(j.owned(j.VolcanoGroupName()), submitter)
}

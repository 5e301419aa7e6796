package teamdefaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const resourceGPU = "nvidia.com/gpu"

func (f *filler) group(spec *rayv1.RayClusterSpec, group rayspec.Group) {
	pod := &group.Template.Spec
	if len(pod.Containers) == 0 {
		return // the validator says what is missing
	}

	container := group.RayContainer()
	if f.Image != "" && container.Image == "" {
		container.Image = f.Image
		f.used.Add("image", f.Image)
	}
	f.size(group)

	if f.ServiceAccount != "" && pod.ServiceAccountName == "" && pod.DeprecatedServiceAccount == "" {
		pod.ServiceAccountName = f.ServiceAccount
		f.used.Add("serviceAccount", f.ServiceAccount)
	}
	for _, volume := range f.Volumes {
		f.mount(pod, volume)
	}
	if !group.IsHead() && rayspec.Autoscaling(spec) {
		f.boundReplicas(group.Worker)
	}
}

func (f *filler) size(group rayspec.Group) {
	size := f.Worker
	if group.IsHead() {
		size = f.Head
	}

	// A container has no way to ask for no GPU but to leave it out, so one that states its resources gets none.
	resources := &group.RayContainer().Resources
	statesResources := len(resources.Requests) > 0 || len(resources.Limits) > 0

	f.amount(resources, corev1.ResourceCPU, group.NodeType()+".cpu", size.CPU)
	f.amount(resources, corev1.ResourceMemory, group.NodeType()+".memory", size.Memory)
	if !statesResources {
		f.amount(resources, resourceGPU, group.NodeType()+".gpu", size.GPU)
	}
}

func (f *filler) amount(resources *corev1.ResourceRequirements, name corev1.ResourceName, key string, amount Amount) {
	quantity, _ := amount.quantity()
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	if quantity.IsZero() || requested || limited {
		return
	}

	if resources.Requests == nil {
		resources.Requests = corev1.ResourceList{}
	}
	if resources.Limits == nil {
		resources.Limits = corev1.ResourceList{}
	}
	resources.Requests[name] = quantity
	resources.Limits[name] = quantity
	f.used.Add(key, amount)
}

// mount leaves a pod alone that has a volume of that name, or something else at that path.
func (f *filler) mount(pod *corev1.PodSpec, volume Volume) {
	container := &pod.Containers[0]
	hasName := func(own corev1.Volume) bool { return own.Name == volume.Name }
	hasPath := func(own corev1.VolumeMount) bool { return samePath(own.MountPath, volume.MountPath) }
	if slices.ContainsFunc(pod.Volumes, hasName) || slices.ContainsFunc(container.VolumeMounts, hasPath) {
		return
	}

	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: *volume.Source.DeepCopy()})
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{
		Name:      volume.Name,
		MountPath: volume.MountPath,
		ReadOnly:  volume.ReadOnly,
	})
	f.used.Add("volume", volume.Name)
}

// boundReplicas is for the team's policy, which counts an autoscaling group at its maxReplicas. The CRD's default for
// that field is past any limit.
func (f *filler) boundReplicas(worker *rayv1.WorkerGroupSpec) {
	if worker.MaxReplicas != nil {
		return
	}
	worker.MaxReplicas = new(max(ptr.Deref(worker.Replicas, 0), ptr.Deref(worker.MinReplicas, 0), 1))
	f.used.Add("maxReplicas", *worker.MaxReplicas)
}

package desired

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// addSharedMemory gives Ray's object store more than the 64 MiB of a container's own /dev/shm.
func addSharedMemory(pod *corev1.Pod, group rayspec.Group) {
	if _, elsewhere := group.Params["plasma-directory"]; elsewhere {
		return
	}
	ray := &pod.Spec.Containers[0]
	memory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
	size := ray.Resources.Limits.Memory()
	if size.IsZero() {
		size = ray.Resources.Requests.Memory()
	}
	if !size.IsZero() {
		memory.SizeLimit = size
	}
	mount(pod, ray, corev1.VolumeMount{Name: "shared-mem", MountPath: "/dev/shm"}, corev1.VolumeSource{EmptyDir: memory})
}

// shareRayLogs gives a sidecar the very volume that the Ray container has at /tmp/ray.
func shareRayLogs(pod *corev1.Pod, sidecar *corev1.Container) {
	source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	logs := mount(pod, &pod.Spec.Containers[0], corev1.VolumeMount{Name: "ray-logs", MountPath: "/tmp/ray"}, source)
	mount(pod, sidecar, logs, source)
}

// mount returns the container's mount at the wanted path. If there is none it adds it, along with a
// volume from source unless the pod has one of that name.
func mount(
	pod *corev1.Pod, container *corev1.Container, wanted corev1.VolumeMount, source corev1.VolumeSource,
) corev1.VolumeMount {
	for _, existing := range container.VolumeMounts {
		if path.Clean(existing.MountPath) == path.Clean(wanted.MountPath) {
			return existing
		}
	}
	container.VolumeMounts = append(container.VolumeMounts, wanted)
	if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == wanted.Name }) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: wanted.Name, VolumeSource: source})
	}
	return wanted
}

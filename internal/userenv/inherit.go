package userenv

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Inherit gives the pod of a group that is not yet in a cluster the head's variables, and the claims, ConfigMaps and
// Secrets that the head mounts. What the cluster keeps from all its other workers is taken to be for the head alone.
func Inherit(pod *corev1.PodSpec, spec *rayv1.RayClusterSpec) {
	head := rayspec.Head(spec).Template.Spec.DeepCopy()
	if len(head.Containers) == 0 {
		return
	}
	workers := podsOf(spec)[1:]
	container := &pod.Containers[0]

	container.EnvFrom = shared(head, workers, func(c *corev1.Container) []corev1.EnvFromSource { return c.EnvFrom })
	container.Env = shared(head, workers, func(c *corev1.Container) []corev1.EnvVar { return c.Env })
	// Such a variable may name the head's container, which a worker lacks.
	container.Env = slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool {
		return variable.ValueFrom != nil && variable.ValueFrom.ResourceFieldRef != nil
	})

	for _, mount := range shared(head, workers, func(c *corev1.Container) []corev1.VolumeMount { return c.VolumeMounts }) {
		mounted := volumeCalled(head, mount.Name)
		if mounted.PersistentVolumeClaim == nil && mounted.ConfigMap == nil && mounted.Secret == nil {
			continue
		}
		container.VolumeMounts = append(container.VolumeMounts, mount)
		if volumeCalled(pod, mount.Name).Name == "" {
			pod.Volumes = append(pod.Volumes, mounted)
		}
	}
}

// shared lists the entries of the head's Ray container that some worker has too, or all of them if there is no worker.
func shared[T any](head *corev1.PodSpec, workers []*corev1.PodSpec, entriesOf func(*corev1.Container) []T) []T {
	var ofWorkers []T
	for _, worker := range workers {
		ofWorkers = append(ofWorkers, entriesOf(&worker.Containers[0])...)
	}

	var entries []T
	for _, entry := range entriesOf(&head.Containers[0]) {
		isSame := func(other T) bool { return equality.Semantic.DeepEqual(entry, other) }
		if len(workers) == 0 || slices.ContainsFunc(ofWorkers, isSame) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// KeepOwnVolumes takes from a pod all volumes but those that --volume made.
func KeepOwnVolumes(pod *corev1.PodSpec) {
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name != sourceOf(v).volumeName() })
	container := &pod.Containers[0]
	container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return volumeCalled(pod, mount.Name).Name == ""
	})
}

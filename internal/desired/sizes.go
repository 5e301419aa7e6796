package desired

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The resources of the containers that the operator adds, where the spec gives none.

func autoscalerResources() corev1.ResourceRequirements { return fixedResources("500m", "512Mi") }

func cleanupResources() corev1.ResourceRequirements { return fixedResources("200m", "256Mi") }

func collectorResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: amounts("50m", "64Mi"), Limits: amounts("200m", "256Mi")}
}

func submitterResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: amounts("500m", "200Mi"), Limits: amounts("1", "1Gi")}
}

// initResources are the Ray container's own, without its devices. So any LimitRange or quota that admits Ray admits
// the init container, which changes neither what the pod reserves nor its QoS class.
func initResources(ray *corev1.Container) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: withoutDevices(ray.Resources.Requests),
		Limits:   withoutDevices(ray.Resources.Limits),
	}
}

func withoutDevices(resources corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if amount, stated := resources[name]; stated {
			kept[name] = amount.DeepCopy()
		}
	}
	return kept
}

// DefaultSizedSidecars are the containers of a Ray pod whose resources the operator chose, and so may change.
func DefaultSizedSidecars(pod *corev1.PodSpec) []*corev1.Container {
	defaults := map[string]corev1.ResourceRequirements{
		AutoscalerContainerName: autoscalerResources(),
		CollectorContainerName:  collectorResources(),
		SubmitterContainerName:  submitterResources(),
	}
	var found []*corev1.Container
	for i := 1; i < len(pod.Containers); i++ {
		container := &pod.Containers[i]
		usual, added := defaults[container.Name]
		if added && equality.Semantic.DeepEqual(container.Resources, usual) {
			found = append(found, container)
		}
	}
	return found
}

// HasDefaultSize reports whether the operator chose the resources of a submitter's or a clean-up's container.
func HasDefaultSize(container *corev1.Container) bool {
	return equality.Semantic.DeepEqual(container.Resources, submitterResources()) ||
		equality.Semantic.DeepEqual(container.Resources, cleanupResources())
}

// fixedResources has requests that equal its limits.
func fixedResources(cpu, memory string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: amounts(cpu, memory),
		Limits:   amounts(cpu, memory),
	}
}

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(cpu),
		corev1.ResourceMemory: resource.MustParse(memory),
	}
}

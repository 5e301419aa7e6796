package validate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// memory warns of amounts that Kubernetes accepts, and in which no container can run.
func (c *checker) memory() {
	for _, group := range rayspec.Groups(c.spec) {
		c.podMemory(group.Path.Child("template", "spec"), &group.Template.Spec)
	}
	if options := c.spec.AutoscalerOptions; options != nil && options.Resources != nil {
		c.memoryUnit(specPath.Child("autoscalerOptions", "resources"), options.Resources)
	}
}

func (c jobChecker) submitterMemory() {
	if template := c.job.SubmitterPodTemplate; template != nil {
		c.podMemory(c.path.Child("submitterPodTemplate", "spec"), &template.Spec)
	}
}

func (c *checker) podMemory(path *field.Path, pod *corev1.PodSpec) {
	for i := range pod.InitContainers {
		c.memoryUnit(path.Child("initContainers").Index(i).Child("resources"), &pod.InitContainers[i].Resources)
	}
	for i := range pod.Containers {
		c.memoryUnit(path.Child("containers").Index(i).Child("resources"), &pod.Containers[i].Resources)
	}
}

// memoryUnit gives one warning for a container, whose request tends to be a copy of its limit.
func (c *checker) memoryUnit(path *field.Path, resources *corev1.ResourceRequirements) {
	const format = "%s is less than 1Mi, because memory is counted in bytes: give it a unit, as in 4Gi or 512Mi"
	limit := resources.Limits.Memory()
	request := resources.Requests.Memory()
	switch {
	case rayspec.LacksMemoryUnit(*limit):
		c.Warnings.add(path.Child("limits", "memory"), format, limit)
	case rayspec.LacksMemoryUnit(*request):
		c.Warnings.add(path.Child("requests", "memory"), format, request)
	}
}

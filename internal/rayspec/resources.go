package rayspec

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ResourceTPU is Kubernetes' name for Google's TPUs.
const ResourceTPU corev1.ResourceName = "google.com/tpu"

var migResource = regexp.MustCompile(`nvidia\.com/mig-\d+g\.\d+gb$`)

// IsGPU reports whether a resource name stands for GPUs.
func IsGPU(name string) bool {
	return strings.HasSuffix(name, "gpu") || migResource.MatchString(name)
}

// GPUs adds up every kind of GPU in a list.
func GPUs(resources corev1.ResourceList) resource.Quantity {
	var total resource.Quantity
	for name, quantity := range resources {
		if IsGPU(string(name)) {
			total.Add(quantity)
		}
	}
	return total
}

// AddRequests adds to total what the group's wanted pods request. A limit stands in for a missing request.
func (g Group) AddRequests(total corev1.ResourceList) {
	add := func(name corev1.ResourceName, quantity resource.Quantity) {
		quantity = quantity.DeepCopy()
		quantity.Mul(int64(g.WantedPods()))
		sum := total[name]
		sum.Add(quantity)
		total[name] = sum
	}
	for i := range g.Template.Spec.Containers {
		resources := g.Template.Spec.Containers[i].Resources
		for name, quantity := range resources.Requests {
			add(name, quantity)
		}
		for name, quantity := range resources.Limits {
			if _, requested := resources.Requests[name]; !requested {
				add(name, quantity)
			}
		}
	}
}

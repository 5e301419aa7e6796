package quota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
)

// limited are the resources whose limits a quota counts. Of others, such as GPUs, it counts only the requests.
var limited = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

// usage is what a pod takes, under each name that a quota can give to it.
func usage(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	used := corev1.ResourceList{"count/pods": one}
	if podstate.Ended(pod) {
		return used
	}

	used[corev1.ResourcePods] = one
	for name, quantity := range desired.PodRequests(pod) {
		used["requests."+name] = quantity
		if !strings.Contains(string(name), "/") {
			used[name] = quantity
		}
	}
	limits := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	for _, name := range limited {
		used["limits."+name] = limits[name]
	}
	return used
}

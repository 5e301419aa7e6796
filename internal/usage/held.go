// Package usage works out what Ray's pods hold, and for whom. It is pure, and the operator and the plugin share it.
package usage

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// GiB is the number of bytes in the unit of memory.
const GiB = 1 << 30

// Amounts has a number for CPUs, GPUs and memory.
type Amounts = rayv1.ResourceAmounts

// Holds reports whether a pod takes room on a node. One that is being deleted still does.
func Holds(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && !podstate.Ended(pod) }

// Requests is what the scheduler sets aside for a pod, with its init containers, its overhead and any resize.
func Requests(pod *corev1.Pod) Amounts {
	// Looking at the status triples the cost, and changes nothing until the kubelet has written it.
	hasStatus := slices.ContainsFunc(pod.Status.ContainerStatuses, reportsResources) ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, reportsResources)
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{UseStatusResources: hasStatus})
	gpus := rayspec.GPUs(requests)

	// An absurd quantity overflows, and must not take away from the sums of other pods.
	return Amounts{
		CPU:       max(float64(requests.Cpu().MilliValue())/1000, 0),
		GPU:       max(float64(gpus.MilliValue())/1000, 0),
		MemoryGiB: max(float64(requests.Memory().Value())/GiB, 0),
	}
}

func reportsResources(status corev1.ContainerStatus) bool {
	return status.Resources != nil || status.AllocatedResources != nil
}

// Held adds up the requests of the pods that take room on a node.
func Held(pods ...*corev1.Pod) Amounts {
	var total Amounts
	for _, pod := range pods {
		if Holds(pod) {
			total = Add(total, Requests(pod))
		}
	}
	return total
}

// Add gives the sum for each resource.
func Add(a, b Amounts) Amounts {
	return combine(a, b, func(x, y float64) float64 { return x + y })
}

// Round keeps six decimals, so that the order in which amounts were added does not show.
func Round(a Amounts) Amounts {
	return each(a, func(x float64) float64 { return math.Round(x*1e6) / 1e6 })
}

func each(a Amounts, f func(float64) float64) Amounts {
	return Amounts{CPU: f(a.CPU), GPU: f(a.GPU), MemoryGiB: f(a.MemoryGiB)}
}

func combine(a, b Amounts, f func(x, y float64) float64) Amounts {
	return Amounts{CPU: f(a.CPU, b.CPU), GPU: f(a.GPU, b.GPU), MemoryGiB: f(a.MemoryGiB, b.MemoryGiB)}
}

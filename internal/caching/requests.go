package caching

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/lru"

	"github.com/heliostat/heliostat/internal/usage"
)

// anyGPU stands for GPUs of every kind.
const anyGPU corev1.ResourceName = "heliostat.ray.io/gpu"

// recentRequests has the lists for the latest sizes of pod.
var recentRequests = lru.New(1024)

// sumRequests gives a trimmed pod's overhead. Its containers request nothing, so usage.Requests gives the same for it
// as for the whole pod. Pods of one size share one list, which takes 700 bytes.
func sumRequests(pod *corev1.Pod) corev1.ResourceList {
	requests := usage.Requests(pod)
	if requests == (usage.Amounts{}) {
		return nil
	}
	if known, found := recentRequests.Get(requests); found {
		return known.(corev1.ResourceList)
	}

	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(math.Round(requests.CPU*1000)), resource.DecimalSI),
		anyGPU:                *resource.NewMilliQuantity(int64(math.Round(requests.GPU*1000)), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(requests.MemoryGiB*usage.GiB), resource.BinarySI),
	}
	recentRequests.Add(requests, list)
	return list
}

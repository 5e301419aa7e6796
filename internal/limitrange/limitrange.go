// Package limitrange moves the resources that the operator has chosen for a container into a namespace's LimitRanges.
package limitrange

import (
	"context"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/desired"
)

// List gives the limits of all of a namespace's LimitRanges. If it cannot read them it gives none, and the
// API server's refusal of the pod then says what is wrong.
func List(ctx context.Context, live client.Reader, namespace string) []corev1.LimitRangeItem {
	var ranges corev1.LimitRangeList
	if err := live.List(ctx, &ranges, client.InNamespace(namespace)); err != nil {
		log.FromContext(ctx).V(1).Info("LimitRanges cannot be read", "error", err.Error())
		return nil
	}
	var limits []corev1.LimitRangeItem
	for i := range ranges.Items {
		limits = append(limits, ranges.Items[i].Spec.Limits...)
	}
	return limits
}

// FitSidecars reports whether it has changed any of the containers.
func FitSidecars(limits []corev1.LimitRangeItem, sidecars []*corev1.Container) (changed bool) {
	for _, container := range sidecars {
		before := container.Resources.DeepCopy()
		fit(container, ofTypes(limits, corev1.LimitTypeContainer))
		changed = changed || !equality.Semantic.DeepEqual(before, &container.Resources)
	}
	return changed
}

// FitJob fits the pod of a submitter or a clean-up. It must be done beforehand, since Kubernetes' Job controller
// creates that pod, and the operator never sees the refusal.
func FitJob(limits []corev1.LimitRangeItem, pod *corev1.PodSpec) {
	container := &pod.Containers[0]
	if !desired.HasDefaultSize(container) {
		return
	}
	if len(pod.Containers) == 1 {
		fit(container, ofTypes(limits, corev1.LimitTypeContainer, corev1.LimitTypePod))
	} else {
		fit(container, ofTypes(limits, corev1.LimitTypeContainer))
	}
}

func ofTypes(limits []corev1.LimitRangeItem, types ...corev1.LimitType) []corev1.LimitRangeItem {
	return slices.DeleteFunc(slices.Clone(limits), func(item corev1.LimitRangeItem) bool {
		return !slices.Contains(types, item.Type)
	})
}

// fit is for a container that has a request and a limit of CPU and of memory.
func fit(container *corev1.Container, limits []corev1.LimitRangeItem) {
	resources := &container.Resources
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		request := resources.Requests[name]
		limit := resources.Limits[name]
		for _, item := range limits {
			request = clamp(request, item, name)
			limit = clamp(limit, item, name)
		}
		for _, item := range limits {
			request = meetRatio(request, limit, item, name)
		}
		resources.Requests[name] = request
		resources.Limits[name] = limit
	}
}

func clamp(amount resource.Quantity, item corev1.LimitRangeItem, name corev1.ResourceName) resource.Quantity {
	if least, set := item.Min[name]; set && amount.Cmp(least) < 0 {
		return least
	}
	if most, set := item.Max[name]; set && amount.Cmp(most) > 0 {
		return most
	}
	return amount
}

// meetRatio raises the request, since a lower limit could get the container killed.
func meetRatio(request, limit resource.Quantity, item corev1.LimitRangeItem, name corev1.ResourceName) resource.Quantity {
	ratio, set := item.MaxLimitRequestRatio[name]
	if !set || ratio.IsZero() {
		return request
	}

	least := resource.NewQuantity(int64(math.Ceil(float64(limit.Value())/ratio.AsApproximateFloat64())), limit.Format)
	if name == corev1.ResourceCPU {
		least.SetMilli(int64(math.Ceil(float64(limit.MilliValue()) / ratio.AsApproximateFloat64())))
	}
	if request.Cmp(*least) < 0 {
		return *least
	}
	return request
}

// Package quota works out whether new pods will fit a namespace's ResourceQuotas once the old ones are gone.
// The API server cannot tell: it judges one pod at a time, and counts the old pods too. The package is pure.
package quota

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Demand is some new pods that are alike.
type Demand struct {
	// Pod is one of them, with the API server's defaults if its dry run was accepted.
	Pod   *corev1.Pod
	Count int
	// Refusal is the answer to the dry run, if a quota refused it.
	Refusal *Refusal
}

// AddUsage adds what a pod takes of a quota to a total.
func AddUsage(total corev1.ResourceList, pod *corev1.Pod) { add(total, usage(pod), 1) }

// Check says which quota the new pods would exceed, or is nil. quotas may be empty if they cannot be read.
// A quota with a scope counts only for the pods that it has refused, since it may not cover the others.
// freed is what the old pods use.
func Check(quotas []corev1.ResourceQuota, freed corev1.ResourceList, demands []Demand) error {
	known := map[string]corev1.ResourceQuotaStatus{}
	for _, demand := range demands {
		if refusal := demand.Refusal; refusal != nil {
			known[refusal.Quota] = refusal.addedTo(known[refusal.Quota])
		}
	}
	coversAll := map[string]bool{}
	for i := range quotas {
		quota := &quotas[i]
		known[quota.Name] = quota.Status
		coversAll[quota.Name] = len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil
	}

	for _, name := range slices.Sorted(maps.Keys(known)) {
		needed := corev1.ResourceList{}
		for _, demand := range demands {
			if coversAll[name] || demand.refusedBy(name) {
				add(needed, demand.usageOfOne(), demand.Count)
			}
		}
		if err := checkOne(name, known[name], freed, needed); err != nil {
			return err
		}
	}
	return nil
}

func checkOne(quota string, status corev1.ResourceQuotaStatus, freed, needed corev1.ResourceList) error {
	for _, name := range slices.Sorted(maps.Keys(status.Hard)) {
		room := difference(status.Hard[name], difference(status.Used[name], freed[name]))
		need := needed[name]
		if need.Cmp(room) > 0 {
			const format = "the new pods need %s of %s, and even without the old ones ResourceQuota %s has room for %s: " +
				"lower the templates' resources or the number of pods, or have the quota raised"
			return fmt.Errorf(format, need.String(), name, quota, room.String())
		}
	}
	return nil
}

func (d Demand) refusedBy(quota string) bool { return d.Refusal != nil && d.Refusal.Quota == quota }

// usageOfOne prefers the API server's figures, which include what LimitRanges and webhooks add.
func (d Demand) usageOfOne() corev1.ResourceList {
	one := usage(d.Pod)
	if d.Refusal != nil {
		maps.Copy(one, d.Refusal.Requested)
	}
	return one
}

func add(total, each corev1.ResourceList, times int) {
	for name, quantity := range each {
		quantity = quantity.DeepCopy()
		quantity.Mul(int64(times))
		quantity.Add(total[name])
		total[name] = quantity
	}
}

// difference is never below zero.
func difference(from, amount resource.Quantity) resource.Quantity {
	if from.Cmp(amount) <= 0 {
		return resource.Quantity{}
	}
	rest := from.DeepCopy()
	rest.Sub(amount)
	return rest
}

package quota

import (
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var refusalText = regexp.MustCompile(`exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S+)`)

// Refusal is what the API server says of the first quota that a pod exceeds. It lists only the resources that are short.
type Refusal struct {
	Quota     string
	Requested corev1.ResourceList
	Used      corev1.ResourceList
	Hard      corev1.ResourceList
}

// RefusalIn is nil unless the error is a ResourceQuota's refusal.
func RefusalIn(err error) *Refusal {
	if err == nil {
		return nil
	}
	parts := refusalText.FindStringSubmatch(err.Error())
	if parts == nil {
		return nil
	}
	return &Refusal{
		Quota:     parts[1],
		Requested: parseResources(parts[2]),
		Used:      parseResources(parts[3]),
		Hard:      parseResources(parts[4]),
	}
}

// parseResources reads text such as limits.cpu=2,pods=1.
func parseResources(text string) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if quantity, err := resource.ParseQuantity(value); err == nil {
			resources[corev1.ResourceName(name)] = quantity
		}
	}
	return resources
}

// addedTo joins the refusal's figures to those that other refusals gave of the same quota.
func (r *Refusal) addedTo(known corev1.ResourceQuotaStatus) corev1.ResourceQuotaStatus {
	status := corev1.ResourceQuotaStatus{Hard: maps.Clone(r.Hard), Used: maps.Clone(r.Used)}
	maps.Copy(status.Hard, known.Hard)
	maps.Copy(status.Used, known.Used)
	return status
}

package plugin

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/reasons"
)

// sayDemands prints each demand that is not in said, and adds it. A change of its count makes it no new demand.
func (a *app) sayDemands(said map[string]bool, demands []rayv1.DemandStatus) {
	for _, d := range demands {
		key := strings.Join([]string{rayv1.ConditionDemandsUnmet, d.Reason, d.Wants}, "/")
		if !said[key] {
			a.say("Waiting: %s", demand.Describe(d))
			said[key] = true
		}
	}
}

// unmetDemand is the condition DemandsUnmet of a cluster whose pods are fine. It is empty for an ordinary wait.
func unmetDemand(conditions []metav1.Condition) metav1.Condition {
	unmet := conditionOf(conditions, rayv1.ConditionDemandsUnmet)
	podsAreFine := conditionOf(conditions, rayv1.ConditionReady).Reason == reasons.AllPodsReady
	if !podsAreFine || !demand.NeedsAttention(unmet.Reason) {
		return metav1.Condition{}
	}
	return unmet
}

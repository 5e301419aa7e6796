package doctor

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	overQuotaCure = "Delete what this namespace no longer needs, or have the ResourceQuota in the message raised. " +
		"`kubectl describe resourcequota` shows its use. The operator tries again by itself."
	refusedByPolicyCure = "Change the spec so that it meets the policy in the message, or have an administrator change " +
		"that policy. The operator tries again by itself."
)

// cureForRefusal goes by the API server's words, since a refused write has one reason whoever refused it.
func cureForRefusal(finding Finding) string {
	if !reasons.IsRefusal(finding.Cause) {
		return ""
	}
	byPolicy := strings.Contains(finding.Problem, "ValidatingAdmissionPolicy")
	byWebhook := strings.Contains(finding.Problem, "admission webhook")
	switch {
	case strings.Contains(finding.Problem, "exceeded quota"):
		return overQuotaCure
	case byPolicy, byWebhook:
		return refusedByPolicyCure
	}
	return ""
}

// checkOverridden finds a child that admission changes, though its job or service goes on.
func (v *visit) checkOverridden(object client.Object, conditions []metav1.Condition) {
	if overridden := condition(conditions, rayv1.ConditionOverridden); overridden.Status == metav1.ConditionTrue {
		v.addReason(kindAndName(object), overridden.Reason, overridden.Message)
	}
}

package doctor

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	overQuotaCure = "Delete what this namespace no longer needs, or ask an administrator to raise the ResourceQuota " +
		"in the message. `kubectl describe resourcequota` shows its use. The operator tries again by itself."
	refusedByPolicyCure = "Change the spec so that it meets the policy in the message, or ask an administrator to change " +
		"that policy. The operator tries again by itself."
	operatorLacksRightCure = "Ask whoever runs the operator to give it the right that the message names. " +
		"It tries again by itself."
	refusedCure = "If the message names a field of the spec, correct it. Otherwise show it to an administrator. " +
		"The operator tries again by itself."
)

// cureForRefusal goes by the API server's words, since a refused write has one reason whoever refused it.
func cureForRefusal(finding Finding) string {
	ofPod := finding.Cause == reasons.FailedCreateHeadPod || finding.Cause == reasons.FailedCreateWorkerPod
	if !reasons.IsRefusal(finding.Cause) && !ofPod {
		return ""
	}
	byPolicy := strings.Contains(finding.Problem, "ValidatingAdmissionPolicy")
	byWebhook := strings.Contains(finding.Problem, "admission webhook")
	switch {
	case strings.Contains(finding.Problem, "exceeded quota"):
		return overQuotaCure
	case byPolicy, byWebhook:
		return refusedByPolicyCure
	case strings.Contains(finding.Problem, `is forbidden: User "system:serviceaccount:`):
		return operatorLacksRightCure
	}
	return refusedCure
}

// checkOverridden finds a child that admission changes, though its job or service goes on.
func (v *visit) checkOverridden(object client.Object, conditions []metav1.Condition) {
	if overridden := condition(conditions, rayv1.ConditionOverridden); overridden.Status == metav1.ConditionTrue {
		v.addReason(kindAndName(object), overridden.Reason, overridden.Message)
	}
}

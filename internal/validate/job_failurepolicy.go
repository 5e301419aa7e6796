package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	maxFailureRules = 20
	maxExitCodes    = 255
)

func (c jobChecker) failurePolicy() {
	policy := c.job.FailurePolicy
	if policy == nil {
		return
	}
	path := c.path.Child("failurePolicy")

	limit := ptr.Deref(policy.DisruptionLimit, 0)
	if limit < 0 {
		c.Faults.add(path.Child("disruptionLimit"), isNegative)
	}
	if limit > 0 && c.cannotRetry() {
		c.Faults.add(path.Child("disruptionLimit"), notRetried)
	}

	if len(policy.Rules) > maxFailureRules {
		c.Faults.add(path.Child("rules"), "has more than %d rules: join some", maxFailureRules)
		return
	}
	for i, rule := range policy.Rules {
		c.failureRule(path.Child("rules").Index(i), rule)
	}
}

func (c jobChecker) failureRule(path *field.Path, rule rayv1.FailureRule) {
	if rule.Action == "" {
		c.Faults.add(path.Child("action"), "is missing: use FailJob or Count")
	}
	oneOf(c.checker, path.Child("action"), rule.Action, rayv1.FailureActionFailJob, rayv1.FailureActionCount)

	codes := rule.OnExitCodes
	path = path.Child("onExitCodes")
	if codes.Operator == "" {
		c.Faults.add(path.Child("operator"), "is missing: use In or NotIn")
	}
	oneOf(c.checker, path.Child("operator"), codes.Operator, rayv1.ExitCodesIn, rayv1.ExitCodesNotIn)

	if len(codes.Values) == 0 || len(codes.Values) > maxExitCodes {
		c.Faults.add(path.Child("values"), "must list from 1 to %d exit codes", maxExitCodes)
	}
	if codes.Operator == rayv1.ExitCodesIn && slices.Contains(codes.Values, 0) {
		c.Faults.add(path.Child("values"), "has 0, with which a job succeeds: remove it")
	}
}

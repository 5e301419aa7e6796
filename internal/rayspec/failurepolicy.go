package rayspec

import (
	"slices"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// DisruptionLimit is nil if disruptions count against backoffLimit.
func DisruptionLimit(spec *rayv1.RayJobSpec) *int32 {
	if spec.FailurePolicy == nil {
		return nil
	}
	return spec.FailurePolicy.DisruptionLimit
}

// ActionOnExit is that of the first rule that matches the exit code of a failed driver. The default is Count.
func ActionOnExit(spec *rayv1.RayJobSpec, code int32) rayv1.FailureAction {
	for _, rule := range ptr.Deref(spec.FailurePolicy, rayv1.FailurePolicy{}).Rules {
		if matches(rule.OnExitCodes, code) {
			return rule.Action
		}
	}
	return rayv1.FailureActionCount
}

func matches(codes rayv1.ExitCodes, code int32) bool {
	switch codes.Operator {
	case rayv1.ExitCodesIn:
		return slices.Contains(codes.Values, code)
	case rayv1.ExitCodesNotIn:
		return !slices.Contains(codes.Values, code)
	}
	return false
}

// Attempt is the number of a job's present attempt, from 1. It is worked out for a status that does not store it.
func Attempt(status *rayv1.RayJobStatus) int32 {
	if status.Attempt > 0 {
		return status.Attempt
	}
	return ptr.Deref(status.Failed, 0) + 1
}

package rayspec

import (
	"strings"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// EnvAutoscalerV2 on the head's Ray container is how Ray itself is told the autoscaler's version.
const EnvAutoscalerV2 = "RAY_enable_autoscaler_v2"

// Autoscaling reports whether the head runs Ray's autoscaler.
func Autoscaling(spec *rayv1.RayClusterSpec) bool {
	return ptr.Deref(spec.EnableInTreeAutoscaling, false)
}

// AutoscalerOptions gives the spec's options, or empty ones.
func AutoscalerOptions(spec *rayv1.RayClusterSpec) rayv1.AutoscalerOptions {
	return ptr.Deref(spec.AutoscalerOptions, rayv1.AutoscalerOptions{})
}

// AutoscalerVersion is the version that Ray will run. An unknown Ray counts as an old one.
func AutoscalerVersion(spec *rayv1.RayClusterSpec) rayv1.AutoscalerVersion {
	return autoscalerVersion(spec, EffectiveVersion(spec).Has(DefaultAutoscalerV2))
}

// FormerAutoscalerVersion is what the first release took the version to be, by rayVersion alone. The spec hashes of
// running pods depend on it, so it must never change.
func FormerAutoscalerVersion(spec *rayv1.RayClusterSpec) rayv1.AutoscalerVersion {
	return autoscalerVersion(spec, VersionAtLeast(spec.RayVersion, "2.47.0"))
}

func autoscalerVersion(spec *rayv1.RayClusterSpec, defaultIsV2 bool) rayv1.AutoscalerVersion {
	if chosen := AutoscalerOptions(spec).Version; chosen != nil {
		return *chosen
	}
	v2 := defaultIsV2
	if variable, ok := Head(spec).Env(EnvAutoscalerV2); ok {
		v2 = Truthy(variable.Value)
	}
	if v2 {
		return rayv1.AutoscalerV2
	}
	return rayv1.AutoscalerV1
}

// Truthy reads an environment variable as Ray does.
func Truthy(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// unimplemented reports the fields that the API accepts and this release does not act on.
func (c *checker) unimplemented() {
	unsafe := func(path *field.Path, used bool) {
		if used {
			c.Unsafe.add(path, "is not implemented in this release, so no new pod is started: remove it to run without")
		}
	}
	lacking := func(path *field.Path, used bool) {
		if used {
			c.Lacking.add(path, "is not implemented in this release, and has no effect")
		}
	}
	unsafe(specPath.Child("tlsOptions"), c.spec.TLSOptions != nil && ptr.Deref(c.spec.TLSOptions.Enabled, false))
	unsafe(specPath.Child("authOptions"), c.spec.AuthOptions != nil && c.spec.AuthOptions.Mode != rayv1.AuthModeDisabled)
	unsafe(specPath.Child("networkPolicy"), c.spec.NetworkPolicy != nil)
	lacking(specPath.Child("headGroupSpec", "enableIngress"), ptr.Deref(c.spec.HeadGroupSpec.EnableIngress, false))
	if c.spec.GcsFaultToleranceOptions != nil {
		unsafe(specPath.Child("gcsFaultToleranceOptions"), true)
	} else {
		unsafe(field.NewPath("metadata", "annotations").Key(rayv1.AnnotationFaultTolerance), rayspec.FaultTolerant(c.cluster))
	}
	lacking(specPath.Child("historyServerOptions"), c.spec.HistoryServerOptions != nil)
	if scheduler := c.config.GangScheduler(); scheduler != "" {
		c.Lacking.add(field.NewPath("--batch-scheduler"), "gang scheduling with %s is not implemented in this release, so pods are scheduled one by one", scheduler)
	}
}

package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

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

package desired

import (
	"cmp"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// SubmitterContainerOf names the container of a submitter's pod that submits the job. In a live pod it need not be
// the first, because a webhook may have put its own before it.
func SubmitterContainerOf(spec *rayv1.RayJobSpec) string {
	template := spec.SubmitterPodTemplate
	if template == nil || len(template.Spec.Containers) == 0 {
		return SubmitterContainerName
	}
	return cmp.Or(template.Spec.Containers[0].Name, SubmitterContainerName)
}

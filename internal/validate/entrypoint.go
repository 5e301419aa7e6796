package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/entrypoint"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// warnOfEntrypoint adds a warning about text that was written for the two shells through which KubeRay passes an entrypoint.
func warnOfEntrypoint(result Result, job *rayv1.RayJobSpec, path *field.Path) Result {
	if !rayspec.HasStockSubmitter(job) {
		return result
	}
	if syntax := entrypoint.EscapedSyntax(job.Entrypoint); syntax != "" {
		const format = "has a quoted or escaped %q, on which the second of KubeRay's two shells would act. " +
			"Here only one shell reads the entrypoint, so it stays plain text: " +
			"remove one layer of quotes or backslashes"
		result.Warnings.add(path.Child("entrypoint"), format, syntax)
	}
	return result
}

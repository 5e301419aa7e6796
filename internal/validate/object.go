package validate

import (
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
)

// Object checks any of the operator's kinds. It finds nothing in an object of another kind.
func Object(object runtime.Object, cfg *config.Config) Result {
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return Cluster(object, cfg)
	case *rayv1.RayJob:
		return warnOfEntrypoint(checkJob(object, cfg), &object.Spec, specPath)
	case *rayv1.RayService:
		result := checkService(object, cfg)
		result.Warnings = append(result.Warnings, LocalCodeOfService(&object.Spec)...)
		return result
	case *poolv1.RayClusterPool:
		return Pool(object, cfg)
	case *rayv1.RayCronJob:
		return warnOfEntrypoint(checkCronJob(object, cfg), &object.Spec.JobTemplate, specPath.Child("jobTemplate"))
	}
	return Result{}
}

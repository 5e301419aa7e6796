package validate

import (
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
)

// Object judges any of the four kinds, and has nothing to say of another.
func Object(object runtime.Object, cfg *config.Config) Verdict {
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return Cluster(object, cfg)
	case *rayv1.RayJob:
		return judgeJob(object, cfg)
	case *rayv1.RayService:
		return judgeService(object, cfg)
	case *rayv1.RayCronJob:
		return judgeCronJob(object, cfg)
	}
	return Verdict{}
}

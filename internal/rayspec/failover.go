package rayspec

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const defaultWorkerDrainSeconds = 300

// WorkerDrainSeconds is how long a service's workers may take to hand their replicas over. It is 0 without failover.
func WorkerDrainSeconds(spec *rayv1.RayServiceSpec) int32 {
	if spec.Failover == nil {
		return 0
	}
	return ptr.Deref(spec.Failover.WorkerDrainSeconds, defaultWorkerDrainSeconds)
}

// ServeDrainSeconds is the WorkerDrainSeconds that a service has passed on to a cluster, or 0.
func ServeDrainSeconds(cluster *rayv1.RayCluster) int32 {
	seconds, err := strconv.ParseInt(cluster.Annotations[rayv1.AnnotationServeDrain], 10, 32)
	if err != nil || seconds < 0 {
		return 0
	}
	return int32(seconds)
}

// HeadHeld reports whether a service holds a cluster's head against eviction. An orphaned cluster has nobody to end
// the hold, so it has none.
func HeadHeld(cluster *rayv1.RayCluster) bool {
	owner := metav1.GetControllerOfNoCopy(cluster)
	ofService := owner != nil && owner.Kind == rayv1.KindRayService
	return ofService && cluster.Annotations[rayv1.AnnotationHeadHeld] == "true"
}

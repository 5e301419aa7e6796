package serveversion

import (
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Observed reports whether the status describes the present spec.
func Observed(service *rayv1.RayService) bool {
	return service.Status.ObservedGeneration == service.Generation
}

// HasServed reports whether the spec's version has served, even if its cluster is down now.
func HasServed(service *rayv1.RayService) bool {
	rolledOut := meta.IsStatusConditionTrue(service.Status.Conditions, rayv1.ConditionRolledOut)
	return Observed(service) && (rolledOut || Serves(service))
}

// Serves reports whether requests go to the spec's version now.
func Serves(service *rayv1.RayService) bool {
	conditions := service.Status.Conditions
	unfinished := meta.IsStatusConditionTrue(conditions, rayv1.ConditionReconciling) ||
		meta.IsStatusConditionTrue(conditions, rayv1.ConditionStalled) ||
		meta.IsStatusConditionFalse(conditions, rayv1.ConditionRolledOut)
	if !Observed(service) || unfinished || service.Status.Reason == reasons.ClusterOutdated {
		return false
	}

	// Without proxies a service is never Ready.
	serveConfig, _ := rayspec.ServeConfig(&service.Spec) // a fault would have stalled the service
	if rayspec.ProxyLocation(serveConfig) == rayspec.ProxyDisabled {
		return service.Status.ActiveServiceStatus.RayClusterName != ""
	}
	return meta.IsStatusConditionTrue(conditions, rayv1.ConditionReady)
}

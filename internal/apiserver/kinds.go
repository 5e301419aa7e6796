package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// kindsByPlural has the kinds that the server knows.
var kindsByPlural = map[string]schema.GroupVersionKind{
	"rayclusters":     rayv1.GroupVersion.WithKind(rayv1.KindRayCluster),
	"rayjobs":         rayv1.GroupVersion.WithKind(rayv1.KindRayJob),
	"rayservices":     rayv1.GroupVersion.WithKind(rayv1.KindRayService),
	"raycronjobs":     rayv1.GroupVersion.WithKind(rayv1.KindRayCronJob),
	"rayclusterpools": poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool),
}

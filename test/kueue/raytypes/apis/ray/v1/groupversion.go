// Package v1 is the part of ray.io/v1 that Kueue reads and patches.
//
// It must not be an alias of Heliostat's own types. A released Kueue knows none of the fields that Heliostat adds,
// and the tests have to see what that does to them.
//
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kueue uses both names for the API group and version.
var (
	GroupVersion       = schema.GroupVersion{Group: "ray.io", Version: "v1"}
	SchemeGroupVersion = GroupVersion
)

// AddToScheme registers the three kinds that Kueue manages, and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&RayCluster{}, &RayClusterList{},
		&RayJob{}, &RayJobList{},
		&RayService{}, &RayServiceList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

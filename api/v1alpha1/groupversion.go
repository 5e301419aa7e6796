package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "heliostat.ray.io", Version: "v1alpha1"}

// SchemeGroupVersion is GroupVersion, under the name that generated clients use.
var SchemeGroupVersion = GroupVersion

// Resource qualifies a resource's name, such as "rayclusterpools", with this API's group.
func Resource(resource string) schema.GroupResource {
	return GroupVersion.WithResource(resource).GroupResource()
}

// KindRayClusterPool is the one kind of this API.
const KindRayClusterPool = "RayClusterPool"

// AddToScheme registers the kind and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RayClusterPool{}, &RayClusterPoolList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

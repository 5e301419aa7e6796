// Package v1alpha1 holds the heliostat.ray.io/v1alpha1 API, which has the kinds that KubeRay lacks: RayClusterPool.
//
// +kubebuilder:object:generate=true
// +groupName=heliostat.ray.io
package v1alpha1

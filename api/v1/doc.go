// Package v1 holds the ray.io/v1 API: RayCluster, RayJob, RayService and RayCronJob.
//
// +kubebuilder:object:generate=true
// +groupName=ray.io
package v1

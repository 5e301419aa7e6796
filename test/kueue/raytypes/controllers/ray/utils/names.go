// Package utils has the name under which Kueue imports these two constants.
package utils

const (
	// RayClusterLabelKey is the label that names a pod's cluster.
	RayClusterLabelKey = "ray.io/cluster"
	// KubeRayController is the value of spec.managedBy that leaves an object to the operator.
	KubeRayController = "ray.io/kuberay-operator"
)

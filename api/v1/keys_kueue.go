package v1

// Annotations that survive tools which rewrite objects from KubeRay's types, such as Kueue.
const (
	// AnnotationDrainTimeout on a worker group's template is the group's drainTimeoutSeconds, and overrides that field.
	AnnotationDrainTimeout = "heliostat.ray.io/drain-timeout-seconds"
	// AnnotationRequiredFields on a RayCluster, RayJob or RayService lists fields of the cluster's spec, such as
	// "tlsOptions,networkPolicy". The object is invalid while it lacks one of them.
	AnnotationRequiredFields = "heliostat.ray.io/required-fields"
)

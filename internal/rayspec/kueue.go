package rayspec

import rayv1 "github.com/heliostat/heliostat/api/v1"

const (
	// KueueQueueLabel hands the object that has it to Kueue.
	KueueQueueLabel = "kueue.x-k8s.io/queue-name"
	// KueuePodSetLabel is on every pod template of an object from its admission until its eviction.
	KueuePodSetLabel = "kueue.x-k8s.io/podset"
)

// AdmittedByKueue reports whether a spec is as Kueue leaves it when it has reserved quota for its pods.
func AdmittedByKueue(spec *rayv1.RayClusterSpec) bool {
	return spec.HeadGroupSpec.Template.Labels[KueuePodSetLabel] != ""
}

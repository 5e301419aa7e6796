package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelPool names a RayClusterPool: in a RayJob's clusterSelector, and on each of the pool's clusters, taken or not.
const LabelPool = "heliostat.ray.io/pool"

// LabelSubmitsTo on a submitter names the pool's cluster that it talks to. The cluster's policy admits it by that.
const LabelSubmitsTo = "heliostat.ray.io/submits-to"

// JobPoolStatus says where an attempt stands with its RayClusterPool.
type JobPoolStatus struct {
	// Name is the pool's.
	Name string `json:"name"`
	// QueuedTime is when the attempt began to wait for a cluster.
	QueuedTime metav1.MicroTime `json:"queuedTime"`
	// Choice is the cluster that the job is about to take. Another job may get it first.
	Choice string `json:"choice,omitempty"`
	// TakenTime is when the job took its cluster.
	TakenTime *metav1.Time `json:"takenTime,omitempty"`
	// Warm is true if that cluster was ready, and absent if it was still starting.
	Warm bool `json:"warm,omitempty"`
}

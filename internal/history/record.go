// Package history describes the records of past runs. The recorder writes them, and the tools read them.
//
// Records outlive the release that wrote them, so a field may be added to these types, and never changed or removed.
package history

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
)

// Format is the version of the records that this release writes.
const Format = 1

// Key names a record.
type Key struct {
	Namespace string `json:"namespace"`
	ID        string `json:"id"`
}

// idSuffix is how many characters of a UID tell namesakes apart.
const idSuffix = 8

// IDOf gives the ID of the record of a RayJob or a RayCluster.
func IDOf(name string, uid types.UID) string {
	return name + "-" + string(uid[:min(len(uid), idSuffix)])
}

// Outcome is how a run has ended, or that it has not.
type Outcome string

// The values of Outcome.
const (
	Running   Outcome = "Running"
	Suspended Outcome = "Suspended"
	Succeeded Outcome = "Succeeded"
	Failed    Outcome = "Failed"
	// Stopped is for a job that was stopped or deleted before its end.
	Stopped Outcome = "Stopped"
	// Ended is for a cluster that was deleted with nothing wrong, and for an attempt that gave way to the next.
	Ended Outcome = "Ended"
	// Unknown is for a run whose end the recorder did not see.
	Unknown Outcome = "Unknown"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{Running, Suspended, Succeeded, Failed, Stopped, Ended, Unknown}

// Summary is what a list shows of a run. A run is a RayJob with its own clusters, or a RayCluster that no job or pool owns.
type Summary struct {
	Format int `json:"format"`
	Key
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Owner is the user who made the object.
	Owner string `json:"owner,omitempty"`
	// Parent is the RayCronJob or RayService that made it.
	Parent *Parent `json:"parent,omitempty"`
	// Pool is the RayClusterPool that a job takes its clusters from.
	Pool string `json:"pool,omitempty"`
	// Clusters names the latest clusters that it ran on.
	Clusters   []string `json:"clusters,omitempty"`
	Entrypoint string   `json:"entrypoint,omitempty"`

	Outcome Outcome `json:"outcome"`
	// Cause is one word, and Message one line. For a failure they are the best that is known, as OutOfMemory.
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message,omitempty"`

	AttemptCount    int                    `json:"attemptCount"`
	ResourceSeconds *rayv1.ResourceAmounts `json:"resourceSeconds,omitempty"`

	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	// Deleted is when the object was seen to be gone.
	Deleted time.Time `json:"deleted,omitzero"`
	// Updated is when the record was last written.
	Updated time.Time `json:"updated"`
	// Closed tells that nothing more will be recorded, but for Deleted. Only a closed record expires.
	Closed bool `json:"closed,omitempty"`
	// Size is the bytes that the record took when it was last measured.
	Size int64 `json:"size,omitempty"`
}

// Parent names the object that made another.
type Parent struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Record is all that a run's page leads with. Long lists and files are stored beside it.
type Record struct {
	Summary
	// Diagnosis is the doctor's last report from before anything was torn down.
	Diagnosis *doctor.Report `json:"diagnosis,omitempty"`
	Attempts  []Attempt      `json:"attempts"`
	Pods      []Pod          `json:"pods"`
	Events    []Event        `json:"events"`
	Usage     []Sample       `json:"usage"`
	Cuts      []Cut          `json:"cuts,omitempty"`
}

// Attempt is one attempt of a job, or one life of a cluster's head.
type Attempt struct {
	// Number counts from 1 within the record, and names the attempt's lists and files.
	Number  int    `json:"number"`
	Cluster string `json:"cluster,omitempty"`
	// ClusterRecord is the ID of the cluster's own record, if the job ran on a shared one.
	ClusterRecord string `json:"clusterRecord,omitempty"`
	// Submission is the job's ID in Ray.
	Submission string `json:"submission,omitempty"`

	Outcome  Outcome          `json:"outcome"`
	Cause    string           `json:"cause,omitempty"`
	Message  string           `json:"message,omitempty"`
	ExitCode *int32           `json:"exitCode,omitempty"`
	Findings []doctor.Finding `json:"findings,omitempty"`

	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	// Ray is nil if the head never answered.
	Ray *RayState `json:"ray,omitempty"`
}

// Pod is one pod of a run.
type Pod struct {
	Name    string    `json:"name"`
	UID     types.UID `json:"uid"`
	Attempt int       `json:"attempt"`
	// Role is head, worker or submitter.
	Role  string `json:"role"`
	Group string `json:"group,omitempty"`
	Node  string `json:"node,omitempty"`
	IP    string `json:"ip,omitempty"`

	Created time.Time `json:"created"`
	Ready   time.Time `json:"ready,omitzero"`
	End     time.Time `json:"end,omitzero"`
	// Reason and Message say why the pod never became ready, or why it ended. They are empty if nothing was wrong.
	Reason  string  `json:"reason,omitempty"`
	Message string  `json:"message,omitempty"`
	Deaths  []Death `json:"deaths,omitempty"`
}

// Death is one end of a container that nobody asked for.
type Death struct {
	Container string    `json:"container"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	ExitCode  int32     `json:"exitCode"`
	LastLines []string  `json:"lastLines,omitempty"`
}

// Event is an event of Kubernetes about the object, its clusters or its pods.
type Event struct {
	UID     types.UID `json:"uid"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Reason  string    `json:"reason"`
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Message string    `json:"message"`
	Count   int32     `json:"count,omitempty"`
}

// Sample is what a run's pods held, and what they used, from one time until the next sample.
type Sample struct {
	Time time.Time             `json:"time"`
	Held rayv1.ResourceAmounts `json:"held"`
	// Used is nil if Ray did not say.
	Used *rayv1.ResourceAmounts `json:"used,omitempty"`
}

// Cut tells of something that the record lacks.
type Cut struct {
	// What is short, as "tasks" or a file's name.
	What string `json:"what"`
	// Why is a sentence that says how much is missing, and names the budget or the fault.
	Why string `json:"why"`
}

// Objects are the last seen copies of a run's Ray objects, with their secret values taken out.
type Objects struct {
	Items []json.RawMessage `json:"items"`
}

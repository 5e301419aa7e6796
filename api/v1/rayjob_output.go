package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EnvOutputDir is the variable that tells a job where to write its output.
const EnvOutputDir = "HELIOSTAT_OUTPUT_DIR"

// AnnotationOutputFetched on a RayJob says that a client has the job's output, so that nothing need be kept for it.
// Its value is the RayJob's UID, so a copy of the annotation on another job means nothing.
const AnnotationOutputFetched = "heliostat.ray.io/output-fetched"

// JobOutput asks for the files that the job writes to the directory in HELIOSTAT_OUTPUT_DIR.
type JobOutput struct {
	// KeepSeconds is how long a deletion waits for a client to fetch an output that it would destroy, such as one that
	// is too large to save. The default is 600.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	KeepSeconds *int32 `json:"keepSeconds,omitempty"`
}

// OutputState is what has become of a job's output.
type OutputState string

// The states of a job's output.
const (
	// OutputPending lasts until the job has ended.
	OutputPending OutputState = "Pending"
	// OutputSaving lasts while the operator reads and stores the files.
	OutputSaving OutputState = "Saving"
	// OutputSaved has a package.
	OutputSaved OutputState = "Saved"
	// OutputEmpty means that the job wrote no file.
	OutputEmpty OutputState = "Empty"
	// OutputOnCluster was too large, or could not be saved. A client can fetch it from the cluster.
	OutputOnCluster OutputState = "OnCluster"
	// OutputFetched was on the cluster, and a client fetched it before the cluster went.
	OutputFetched OutputState = "Fetched"
	// OutputLost was neither saved nor fetched.
	OutputLost OutputState = "Lost"
)

// JobOutputStatus says what has become of the files that the latest attempt wrote.
type JobOutputStatus struct {
	// State is Pending, Saving, Saved, Empty, OnCluster, Fetched or Lost.
	State OutputState `json:"state,omitempty"`
	// Message says why the output was not saved, or what a saved one lacks.
	Message string `json:"message,omitempty"`
	// LastTransitionTime is when the output entered its state.
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
	// Directory is the value of HELIOSTAT_OUTPUT_DIR.
	Directory string `json:"directory,omitempty"`
	// Package names the stored zip file, as heliostat_DIGEST.zip.
	Package string `json:"package,omitempty"`
	// Files is the number of files in the package.
	Files int32 `json:"files,omitempty"`
	// Bytes is their size together, unzipped.
	Bytes int64 `json:"bytes,omitempty"`
	// KeptUntil is set while a deletion of the cluster or of the RayJob would wait for a client to fetch the output.
	KeptUntil *metav1.Time `json:"keptUntil,omitempty"`
}

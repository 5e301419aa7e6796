package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ResourceAmounts has a number for each resource whose use is counted.
type ResourceAmounts struct {
	// CPU is in CPUs.
	CPU float64 `json:"cpu"`
	// GPU is in GPUs of any kind.
	GPU float64 `json:"gpu"`
	// MemoryGiB is in GiB.
	MemoryGiB float64 `json:"memoryGiB"`
}

// ResourceMeter lets the count of a job's resource-seconds go on without periodic writes.
type ResourceMeter struct {
	// Time is how far resourceSeconds has been counted.
	Time metav1.Time `json:"time"`
	// Held is what the job's pods have held since then.
	Held ResourceAmounts `json:"held"`
}

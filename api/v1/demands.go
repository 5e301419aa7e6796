package v1

// ConditionDemandsUnmet is present on a cluster, a job or a service while Ray has work of theirs that it has not placed.
const ConditionDemandsUnmet = "DemandsUnmet"

// DemandStatus is work that Ray has not placed on any node.
type DemandStatus struct {
	// Reason is why the work waits, in one word.
	Reason string `json:"reason"`
	// Wants is what each task, actor or placement group asks for, such as {GPU: 1}.
	Wants string `json:"wants"`
	// JobID is the submission id of the job that asks. It is empty if Ray cannot tell.
	JobID string `json:"jobId,omitempty"`
	// Message says what waits, and why.
	Message string `json:"message"`
	// Cure says what would end the wait. It is empty for a wait that ends by itself.
	Cure string `json:"cure,omitempty"`
}

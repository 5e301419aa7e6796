package rayspec

// Submission is the body of Ray's POST /api/jobs/.
type Submission struct {
	Entrypoint string `json:"entrypoint"`
	// ID is nil if Ray is to choose one.
	ID         *string            `json:"submission_id,omitempty"`
	RuntimeEnv map[string]any     `json:"runtime_env,omitempty"`
	Metadata   map[string]string  `json:"metadata,omitempty"`
	CPUs       float64            `json:"entrypoint_num_cpus,omitempty"`
	GPUs       float64            `json:"entrypoint_num_gpus,omitempty"`
	Resources  map[string]float64 `json:"entrypoint_resources,omitempty"`
}

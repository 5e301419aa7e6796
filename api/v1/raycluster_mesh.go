package v1

// ServiceMesh prepares a cluster for a mesh whose proxies pass on only the ports that a Service lists, such as Istio.
// It injects no proxy itself.
type ServiceMesh struct {
	// WorkerPorts is how many ports each node keeps for Ray's worker processes, from 10002 up. Each driver, actor and
	// running task takes one, and a process that finds none free fails. The default is 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	WorkerPorts *int32 `json:"workerPorts,omitempty"`
}

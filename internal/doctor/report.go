package doctor

// Report has the findings in the order in which to mend them.
type Report struct {
	Tree     *Node     `json:"tree"`
	Findings []Finding `json:"findings"`
	// Unchecked is what the caller may not read, or Ray did not tell in time.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Node is an object, a group or a pod.
type Node struct {
	Kind     string  `json:"kind"`
	Name     string  `json:"name"`
	State    string  `json:"state"`
	Health   Health  `json:"health"`
	Children []*Node `json:"children,omitempty"`
}

// The kinds of Node besides those of the API.
const (
	KindGroup = "Group"
	KindPod   = "Pod"
)

// Health is how a node of the tree is doing.
type Health string

// The values of Health.
const (
	Healthy Health = "ok"
	Waiting Health = "waiting"
	Broken  Health = "broken"
	Off     Health = "off"
)

// Finding is one thing that is wrong.
type Finding struct {
	// Cause is one word, for scripts.
	Cause   string   `json:"cause"`
	Where   string   `json:"where"`
	Problem string   `json:"problem"`
	Log     []string `json:"log,omitempty"`
	Cure    string   `json:"cure"`
}

// The doctor's own words for a Finding's Cause. Any other cause is a reason from a status or an event.
const (
	NoOperator          = "NoOperator"
	NotWatched          = "NotWatched"
	ImagePull           = "ImagePull"
	Crash               = "Crash"
	VersionMismatch     = "VersionMismatch"
	MissingDNSRecord    = "MissingDNSRecord"
	HeadUnreachable     = "HeadUnreachable"
	DNSBlocked          = "DNSBlocked"
	CertificateExpiring = "CertificateExpiring"
	ServeImportError    = "ServeImportError"
	MemoryTooSmall      = "MemoryTooSmall"
	HeadStartTimeout    = "HeadStartTimeout"
	RedisUnreachable    = "RedisUnreachable"
	HeadFailed          = "HeadFailed"
	ClusterSuspended    = "ClusterSuspended"
)

// The causes of failures inside Ray.
const (
	OutOfMemory      = "OutOfMemory"
	TaskFailed       = "TaskFailed"
	WorkerDied       = "WorkerDied"
	RayNodeDied      = "RayNodeDied"
	ActorDied        = "ActorDied"
	ActorRestarting  = "ActorRestarting"
	RuntimeEnvFailed = "RuntimeEnvFailed"
)

package plugin

import (
	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	defaultRayVersion = "2.54.0"
	defaultGroup      = "default-group"
	defaultCPU        = "2"
	defaultMemory     = "4Gi"
)

// clusterShape is a cluster as flags or a --file describe it. Its tags are that file's keys.
type clusterShape struct {
	Name           string            `json:"name"`
	Namespace      string            `json:"namespace"`
	Labels         map[string]string `json:"labels"`
	Annotations    map[string]string `json:"annotations"`
	RayVersion     string            `json:"ray-version"`
	Image          string            `json:"image"`
	ServiceAccount string            `json:"service-account"`
	Autoscaler     struct {
		Version string `json:"version"`
	} `json:"autoscaler"`
	NoCPULimits bool         `json:"no-cpu-limits"`
	TLS         bool         `json:"tls"`
	Auth        bool         `json:"auth"`
	Head        groupShape   `json:"head"`
	Workers     []groupShape `json:"worker-groups"`
	GKE         struct {
		GCSFuse *gcsFuse `json:"gcsfuse"`
	} `json:"gke"`
}

// groupShape is the head, or one worker group.
type groupShape struct {
	Name             string            `json:"name"`
	CPU              string            `json:"cpu"`
	Memory           string            `json:"memory"`
	GPU              string            `json:"gpu"`
	TPU              string            `json:"tpu"`
	EphemeralStorage string            `json:"ephemeral-storage"`
	RayStartParams   map[string]string `json:"ray-start-params"`
	NodeSelectors    map[string]string `json:"node-selectors"`
	Replicas         *int32            `json:"replicas"`
	MinReplicas      *int32            `json:"min-replicas"`
	MaxReplicas      *int32            `json:"max-replicas"`
	NumOfHosts       int32             `json:"num-of-hosts"`
}

func (s *clusterShape) bindImage(flags *pflag.FlagSet, defaultVersion string) {
	flags.StringVar(&s.RayVersion, "ray-version", "", "Ray's version. The default is "+defaultVersion+".")
	flags.StringVar(&s.Image, "image", "", "The image. The default is rayproject/ray at that version.")
}

func (s *clusterShape) bindLimits(flags *pflag.FlagSet) {
	flags.BoolVar(&s.NoCPULimits, "no-cpu-limits", false, "Request the CPUs, and set no limit on them.")
}

// bind adds the flags for a whole cluster with one worker group.
func (s *clusterShape) bind(flags *pflag.FlagSet) {
	s.bindImage(flags, "the one in a stock image's tag, or "+defaultRayVersion)
	s.bindLimits(flags)
	s.Head.bind(flags, rayv1.NodeTypeHead)
	s.Workers = make([]groupShape, 1)
	s.Workers[0].bind(flags, rayv1.NodeTypeWorker)

	flags.StringVar(&s.Autoscaler.Version, "autoscaler", "", "Turn on Ray's autoscaler: v1 or v2.")
	flags.BoolVar(&s.TLS, "tls", false, "Encrypt and authenticate the traffic between Ray's processes.")
	flags.BoolVar(&s.Auth, "auth", false, "Make Ray demand a token.")
	flags.StringToStringVar(&s.Labels, "labels", nil, "Labels, as key=value,key=value.")
	flags.StringToStringVar(&s.Annotations, "annotations", nil, "Annotations, as key=value,key=value.")
}

// bind adds a group's flags, most of which start with its node type.
func (g *groupShape) bind(flags *pflag.FlagSet, nodeType string) {
	flags.StringVar(&g.CPU, nodeType+"-cpu", defaultCPU, "CPUs for each "+nodeType+".")
	flags.StringVar(&g.Memory, nodeType+"-memory", defaultMemory, "Memory for each "+nodeType+".")
	flags.StringVar(&g.GPU, nodeType+"-gpu", "0", "GPUs for each "+nodeType+".")
	flags.StringVar(&g.EphemeralStorage, nodeType+"-ephemeral-storage", "", "Local disk for each "+nodeType+".")
	flags.StringToStringVar(&g.RayStartParams, nodeType+"-ray-start-params", nil,
		"Flags for the "+nodeType+"'s ray start, as key=value,key=value.")
	flags.StringToStringVar(&g.NodeSelectors, nodeType+"-node-selectors", nil,
		"Labels of the nodes that a "+nodeType+" may run on, as key=value,key=value.")

	if nodeType == rayv1.NodeTypeWorker {
		flags.StringVar(&g.TPU, "worker-tpu", "0", "TPUs for each worker.")
		g.Replicas = flags.Int32("worker-replicas", 1, "The number of worker replicas.")
		flags.Int32Var(&g.NumOfHosts, "num-of-hosts", 1, "The number of pods in one replica.")
	}
}

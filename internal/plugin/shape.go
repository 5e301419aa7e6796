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

	minReplicasFlag = "worker-min-replicas"
	maxReplicasFlag = "worker-max-replicas"
	// These bound every group that has no bound of its own, and the maximum turns the autoscaler on.
	autoscaleMinFlag = "min-replicas"
	autoscaleMaxFlag = "max-replicas"
)

// clusterShape is a cluster as flags or a --file describe it. Its tags are that file's keys. What is nil or empty
// was not given.
type clusterShape struct {
	Name           string            `json:"name"`
	Namespace      string            `json:"namespace"`
	Labels         map[string]string `json:"labels"`
	Annotations    map[string]string `json:"annotations"`
	RayVersion     string            `json:"ray-version"`
	Image          string            `json:"image"`
	ServiceAccount *string           `json:"service-account"`
	Autoscaler     struct {
		Version string `json:"version"`
	} `json:"autoscaler"`
	MinReplicas *int32       `json:"min-replicas"`
	MaxReplicas *int32       `json:"max-replicas"`
	NoCPULimits bool         `json:"no-cpu-limits"`
	TLS         *bool        `json:"tls"`
	Auth        *bool        `json:"auth"`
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

func (s *clusterShape) bindImage(flags *pflag.FlagSet, defaultImage string) {
	flags.StringVar(&s.Image, "image", "", "The image. The default is "+defaultImage+".")
	flags.StringVar(&s.RayVersion, "ray-version", "",
		"Ray's version. Without --image, it chooses rayproject/ray, unless the team's image has that version.")
}

func (s *clusterShape) bindServiceAccount(flags *pflag.FlagSet) {
	s.ServiceAccount = flags.String("service-account", "",
		`The service account of Ray's pods, or "" to name none. The default is the team's.`)
}

func (s *clusterShape) bindLimits(flags *pflag.FlagSet) {
	flags.BoolVar(&s.NoCPULimits, "no-cpu-limits", false, "Request the CPUs, and set no limit on them.")
}

// bind adds the flags for a whole cluster with one worker group.
func (s *clusterShape) bind(flags *pflag.FlagSet) {
	s.bindImage(flags, "the team's, or rayproject/ray:"+defaultRayVersion)
	s.bindServiceAccount(flags)
	s.bindLimits(flags)
	s.Head.bind(flags, rayv1.NodeTypeHead)
	s.Workers = make([]groupShape, 1)
	s.Workers[0].bind(flags, rayv1.NodeTypeWorker)
	s.Workers[0].MinReplicas = flags.Int32(minReplicasFlag, 0, "The same as --min-replicas.")
	s.Workers[0].MaxReplicas = flags.Int32(maxReplicasFlag, 0,
		"As --max-replicas, but it does not turn the autoscaler on. "+
			"The default is none, or with the autoscaler in a team --worker-replicas.")
	s.MinReplicas = flags.Int32(autoscaleMinFlag, 0, "The minimum number of worker replicas.")
	s.MaxReplicas = flags.Int32(autoscaleMaxFlag, 0, "Turn on Ray's autoscaler, with up to this many worker replicas.")

	flags.StringVar(&s.Autoscaler.Version, "autoscaler", "", "Turn on Ray's autoscaler: v1 or v2.")
	s.TLS = flags.Bool("tls", false,
		"Encrypt and authenticate the traffic between Ray's processes. --tls=false overrides the team's default.")
	s.Auth = flags.Bool("auth", false, "Make Ray demand a token. --auth=false overrides the team's default.")
	flags.StringToStringVar(&s.Labels, "labels", nil, "Labels, as key=value,key=value.")
	flags.StringToStringVar(&s.Annotations, "annotations", nil, "Annotations, as key=value,key=value.")
}

// forgetUnsetFlags tells a flag that was left out from one that turns a team's default off.
func (s *clusterShape) forgetUnsetFlags(flags *pflag.FlagSet) {
	if !flags.Changed("tls") {
		s.TLS = nil
	}
	if !flags.Changed("auth") {
		s.Auth = nil
	}
	if !flags.Changed("service-account") {
		s.ServiceAccount = nil
	}
	if !flags.Changed(maxReplicasFlag) {
		s.Workers[0].MaxReplicas = nil
	}
	if !flags.Changed(autoscaleMinFlag) {
		s.MinReplicas = nil
	}
	if !flags.Changed(autoscaleMaxFlag) {
		s.MaxReplicas = nil
	}

	// The defaults of these two must give way to the bounds.
	if s.MinReplicas != nil && !flags.Changed(minReplicasFlag) {
		s.Workers[0].MinReplicas = nil
	}
	if !flags.Changed("worker-replicas") {
		s.Workers[0].Replicas = nil
	}
}

// bind adds a group's flags, most of which start with its node type.
func (g *groupShape) bind(flags *pflag.FlagSet, nodeType string) {
	forEach := " for each " + nodeType + ". The default is the team's, or "
	flags.StringVar(&g.CPU, nodeType+"-cpu", "", "CPUs"+forEach+defaultCPU+".")
	flags.StringVar(&g.Memory, nodeType+"-memory", "", "Memory"+forEach+defaultMemory+".")
	flags.StringVar(&g.GPU, nodeType+"-gpu", "", "GPUs"+forEach+"0.")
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

package historypull

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Source is the cluster that an attempt runs on, as it is now.
type Source struct {
	// Head's HTTP client and token serve for the pods' agents too. Its URL is empty if the head has gone.
	Head ray.Client
	// Pods are the only addresses that are called besides the head's. They must be the cluster's own.
	Pods []Pod

	// Submission is the job's ID in Ray. It is empty for a cluster's own record.
	Submission string
	// Shared tells that others use the cluster too, so that only what belongs to Submission is pulled.
	Shared bool
	// OutputDir is rayspec.OutputInLogs of a job that has an output.
	OutputDir string

	// Secrets are the values to mask. A value stays masked in later pulls.
	Secrets []mask.Variable
}

// Pod is a head or a worker.
type Pod struct {
	Name    string
	Head    bool
	IP      string
	Created time.Time
	// AgentPort is zero if it is not known. The pod's logs then come through the head.
	AgentPort int32
	// Gone tells that the pod has ended. It still gives its name to Ray's node, but its IP may be another's by now.
	Gone bool
}

// PodOf describes one of a cluster's pods.
func PodOf(cluster *rayv1.RayClusterSpec, pod *corev1.Pod) Pod {
	described := Pod{
		Name:    pod.Name,
		Head:    pod.Labels[rayv1.LabelNodeType] == rayspec.Head(cluster).NodeType(),
		IP:      pod.Status.PodIP,
		Created: pod.CreationTimestamp.Time,
		Gone:    podstate.Ended(pod),
	}
	for _, group := range rayspec.Groups(cluster) {
		if group.Name != pod.Labels[rayv1.LabelGroup] {
			continue
		}
		if port, known := group.KnownPort(rayspec.AgentPort); known {
			described.AgentPort = port
		}
	}
	return described
}

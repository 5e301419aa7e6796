package desired

import (
	"regexp"
	"strings"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// Names of the containers that the operator adds.
const (
	WaitContainerName        = "wait-gcs-ready"
	CertificateContainerName = "wait-for-tls-ip-san"
	AutoscalerContainerName  = "autoscaler"
)

// SuffixLength is the number of random characters that end a pod's or a replica's name.
const SuffixLength = 5

// HeadServiceName is the name of the head Service.
func (b Builder) HeadServiceName() string {
	if custom := b.Cluster.Spec.HeadGroupSpec.HeadService; custom != nil && custom.Name != "" {
		return custom.Name
	}
	return b.Cluster.Name + "-head-svc"
}

// WorkerServiceName is the name of the headless Service of the workers, and their usual subdomain.
func (b Builder) WorkerServiceName() string { return b.Cluster.Name + "-headless" }

// ResultName is the name of the ConfigMap that keeps a RayJob's exit code and log.
func ResultName(job string) string { return job + "-result" }

// serviceFQDN is the full DNS name of a Service in the cluster's namespace.
func (b Builder) serviceFQDN(service string) string {
	return service + "." + b.Cluster.Namespace + ".svc." + b.Config.ClusterDomain
}

func (b Builder) headFQDN() string { return b.serviceFQDN(b.HeadServiceName()) }

// headPodName gives the head's name, and its generateName if the name has a random suffix.
func (b Builder) headPodName(suffix string) (name, prefix string) {
	stem := first(b.Cluster.Name, 50) + "-head"
	if b.Config.DeterministicHeadName {
		return stem, ""
	}
	if own := b.Cluster.Spec.HeadGroupSpec.Template.Name; own != "" {
		return own, ""
	}
	return stem + "-" + suffix, stem + "-"
}

// notInPodName matches what a group's name may hold and a pod's may not.
var notInPodName = regexp.MustCompile(`_|[-_.]*\.[-_.]+|[-_.]+\.`)

func (b Builder) workerPodPrefix(group rayspec.Group) string {
	prefix := strings.ToLower(first(b.Cluster.Name+"-"+group.Name, 50)) + "-worker-"
	if b.Posture.Address != "" {
		prefix = strings.ReplaceAll(prefix, ".", "-") // the name is also a host name
	}
	return notInPodName.ReplaceAllString(prefix, "-")
}

// ReplicaName names one incarnation of a multi-host replica. It is a label value.
func ReplicaName(group, suffix string) string {
	return strings.TrimPrefix(first(group, 63-1-SuffixLength)+"-"+suffix, "-")
}

func first(name string, length int) string { return name[:min(len(name), length)] }

// tail50 shortens a name from the front, and makes it start with a letter.
func tail50(name string) string {
	name = name[max(len(name)-50, 0):]
	if name != "" && (name[0] < 'a' || name[0] > 'z') {
		return "r" + name[1:]
	}
	return name
}

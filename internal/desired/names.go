package desired

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// This file has every name that the operator makes up. Stored objects are found by these names, so none may change.

// Names of the containers that the operator adds.
const (
	WaitContainerName        = "wait-gcs-ready"
	CertificateContainerName = "wait-for-tls-ip-san"
	AutoscalerContainerName  = "autoscaler"
	// CollectorContainerName is that of the history collector, the operator's or a hand-written one.
	CollectorContainerName = "ray-history-collector"
	// SubmitterContainerName is the submitter's, in its own pod or the head's.
	SubmitterContainerName = "ray-job-submitter"
)

// SuffixLength is the number of random characters that end the name of a pod, a replica, a cluster or a job's id.
const SuffixLength = 5

// PlaceholderSuffix stands for those characters where a name is only shown or checked.
const PlaceholderSuffix = "xxxxx"

// ResultLogKey is the key of the log in the ConfigMap that ResultName names.
const ResultLogKey = "log"

// ResultOOMKillKey is there if a Ray container was OOMKilled just before the job failed.
const ResultOOMKillKey = "oomKill"

// stemLength is how much of a long name is kept, where KubeRay shortens it too.
const stemLength = 50

// Pods.

// headPodName gives the head's name, and its generateName if the name has a random suffix.
func (b Builder) headPodName(suffix string) (name, prefix string) {
	stem := first(b.Cluster.Name, stemLength) + "-head"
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
	prefix := strings.ToLower(first(b.Cluster.Name+"-"+group.Name, stemLength)) + "-worker-"
	if b.Posture.Address != "" {
		prefix = strings.ReplaceAll(prefix, ".", "-") // the name is also a host name
	}
	return notInPodName.ReplaceAllString(prefix, "-")
}

// ReplicaName names one incarnation of a multi-host replica. It is a label value.
func ReplicaName(group, suffix string) string {
	const room = validation.LabelValueMaxLength - len("-") - SuffixLength
	return strings.TrimPrefix(first(group, room)+"-"+suffix, "-")
}

// identifier is the value of the label ray.io/identifier.
func identifier(owner, nodeType string) string { return owner + "-" + nodeType }

// Services, and the ways in from outside.

// HeadServiceNameOf is the usual name of the head Service of a cluster, a job or a service.
func HeadServiceNameOf(owner string) string { return owner + "-head-svc" }

// ServeServiceNameOf is the usual name of the serve Service of a cluster or a service.
func ServeServiceNameOf(owner string) string { return owner + "-serve-svc" }

// serveLabel is the value of the label ray.io/serve on a serve Service.
func serveLabel(owner string) string { return owner + "-serve" }

// HeadServiceName is the name of the head Service.
func (b Builder) HeadServiceName() string {
	if custom := b.Cluster.Spec.HeadGroupSpec.HeadService; custom != nil && custom.Name != "" {
		return custom.Name
	}
	return HeadServiceNameOf(b.Cluster.Name)
}

// HeadNamingServiceName is the name of the headless Service that names the head when the head Service cannot.
func (b Builder) HeadNamingServiceName() string { return b.Cluster.Name + "-head-dns" }

// WorkerServiceName is the name of the headless Service of the workers, and their usual subdomain.
func (b Builder) WorkerServiceName() string { return b.Cluster.Name + "-headless" }

// TPUSubdomain is the subdomain that GKE's webhook gives to the hosts of a TPU slice. It is WorkerServiceName,
// shortened if the cluster's name has over 41 characters.
func (b Builder) TPUSubdomain() string { return tail(b.WorkerServiceName()) }

// serviceFQDN is the full DNS name of a Service in the cluster's namespace.
func (b Builder) serviceFQDN(service string) string {
	return service + "." + b.Cluster.Namespace + ".svc." + b.Config.ClusterDomain
}

// ServiceBehind is the Service that a full DNS name in the cluster's namespace belongs to.
func (b Builder) ServiceBehind(name string) (service string, found bool) {
	host, found := strings.CutSuffix(name, b.serviceFQDN(""))
	return host[strings.LastIndexByte(host, '.')+1:], found
}

func (b Builder) headFQDN() string { return b.serviceFQDN(b.HeadServiceName()) }

func (b Builder) ingressName() string { return tail(b.Cluster.Name + "-head-ingress") }

func (b Builder) httpRouteName() string { return b.Cluster.Name + "-head-route" }

// openShiftRouteName is short enough for OpenShift's default host, <name>-<namespace>, to fit a DNS label.
// In a namespace whose name leaves no room, the user must give a host.
func (b Builder) openShiftRouteName() string {
	name := b.httpRouteName()
	room := 51 - len(b.Cluster.Namespace)
	if room > 0 {
		name = strings.TrimRight(first(name, room), "-")
	}
	return tail(name)
}

// Tokens and certificates.

// TokenSecretName is the name of the Secret with the generated token.
func (b Builder) TokenSecretName() string { return tail(b.Cluster.Name) }

// RoleSecretName is the Secret that the pods of one node type share.
func (b Builder) RoleSecretName(nodeType string) string {
	return "ray-" + nodeType + "-secret-" + b.Cluster.Name
}

func (b Builder) roleCertificateName(nodeType string) string {
	return "ray-" + nodeType + "-cert-" + b.Cluster.Name
}

// PodSecretName is the Secret of a pod that goes by IP.
func PodSecretName(pod string) string { return "ray-tls-" + pod }

// CASecretName is the Secret with the CA's key. No pod mounts it.
func (b Builder) CASecretName() string {
	return b.Cluster.Name + "-ca-secret-" + first(string(b.Cluster.UID), 8)
}

// CACertificateName is the cert-manager Certificate of the cluster's own CA.
func (b Builder) CACertificateName() string { return "ray-ca-certificate-" + b.Cluster.Name }

func (b Builder) caCommonName() string { return "ray-ca-" + b.Cluster.Name }

func (b Builder) caIssuerName() string { return "ray-ca-issuer-" + b.Cluster.Name }

func (b Builder) selfSignedIssuerName() string { return "ray-selfsigned-issuer-" + b.Cluster.Name }

// A cluster's other children.

// AutoscalerRBACName is the usual name of the autoscaler's ServiceAccount, Role and RoleBinding.
func (b Builder) AutoscalerRBACName() string { return tail(b.Cluster.Name) }

// spareRBACName is for where the usual name is taken. It has the cluster's UID, so no user can aim it at an object.
func (b Builder) spareRBACName() string {
	return b.AutoscalerRBACName() + "-" + first(string(b.Cluster.UID), 8)
}

func (b Builder) autoscalerAccountName() string {
	if b.SpareAccount {
		return b.spareRBACName()
	}
	return b.AutoscalerRBACName()
}

// autoscalerRoleName names the binding too, because a binding cannot be moved to another Role.
func (b Builder) autoscalerRoleName() string {
	if b.SpareRole {
		return b.spareRBACName()
	}
	return b.AutoscalerRBACName()
}

func (b Builder) networkPolicyName(group rayspec.Group) string {
	if group.IsHead() {
		return b.Cluster.Name + "-head"
	}
	return b.Cluster.Name + "-workers-" + group.Name
}

// budgetName is the name of the group's NetworkPolicy, or has a digest for a group's name that no object may have.
func (b Builder) budgetName(group rayspec.Group) string {
	name := b.networkPolicyName(group)
	if group.IsHead() || isDNSName(name) {
		return name
	}
	return b.Cluster.Name + "-workers-" + Digest(group.Name)
}

// ClaimName names the claim of the rocksdb backend.
func (b Builder) ClaimName() string {
	return cmp.Or(b.volumeOptions().ClaimName, b.Cluster.Name+"-gcs-pvc")
}

// CleanupJobName names the Job that removes the cluster's keys from Redis.
func (b Builder) CleanupJobName() string {
	name := last(b.Cluster.Name+"-redis-cleanup", validation.LabelValueMaxLength)
	return strings.TrimLeft(name, "-")
}

func volcanoGroupNameOf(owner string) string { return "ray-" + owner + "-pg" }

// volcanoGroupName names the PodGroup of the cluster's pods, which is its job's if it has one.
func (b Builder) volcanoGroupName() string {
	return volcanoGroupNameOf(cmp.Or(b.owningJob(), b.Cluster.Name))
}

func (b Builder) workloadGroupName() string { return b.Cluster.Name + "-cluster" }

// The children of jobs, cron jobs and services.

// ClusterName names a cluster that a RayJob or a RayService makes. The suffix is random.
func ClusterName(owner, suffix string) string { return owner + "-" + suffix }

// SubmissionID is the id under which Ray knows a RayJob that has no jobId. The suffix is random.
func SubmissionID(job, suffix string) string { return job + "-" + suffix }

// ResultName is the name of the ConfigMap that keeps a RayJob's exit code and log.
func ResultName(job string) string { return job + "-result" }

// VolcanoGroupName names a job's PodGroup.
func (j JobBuilder) VolcanoGroupName() string { return volcanoGroupNameOf(j.Job.Name) }

// CronRunName names a RayCronJob's job for one tick. It has no random part, so that a tick cannot run twice.
func CronRunName(cron string, tick time.Time) string {
	minutes := tick.Unix() / 60
	return fmt.Sprintf("%s-%d", cron, minutes)
}

// GatewayName names the Gateway that is made for an incremental upgrade.
func (s ServiceBuilder) GatewayName() string { return s.Service.Name + "-gateway" }

// RouteName names the HTTPRoute that splits the traffic in an incremental upgrade.
func (s ServiceBuilder) RouteName() string { return s.Service.Name + "-httproute" }

// Shortening.

func isDNSName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func first(name string, length int) string { return name[:min(len(name), length)] }

func last(name string, length int) string { return name[max(len(name)-length, 0):] }

// tail shortens a name from the front, and makes it start with a letter.
func tail(name string) string {
	name = last(name, stemLength)
	if name == "" {
		return ""
	}
	if name[0] < 'a' || name[0] > 'z' {
		return "r" + name[1:]
	}
	return name
}

package desired

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// nodeAddress is how a node that goes by name learns it. It is empty for a node that goes by IP.
type nodeAddress struct {
	// await is shell text that ends once the name is in DNS, so that no node looks it up too early.
	await string
	// flag is the value of --node-ip-address.
	flag string
}

// RegistersByName reports whether the group's nodes tell Ray a DNS name. The others tell it their IP.
func (b Builder) RegistersByName(group rayspec.Group) bool {
	if b.Posture.Address != rayv1.PodFQDNRegister || group.Template.Spec.HostNetwork {
		return false
	}
	userChoosesAddress := group.KeepsCommand(b.Cluster) || group.Params[rayspec.ParamNodeAddress] != ""
	return !userChoosesAddress
}

// HeadNodeName is the name by which nodes reach the head.
func (b Builder) HeadNodeName() string {
	return b.serviceFQDN(cmp.Or(b.Posture.HeadService, b.HeadServiceName()))
}

func (b Builder) setHostname(pod *corev1.Pod, group rayspec.Group) {
	if b.Posture.Address != "" && !group.IsHead() {
		pod.Spec.Hostname = pod.Name
		pod.Spec.Subdomain = cmp.Or(pod.Spec.Subdomain, b.WorkerServiceName())
	}
}

func (b Builder) nodeAddress(pod *corev1.Pod, group rayspec.Group) nodeAddress {
	if !b.RegistersByName(group) {
		return nodeAddress{}
	}
	if group.IsHead() {
		return nodeAddress{
			await: runWaitScript + " head=" + b.HeadNodeName() + "; ",
			flag:  b.HeadNodeName(),
		}
	}

	// A webhook may yet change the host name or subdomain, so the pod has the last word.
	planned := pod.Spec.Hostname + "." + b.serviceFQDN(pod.Spec.Subdomain)
	domain := b.serviceFQDN(b.WorkerServiceName())
	return nodeAddress{
		await: "node_name=$(" + runWaitScript + " worker=" + planned + " domain=" + domain + "); ",
		flag:  "${node_name:-" + planned + "}",
	}
}

// HeadNamingService builds the headless Service that names the head when the head Service cannot.
func (b Builder) HeadNamingService() *corev1.Service {
	return b.headlessHeadService(b.Posture.HeadService)
}

func (b Builder) headlessHeadService(name string) *corev1.Service {
	service := b.headlessService(name, rayv1.NodeTypeHead)
	service.Spec.Ports = b.meshPorts(rayspec.Head(&b.Cluster.Spec))
	return service
}

// SubdomainService builds the headless Service behind a subdomain that a template or a webhook chose.
func (b Builder) SubdomainService(subdomain string) *corev1.Service {
	return b.headlessService(subdomain, rayv1.NodeTypeWorker)
}

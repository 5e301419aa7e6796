package desired

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Leaf is a certificate that the cluster needs.
type Leaf struct {
	// Secret names the Secret that holds the certificate.
	Secret string
	// Certificate names the object that asks cert-manager for it.
	Certificate string
	Component   string
	Names       pki.Names
}

// HeadLeaf is valid for the head Service's name, and for the head's own.
func (b Builder) HeadLeaf() Leaf {
	names := []string{b.headFQDN(), b.HeadNodeName()}

	// To others who trust the user's issuer, a short name means a host of their own.
	if b.Posture.Issuer.Name == "" {
		service := b.HeadServiceName()
		inNamespace := service + "." + b.Cluster.Namespace
		names = append(names, service, inNamespace, inNamespace+".svc")
	}
	return b.roleLeaf(rayv1.NodeTypeHead, pki.Names{DNS: names})
}

// WorkerLeaf is valid for any worker in the cluster's own subdomain or the given ones, so scaling needs no new one.
func (b Builder) WorkerLeaf(subdomains []string) Leaf {
	wildcards := []string{b.WildcardName(b.WorkerServiceName())}
	for _, subdomain := range subdomains {
		wildcards = append(wildcards, b.WildcardName(subdomain))
	}
	return b.roleLeaf(rayv1.NodeTypeWorker, pki.Names{DNS: wildcards})
}

func (b Builder) roleLeaf(nodeType string, names pki.Names) Leaf {
	return Leaf{
		Secret:      b.RoleSecretName(nodeType),
		Certificate: b.roleCertificateName(nodeType),
		Component:   nodeType + "-certificate",
		Names:       loopback().With(names),
	}
}

// WildcardName covers the pods of a subdomain.
func (b Builder) WildcardName(subdomain string) string { return "*." + b.serviceFQDN(subdomain) }

// PodLeaf is the certificate of one pod that goes by IP. group is zero if the spec no longer has it.
func (b Builder) PodLeaf(pod *corev1.Pod, group rayspec.Group) Leaf {
	names := loopback().With(pki.Names{IPs: PodIPs(pod)})
	if pod.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead {
		names = names.With(b.HeadLeaf().Names)
	}
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain != "" {
		names = names.With(pki.Names{DNS: []string{pod.Spec.Hostname + "." + b.serviceFQDN(pod.Spec.Subdomain)}})
	}
	// An issuer that others trust too must not be made to sign whatever name a spec holds.
	if b.Posture.Issuer.Name == "" {
		names = names.With(ownNodeAddress(group))
	}

	return Leaf{
		Secret:      PodSecretName(pod.Name),
		Certificate: PodSecretName(pod.Name),
		Component:   "pod-certificate",
		Names:       names,
	}
}

// ownNodeAddress is the node-ip-address that the user has given, if it is a literal IP or DNS name.
func ownNodeAddress(group rayspec.Group) pki.Names {
	own := group.Params[rayspec.ParamNodeAddress]
	if address, err := netip.ParseAddr(own); err == nil {
		return pki.Names{IPs: []string{address.WithZone("").Unmap().String()}}
	}
	if isDNSName(own) {
		return pki.Names{DNS: []string{own}}
	}
	return pki.Names{}
}

func loopback() pki.Names { return pki.Names{DNS: []string{"localhost"}, IPs: []string{"127.0.0.1"}} }

// PodIPs lists a pod's addresses, of both families.
func PodIPs(pod *corev1.Pod) []string {
	var ips []string
	if pod.Status.PodIP != "" {
		ips = append(ips, pod.Status.PodIP)
	}
	for _, ip := range pod.Status.PodIPs {
		if !slices.Contains(ips, ip.IP) {
			ips = append(ips, ip.IP)
		}
	}
	return ips
}

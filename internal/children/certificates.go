package children

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Leaf is a certificate that the cluster needs, and whom it is for.
type Leaf struct {
	desired.Leaf
	// Role is the node type whose pods share it. It is empty for a certificate of one pod's own.
	Role string
	// Pod is that one pod, or nil.
	Pod *corev1.Pod

	// The rest is for the user's issuer, and is about the Services that nodes go by and the cluster does not own.
	// The names of MissingServices are left out. Those of InheritedServices stay, for the sake of running pods.
	MissingServices   []string
	InheritedServices []string
	// Withheld tells that the Certificate must not be created yet. It is listed as it will be.
	Withheld bool
}

// Certificates is the part of List that has the CA, the two shared certificates, and those of the pods that go
// by IP. It also works on an invalid spec, because a bad edit must not let running pods' certificates lapse.
func Certificates(f Facts) []Child {
	if f.Builder.Posture.TLS == "" {
		return nil
	}
	listed := f.authority()
	for _, leaf := range append(f.sharedLeaves(), f.podLeaves()...) {
		listed = append(listed, f.certificate(leaf))
	}
	return listed
}

func (f Facts) onCertManager() bool { return f.Builder.Posture.TLS == rayv1.TLSProviderCertManager }

func (f Facts) authority() []Child {
	b := f.Builder
	if !f.onCertManager() {
		secret := b.Secret(b.CASecretName(), corev1.SecretTypeTLS, nil)
		return []Child{{Object: secret, Upkeep: Authority, Essential: true}}
	}
	var authority []Child
	for _, object := range b.CertManagerCA() {
		authority = append(authority, Child{Object: object, Upkeep: Authority, Essential: true})
	}
	return authority
}

func (f Facts) certificate(leaf Leaf) Child {
	if f.Builder.Posture.Issuer.Name != "" {
		return f.issuerCertificate(leaf)
	}
	child := Child{Upkeep: Certificate, Essential: true, Leaf: &leaf}
	if !f.onCertManager() {
		child.Object = f.Builder.Secret(leaf.Secret, corev1.SecretTypeTLS, nil)
		return child
	}
	request := leaf.Leaf
	request.Names = f.namesToAskFor(leaf)
	child.Object = f.Builder.Certificate(request)
	return child
}

func (f Facts) sharedLeaves() []Leaf {
	leaves := []Leaf{
		{Leaf: f.Builder.HeadLeaf(), Role: rayv1.NodeTypeHead},
		{Leaf: f.Builder.WorkerLeaf(f.otherSubdomains()), Role: rayv1.NodeTypeWorker},
	}
	for i, leaf := range leaves {
		leaves[i].Names = leaf.Names.With(pki.Names{IPs: f.sharedIPs(leaf.Role)})
	}
	return leaves
}

// sharedIPs must stay in a role's certificate, because each new Ray process in such a pod reads it again.
func (f Facts) sharedIPs(role string) []string {
	var ips []string
	for _, pod := range f.Pods {
		if podstate.NodeType(pod) == role && SharesCertificateByIP(f.Builder, pod) {
			ips = append(ips, desired.PodIPs(pod)...)
		}
	}
	return ips
}

// SharesCertificateByIP reports whether a pod goes by IP and yet mounts its role's certificate, as KubeRay's do.
func SharesCertificateByIP(b desired.Builder, pod *corev1.Pod) bool {
	return b.MountsRoleSecret(pod) && b.PostureOf(pod).Address != rayv1.PodFQDNRegister
}

// podLeaves has the certificate of each pod that mounts one of its own.
func (f Facts) podLeaves() []Leaf {
	groups := map[string]rayspec.Group{}
	for _, group := range rayspec.Groups(&f.Builder.Cluster.Spec) {
		groups[group.Name] = group
	}
	var leaves []Leaf
	for _, pod := range f.Pods {
		if desired.MountedSecret(pod) == desired.PodSecretName(pod.Name) {
			leaves = append(leaves, Leaf{Leaf: f.Builder.PodLeaf(pod, groups[podstate.Group(pod)]), Pod: pod})
		}
	}
	return leaves
}

// namesToAskFor keeps the names that a Certificate has while they suffice, so that a pod's end causes no reissue.
// The last IPs go when no pod that shares the certificate goes by IP any more.
func (f Facts) namesToAskFor(leaf Leaf) pki.Names {
	id := ID{Kind: desired.CertificateKind.Kind, Name: leaf.Certificate}
	certificate, exists := f.Existing[id].(*unstructured.Unstructured)
	if !exists {
		return leaf.Names
	}
	var has pki.Names
	has.DNS, _, _ = unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	has.IPs, _, _ = unstructured.NestedStringSlice(certificate.Object, "spec", "ipAddresses")

	needsLoopbackOnly := len(leaf.Names.IPs) == 1
	dropsLastIPs := needsLoopbackOnly && len(has.IPs) > 1
	if has.Covers(leaf.Names) && !dropsLastIPs {
		return has
	}
	return leaf.Names
}

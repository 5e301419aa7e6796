package children

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
)

// Others trust the issuer that a user names, so it is asked to sign only the names of Services that the cluster owns.

// issuerCertificate is a Certificate for the user's issuer.
func (f Facts) issuerCertificate(wanted Leaf) Child {
	leaf := wanted
	leaf.Names.DNS = nil
	for _, name := range wanted.Names.DNS {
		service, ofService := f.Builder.ServiceBehind(name)
		switch {
		case !ofService || f.Existing[ID{Kind: "Service", Name: service}] != nil:
			leaf.Names.DNS = append(leaf.Names.DNS, name)
		case !f.nodesGoBy(name):
			continue
		case f.runningPodsNeed(name, service):
			leaf.Names.DNS = append(leaf.Names.DNS, name)
			leaf.InheritedServices = append(leaf.InheritedServices, service)
		default:
			leaf.MissingServices = append(leaf.MissingServices, service)
		}
	}

	child := Child{Object: f.Builder.Certificate(leaf.Leaf), Upkeep: Certificate, Essential: true, Leaf: &leaf}
	if len(leaf.MissingServices) > 0 && f.Existing[IDOf(child.Object)] == nil {
		child.Object = f.Builder.Certificate(wanted.Leaf)
		leaf.Withheld = true
	}
	return child
}

// nodesGoBy reports whether Ray's nodes dial a name, and so cannot work with a certificate that lacks it.
func (f Facts) nodesGoBy(name string) bool {
	if isWildcard(name) {
		return f.Builder.Posture.Address == rayv1.PodFQDNRegister
	}
	return name == f.Builder.HeadNodeName()
}

// runningPodsNeed reports whether the issuer has signed a name before, and pods still go by it. Each new Ray process
// reads the certificate again, so taking the name out would break them.
func (f Facts) runningPodsNeed(name, service string) bool {
	b := f.Builder
	pods := podstate.Staying(f.Pods)
	if !isWildcard(name) {
		return len(pods) > 0 && f.issuerHasSigned(b.HeadLeaf(), name)
	}

	// Any worker may have fallen back on the worker Service.
	goesByIt := func(pod *corev1.Pod) bool {
		return !podstate.IsHead(pod) && slices.Contains([]string{pod.Spec.Subdomain, b.WorkerServiceName()}, service)
	}
	return slices.ContainsFunc(pods, goesByIt) && f.issuerHasSigned(b.WorkerLeaf(nil), name)
}

// issuerHasSigned reports whether a shared certificate is from the present issuer, and has a name.
func (f Facts) issuerHasSigned(shared desired.Leaf, name string) bool {
	wanted := f.Builder.Certificate(shared)
	stored, exists := f.Existing[IDOf(wanted)].(*unstructured.Unstructured)
	if !exists {
		return false
	}
	names, _, _ := unstructured.NestedStringSlice(stored.Object, "spec", "dnsNames")
	return issuerOf(stored) == issuerOf(wanted) && slices.Contains(names, name)
}

func issuerOf(certificate *unstructured.Unstructured) rayv1.IssuerReference {
	issuer, _, _ := unstructured.NestedStringMap(certificate.Object, "spec", "issuerRef")
	return rayv1.IssuerReference{Name: issuer["name"], Kind: issuer["kind"], Group: issuer["group"]}
}

func isWildcard(name string) bool { return strings.HasPrefix(name, "*.") }

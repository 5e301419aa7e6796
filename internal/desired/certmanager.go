package desired

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Kinds of other projects, which the operator handles without linking them.
var (
	IssuerKind      = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"}
	CertificateKind = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"}
	RouteKind       = schema.GroupVersionKind{Group: "route.openshift.io", Version: "v1", Kind: "Route"}
	GatewayKind     = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "Gateway"}
	HTTPRouteKind   = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"}
)

// object and list are JSON as the API machinery holds it.
type (
	object = map[string]any
	list   = []any
)

func foreignKind(kind schema.GroupVersionKind, meta metav1.ObjectMeta, spec object) *unstructured.Unstructured {
	made := &unstructured.Unstructured{Object: object{"spec": spec}}
	made.SetGroupVersionKind(kind)
	made.SetNamespace(meta.Namespace)
	made.SetName(meta.Name)
	made.SetLabels(meta.Labels)
	made.SetAnnotations(meta.Annotations)
	made.SetOwnerReferences(meta.OwnerReferences)
	return made
}

func listOf(texts ...string) list {
	items := make(list, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func (b Builder) certManagerObject(kind schema.GroupVersionKind, name, component string, spec object) *unstructured.Unstructured {
	meta := b.base(name)
	meta.Labels["app.kubernetes.io/component"] = component
	if kind == CertificateKind {
		// These labels put the Secret in the operator's cache.
		spec["secretTemplate"] = object{"labels": object{rayv1.LabelCluster: b.Cluster.Name, rayv1.LabelCreatedBy: rayv1.CreatedBy}}
	}
	return foreignKind(kind, meta, spec)
}

// CACertificateName is the cert-manager Certificate of the cluster's own CA.
func (b Builder) CACertificateName() string { return "ray-ca-certificate-" + b.Cluster.Name }

func (b Builder) caIssuerName() string { return "ray-ca-issuer-" + b.Cluster.Name }

func ownIssuer(name string) object {
	return object{"name": name, "kind": IssuerKind.Kind, "group": IssuerKind.Group}
}

// CertManagerCA builds the self-signed issuer, the CA and the CA's issuer, unless the user names an issuer.
func (b Builder) CertManagerCA() []*unstructured.Unstructured {
	if b.Posture.Issuer.Name != "" {
		return nil
	}
	selfSigned := "ray-selfsigned-issuer-" + b.Cluster.Name
	return []*unstructured.Unstructured{
		b.certManagerObject(IssuerKind, selfSigned, "selfsigned-issuer", object{"selfSigned": object{}}),
		b.certManagerObject(CertificateKind, b.CACertificateName(), "ca-certificate", object{
			"secretName": b.CASecretName(), "issuerRef": ownIssuer(selfSigned),
			"isCA": true, "commonName": "ray-ca-" + b.Cluster.Name, "usages": listOf("cert sign", "crl sign"),
			"duration": "87600h0m0s", "renewBefore": "720h0m0s",
			// cert-manager's default is a new key at each renewal, which no running pod would trust.
			"privateKey": object{"algorithm": "RSA", "size": int64(4096), "rotationPolicy": "Never"},
		}),
		b.certManagerObject(IssuerKind, b.caIssuerName(), "ca-issuer", object{"ca": object{"secretName": b.CASecretName()}}),
	}
}

// Certificate asks cert-manager for a leaf.
func (b Builder) Certificate(leaf Leaf) *unstructured.Unstructured {
	issuer := ownIssuer(b.caIssuerName())
	if given := b.Posture.Issuer; given.Name != "" {
		issuer = object{"name": given.Name, "kind": given.Kind, "group": given.Group}
	}
	lifetime := rayspec.CertificateLifetime(&b.Cluster.Spec)
	return b.certManagerObject(CertificateKind, leaf.Certificate, leaf.Component, object{
		"secretName": leaf.Secret, "issuerRef": issuer,
		"dnsNames": listOf(leaf.Names.DNS...), "ipAddresses": listOf(leaf.Names.IPs...),
		"duration": lifetime.String(), "renewBefore": (lifetime / 2).String(),
		"usages":     listOf("digital signature", "key encipherment", "server auth", "client auth"),
		"privateKey": object{"rotationPolicy": "Always"},
	})
}

package desired

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// CertManagerCA builds the self-signed issuer, the CA and the CA's issuer, unless the user names an issuer.
func (b Builder) CertManagerCA() []*unstructured.Unstructured {
	if b.Posture.Issuer.Name != "" {
		return nil
	}

	selfSigned := object{"selfSigned": object{}}
	ca := object{
		"secretName":  b.CASecretName(),
		"issuerRef":   ownIssuer(b.selfSignedIssuerName()),
		"isCA":        true,
		"commonName":  b.caCommonName(),
		"usages":      listOf("cert sign", "crl sign"),
		"duration":    "87600h0m0s",
		"renewBefore": "720h0m0s",
		// cert-manager's default is a new key at each renewal, which no running pod would trust.
		"privateKey": object{"algorithm": "RSA", "size": int64(4096), "rotationPolicy": "Never"},
	}
	caIssuer := object{"ca": object{"secretName": b.CASecretName()}}
	return []*unstructured.Unstructured{
		b.certManagerObject(IssuerKind, b.selfSignedIssuerName(), "selfsigned-issuer", selfSigned),
		b.certManagerObject(CertificateKind, b.CACertificateName(), "ca-certificate", ca),
		b.certManagerObject(IssuerKind, b.caIssuerName(), "ca-issuer", caIssuer),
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
		"secretName":  leaf.Secret,
		"issuerRef":   issuer,
		"dnsNames":    listOf(leaf.Names.DNS...),
		"ipAddresses": listOf(leaf.Names.IPs...),
		"duration":    lifetime.String(),
		"renewBefore": (lifetime / 2).String(),
		"usages":      listOf("digital signature", "key encipherment", "server auth", "client auth"),
		"privateKey":  object{"rotationPolicy": "Always"},
	})
}

func (b Builder) certManagerObject(
	kind schema.GroupVersionKind, name, component string, spec object,
) *unstructured.Unstructured {
	meta := b.base(name)
	meta.Labels["app.kubernetes.io/component"] = component
	if kind == CertificateKind {
		// These labels put the Secret in the operator's cache.
		labels := object{rayv1.LabelCluster: b.Cluster.Name, rayv1.LabelCreatedBy: rayv1.CreatedBy}
		spec["secretTemplate"] = object{"labels": labels}
	}
	return foreignKind(kind, meta, spec)
}

func ownIssuer(name string) object {
	return object{"name": name, "kind": IssuerKind.Kind, "group": IssuerKind.Group}
}

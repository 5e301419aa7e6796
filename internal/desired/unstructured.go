package desired

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// foreignKind builds an object of a kind that the operator has no Go type for.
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

func setIfGiven(fields object, key, value string) {
	if value != "" {
		fields[key] = value
	}
}

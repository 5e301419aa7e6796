package build

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// WantedPosture is the posture that the cluster takes when it starts with no pods. headService is the
// head Service as it exists, and onCertManager tells that the cluster has cert-manager objects already.
func (b Builder) WantedPosture(headService *corev1.Service, onCertManager bool) rayspec.Posture {
	spec := &b.Cluster.Spec
	var posture rayspec.Posture
	if rayspec.WantsTLS(spec, b.Config.RequireTLS) {
		posture.TLS, posture.Issuer = rayv1.TLSProviderBuiltIn, rayspec.Issuer(spec)
		if onCertManager || posture.Issuer.Name != "" {
			posture.TLS = rayv1.TLSProviderCertManager
		}
		posture.TLS = cmp.Or(rayspec.TLSOptions(spec).Provider, posture.TLS)
	}
	if rayspec.TokenAuth(spec) {
		if posture.KubernetesTokens = ptr.Deref(spec.AuthOptions.EnableK8sTokenAuth, false); !posture.KubernetesTokens {
			posture.TokenSecret = cmp.Or(ptr.Deref(spec.AuthOptions.SecretName, ""), b.TokenSecretName())
		}
	}
	if posture.Address = rayspec.AddressMode(spec, posture.TLS != ""); posture.Address == rayv1.PodFQDNRegister {
		posture.HeadService = b.Cluster.Name + "-head-dns"
		if headService != nil && NamesItsPods(headService) {
			posture.HeadService = b.HeadServiceName()
		}
	}
	return posture
}

// NamesItsPods reports whether a Service's name resolves to its pods' own addresses, from their start.
func NamesItsPods(service *corev1.Service) bool {
	return service.Spec.ClusterIP == corev1.ClusterIPNone && service.Spec.PublishNotReadyAddresses
}

package desired

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// WantedPosture is the posture that the cluster takes when it starts with no pods. headService is the
// head Service as it exists, and onCertManager tells that the cluster has cert-manager objects already.
func (b Builder) WantedPosture(headService *corev1.Service, onCertManager bool) rayspec.Posture {
	spec := &b.Cluster.Spec
	var posture rayspec.Posture

	tls := rayspec.WantsTLS(spec, b.Config.RequireTLS)
	if tls {
		posture.Issuer = rayspec.Issuer(spec)
		usualProvider := rayv1.TLSProviderBuiltIn
		if onCertManager || posture.Issuer.Name != "" {
			usualProvider = rayv1.TLSProviderCertManager
		}
		posture.TLS = cmp.Or(rayspec.TLSOptions(spec).Provider, usualProvider)
	}

	if rayspec.TokenAuth(spec) {
		posture.KubernetesTokens = ptr.Deref(spec.AuthOptions.EnableK8sTokenAuth, false)
		if !posture.KubernetesTokens {
			posture.TokenSecret = cmp.Or(ptr.Deref(spec.AuthOptions.SecretName, ""), b.TokenSecretName())
		}
	}

	// In Ray 2.54 a head that goes by an IPv6 address exits, because its Ray Client server cannot listen there.
	namesImplied := tls || rayspec.ListensOnIPv6(spec, b.Config)
	posture.Address = rayspec.AddressMode(spec, namesImplied)
	if posture.Address == rayv1.PodFQDNRegister {
		posture.HeadService = b.HeadNamingServiceName()
		if headService != nil && b.mayNameHead(headService, posture) {
			posture.HeadService = b.HeadServiceName()
		}
	}
	return posture
}

// mayNameHead is false for a user's own Service under the user's issuer, which is not asked to sign that name.
func (b Builder) mayNameHead(service *corev1.Service, posture rayspec.Posture) bool {
	isSigned := posture.Issuer.Name == "" || metav1.IsControlledBy(service, b.Cluster)
	return isSigned && NamesItsPods(service)
}

// SpecPosture is the posture that the spec asks for, before any of the cluster's children exists.
func (b Builder) SpecPosture() rayspec.Posture {
	const onCertManager = false
	return b.WantedPosture(nil, onCertManager)
}

// NamesItsPods reports whether a Service's name resolves to its pods' own addresses, from their start.
func NamesItsPods(service *corev1.Service) bool {
	return service.Spec.ClusterIP == corev1.ClusterIPNone && service.Spec.PublishNotReadyAddresses
}

// HeadPosture is the posture of the running head, and so says which token the cluster uses. With no head (nil),
// it is the one that the spec asks for.
func (b Builder) HeadPosture(head *corev1.Pod) rayspec.Posture {
	if head == nil {
		return b.SpecPosture()
	}
	return b.PostureOf(head)
}

// PostureOf reads a pod's record of its posture. A pod that KubeRay made has none, so the pod itself is read.
// Only what the spec asks for is then taken as the operator's: the rest is the user's own set-up.
func (b Builder) PostureOf(pod *corev1.Pod) rayspec.Posture {
	posture, recorded := rayspec.ParsePosture(pod.Annotations[rayv1.AnnotationPosture])
	if recorded {
		return posture
	}
	if rayspec.TLSEnabled(&b.Cluster.Spec) && b.MountsRoleSecret(pod) {
		posture.TLS = rayv1.TLSProviderCertManager
	}
	if rayspec.TokenAuth(&b.Cluster.Spec) && runsInTokenMode(pod) {
		wanted := b.SpecPosture()
		posture.TokenSecret = wanted.TokenSecret
		posture.KubernetesTokens = wanted.KubernetesTokens
	}
	return posture
}

func runsInTokenMode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Env, IsTokenMode)
	})
}

// IsTokenMode reports whether a variable makes Ray demand a token.
func IsTokenMode(variable corev1.EnvVar) bool {
	return variable.Name == rayspec.EnvAuthMode && strings.EqualFold(variable.Value, "token")
}

package desired

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// TokenKey is the key of the token in its Secret.
const TokenKey = "auth_token"

// Secret builds a Secret that goes with the cluster.
func (b Builder) Secret(name string, kind corev1.SecretType, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: b.base(name), Type: kind, Data: data}
}

func (b Builder) addAuth(pod *corev1.Pod, group rayspec.Group) {
	for _, container := range b.rayClients(pod, group) {
		b.authenticate(pod, container)
	}
}

// authenticate gives a container the token, if the cluster has one. A variable that the user has set is kept.
func (b Builder) authenticate(pod *corev1.Pod, container *corev1.Container) {
	if !b.Posture.Authenticates() {
		return
	}
	defaultEnv(container, env(rayspec.EnvAuthMode, "token"))
	if mayDefaultToToken(container) {
		// Prometheus has no token, and every earlier Ray serves its metrics without one.
		defaultEnv(container, env("RAY_AUTH_SKIP_METRICS", "1"))
	}
	if b.Posture.KubernetesTokens {
		defaultEnv(container, env("RAY_ENABLE_K8S_TOKEN_AUTH", "true"))
		mountKubernetesToken(pod, container)
		return
	}
	defaultEnv(container, secretEnv(rayspec.EnvAuthToken, b.Posture.TokenSecret, TokenKey))
}

func mountKubernetesToken(pod *corev1.Pod, container *corev1.Container) {
	place := corev1.VolumeMount{
		Name:      "ray-token",
		MountPath: "/var/run/secrets/ray.io/serviceaccount",
		ReadOnly:  true,
	}
	token := corev1.VolumeProjection{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}
	projected := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{token}}
	mount(pod, container, place, corev1.VolumeSource{Projected: projected})
}

// TokenIn reads the token from its Secret. A token that was made from a file often ends in a line break.
func TokenIn(secret *corev1.Secret) string {
	return strings.TrimSpace(string(secret.Data[TokenKey]))
}

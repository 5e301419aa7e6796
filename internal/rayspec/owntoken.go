package rayspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var authVariables = []string{EnvAuthMode, EnvAuthToken, "RAY_AUTH_TOKEN_PATH"}

// SetsUpAuth reports whether a container's env says anything about Ray's token.
func SetsUpAuth(container *corev1.Container) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
		return slices.Contains(authVariables, variable.Name)
	})
}

// SurelyHasNoToken reports whether there is no place in a container where the user could have put a token for Ray.
func SurelyHasNoToken(container *corev1.Container) bool {
	mountsTokenFile := slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return strings.Contains(mount.MountPath, "/.ray")
	})
	hasOwnCommand := len(container.Command) > 0 || len(container.Args) > 0
	return IsStockImage(container.Image) &&
		len(container.EnvFrom) == 0 &&
		!SetsUpAuth(container) &&
		!mountsTokenFile &&
		!hasOwnCommand
}

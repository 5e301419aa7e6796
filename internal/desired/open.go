package desired

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// From 2.61 on, Ray demands a token unless it is told otherwise. A cluster without authOptions is told so here.

// openUnlessToken is shell text that turns auth off unless the user has set it up. Only the shell can tell, since a
// variable in a container's env would override one from its envFrom or its image.
const openUnlessToken = `[ -n "$RAY_AUTH_MODE$RAY_AUTH_TOKEN$RAY_AUTH_TOKEN_PATH" ] || [ -e ~/.ray/auth_token ]` +
	` || export RAY_AUTH_MODE=disabled; `

// mayDefaultToToken believes only a stock image's tag, because rayVersion is often out of date.
func mayDefaultToToken(container *corev1.Container) bool {
	return !rayspec.Version(rayspec.StockImageVersion(container.Image)).Lacks(rayspec.TokenByDefault)
}

// runOpen has a container's Ray run without a token, unless the cluster or the user gives it one. It sets a variable
// where that can override nothing, since `kubectl exec` and hooks see a variable too. Otherwise it returns shell
// text, which the container's command must run.
func (b Builder) runOpen(container *corev1.Container) (shellText string) {
	if b.Posture.Authenticates() || !mayDefaultToToken(container) || rayspec.SetsUpAuth(container) {
		return ""
	}
	if rayspec.SurelyHasNoToken(container) {
		defaultEnv(container, env(rayspec.EnvAuthMode, "disabled"))
		return ""
	}
	return openUnlessToken
}

// runOwnCommandOpen is runOpen for a command that is the user's. It puts a shell in front of that, unless the image
// is the user's own and is not said to need it, or has an entrypoint that would be lost.
func (b Builder) runOwnCommandOpen(container *corev1.Container) {
	shellText := b.runOpen(container)
	if shellText == "" {
		return
	}
	needed := rayspec.EffectiveVersion(&b.Cluster.Spec).Has(rayspec.TokenByDefault)
	canWrap := len(container.Command) > 0
	if rayspec.IsStockImage(container.Image) || (needed && canWrap) {
		shell := []string{"/bin/bash", "-c", "--", shellText + `exec "$@"`, "bash"}
		container.Command = slices.Concat(shell, container.Command)
	}
}

package plugin

import (
	"context"
	"fmt"
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// versionPatience is short, since a session works without the versions.
const versionPatience = 5 * time.Second

// authHint says what Ray's client needs in its environment, or is empty if it needs nothing that is known here.
func authHint(getToken string, spec *rayv1.RayClusterSpec, posture rayspec.Posture) string {
	if posture.TokenSecret != "" {
		return "The cluster demands a token:\n  export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(" + getToken + ")"
	}
	if posture.KubernetesTokens {
		return "The cluster demands a Kubernetes token. Put one in RAY_AUTH_TOKEN, and:\n  export RAY_AUTH_MODE=token"
	}
	if rayspec.EffectiveVersion(spec).Lacks(rayspec.TokenByDefault) {
		return ""
	}

	const cure = "a client of Ray 2.61 or later needs:\n  export RAY_AUTH_MODE=disabled"
	if rayspec.SurelyHasNoToken(rayspec.Head(spec).RayContainer()) {
		return "The cluster has no token, so " + cure
	}
	return "Unless you gave the cluster a token yourself, " + cure
}

// tokenCommandLine prints a target's token in another terminal.
func (a *app) tokenCommandLine(name string) string {
	words := []string{"kubectl ray get token", asShellWord(name)}
	if namespace := *a.flags.Namespace; namespace != "" {
		words = append(words, "--namespace="+asShellWord(namespace))
	}
	return strings.Join(append(words, a.connectionWords()...), " ")
}

// versionsOf asks the head, and falls back on the spec, which does not know Python's version.
func (a *app) versionsOf(ctx context.Context, cluster *rayv1.RayCluster, dashboardPort int32) ray.Versions {
	ctx, cancel := context.WithTimeout(ctx, versionPatience)
	defer cancel()

	head := ray.Client{HTTP: ray.DirectHTTP()}
	defer head.HTTP.CloseIdleConnections()
	head.URL = "http://" + onLoopback(dashboardPort)
	head.Token, _ = a.tokenOf(ctx, cluster) // without it, the head refuses
	if versions, err := head.Versions(ctx); err == nil {
		return versions
	}

	if inSpec := rayspec.EffectiveVersion(&cluster.Spec); inSpec.Known() {
		return ray.Versions{Ray: string(inSpec)}
	}
	return ray.Versions{}
}

// connectHint says how to connect. Ray compares its own version whole, and Python's without the patch number.
func connectHint(versions ray.Versions, clientPort int32) string {
	needsRay := "the head's version of Ray"
	if versions.Ray != "" {
		needsRay = fmt.Sprintf("Ray %s (pip install 'ray[client]==%[1]s')", versions.Ray)
	}
	needsPython := "the head's version of Python"
	if parts := strings.Split(versions.Python, "."); len(parts) >= 2 {
		needsPython = "Python " + parts[0] + "." + parts[1]
	}

	// The name localhost could lead to ::1, where the session does not listen and somebody else may.
	const format = "Connect with %s and %s:\n  import ray; ray.init(\"ray://%s\")"
	return fmt.Sprintf(format, needsPython, needsRay, onLoopback(clientPort))
}

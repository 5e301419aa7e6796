package desired

import (
	_ "embed"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed autoscaler.py
var autoscalerSource string

var autoscalerScript = withoutComments(autoscalerSource)

// dialLoopback makes the autoscaler dial the GCS on loopback, and not on the pod's IP, which is in no certificate.
// Ray would then hide the autoscaler's metrics, so autoscaler.py starts it, unless the command is the user's.
func (b Builder) dialLoopback(autoscaler *corev1.Container) {
	forceEnv(autoscaler, env("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0"))

	options := rayspec.AutoscalerOptions(&b.Cluster.Spec)
	if len(options.Command) > 0 || len(options.Args) > 0 {
		return
	}
	setup := strings.TrimSuffix(autoscaler.Args[0], autoscalerCommand)
	autoscaler.Args = []string{setup + "exec " + runScript + " " + autoscalerCommand, "bash", autoscalerScript}
}

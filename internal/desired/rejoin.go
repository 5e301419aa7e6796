package desired

import (
	"cmp"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed rejoin.py
var rejoinSource string

var quotedRejoinScript = shellQuote(withoutComments(rejoinSource))

const (
	// envRejoinGuard holds the guard, so that the container's command stays readable.
	envRejoinGuard = "HELIOSTAT_REJOIN_GUARD"
	// startedMark outlasts the container, but not the pod.
	startedMark       = "/dev/shm/heliostat-started"
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	// deletedExitCode is the only failure of rejoin.py that stops a worker. An image without ssl, say, must still start.
	deletedExitCode = 78
)

// addRejoinGuard keeps a restarted worker out of the cluster if its pod has been deleted. It returns the shell text
// that must come before `ray start`.
func (b Builder) addRejoinGuard(container *corev1.Container, group rayspec.Group) string {
	if group.IsHead() || !b.restartsInPlace(group) {
		return ""
	}
	forceEnv(container, env(envRejoinGuard, b.rejoinGuard(group)))
	return `eval "$` + envRejoinGuard + `"; `
}

func (b Builder) rejoinGuard(group rayspec.Group) string {
	gcs := cmp.Or(group.Params["address"], b.gcsAddress())
	check := rayPython + " -I -S -c " + quotedRejoinScript + " " + serviceAccountDir + " " + gcs
	onRestart := fmt.Sprintf("if [ -e %s ]; then %s; [ $? != %d ] || exit 1; fi", startedMark, check, deletedExitCode)
	return fmt.Sprintf("if [ -e %s/token ]; then %s; true >%s; fi; ", serviceAccountDir, onRestart, startedMark)
}

func (b Builder) restartsInPlace(group rayspec.Group) bool {
	policy := group.Template.Spec.RestartPolicy
	if policy == "" && rayspec.Autoscaling(&b.Cluster.Spec) {
		return rayspec.AutoscalerVersion(&b.Cluster.Spec) != rayv1.AutoscalerV2
	}
	return policy != corev1.RestartPolicyNever
}

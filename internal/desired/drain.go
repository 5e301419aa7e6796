package desired

import (
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed drain.py
var drainSource string

// addDrain drains in a preStop hook, so that it happens whoever deletes the pod, and while the operator is down.
func (b Builder) addDrain(pod *corev1.Pod, group rayspec.Group) {
	seconds := group.DrainSeconds()
	if seconds == 0 {
		return
	}
	pod.Spec.TerminationGracePeriodSeconds = new(group.GraceSeconds() + int64(seconds))
	ray := &pod.Spec.Containers[0]
	// From 2.57 on, Ray would drain again once the hook has ended, until the grace period is over.
	defaultEnv(ray, env("RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "0"))
	if ray.Lifecycle == nil {
		ray.Lifecycle = &corev1.Lifecycle{}
	}

	const slack = 5 // seconds beyond the script's own limit, after which it is killed
	hook := fmt.Sprintf(`timeout %d %s %d; shift; exec "$@"`, int64(seconds)+slack, runScript, seconds)
	command := append(b.shell(), hook, "bash", withoutComments(drainSource))
	// The user's own hook runs afterwards. Validation has made sure that it is a command.
	if own := ray.Lifecycle.PreStop; own != nil && own.Exec != nil {
		command = append(command, own.Exec.Command...)
	}
	ray.Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
}

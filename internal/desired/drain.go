package desired

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed drain.py
var drainSource string

// addDrain drains in a preStop hook, so that it happens whoever deletes the pod, and while the operator is down.
func (b Builder) addDrain(pod *corev1.Pod, group rayspec.Group) {
	serveSeconds := b.serveDrainSeconds(group)
	seconds := cmp.Or(group.DrainSeconds(), serveSeconds)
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
	drain := fmt.Sprintf("timeout %d %s %d", int64(seconds)+slack, runScript, seconds)
	hook := drain + `; shift; exec "$@"`
	scripts := []string{withoutComments(drainSource)}
	if serveSeconds > 0 {
		hook = drain + ` "$2"; shift 2; exec "$@"`
		scripts = append(scripts, withoutComments(disconnectSource))
		pod.Annotations[rayv1.AnnotationServeDrain] = strconv.Itoa(int(seconds))
	}

	command := slices.Concat(b.shell(), []string{hook, "bash"}, scripts)
	// The user's own hook runs afterwards. Validation has made sure that it is a command.
	if own := ray.Lifecycle.PreStop; own != nil && own.Exec != nil {
		command = append(command, own.Exec.Command...)
	}
	ray.Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
}

// serveDrainSeconds is 0 unless a group's pods hand their Serve replicas over. It comes from the cluster's metadata,
// which is not in the spec hash, so turning it on outdates no pod.
func (b Builder) serveDrainSeconds(group rayspec.Group) int32 {
	if group.IsHead() {
		return 0
	}
	return rayspec.ServeDrainSeconds(b.Cluster)
}

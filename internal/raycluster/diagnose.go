package raycluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/build"
	"github.com/heliostat/heliostat/internal/kube"
)

const maxCauseLength = 1000

// cause is why something is not as wanted, ready for a condition or an event.
type cause struct {
	reason  string
	message string
	rank    rank
}

// rank orders causes: of several, the highest is reported.
type rank int

const (
	rankWaitingForHead rank = iota
	rankStarting
	rankReplaced
	rankPending
	rankCrashed
	rankCannotStart
	rankRefused
)

// leading picks the first of the highest causes.
func leading(causes ...*cause) *cause {
	var best *cause
	for _, candidate := range causes {
		if candidate != nil && (best == nil || candidate.rank > best.rank) {
			best = candidate
		}
	}
	return best
}

var (
	conditionReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
	ordinaryWaits   = []string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}
)

// asReason guards status against a runtime whose word the API server would not accept as a reason.
func asReason(word, fallback string) string {
	if len(word) < 100 && conditionReason.MatchString(word) {
		return word
	}
	return fallback
}

// Diagnose says why a pod is not ready, in the words that status would use. Both are empty if it is.
func Diagnose(pod *corev1.Pod) (reason, message string) {
	if ready(pod) {
		return "", ""
	}
	why := diagnose(pod)
	return why.reason, why.message
}

// diagnose says why a pod is not ready.
func diagnose(pod *corev1.Pod) cause {
	why := *leading(
		podFailure(pod),
		containerFailure(pod.Status.InitContainerStatuses, true),
		containerFailure(pod.Status.ContainerStatuses, false),
		notScheduled(pod),
		starting(pod),
	)
	why.message = kube.Truncate("pod "+pod.Name+": "+why.message, maxCauseLength)
	return why
}

// podFailure covers evictions and the like, where the containers' exit codes would mislead.
func podFailure(pod *corev1.Pod) *cause {
	if !ended(pod) || pod.Status.Reason == "" {
		return nil
	}
	return &cause{asReason(pod.Status.Reason, "PodFailed"), cmp.Or(pod.Status.Message, pod.Status.Reason), rankCannotStart}
}

func containerFailure(statuses []corev1.ContainerStatus, init bool) *cause {
	for i := range statuses {
		status := &statuses[i]
		waiting, exit := status.State.Waiting, status.State.Terminated
		if waiting != nil && !slices.Contains(ordinaryWaits, waiting.Reason) {
			message := fmt.Sprintf("container %s cannot start: %s", status.Name, cmp.Or(waiting.Message, waiting.Reason))
			return &cause{asReason(waiting.Reason, "ContainerCannotStart"), message, rankCannotStart}
		}
		if exit == nil && !status.Ready {
			exit = status.LastTerminationState.Terminated
		}
		looping := waiting != nil && waiting.Reason == "CrashLoopBackOff"
		if exit != nil && (!init || exit.ExitCode != 0) {
			return exited(status.Name, exit, looping)
		}
		if looping {
			return &cause{waiting.Reason, fmt.Sprintf("container %s keeps exiting: see its log", status.Name), rankCrashed}
		}
	}
	return nil
}

// exited leaves out a container's own termination message, which can be a piece of its log.
func exited(container string, exit *corev1.ContainerStateTerminated, looping bool) *cause {
	switch {
	case exit.Reason == "OOMKilled":
		return &cause{exit.Reason, fmt.Sprintf("container %s was OOMKilled (exit code %d): raise its memory limit", container, exit.ExitCode), rankCannotStart}
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		return &cause{exit.Reason, fmt.Sprintf("container %s cannot start: %s", container, exit.Message), rankCannotStart}
	case looping:
		return &cause{"CrashLoopBackOff", fmt.Sprintf("container %s keeps ending with exit code %d: see its previous log", container, exit.ExitCode), rankCrashed}
	}
	return &cause{"ContainerExited", fmt.Sprintf("container %s ended with exit code %d", container, exit.ExitCode), rankCrashed}
}

func notScheduled(pod *corev1.Pod) *cause {
	if len(pod.Spec.SchedulingGates) > 0 {
		var gates []string
		for _, gate := range pod.Spec.SchedulingGates {
			gates = append(gates, gate.Name)
		}
		return &cause{corev1.PodReasonSchedulingGated, "held by the scheduling gate " + strings.Join(gates, ", "), rankPending}
	}
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return &cause{asReason(scheduled.Reason, corev1.PodReasonUnschedulable), scheduled.Message, rankPending}
	}
	return nil
}

func starting(pod *corev1.Pod) *cause {
	const reason = "Starting"
	for i := range pod.Status.InitContainerStatuses {
		switch status := &pod.Status.InitContainerStatuses[i]; {
		case status.State.Running == nil || running(pod):
		case status.Name == build.WaitContainerName:
			return &cause{"WaitingForHead", "waiting to reach the head: the log of its container " + status.Name + " says why", rankWaitingForHead}
		case status.Name == build.CertificateContainerName:
			return &cause{"WaitingForCertificate", "waiting for a certificate with its IP", rankStarting}
		default:
			return &cause{reason, "init container " + status.Name + " is running", rankStarting}
		}
	}
	switch {
	case ended(pod):
		return &cause{"Pod" + string(pod.Status.Phase), "it has ended", rankCrashed}
	case running(pod):
		return &cause{"NotReady", "it is running, and its readiness probe does not pass", rankStarting}
	case pod.Spec.NodeName != "":
		return &cause{reason, "its node is pulling images and mounting volumes: if that lasts, see the pod's events", rankStarting}
	}
	return &cause{reason, "waiting for the scheduler", rankStarting}
}

package podstate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

var (
	conditionReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
	// gangRejection matches what scheduler-plugins says of a pod when another pod of its gang does not fit.
	gangRejection = regexp.MustCompile(`optimistic rejection in PostFilter|rejection in Unreserve|at plugin Coscheduling`)
	// ordinaryWaits are the kubelet's reasons for a container that can start.
	ordinaryWaits = []string{"", "ContainerCreating", "PodInitializing", reasons.CrashLoopBackOff}
)

// AsReason guards status against a container runtime whose word the API server would not accept as a reason.
func AsReason(word, fallback string) string {
	if len(word) < 100 && conditionReason.MatchString(word) {
		return word
	}
	return fallback
}

// Diagnose says why a pod is not ready. The cause is empty if it is.
func Diagnose(pod *corev1.Pod) cause.Cause {
	if Ready(pod) {
		return cause.Cause{}
	}
	return WhyNotWorking(pod)
}

// WhyNotWorking is Diagnose for a pod that is known not to work, although its Ready condition may still say so.
func WhyNotWorking(pod *corev1.Pod) cause.Cause {
	if _, lost := NodeLostAt(pod); lost {
		return *NodeLost(pod)
	}
	why := *cause.Leading(
		podFailure(pod),
		firstFailure(pod.Status.InitContainerStatuses, initContainerFailure),
		firstFailure(WorstFirst(pod), containerFailure),
		notScheduled(pod),
		stillStarting(pod),
	)
	why.Message = clip.Text("pod "+pod.Name+": "+why.Message, cause.MaxLength)
	return why
}

// podFailure covers evictions and the like, where the containers' exit codes would mislead.
func podFailure(pod *corev1.Pod) *cause.Cause {
	if !Ended(pod) || pod.Status.Reason == "" {
		return nil
	}
	reason := AsReason(pod.Status.Reason, reasons.PodFailed)
	return cause.New(reason, cmp.Or(pod.Status.Message, pod.Status.Reason)).Ranked(cause.CannotStart)
}

func firstFailure(statuses []corev1.ContainerStatus, failure func(*corev1.ContainerStatus) *cause.Cause) *cause.Cause {
	for i := range statuses {
		if why := failure(&statuses[i]); why != nil {
			return why
		}
	}
	return nil
}

// containerFailure takes any exit for a failure, since Ray's containers are meant to run for good.
func containerFailure(status *corev1.ContainerStatus) *cause.Cause {
	return cmp.Or(cannotStart(status), exited(status, lastExit(status)), keepsExiting(status))
}

func initContainerFailure(status *corev1.ContainerStatus) *cause.Cause {
	exit := lastExit(status)
	if exit != nil && exit.ExitCode == 0 {
		exit = nil
	}
	return cmp.Or(cannotStart(status), exited(status, exit), keepsExiting(status))
}

// lastExit is how a container that is not ready last ended, or nil.
func lastExit(status *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if status.State.Terminated != nil || status.Ready {
		return status.State.Terminated
	}
	return status.LastTerminationState.Terminated
}

func inCrashLoop(status *corev1.ContainerStatus) bool {
	return status.State.Waiting != nil && status.State.Waiting.Reason == reasons.CrashLoopBackOff
}

func cannotStart(status *corev1.ContainerStatus) *cause.Cause {
	waiting := status.State.Waiting
	if waiting == nil || slices.Contains(ordinaryWaits, waiting.Reason) {
		return nil
	}
	reason := AsReason(waiting.Reason, reasons.ContainerCannotStart)
	detail := cmp.Or(waiting.Message, waiting.Reason)
	return cause.Newf(reason, "container %s cannot start: %s", status.Name, detail).Ranked(cause.CannotStart)
}

// exited leaves out a container's own termination message, which can be a piece of its log.
func exited(status *corev1.ContainerStatus, exit *corev1.ContainerStateTerminated) *cause.Cause {
	switch {
	case exit == nil:
		return nil
	case exit.Reason == reasons.OOMKilled:
		const format = "container %s was OOMKilled (exit code %d): raise its memory limit"
		return cause.Newf(exit.Reason, format, status.Name, exit.ExitCode).Ranked(cause.CannotStart)
	case exit.Reason == reasons.StartError || exit.Reason == reasons.ContainerCannotRun:
		return cause.Newf(exit.Reason, "container %s cannot start: %s", status.Name, exit.Message).Ranked(cause.CannotStart)
	case inCrashLoop(status):
		const format = "container %s keeps ending with exit code %d: see its previous log"
		return cause.Newf(reasons.CrashLoopBackOff, format, status.Name, exit.ExitCode).Ranked(cause.Crashed)
	}
	const format = "container %s ended with exit code %d"
	return cause.Newf(reasons.ContainerExited, format, status.Name, exit.ExitCode).Ranked(cause.Crashed)
}

func keepsExiting(status *corev1.ContainerStatus) *cause.Cause {
	if !inCrashLoop(status) {
		return nil
	}
	return cause.Newf(reasons.CrashLoopBackOff, "container %s keeps exiting: see its log", status.Name).Ranked(cause.Crashed)
}

func notScheduled(pod *corev1.Pod) *cause.Cause {
	if len(pod.Spec.SchedulingGates) > 0 {
		var gates []string
		for _, gate := range pod.Spec.SchedulingGates {
			gates = append(gates, gate.Name)
		}
		message := "it is held by the scheduling gate " + strings.Join(gates, ", ")
		return cause.New(reasons.SchedulingGated, message).Ranked(cause.Pending)
	}

	scheduled := Condition(pod, corev1.PodScheduled)
	if scheduled.Status != corev1.ConditionFalse {
		return nil
	}
	reason := AsReason(scheduled.Reason, reasons.Unschedulable)
	if gangRejection.MatchString(scheduled.Message) {
		return cause.New(reason, "it waits for the rest of its gang: "+scheduled.Message).Ranked(cause.HeldByGang)
	}
	return cause.New(reason, scheduled.Message).Ranked(cause.Pending)
}

// stillStarting always has an answer: it is the cause when nothing worse is known.
func stillStarting(pod *corev1.Pod) *cause.Cause {
	if why := initializing(pod); why != nil {
		return why
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed:
		return cause.New(reasons.PodFailed, "it has ended").Ranked(cause.Crashed)
	case pod.Status.Phase == corev1.PodSucceeded:
		return cause.New(reasons.PodSucceeded, "it has ended").Ranked(cause.Crashed)
	case Running(pod):
		return cause.New(reasons.NotReady, "it is running, and its readiness probe does not pass").Ranked(cause.Starting)
	case pod.Spec.NodeName != "":
		const message = "its node is pulling images and mounting volumes: if that lasts, see the pod's events"
		return cause.New(reasons.Starting, message).Ranked(cause.Starting)
	}
	return cause.New(reasons.Starting, "it is waiting for the scheduler").Ranked(cause.Starting)
}

// initializing names the init container that is running, or is nil.
func initializing(pod *corev1.Pod) *cause.Cause {
	if Running(pod) {
		return nil // an init container that still runs is a sidecar
	}
	// Init containers start in turn, so any that run before the last one are sidecars.
	for _, status := range slices.Backward(pod.Status.InitContainerStatuses) {
		if status.State.Running == nil {
			continue
		}
		switch status.Name {
		case desired.WaitContainerName:
			return cause.Newf(reasons.WaitingForHead, "it is waiting to reach the head: the log of its container %s says why", status.Name)
		case desired.CertificateContainerName:
			return cause.New(reasons.WaitingForCertificate, "it is waiting for a certificate with its IP").Ranked(cause.Starting)
		}
		return cause.Newf(reasons.Starting, "init container %s is running", status.Name).Ranked(cause.Starting)
	}
	return nil
}

package doctor

import (
	"context"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

// timeToSettle is how long a pod may wait for a name, or for a ready head, in an ordinary start.
const timeToSettle = 20 * time.Second

var awaitingName = regexp.MustCompile(`^Waiting for .*(DNS record|Name or service not known|name resolution)`)

// diedWithHead is the state of a worker whose crash is no finding of its own.
const diedWithHead = "died with its head"

// podPlace is what a pod's examination needs to know of its owner.
type podPlace struct {
	where string
	// mayConnect is false while it is ordinary for the pod to be waiting for the head.
	mayConnect bool
	// head is nil if the cluster has none, or the pod is no part of a cluster.
	head *corev1.Pod
}

// podNode goes by the pod's status alone.
func podNode(pod *corev1.Pod) *Node {
	node := &Node{
		Kind:   KindPod,
		Name:   pod.Name,
		State:  podstate.Diagnose(pod).Reason,
		Health: Waiting,
	}
	switch {
	case podstate.Terminating(pod):
		node.State = "Terminating"
		node.Health = Off
	case podstate.Ready(pod):
		node.State = "Ready"
		node.Health = Healthy
	case isBroken(node.State):
		node.Health = Broken
	}
	return node
}

// examinePod also reads the pod's log and events.
func (v *visit) examinePod(ctx context.Context, pod *corev1.Pod, place podPlace) *Node {
	node := podNode(pod)
	if node.Health == Healthy || node.Health == Off {
		return node
	}

	container, log := v.unreadyLog(ctx, pod)
	finding := whyTooSmall(pod)
	if finding == nil && node.Health == Broken {
		finding = whyBroken(pod, log)
	} else if finding == nil {
		finding = v.whyStuck(ctx, pod, place, container, log)
	}
	if finding == nil {
		return node
	}
	if diedOfHead(pod, place.head, finding) {
		node.State = diedWithHead
		node.Health = Waiting
		return node
	}

	node.State = finding.Cause
	node.Health = Broken

	// Where DNS is known to be blocked, a pod that cannot connect is only a symptom.
	cannotConnect := finding.Cause == MissingDNSRecord || finding.Cause == HeadUnreachable
	if cannotConnect && v.hasFound(DNSBlocked) {
		return node
	}
	finding.Where = place.where
	v.add(*finding)
	return node
}

// whyBroken explains a pod whose status shows a failure.
func whyBroken(pod *corev1.Pod, log string) *Finding {
	why := podstate.Diagnose(pod)
	finding := &Finding{Cause: causeOf(why.Reason), Problem: why.Message}
	switch finding.Cause {
	case Crash:
		return whyCrashed(pod, why.Message, log)
	case reasons.OOMKilled:
		finding.Log = quote(rayerror.InCrash(log))
		if limit := podstate.MemoryLimit(podstate.RayContainer(pod)); limit != "" {
			finding.Problem += ". Ray's container has " + limit
		}
	}
	return finding
}

// whyStuck explains a pod whose status says only that it is starting. It is nil if the start looks ordinary.
func (v *visit) whyStuck(ctx context.Context, pod *corev1.Pod, place podPlace, container, log string) *Finding {
	if time.Since(pod.CreationTimestamp.Time) < timeToSettle {
		return nil
	}

	lines := lastLines(log)
	// A head tries its Redis for a minute before it ends. Any later line means that it has got through.
	if finding := whyNoRedis(pod, lines[max(len(lines)-1, 0):]); finding != nil {
		return finding
	}
	awaitsName := len(lines) > 0 && awaitingName.MatchString(lines[len(lines)-1])
	switch {
	case place.mayConnect && awaitsName:
		return &Finding{
			Cause:   MissingDNSRecord,
			Problem: "pod " + pod.Name + " is waiting for a name that cluster DNS does not resolve",
			Log:     lines[len(lines)-1:],
		}
	case place.mayConnect && container == desired.WaitContainerName:
		return &Finding{
			Cause:   HeadUnreachable,
			Problem: "the head is ready, but pod " + pod.Name + " cannot reach it",
			Log:     lines,
		}
	}
	return v.kubeletFailure(ctx, pod)
}

// kubeletFailure finds the last event that says why a pod is still being created, or is nil.
func (v *visit) kubeletFailure(ctx context.Context, pod *corev1.Pod) *Finding {
	if pod.Status.Phase != corev1.PodPending || pod.Status.PodIP != "" {
		return nil
	}

	var events corev1.EventList
	v.list(ctx, "events", &events, client.MatchingFields{
		"involvedObject.uid": string(pod.UID),
		"type":               corev1.EventTypeWarning,
	})

	var finding *Finding
	for _, event := range events.Items {
		if strings.HasPrefix(event.Reason, "Failed") && event.Reason != "FailedScheduling" {
			finding = &Finding{Cause: plain(event.Reason), Problem: "pod " + pod.Name + ": " + event.Message}
		}
	}
	return finding
}

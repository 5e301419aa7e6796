package historydraft

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	maxPods = 1000
	// RoleSubmitter is the role of a pod that is neither a head nor a worker.
	RoleSubmitter = "submitter"
)

// NotePod takes in a pod's latest state, and gives the deaths that the record did not have.
func (d *Draft) NotePod(pod *corev1.Pod, now time.Time) []NewDeath {
	seen := d.describePod(pod)
	at := slices.IndexFunc(d.Pods, func(known history.Pod) bool { return known.UID == pod.UID })
	if at >= 0 {
		seen = d.Pods[at]
	}

	seen.Node = pod.Spec.NodeName
	seen.IP = cmp.Or(pod.Status.PodIP, seen.IP)
	if seen.Ready.IsZero() && podstate.Ready(pod) {
		seen.Ready = timeOr(new(podstate.Condition(pod, corev1.PodReady).LastTransitionTime), now)
	}
	if seen.End.IsZero() && podstate.Ended(pod) {
		seen.End = now.UTC()
	}
	noteTrouble(&seen, pod)
	deaths := noteDeaths(&seen, pod)

	if at >= 0 {
		d.Pods[at] = seen
		return deaths
	}
	if !d.makeRoomFor(seen) {
		return nil
	}
	d.Pods = append(d.Pods, seen)
	return deaths
}

// NoteOnlyPods ends every pod but those that are present.
func (d *Draft) NoteOnlyPods(present map[types.UID]string, now time.Time) {
	for i := range d.Pods {
		pod := &d.Pods[i]
		if _, isPresent := present[pod.UID]; !isPresent && pod.End.IsZero() {
			pod.End = now.UTC()
		}
	}
}

func (d *Draft) describePod(pod *corev1.Pod) history.Pod {
	described := history.Pod{
		Name:    pod.Name,
		UID:     pod.UID,
		Role:    cmp.Or(podstate.NodeType(pod), RoleSubmitter),
		Group:   podstate.Group(pod),
		Created: pod.CreationTimestamp.UTC(),
		Attempt: d.AttemptCount,
	}
	cluster := pod.Labels[rayv1.LabelCluster]
	for _, attempt := range slices.Backward(d.Attempts) {
		if attempt.Cluster == cluster {
			described.Attempt = attempt.Number
			break
		}
	}
	return described
}

// noteTrouble keeps what was wrong with a pod when it was told to go, since its end then says nothing.
func noteTrouble(seen *history.Pod, pod *corev1.Pod) {
	if disruption := podstate.Disruption(pod); disruption != nil {
		// The removal of a lost node's pods is not news.
		if seen.Reason != reasons.NodeLost {
			seen.Reason = disruption.Reason
			seen.Message = oneLine(disruption.Message)
		}
		return
	}
	if podstate.Terminating(pod) {
		return
	}

	why := podstate.Diagnose(pod)
	didItsWork := seen.Role == RoleSubmitter && pod.Status.Phase == corev1.PodSucceeded
	switch {
	case podstate.Ready(pod) || didItsWork:
		seen.Reason = ""
		seen.Message = ""
	case reasons.ClassOf(why.Reason) == reasons.ClassBroken:
		seen.Reason = why.Reason
		seen.Message = oneLine(why.Message)
	}
}

// makeRoomFor drops the pod that tells the least, if that tells less than a new one.
func (d *Draft) makeRoomFor(pod history.Pod) bool {
	if len(d.Pods) < maxPods {
		return true
	}
	d.SetCut("pods", "Only 1,000 pods are kept. Workers that had nothing wrong were the first to be left out.")

	least := 0
	for i := range d.Pods {
		if worth(&d.Pods[i]) < worth(&d.Pods[least]) {
			least = i
		}
	}
	// Among equals a newer pod wins only against one that has ended, or two that run would keep swapping.
	rival := &d.Pods[least]
	wins := worth(&pod) > worth(rival) || (worth(&pod) == worth(rival) && !rival.End.IsZero())
	if wins {
		d.Pods = slices.Delete(d.Pods, least, least+1)
	}
	return wins
}

func worth(pod *history.Pod) int {
	switch {
	case pod.Role != rayv1.NodeTypeWorker || len(pod.Deaths) > 0:
		return 3
	case pod.Reason != "":
		return 2
	case pod.End.IsZero():
		return 1
	}
	return 0
}

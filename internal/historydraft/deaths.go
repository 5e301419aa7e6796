package historydraft

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// deathsPerPod is the first, and the latest few.
	deathsPerPod = 5
	// Of the deaths with last lines, the first few keep them, and the latest.
	firstWithLines = 10
	maxWithLines   = 50

	linesKept     = 30
	maxLineLength = 400
)

// NewDeath says whose last lines are to be read.
type NewDeath struct {
	Pod       types.UID
	Container string
	Time      time.Time
	// Restarted tells that the lines are in the container's previous log.
	Restarted bool
}

func noteDeaths(seen *history.Pod, pod *corev1.Pod) []NewDeath {
	var found []NewDeath
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		if exit == nil || !isDeath(pod, status.Name, exit) {
			continue
		}
		death := history.Death{
			Container: status.Name,
			Time:      timeOr(&exit.FinishedAt, seen.Created),
			Reason:    podstate.AsReason(exit.Reason, reasons.ContainerExited),
			ExitCode:  exit.ExitCode,
		}
		isKnown := func(known history.Death) bool {
			return known.Container == death.Container && !known.Time.Before(death.Time)
		}
		if slices.ContainsFunc(seen.Deaths, isKnown) {
			continue
		}

		if len(seen.Deaths) == deathsPerPod {
			seen.Deaths = slices.Delete(seen.Deaths, 1, 2)
		}
		seen.Deaths = append(seen.Deaths, death)
		restarted := status.State.Terminated == nil
		found = append(found, NewDeath{Pod: pod.UID, Container: status.Name, Time: death.Time, Restarted: restarted})
	}
	return found
}

// isDeath leaves out a container that has done its work, and one that was told to stop.
func isDeath(pod *corev1.Pod, container string, exit *corev1.ContainerStateTerminated) bool {
	if exit.Reason == reasons.OOMKilled {
		return true
	}
	runsRay := podstate.NodeType(pod) != "" && container == podstate.RayContainer(pod).Name
	if exit.ExitCode == 0 && !runsRay {
		return false
	}
	if !podstate.Terminating(pod) {
		return true
	}

	grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
	if grace == 0 {
		return false // the kubelet's last deletion moves the time, which then no longer tells when the pod was told to stop
	}
	toldToStop := pod.DeletionTimestamp.Add(-grace)
	return !exit.FinishedAt.IsZero() && exit.FinishedAt.Time.Before(toldToStop)
}

// NoteLastLines takes in the end of a dead container's log, whose secret values have been masked.
func (d *Draft) NoteLastLines(of NewDeath, log string) {
	lines := rayerror.Lines(log)
	lines = slices.Clone(lines[max(len(lines)-linesKept, 0):])
	for i, line := range lines {
		lines[i] = clip.Text(line, maxLineLength)
	}

	var withLines []*history.Death
	for _, pod := range d.Pods {
		for i := range pod.Deaths {
			death := &pod.Deaths[i]
			if pod.UID == of.Pod && death.Container == of.Container && death.Time.Equal(of.Time) {
				death.LastLines = lines
			}
			if len(death.LastLines) > 0 {
				withLines = append(withLines, death)
			}
		}
	}

	if len(withLines) > maxWithLines {
		slices.SortStableFunc(withLines, func(a, b *history.Death) int { return a.Time.Compare(b.Time) })
		withLines[firstWithLines].LastLines = nil
		d.SetCut("last lines", "Last lines are kept for the first 10 dead containers, and for the latest 40.")
	}
}

func describe(pod string, death history.Death) string {
	return fmt.Sprintf("pod %s: container %s ended with exit code %d (%s)", pod, death.Container, death.ExitCode, death.Reason)
}

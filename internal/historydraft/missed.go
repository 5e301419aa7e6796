package historydraft

import (
	"fmt"
	"slices"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
)

// NoteMissedPulls says of the latest attempt that ended unseen how much of it Ray has told.
func (d *Draft) NoteMissedPulls() {
	const what = "Ray's side"
	d.ClearCut(what)
	for _, attempt := range d.Attempts {
		switch {
		case attempt.End.IsZero():
		case attempt.Ray == nil && d.hasRun(attempt):
			const format = "Attempt %d has no logs or tasks. The recorder was not running then or could not reach the head, " +
				"or an earlier record has expired."
			d.SetCut(what, fmt.Sprintf(format, attempt.Number))
		case attempt.Ray != nil && d.stopsShort(attempt):
			const format = "The logs and tasks of attempt %d stop at the last pull, %s before its end."
			d.SetCut(what, fmt.Sprintf(format, attempt.Number, attempt.End.Sub(attempt.Ray.Pulled).Round(time.Second)))
		}
	}
}

func (d *Draft) hasRun(attempt history.Attempt) bool {
	isReadyHead := func(pod history.Pod) bool {
		return pod.Attempt == attempt.Number && pod.Role == rayv1.NodeTypeHead && !pod.Ready.IsZero()
	}
	return attempt.ExitCode != nil || slices.ContainsFunc(d.Pods, isReadyHead)
}

// stopsShort allows for clocks that differ, and for a cluster that is suspended some time after its last snapshot.
func (d *Draft) stopsShort(attempt history.Attempt) bool {
	slack := time.Second
	if attempt.Outcome == history.Suspended && d.Kind == rayv1.KindRayCluster {
		slack = lastsnapshot.Patience
	}
	return attempt.Ray.Pulled.Add(slack).Before(attempt.End)
}

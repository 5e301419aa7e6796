package historydraft

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
)

const maxEvents = 500

// EventOf keeps what a record shows of an event.
func EventOf(event *corev1.Event) history.Event {
	described := history.Event{
		UID:     event.UID,
		Time:    timeOr(&event.LastTimestamp, cmp.Or(event.EventTime.Time, event.CreationTimestamp.Time)),
		Type:    clip.Text(event.Type, maxLineLength),
		Reason:  clip.Text(event.Reason, maxLineLength),
		Kind:    event.InvolvedObject.Kind,
		Name:    clip.Text(event.InvolvedObject.Name, maxLineLength),
		Message: oneLine(event.Message),
		Count:   event.Count,
	}
	if event.Series != nil {
		described.Time = event.Series.LastObservedTime.UTC()
		described.Count = event.Series.Count
	}
	return described
}

// NoteEvent keeps the events in the order of their times. A repeat takes the place of the event that it repeats.
func (d *Draft) NoteEvent(event history.Event) {
	at := slices.IndexFunc(d.Events, func(known history.Event) bool { return known.UID == event.UID })
	if at >= 0 && d.Events[at].Count >= event.Count {
		return
	}
	if at >= 0 {
		d.Events = slices.Delete(d.Events, at, at+1)
	}

	place := slices.IndexFunc(d.Events, func(known history.Event) bool { return known.Time.After(event.Time) })
	if place < 0 {
		place = len(d.Events)
	}
	d.Events = slices.Insert(d.Events, place, event)

	if len(d.Events) > maxEvents {
		isRoutine := func(known history.Event) bool { return known.Type == corev1.EventTypeNormal }
		oldest := max(slices.IndexFunc(d.Events, isRoutine), 0)
		d.Events = slices.Delete(d.Events, oldest, oldest+1)
		d.SetCut("events", "Only 500 events are kept. The oldest that were not warnings were the first to be left out.")
	}
}

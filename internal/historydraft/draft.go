// Package historydraft works out a run's record from what Kubernetes shows of it. It is pure: it holds no client, and
// is told the time. Noting the same thing twice changes nothing, so a recorder can go on from a stored record.
package historydraft

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/usage"
)

// What one record keeps at most.
const (
	maxAttempts   = 100
	maxClusters   = 10
	maxMessage    = 1000
	maxEntrypoint = 2000
)

// Draft is a record that is being written.
type Draft struct {
	history.Record
	// Dropped has the numbers of the attempts that were taken out, whose files the caller should delete.
	Dropped []int
}

// New begins the record of a RayJob or a RayCluster.
func New(kind string, object metav1.Object) *Draft {
	summary := history.Summary{
		Key:     history.Key{Namespace: object.GetNamespace(), ID: history.IDOf(object.GetName(), object.GetUID())},
		Kind:    kind,
		Name:    object.GetName(),
		UID:     object.GetUID(),
		Outcome: history.Running,
		Start:   object.GetCreationTimestamp().UTC(),
	}
	return &Draft{Record: history.Record{
		Summary:  summary,
		Attempts: []history.Attempt{},
		Pods:     []history.Pod{},
		Events:   []history.Event{},
		Usage:    []history.Sample{},
	}}
}

func (d *Draft) noteOrigin(object metav1.Object) {
	d.Owner = clip.Text(owner.Of(object), maxMessage)
	for _, kind := range []string{rayv1.KindRayCronJob, rayv1.KindRayService} {
		if parent := usage.Parent(object, kind); parent != nil {
			d.Parent = &history.Parent{Kind: kind, Name: parent.Name}
		}
	}
}

// Attempt is nil if the record has none of that number. It is valid until the next one is added.
func (d *Draft) Attempt(number int) *history.Attempt {
	at := slices.IndexFunc(d.Attempts, func(attempt history.Attempt) bool { return attempt.Number == number })
	if at < 0 {
		return nil
	}
	return &d.Attempts[at]
}

// Latest is nil if there has been no attempt.
func (d *Draft) Latest() *history.Attempt {
	if len(d.Attempts) == 0 {
		return nil
	}
	return &d.Attempts[len(d.Attempts)-1]
}

func (d *Draft) addAttempt(number int, cluster string, start time.Time) *history.Attempt {
	if len(d.Attempts) == maxAttempts {
		d.Dropped = append(d.Dropped, d.Attempts[0].Number)
		d.Attempts = slices.Delete(d.Attempts, 0, 1)
		d.SetCut("attempts", "Only the latest 100 attempts are kept.")
	}
	attempt := history.Attempt{Number: number, Cluster: cluster, Outcome: history.Running, Start: start.UTC()}
	d.Attempts = append(d.Attempts, attempt)
	d.AttemptCount = number
	d.Diagnosis = nil

	if cluster != "" && !slices.Contains(d.Clusters, cluster) {
		d.Clusters = append(d.Clusters, cluster)
		d.Clusters = d.Clusters[max(len(d.Clusters)-maxClusters, 0):]
	}
	return d.Latest()
}

// SetCut says what the record lacks, in place of what was said of the same part before.
func (d *Draft) SetCut(what, why string) {
	at := slices.IndexFunc(d.Cuts, func(cut history.Cut) bool { return cut.What == what })
	if at < 0 {
		d.Cuts = append(d.Cuts, history.Cut{What: what, Why: why})
		return
	}
	d.Cuts[at].Why = why
}

// ClearCut is for a part that is no longer missing.
func (d *Draft) ClearCut(what string) {
	d.Cuts = slices.DeleteFunc(d.Cuts, func(cut history.Cut) bool { return cut.What == what })
}

// NoteMissedEnd is for an object that went while no recorder ran. How it ended is not known, unless it had ended.
func (d *Draft) NoteMissedEnd(now time.Time) {
	d.NoteDeleted(now)
	if !d.End.IsZero() {
		return
	}
	d.End = d.Updated
	if d.Outcome == history.Suspended {
		return
	}

	d.Outcome = history.Unknown
	d.SetCut("end", "It was deleted while the recorder was not running, so the record stops short of its end.")
	if attempt := d.Latest(); attempt != nil && attempt.End.IsZero() {
		attempt.Outcome = history.Unknown
		attempt.End = d.End
	}
}

// NoteDeleted keeps the first time that it is given.
func (d *Draft) NoteDeleted(now time.Time) {
	if d.Deleted.IsZero() {
		d.Deleted = now.UTC()
	}
}

// oneLine makes a message fit for a list.
func oneLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(rayerror.WithoutEnvVars(rayerror.Plain(message))), "\n")
	return clip.Text(line, maxMessage)
}

func timeOr(stamp *metav1.Time, fallback time.Time) time.Time {
	if stamp.IsZero() {
		return fallback.UTC()
	}
	return stamp.UTC()
}

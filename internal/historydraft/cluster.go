package historydraft

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
)

// NoteCluster takes in the latest state of a RayCluster that has a record of its own. One that is gone is given as it
// was last seen, with a deletion time.
func (d *Draft) NoteCluster(cluster *rayv1.RayCluster, now time.Time) {
	d.noteOrigin(cluster)
	isDeleted := cluster.DeletionTimestamp != nil
	isOff := doctor.IsOff(&cluster.Status)

	attempt := d.Latest()
	switch {
	case attempt == nil && !isOff:
		attempt = d.addAttempt(1, cluster.Name, d.Start)
	case attempt != nil && !attempt.End.IsZero() && !isOff && !isDeleted:
		attempt = d.addAttempt(d.AttemptCount+1, cluster.Name, now)
	}
	if attempt != nil && attempt.End.IsZero() {
		noteLife(attempt, cluster, now)
	}

	d.Outcome = history.Suspended
	if attempt != nil {
		d.Outcome = attempt.Outcome
		d.Cause = attempt.Cause
		d.Message = attempt.Message
	}
	if isDeleted {
		d.End = cluster.DeletionTimestamp.UTC()
		if d.Outcome == history.Suspended {
			d.Outcome = history.Ended
		}
	}
}

// noteLife leaves an attempt that ends with the cause that it had until then.
func noteLife(attempt *history.Attempt, cluster *rayv1.RayCluster, now time.Time) {
	if doctor.IsOff(&cluster.Status) {
		attempt.Outcome = history.Suspended
		attempt.End = now.UTC()
		return
	}
	if cluster.DeletionTimestamp == nil || attempt.Cause == "" {
		blameCondition(attempt, cluster.Status.Conditions, rayv1.ConditionReady)
	}
	if cluster.DeletionTimestamp == nil {
		return
	}

	attempt.End = cluster.DeletionTimestamp.UTC()
	attempt.Outcome = history.Ended
	if attempt.Cause != "" {
		attempt.Outcome = history.Failed
	}
}

// NoteNewSession begins a cluster's next attempt, because its head has started afresh.
func (d *Draft) NoteNewSession(now time.Time) {
	old := d.Latest()
	lastSeen := old.Start
	if old.Ray != nil {
		lastSeen = old.Ray.Pulled
	}
	old.Outcome = history.Ended
	old.End = lastSeen
	old.Cause = ""
	old.Message = "The head was replaced."
	for i := range d.Pods {
		if pod := &d.Pods[i]; pod.Attempt == old.Number && pod.Role == rayv1.NodeTypeHead {
			blameHead(old, pod, lastSeen)
		}
	}

	next := d.addAttempt(old.Number+1, old.Cluster, old.End)
	for i := range d.Pods {
		if pod := &d.Pods[i]; pod.End.IsZero() && !pod.Created.Before(lastSeen.Truncate(time.Second)) {
			pod.Attempt = next.Number
		}
	}
	if next.Start.After(now) {
		next.Start = now.UTC()
	}
}

// blameHead looks for what has befallen a head since it last answered.
func blameHead(attempt *history.Attempt, head *history.Pod, lastSeen time.Time) {
	lastSeen = lastSeen.Truncate(time.Second)
	if head.Reason != "" && !head.Ready.IsZero() {
		attempt.Outcome = history.Failed
		attempt.Cause = head.Reason
		attempt.Message = head.Message
	}
	if head.End.After(attempt.End) {
		attempt.End = head.End
	}
	for _, death := range head.Deaths {
		if !death.Time.Before(lastSeen) {
			attempt.Outcome = history.Failed
			attempt.Cause = death.Reason
			attempt.Message = describe(head.Name, death)
			attempt.End = death.Time
			return
		}
	}
}

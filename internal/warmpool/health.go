package warmpool

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// recoveryPatience is how long a cluster that was ready may take to be so again, as after losing a worker.
	recoveryPatience = time.Minute
	// shortestLife keeps a template whose every cluster is bad from making them as fast as it can. A job may take a
	// cluster for that long whatever stops it from starting, and then says why, as it would of its own.
	shortestLife = time.Minute
	// startPatience is the age at which a cluster that cannot start is tried anew.
	startPatience = 10 * time.Minute
)

type health int

const (
	ready health = iota
	starting
	ailing
	unfit
)

// finding is the health of an idle cluster.
type finding struct {
	health health
	why    string
	// lasts is until when the finding holds if nothing happens.
	lasts alarm.Alarm
}

// examine judges an idle cluster that was made from the present template.
func examine(cluster *rayv1.RayCluster, now time.Time) finding {
	found := examineReadiness(cluster, now)
	ageing := halfLife(cluster)
	if ageing.IsZero() || found.lasts.Await(ageing, now) {
		return found
	}
	return finding{health: unfit, why: "half of its certificate's life has passed"}
}

func examineReadiness(cluster *rayv1.RayCluster, now time.Time) finding {
	condition := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionReady)
	switch {
	case condition == nil || isQueued(cluster):
		return finding{health: starting}
	case cluster.Status.State != rayv1.ClusterReady:
		return examineStart(cluster, condition, now)
	case lostHeadSinceReady(cluster):
		return finding{health: unfit, why: "it has lost its head"}
	case condition.Status == metav1.ConditionTrue:
		return finding{health: ready}
	}

	found := finding{health: ailing, why: "it is no longer ready: " + condition.Message}
	if !found.lasts.Await(condition.LastTransitionTime.Add(recoveryPatience), now) {
		found.health = unfit
	}
	return found
}

// examineStart judges a cluster that has not been ready yet.
func examineStart(cluster *rayv1.RayCluster, condition *metav1.Condition, now time.Time) finding {
	found := finding{health: starting}
	began := startOf(cluster)
	if !cannotStart(condition.Reason) || found.lasts.Await(began.Add(shortestLife), now) {
		return found
	}

	found.health = ailing
	found.why = "it cannot start: " + condition.Message
	if !found.lasts.Await(began.Add(startPatience), now) {
		found.health = unfit
	}
	return found
}

// isQueued reports whether a cluster is suspended. A pool's template cannot ask for that, so Kueue holds it.
func isQueued(cluster *rayv1.RayCluster) bool { return ptr.Deref(cluster.Spec.Suspend, false) }

// startOf is when a cluster was created, or resumed.
func startOf(cluster *rayv1.RayCluster) time.Time {
	if resumed := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionSuspended); resumed != nil {
		return resumed.LastTransitionTime.Time
	}
	return cluster.CreationTimestamp.Time
}

// cannotStart is false for a cluster that waits for room. Another would wait too, and from further back.
func cannotStart(reason string) bool {
	switch reason {
	case reasons.Unschedulable, reasons.SchedulingGated, reasons.QuotaExceeded:
		return false
	}
	return reasons.ClassOf(reason) == reasons.ClassBroken
}

// lostHeadSinceReady is true even once a new head is ready, because the workers may still look for the old one.
func lostHeadSinceReady(cluster *rayv1.RayCluster) bool {
	head := &cluster.Status.Head
	readyAt := cluster.Status.StateTransitionTimes[rayv1.ClusterReady].Time
	failed := head.LastFailure != nil && head.LastFailure.Time.After(readyAt)
	disrupted := head.LastDisruption != nil && head.LastDisruption.Time.After(readyAt)
	// A head that was deleted leaves only this trace, as does one whose failure a crash kept from being stored.
	headReady := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionHeadPodReady)
	interrupted := headReady != nil && headReady.LastTransitionTime.After(readyAt)
	return head.Lost || failed || disrupted || interrupted
}

// halfLife is when half of the time has passed that the cluster's certificates had at its start. Ray loads them only
// once, so the other half is the least that a job gets. It is zero without TLS.
func halfLife(cluster *rayv1.RayCluster) time.Time {
	tls := cluster.Status.TLS
	if tls == nil || tls.CertificateExpiry == nil {
		return time.Time{}
	}
	born := cluster.CreationTimestamp.Time
	return born.Add(max(tls.CertificateExpiry.Sub(born)/2, shortestLife))
}

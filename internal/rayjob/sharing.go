package rayjob

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A shared cluster may have thousands of jobs, and its workers come and go all the time. Such a change wakes only the
// jobs that it concerns, and the others' copies of the cluster's status catch up with their next write.

// sameEssentials compares the part of a cluster's status that every job's copy keeps current. Kueue reads the state,
// and tools find the dashboard by the rest.
func sameEssentials(a, b *rayv1.RayClusterStatus) bool {
	sameWayIn := a.DashboardURL == b.DashboardURL && equality.Semantic.DeepEqual(a.Endpoints, b.Endpoints)
	return a.State == b.State && sameWayIn && equality.Semantic.DeepEqual(a.Head, b.Head)
}

// sameOwnDemands reports whether a job has the same demands under another status of its cluster.
func sameOwnDemands(job *rayv1.RayJob, a, b *rayv1.RayClusterStatus) bool {
	under := func(cluster *rayv1.RayClusterStatus) []rayv1.DemandStatus {
		status := job.Status
		status.RayClusterStatus.Demands = cluster.Demands
		return demand.OfJob(&job.Spec, &status)
	}
	return equality.Semantic.DeepEqual(under(a), under(b))
}

// copyCanWait reports whether a planned status differs from the stored one only in details of a shared cluster.
func copyCanWait(job *rayv1.RayJob, planned *rayv1.RayJobStatus) bool {
	if !rayspec.SharesCluster(&job.Spec) {
		return false
	}
	stored := &job.Status.RayClusterStatus
	if !sameEssentials(stored, &planned.RayClusterStatus) || !sameOwnDemands(job, stored, &planned.RayClusterStatus) {
		return false
	}
	rest := *planned
	rest.RayClusterStatus = *stored
	return equality.Semantic.DeepEqual(&job.Status, &rest)
}

// sharedDetails is what a job repeats of why its shared cluster is not ready. An ordinary wait is told in counts of
// pods, which would have every waiting job rewritten for every pod.
func sharedDetails(ready *metav1.Condition) string {
	if reasons.ClassOf(ready.Reason) == reasons.ClassWaiting {
		return "its own status says how far it has come"
	}
	return ready.Message
}

// clusterChange is an update of a cluster, as its jobs see it.
type clusterChange struct {
	before, after *rayv1.RayCluster
	// essential changes concern every job.
	essential bool
	// readiness tells that a job which waits for the cluster would now give another cause.
	readiness bool
	demands   bool
}

func changeOf(before, after *rayv1.RayCluster) clusterChange {
	sameOwners := equality.Semantic.DeepEqual(before.OwnerReferences, after.OwnerReferences)
	sameLife := before.UID == after.UID && before.DeletionTimestamp.Equal(after.DeletionTimestamp) && sameOwners
	return clusterChange{
		before:    before,
		after:     after,
		essential: !sameLife || !sameEssentials(&before.Status, &after.Status) || !sameButForWorkers(before.Spec, after.Spec),
		readiness: readinessOf(before) != readinessOf(after),
		demands:   !equality.Semantic.DeepEqual(before.Status.Demands, after.Status.Demands),
	}
}

func sameButForWorkers(a, b rayv1.RayClusterSpec) bool {
	a.WorkerGroupSpecs = nil
	b.WorkerGroupSpecs = nil
	return equality.Semantic.DeepEqual(&a, &b)
}

func readinessOf(cluster *rayv1.RayCluster) metav1.Condition {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionReady)
	if ready == nil {
		return metav1.Condition{}
	}
	return metav1.Condition{Status: ready.Status, Reason: ready.Reason, Message: sharedDetails(ready)}
}

func (c clusterChange) concerns(job *rayv1.RayJob) bool {
	status := &job.Status
	switch {
	case c.essential || !rayspec.SharesCluster(&job.Spec) || status.SavingResult:
		return true
	case finished(status):
		return false
	case status.JobStatus == rayv1.RayJobFailed:
		return true // the fate of the workers decides whose failure it was
	case status.JobDeploymentStatus != rayv1.JobRunning || status.JobStatusCheckFailureStartTime != nil:
		return c.readiness || c.changesDemandsOf(job)
	default:
		return c.changesDemandsOf(job)
	}
}

func (c clusterChange) changesDemandsOf(job *rayv1.RayJob) bool {
	return c.demands && !sameOwnDemands(job, &c.before.Status, &c.after.Status)
}

// clusterEvents wakes all the jobs of a cluster that comes or goes, and those that an update concerns.
func (r *reconciler) clusterEvents() handler.EventHandler {
	wakeAll := handler.EnqueueRequestsFromMapFunc(r.jobsOnCluster)
	return handler.Funcs{CreateFunc: wakeAll.Create, DeleteFunc: wakeAll.Delete, UpdateFunc: r.wakeConcerned}
}

func (r *reconciler) wakeConcerned(ctx context.Context, e event.UpdateEvent, q queue) {
	jobs := r.cachedJobsOn(ctx, e.ObjectNew.GetNamespace(), e.ObjectNew.GetName())
	if len(jobs) == 0 {
		return
	}
	change := changeOf(e.ObjectOld.(*rayv1.RayCluster), e.ObjectNew.(*rayv1.RayCluster))
	for i := range jobs {
		if change.concerns(&jobs[i]) {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&jobs[i])})
		}
	}
}

package warmpool

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Waits reports whether a job's status has it waiting for a pool's cluster.
func Waits(job *rayv1.RayJob) bool {
	status := &job.Status
	hasNone := status.Pool != nil && status.RayClusterName == ""
	return hasNone && status.JobDeploymentStatus == rayv1.JobInitializing && canTake(job)
}

// canTake is false for a job that would hold up those behind it: one that is being deleted, cannot be read, or has
// been refused its finalizer.
func canTake(job *rayv1.RayJob) bool {
	if job.DeletionTimestamp != nil || job.DecodeError != "" {
		return false
	}
	delay := meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionComplete)
	heldUp := delay != nil && reasons.IsHoldUp(delay.Reason)
	return !heldUp || slices.Contains(job.Finalizers, rayv1.FinalizerRayJob)
}

// Queue has the jobs that wait, in the order in which they are served.
type Queue []*rayv1.RayJob

// QueueOf lines up a pool's jobs by their age, so that a retry does not go to the back. A job that has taken a
// cluster is left out, even if its status does not say so yet.
func QueueOf(jobs []*rayv1.RayJob, taken []*rayv1.RayCluster) Queue {
	served := sets.New[types.UID]()
	for _, cluster := range taken {
		served.Insert(metav1.GetControllerOfNoCopy(cluster).UID)
	}

	var queue Queue
	for _, job := range jobs {
		if Waits(job) && !served.Has(job.UID) {
			queue = append(queue, job)
		}
	}
	slices.SortFunc(queue, byTurn)
	return queue
}

// byTurn needs queuedTime because creationTimestamp has whole seconds.
func byTurn(a, b *rayv1.RayJob) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		a.Status.Pool.QueuedTime.Compare(b.Status.Pool.QueuedTime.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

// Assign gives the first jobs a cluster each, by the job's name. A job keeps the choice that it has stored, unless
// an earlier one has made the same. This only spares them a race: the lock on the cluster settles one.
func (q Queue) Assign(offers []*rayv1.RayCluster) map[string]string {
	served := q[:min(len(q), len(offers))]
	free := sets.New[string]()
	for _, cluster := range offers {
		free.Insert(cluster.Name)
	}

	assigned := map[string]string{}
	for _, job := range served {
		if choice := job.Status.Pool.Choice; free.Has(choice) {
			assigned[job.Name] = choice
			free.Delete(choice)
		}
	}

	left := slices.DeleteFunc(slices.Clone(offers), func(cluster *rayv1.RayCluster) bool { return !free.Has(cluster.Name) })
	for _, job := range served {
		if assigned[job.Name] == "" {
			assigned[job.Name] = left[0].Name
			left = left[1:]
		}
	}
	return assigned
}

// Ahead is the number of jobs before one. It is -1 for a job that is not in the queue.
func (q Queue) Ahead(name string) int {
	return slices.IndexFunc(q, func(job *rayv1.RayJob) bool { return job.Name == name })
}

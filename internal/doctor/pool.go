package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// idleExamined bounds the clusters of a pool whose pods are read. They have one template, and tend to fail alike.
const idleExamined = 3

// waitsForPool reports whether a job needs a cluster, and has not taken one yet.
func waitsForPool(job *rayv1.RayJob) bool {
	status := &job.Status
	return rayspec.UsesPool(&job.Spec) && status.JobDeploymentStatus == rayv1.JobInitializing && status.RayClusterName == ""
}

// addAwaitedPool examines the pool that a job waits for. If that cannot be read, the job's own status has to do.
func (v *visit) addAwaitedPool(ctx context.Context, node *Node, job *rayv1.RayJob) {
	name := rayspec.PoolOf(&job.Spec)
	where := kindAndName(job)
	pool := &poolv1.RayClusterPool{}
	err := v.get(ctx, name, pool)

	switch {
	case meta.IsNoMatchError(err):
		v.addReason(where, reasons.PoolNotFound, "The CRD of RayClusterPool is not installed, so there is no pool "+name+".")
		return
	case apierrors.IsNotFound(err):
		v.addReason(where, reasons.PoolNotFound, "There is no RayClusterPool "+name+" in this namespace.")
		return
	case err != nil:
		v.markUnchecked("the pool")
	default:
		node.Children = append(node.Children, v.examinePool(ctx, pool))
	}

	awaited := condition(job.Status.Conditions, rayv1.ConditionComplete)
	if awaited.Reason == reasons.PoolFull && !v.hasFound(reasons.PoolFull) {
		holders := v.holdersOf(ctx, v.clustersOfPool(ctx, name))
		v.addReason(where, reasons.PoolFull, awaited.Message+"\n"+describeHolders(holders))
	}
}

func (v *visit) examinePool(ctx context.Context, pool *poolv1.RayClusterPool) *Node {
	ready := condition(pool.Status.Conditions, rayv1.ConditionReady)
	node := &Node{
		Kind:   poolv1.KindRayClusterPool,
		Name:   pool.Name,
		State:  cmp.Or(ready.Reason, reasons.New) + ", " + describeCounts(&pool.Status),
		Health: Waiting,
	}

	before := len(v.Findings)
	where := kindAndName(pool)
	if ready.Reason == reasons.InvalidRayClusterPoolSpec {
		v.addReason(where, ready.Reason, ready.Message)
	}
	clusters := v.clustersOfPool(ctx, pool.Name)
	v.addIdleClusters(ctx, node, pool, clusters)
	// The pool's own summary is reported only where nothing more exact was found.
	if !v.foundSince(before) && isBroken(ready.Reason) {
		v.addReason(where, ready.Reason, ready.Message)
	}

	switch {
	case v.foundSince(before):
		node.Health = Broken
	case reasons.ClassOf(ready.Reason) == reasons.ClassOK:
		node.Health = Healthy
	}

	holders := v.holdersOf(ctx, clusters)
	for _, holder := range holders {
		node.Children = append(node.Children, holder.node())
	}
	if isFull(pool) {
		const format = "The pool is at its maximum of %s, with %s waiting.\n%s"
		most := plural.Count(*pool.Spec.MaxClusters, "cluster")
		waiting := plural.Count(pool.Status.WaitingJobs, "job")
		v.addReason(where, reasons.PoolFull, fmt.Sprintf(format, most, waiting, describeHolders(holders)))
	}
	return node
}

func describeCounts(status *poolv1.RayClusterPoolStatus) string {
	counts := fmt.Sprintf("%d ready, %d starting, %d taken", status.Ready, status.Starting, status.Taken)
	if status.WaitingJobs > 0 {
		counts += ", " + plural.Count(status.WaitingJobs, "job") + " waiting"
	}
	return counts
}

// isFull reports whether some job can have no cluster until another job gives one up.
func isFull(pool *poolv1.RayClusterPool) bool {
	most := pool.Spec.MaxClusters
	status := &pool.Status
	return most != nil && status.WaitingJobs > 0 && status.Taken+status.WaitingJobs > *most
}

// clustersOfPool lists them by name, whether or not a job has taken them.
func (v *visit) clustersOfPool(ctx context.Context, name string) []rayv1.RayCluster {
	var clusters rayv1.RayClusterList
	v.list(ctx, "clusters", &clusters, client.MatchingLabels{rayv1.LabelPool: name})
	slices.SortFunc(clusters.Items, func(a, b rayv1.RayCluster) int { return strings.Compare(a.Name, b.Name) })
	return clusters.Items
}

// addIdleClusters draws the clusters that no job has, and looks into the worst of them until one shows a cause.
func (v *visit) addIdleClusters(ctx context.Context, node *Node, pool *poolv1.RayClusterPool, clusters []rayv1.RayCluster) {
	idle := slices.DeleteFunc(slices.Clone(clusters), func(cluster rayv1.RayCluster) bool {
		return !metav1.IsControlledBy(&cluster, pool) || cluster.DeletionTimestamp != nil
	})
	worstFirst := []Health{Broken, Waiting, Off, Healthy}
	slices.SortStableFunc(idle, func(a, b rayv1.RayCluster) int {
		return slices.Index(worstFirst, outlineOf(&a).Health) - slices.Index(worstFirst, outlineOf(&b).Health)
	})

	before := len(v.Findings)
	for i := range idle {
		child := outlineOf(&idle[i])
		if child.Health != Healthy && i < idleExamined && !v.foundSince(before) {
			child = v.examineCluster(ctx, &idle[i])
		}
		if queue := idle[i].Labels[rayspec.KueueQueueLabel]; queue != "" && child.Health == Off {
			child.State += ", until Kueue admits it from the queue " + queue
			child.Health = Waiting
		}
		node.Children = append(node.Children, child)
	}
}

// outlineOf is a cluster as its own status tells, without its pods.
func outlineOf(cluster *rayv1.RayCluster) *Node {
	reason := condition(cluster.Status.Conditions, rayv1.ConditionReady).Reason
	node := &Node{Kind: rayv1.KindRayCluster, Name: cluster.Name, State: cmp.Or(reason, reasons.New), Health: Waiting}
	switch reasons.ClassOf(reason) {
	case reasons.ClassOK:
		node.Health = Healthy
	case reasons.ClassOff:
		node.Health = Off
	case reasons.ClassBroken:
		node.Health = Broken
	}
	return node
}

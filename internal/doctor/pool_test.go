package doctor

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/fixture"
)

var errPoolForbidden = apierrors.NewForbidden(poolv1.Resource("rayclusterpools"), "p", errors.New("no"))

func (w world) getAllButPools(
	ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption,
) error {
	if _, isPool := object.(*poolv1.RayClusterPool); isPool {
		return w.poolError
	}
	return api.Get(ctx, key, object)
}

// pool is "p", of size 1.
func pool(ready metav1.Condition) *poolv1.RayClusterPool {
	p := fixture.Pool(1)
	p.UID = "pool-uid"
	p.Status.Conditions = []metav1.Condition{ready}
	return p
}

// waitingJob is "j", which has no cluster from the pool "p" yet.
func waitingJob(awaited string) *rayv1.RayJob {
	j := job(rayv1.JobInitializing, awaited)
	j.Spec.ClusterSelector = map[string]string{rayv1.LabelPool: "p"}
	j.Status.RayClusterName = ""
	j.Status.Pool = &rayv1.JobPoolStatus{Name: "p"}
	return j
}

// idleCluster has the pods of "c" if it has that name, and otherwise none.
func idleCluster(name string, ready metav1.Condition) *rayv1.RayCluster {
	c := cluster(ready)
	if name != c.Name {
		c.Name = name
		c.UID = types.UID(name)
	}
	fixture.InPool(c)
	return c
}

func takenBy(holder *rayv1.RayJob, name string, ready metav1.Condition) *rayv1.RayCluster {
	c := idleCluster(name, ready)
	c.OwnerReferences = fixture.ControlledBy(holder, rayv1.KindRayJob)
	return c
}

func TestPoolWithNothingWrong(t *testing.T) {
	filled := pool(holds("Ready", "Filled", ""))
	filled.Status.Ready = 1
	filled.Status.Taken = 1
	crashed := takenBy(job(rayv1.JobRunning, ""), "b", fails("Ready", "OOMKilled", ""))

	report := with(idleCluster("a", allReady), crashed, cluster(starting)).examine(t, filled)

	assert.Equal(t, []string{
		"ok RayClusterPool p: Filled, 1 ready, 0 starting, 1 taken",
		"  ok RayCluster a: AllPodsReady",
		"  broken RayCluster b: OOMKilled, taken by RayJob j",
	}, tree(report.Tree))
	assert.Empty(t, report.Findings, "a taken cluster is its job's concern")

	queued := idleCluster("a", fails("Ready", "Suspended", ""))
	queued.Labels["kueue.x-k8s.io/queue-name"] = "ml"
	report = with(pool(fails("Ready", "Filling", "")), queued).examine(t, waitingJob("WaitingForPool"))
	assert.Equal(t, []string{
		"waiting RayJob j: Initializing",
		"  waiting RayClusterPool p: Filling, 0 ready, 0 starting, 0 taken",
		"    waiting RayCluster a: Suspended, until Kueue admits it from the queue ml",
	}, tree(report.Tree))
	assert.Empty(t, report.Findings)
}

func TestPoolThatDoesNotFillIsTracedToOnePod(t *testing.T) {
	noImage := fails("Ready", "ErrImagePull", "summary")
	broken := pool(noImage)
	w := with(broken, idleCluster("a", starting), idleCluster("c", noImage), idleCluster("d", noImage),
		head(), worker(waiting("ErrImagePull", "no such image")))

	for _, object := range []client.Object{broken, waitingJob("WaitingForPool"), idleCluster("c", noImage)} {
		report := w.examine(t, object)

		require.Len(t, report.Findings, 1)
		assert.Regexp(t, "^ImagePull in group small of RayCluster c: .*no such image", found(report)[0])
		assert.Contains(t, report.Findings[0].Cure, "the pool's spec.rayClusterSpec, with `kubectl edit rayclusterpool/p`. That replaces")
		assert.Equal(t, Broken, report.Tree.Health)
	}

	holder := waitingJob("ErrImagePull")
	holder.Status.RayClusterName = "c"
	cure := with(takenBy(holder, "c", noImage)).examine(t, holder).Findings[0].Cure
	assert.Contains(t, cure, "rayclusterpool/p`. A job keeps the cluster that it has taken")
}

func TestPoolThatCanMakeNoCluster(t *testing.T) {
	for reason, cure := range map[string]string{
		"InvalidRayClusterPoolSpec": "kubectl edit rayclusterpool/p",
		"FailedToCreateRayCluster":  "tries again by itself",
	} {
		report := with(pool(fails("Ready", reason, "why"))).examine(t, waitingJob(reason))
		assert.Equal(t, []string{reason + " in RayClusterPool p: why"}, found(report))
		assert.Contains(t, report.Findings[0].Cure, cure)

		report = world{poolError: errPoolForbidden}.examine(t, waitingJob(reason))
		assert.Equal(t, []string{reason + " in RayJob j: details"}, found(report))
		assert.Contains(t, report.Findings[0].Cure, cure)
		assert.Equal(t, []string{"the pool"}, report.Unchecked)
	}
}

func TestJobWhosePoolIsMissing(t *testing.T) {
	report := with().examine(t, waitingJob("PoolNotFound"))
	assert.Equal(t, []string{"PoolNotFound in RayJob j: There is no RayClusterPool p in this namespace."}, found(report))
	assert.Contains(t, report.Findings[0].Cure, "`kubectl ray create pool p`")

	report = world{poolError: &meta.NoKindMatchError{}}.examine(t, waitingJob("PoolNotFound"))
	require.Len(t, report.Findings, 1)
	assert.Contains(t, report.Findings[0].Cure, "Ask an administrator to install")
}

func TestFullPoolNamesWhoHasItsClusters(t *testing.T) {
	full := pool(holds("Ready", "AtMaximum", ""))
	full.Spec.MaxClusters = new(int32(2))
	full.Status.Taken = 2
	first := job(rayv1.JobRunning, "")
	first.Name = "first"
	second := job(rayv1.JobRunning, "")
	second.Name = "second"
	w := with(full, first, second, takenBy(first, "a", allReady), takenBy(second, "b", allReady))
	assert.Empty(t, w.examine(t, full).Findings, "no job waits")

	full.Status.WaitingJobs = 1
	report := w.examine(t, waitingJob("PoolFull"))
	assert.Equal(t, []string{"PoolFull in RayClusterPool p: The pool is at its maximum of 2 clusters, with 1 job waiting.\n" +
		"Jobs that have its clusters: first, second."}, found(report))
	assert.Regexp(t, "^Wait, .*`kubectl ray scale pool p --max-clusters N`", report.Findings[0].Cure)
	assert.Equal(t, Waiting, report.Tree.Health)

	second.Status.EndTime = new(ago(time.Minute))
	w.poolError = errPoolForbidden
	report = w.examine(t, waitingJob("PoolFull"))
	assert.Equal(t, []string{"PoolFull in RayJob j: details\nJobs that have its clusters: first.\n" +
		"Finished jobs that keep their clusters: second."}, found(report))
	assert.Contains(t, report.Findings[0].Cure, "Delete the finished jobs")
}

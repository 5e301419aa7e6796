package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// jobsQueueForAPool sends a pool more jobs than it may have clusters. One is retried, one is suspended while it runs,
// and one is deleted while it waits.
func jobsQueueForAPool(r *run) func() {
	pool := fixture.Pool(1, fixture.Token, fixture.Replicas(0))
	pool.Spec.MaxClusters = new(int32(2))
	r.Create(pool)
	r.AwaitPool(reasons.Filled)

	// Their names are not in the order of their ages.
	r.createPooledJob("retried", rayv1.HTTPMode)
	paused := r.createPooledJob("paused", rayv1.K8sJobMode)
	deleted := r.createPooledJob("deleted", rayv1.HTTPMode)
	r.createPooledJob("last", rayv1.HTTPMode)

	r.AwaitJob("deleted", func(status *rayv1.RayJobStatus) bool { return status.Pool != nil })
	r.Delete(deleted)
	r.crashPod(r.AwaitJob("retried", hasReachedRay).Status.RayClusterStatus.Head.PodName)
	r.AwaitJob("paused", hasReachedRay)
	r.Update("paused", paused, func() { paused.Spec.Suspend = true })
	r.AwaitJob("paused", func(status *rayv1.RayJobStatus) bool {
		return status.JobDeploymentStatus == rayv1.JobSuspended || status.EndTime != nil
	})
	r.Update("paused", paused, func() { paused.Spec.Suspend = false })

	r.awaitSuccess("retried", "paused", "last")
	return func() {
		r.AwaitPool(reasons.Filled)
		assert.Len(r.T, r.store.all(rayv1.KindRayCluster), 1)
	}
}

// poolChangesUnderItsJobs has a pool lose an idle head, change its template, shrink, refill for a cron job, and go.
func poolChangesUnderItsJobs(r *run) func() {
	pool := fixture.Pool(1)
	pool.Spec.MaxClusters = new(int32(3))
	r.Create(pool)
	r.replaceSickCluster()

	r.createPooledJob("j", rayv1.HTTPMode)
	r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.Pool != nil })
	r.Update("p", pool, func() {
		pool.Spec.RayClusterSpec = fixture.Cluster(fixture.Replicas(0)).Spec
		pool.Spec.ShrinkAfterSeconds = new(int32(60))
	})
	r.awaitSuccess("j")
	r.AwaitPool(reasons.Shrunk)
	r.AwaitClusters()

	run := r.runCronJobOnce(retried(fixture.PooledJob(rayv1.HTTPMode, "true")))
	cluster := r.AwaitJob(run, hasReachedRay).Status.RayClusterStatus
	assert.Zero(r.T, cluster.DesiredWorkerReplicas, "the cluster is from the old template")

	// A retry would wait for the pool for ever.
	<-r.stormOver
	r.awaitEveryJobsEnd()
	r.createPooledJob("orphan", rayv1.HTTPMode)
	r.AwaitJob("orphan", hasReachedRay)
	r.Delete(pool)
	r.awaitSuccess("orphan")
	return func() { r.AwaitClusters() }
}

func hasReachedRay(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" }

// createPooledJob takes a second, so that no two jobs are of one age.
func (r *run) createPooledJob(name string, mode rayv1.JobSubmissionMode) *rayv1.RayJob {
	job := fixture.PooledJob(mode, "true")
	job.Name = name
	job.Spec.BackoffLimit = new(int32(20))
	r.Create(job)
	time.Sleep(time.Second)
	return job
}

func (r *run) awaitSuccess(jobs ...string) {
	for _, name := range jobs {
		outcome, job := r.AwaitEnd(name)
		assert.Equal(r.T, "Complete/SUCCEEDED/", outcome, "%s: %s", name, job.Status.Message)
	}
}

func (r *run) awaitEveryJobsEnd() {
	r.Eventually(func(t *assert.CollectT) {
		for _, job := range each[rayv1.RayJob](r.store, rayv1.KindRayJob) {
			assert.NotNil(t, job.Status.EndTime, job.Name)
		}
	})
}

// replaceSickCluster crashes the head of an idle cluster that was ready.
func (r *run) replaceSickCluster() {
	var sick *rayv1.RayCluster
	r.Eventually(func(t *assert.CollectT) {
		clusters := each[rayv1.RayCluster](r.store, rayv1.KindRayCluster)
		at := slices.IndexFunc(clusters, func(cluster *rayv1.RayCluster) bool {
			return desired.IdleInPool(cluster) && meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionReady)
		})
		require.GreaterOrEqual(t, at, 0)
		sick = clusters[at]
	})

	time.Sleep(2 * time.Second)
	r.crashPod(sick.Status.Head.PodName)
	// In a storm, the head may be out of the blow's reach, or be replaced with no trace in status.
	if len(r.blows) == 0 {
		r.AwaitGone(sick.Name, &rayv1.RayCluster{})
	}
	r.AwaitPool(reasons.Filled)
}

// runCronJobOnce gives the name of the first run. An operator that is slow to see the suspension may start another.
func (r *run) runCronJobOnce(template *rayv1.RayJob) (name string) {
	cron := &rayv1.RayCronJob{ObjectMeta: r.Meta("tick"), Spec: rayv1.RayCronJobSpec{Schedule: "* * * * *", JobTemplate: template.Spec}}
	r.Create(cron)
	r.Eventually(func(t *assert.CollectT) {
		jobs := r.store.all(rayv1.KindRayJob)
		at := slices.IndexFunc(jobs, func(job *object) bool { return job.labels()[rayv1.LabelCronJob] != "" })
		require.GreaterOrEqual(t, at, 0)
		name = jobs[at].GetName()
	})
	r.Update("tick", cron, func() { cron.Spec.Suspend = true })
	return name
}

// TestOnlyTheLockSettlesARaceForAPoolsCluster starts a second write to a cluster while a take is on its way.
func TestOnlyTheLockSettlesARaceForAPoolsCluster(t *testing.T) {
	resumeOlderJob := func(r *run) {
		older := &rayv1.RayJob{}
		r.Update("older", older, func() { older.Spec.Suspend = false })
	}
	editTemplate := func(r *run) {
		pool := &poolv1.RayClusterPool{}
		r.Update("p", pool, func() { pool.Spec.RayClusterSpec = fixture.Cluster().Spec })
	}

	for promise, rival := range map[string]func(*run){
		"passed from RayJob j to RayJob older": resumeOlderJob,
		"was deleted while RayJob j had it":    editTemplate,
	} {
		race := scenario{play: func(r *run) func() {
			pool := fixture.Pool(1, fixture.Replicas(0))
			pool.Spec.MaxClusters = new(int32(1))
			r.Create(pool)
			older := fixture.PooledJob(rayv1.HTTPMode, "true")
			older.Name = "older"
			older.Spec.Suspend = true
			r.Create(older)
			time.Sleep(time.Minute)

			r.createPooledJob("j", rayv1.HTTPMode)
			rival(r)
			time.Sleep(30 * time.Second)
			return nil
		}}

		slow := weather{poolWriteDelay: 5 * time.Second}
		assert.Empty(t, simulate(t, race, slow).broken)
		slow.noClusterLocks = true
		broken := simulate(t, race, slow).broken
		assert.Contains(t, strings.Join(broken, "\n"), promise)
	}
}

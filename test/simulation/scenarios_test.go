package simulation

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

type scenario struct {
	// play drives some objects through their lives, and returns a check of the state that they must end in.
	play func(*run) (converged func())
	// spared are the blows that would rightly change that state.
	spared []fault
}

const surge = 50

var scenarios = map[string]scenario{
	"cluster":     {play: clusterLife},
	"jobs":        {play: jobLives},
	"endings":     {play: jobsCutShort},
	"stops":       {play: jobsStopped},
	"code":        {play: jobsWithStoredCode},
	"spot":        {play: jobsOnSpotNodes, spared: []fault{podCrashes, podIsPreempted, nodeIsDrained, nodeIsCutOff, nodeReboots}},
	"cron":        {play: cronLife},
	"cronpolicy":  {play: cronsWithPolicies},
	"poolqueue":   {play: jobsQueueForAPool},
	"poolchanges": {play: poolChangesUnderItsJobs},
	"edits":       {play: manyEdits},
	"service":     {play: serviceLife},
	"incremental": {play: incrementalLife},
	"failover":    {play: drainsUnderAService},
}

func clusterLife(r *run) func() {
	r.CreateCluster(fixture.TLS, fixture.Token, fixture.Redis("redis:6379"), fixture.Replicas(2), fixture.Rolling("0", "1"), func(c *rayv1.RayCluster) {
		c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{}
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("slice", 1))
		c.Spec.WorkerGroupSpecs[1].NumOfHosts = 2
	})
	r.AwaitReady()
	r.Edit(fixture.Replicas(3))
	r.crashPod(r.AwaitPods(rayv1.NodeTypeHead, 1)[0].Name)
	r.AwaitReady()
	workers := slices.DeleteFunc(r.Pods(rayv1.NodeTypeWorker), func(pod corev1.Pod) bool { return pod.Labels[rayv1.LabelGroup] != "small" })
	r.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" })
	r.AwaitPods(rayv1.NodeTypeWorker, 5, workers...)
	r.Edit(fixture.Suspend(true))
	r.AwaitCondition(rayv1.ConditionSuspended, "True")
	r.Edit(fixture.Suspend(false), fixture.Replicas(1))
	return func() { assert.EqualValues(r.T, 3, r.AwaitReady().Status.ReadyWorkerReplicas) }
}

func retried(job *rayv1.RayJob) *rayv1.RayJob {
	job.Spec.BackoffLimit, job.Spec.ShutdownAfterJobFinishes = new(int32(20)), true
	return job
}

func jobLives(r *run) func() {
	direct := retried(fixture.Job(rayv1.HTTPMode, "true"))
	direct.Name = "direct"
	r.Create(direct)
	r.Create(retried(fixture.Job(rayv1.K8sJobMode, "true", fixture.Token)))
	for _, name := range []string{"direct", "j"} {
		job := r.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" })
		r.crashPod(job.Status.RayClusterStatus.Head.PodName)
	}
	r.AwaitEnd("direct")
	r.AwaitEnd("j")
	return func() {
		for _, job := range each[rayv1.RayJob](r.store, rayv1.KindRayJob) {
			assert.Equal(r.T, rayv1.RayJobSucceeded, job.Status.JobStatus, job.Status.Message)
		}
		r.AwaitClusters()
	}
}

// jobsCutShort leaves the checks of their results and their submitters to the promises.
func jobsCutShort(r *run) func() {
	overdue := fixture.Job(rayv1.K8sJobMode, "true", fixture.Replicas(0))
	overdue.Name = "overdue"
	overdue.Spec.ActiveDeadlineSeconds = new(int32(jobDuration.Seconds()))
	overdue.Spec.ShutdownAfterJobFinishes = true
	r.Create(overdue)
	r.Create(fixture.Job(rayv1.K8sJobMode, "true", fixture.Replicas(0)))

	job := r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" || status.EndTime != nil })
	r.Delete(&rayv1.RayCluster{ObjectMeta: r.Meta(job.Status.RayClusterName)})
	r.AwaitEnd("j")
	r.AwaitEnd("overdue")
	return func() { r.AwaitClusters() }
}

// jobsOnSpotNodes takes the head's node and then a worker's from a job that has no retries of its own.
// It is spared the blows that leave too short a trace to be told from a crash, if the operator is away.
func jobsOnSpotNodes(r *run) func() {
	policy := &rayv1.FailurePolicy{DisruptionLimit: new(int32(100))}
	buggy := fixture.Job(rayv1.HTTPMode, "exit 3", fixture.Replicas(0))
	buggy.Name = "buggy"
	buggy.Spec.FailurePolicy = policy
	r.Create(buggy)
	sound := fixture.Job(rayv1.K8sJobMode, "true")
	sound.Spec.FailurePolicy = policy
	r.Create(sound)

	var attempt int32
	for _, nodeType := range []string{rayv1.NodeTypeHead, rayv1.NodeTypeWorker} {
		attempt = r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
			return status.EndTime != nil || (status.Attempt > attempt && status.JobStatus != "")
		}).Status.Attempt
		for _, pod := range r.Pods(nodeType) {
			if p := r.world.processOf(&pod); p != nil {
				r.loseNode(r.T.Context(), p.node, nodeDies)
			}
		}
	}

	outcome, job := r.AwaitEnd("j")
	assert.Equal(r.T, "Complete/SUCCEEDED/", outcome, job.Status.Message)
	outcome, job = r.AwaitEnd("buggy")
	assert.Equal(r.T, "Failed/FAILED/AppFailed", outcome, job.Status.Message)
	assert.EqualValues(r.T, 1, *job.Status.Failed-job.Status.Disrupted, "the failures that are the job's own")
	return func() {}
}

func cronLife(r *run) func() {
	cron := &rayv1.RayCronJob{ObjectMeta: r.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule: "* * * * *", SuccessfulJobsHistoryLimit: new(int32(0)), JobTemplate: retried(fixture.Job(rayv1.HTTPMode, "true", fixture.Replicas(0))).Spec,
	}}
	r.Create(cron)
	r.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, r.Get("tick", cron))
		assert.NotNil(t, cron.Status.LastScheduleTime)
	})
	time.Sleep(90 * time.Second)
	r.Update("tick", cron, func() { cron.Spec.Schedule = "0 0 1 6 *" })
	return func() {
		assert.NoError(r.T, r.Get("tick", cron))
		assert.NotNil(r.T, cron.Status.LastSuccessfulTime)
		assert.Empty(r.T, each[rayv1.RayJob](r.store, rayv1.KindRayJob))
	}
}

func version(number string) fixture.ServiceEdit {
	return func(service *rayv1.RayService) {
		fixture.Version(number)(service)
		fixture.Application("hello:v" + number)(service)
	}
}

func (r *run) servesOnly(number string) func() {
	return func() {
		r.AwaitClusters(r.AwaitServing())
		assert.Equal(r.T, number, r.world.headOf(r.Name).version)
		assert.EqualValues(r.T, 100, r.world.headOf(r.Name).serve.Capacity())
	}
}

func serviceLife(r *run) func() {
	r.Create(fixture.Service(version("1"), fixture.OnCluster(fixture.Token)))
	r.AwaitServing()
	r.EditService(fixture.Application("hello:v1b"))
	r.AwaitServing()
	r.EditService(version("2"))
	r.AwaitServing()
	return r.servesOnly("2")
}

func incrementalLife(r *run) func() {
	r.Create(fixture.Service(version("1"), fixture.Incremental(surge, 25), func(s *rayv1.RayService) {
		s.Spec.UpgradeStrategy.ClusterUpgradeOptions.IntervalSeconds = new(int32(10))
	}))
	r.AwaitServing()
	r.EditService(version("2"))
	r.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return ptr.Deref(status.PendingServiceStatus.TrafficRoutedPercent, 0) > surge
	})
	r.EditService(version("3"))
	r.AwaitServing()
	return r.servesOnly("3")
}

// drainsUnderAService drains the head's node twice, the second time during an upgrade.
func drainsUnderAService(r *run) func() {
	r.Create(fixture.Service(version("1"), fixture.Failover))
	r.AwaitServing()
	r.mustServe.Store(!r.hasUnplannedBlows())

	r.drainHeadsNode()
	r.EditService(version("2"))
	r.drainHeadsNode()
	return func() {
		r.servesOnly("2")()
		r.mustServe.Store(false)
	}
}

// drainHeadsNode fails unless a drain ends by itself. One that began in the storm may take another try.
func (r *run) drainHeadsNode() {
	for {
		wasCalm := r.calm.Load() || r.leavesOperatorAlone()
		cluster := r.AwaitService(func(*rayv1.RayServiceStatus) bool { return true }).ActiveServiceStatus.RayClusterName
		result := drainNotBegun
		if h := r.world.headOf(cluster); h != nil {
			result = r.drain(r.T.Context(), h.process.node)
		}
		if result == drainEnded {
			return
		}
		if result == drainTimedOut {
			require.False(r.T, wasCalm && !r.hasUnplannedBlows(), "the drain was held for %s", drainTimeout)
		}
		require.True(r.T, time.Since(r.began) < time.Hour, "no drain has ended")
		time.Sleep(drainRetry)
	}
}

package integration

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
	"github.com/heliostat/heliostat/test/gitops"
)

// healthTable compares the GitOps tools' verdicts on an object with its kind's table in docs/gitops.md.
type healthTable struct {
	h    *harness
	kind string
	name string
	rows map[string]gitops.Verdicts
	seen map[string]bool
}

func (h *harness) healthTable(kind, name string) *healthTable {
	rows, err := gitops.Documented(kind)
	require.NoError(h.T, err)
	return &healthTable{h: h, kind: kind, name: name, rows: rows, seen: map[string]bool{}}
}

func (h *harness) stored(kind, name string) *unstructured.Unstructured {
	h.T.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(rayv1.GroupVersion.WithKind(kind))
	if kind == poolv1.KindRayClusterPool {
		object.SetAPIVersion(poolv1.GroupVersion.String())
	}
	require.NoError(h.T, h.Get(name, object))
	return object
}

// check judges the object as it is now. Argo CD's message must have each of words.
func (table *healthTable) check(state string, words ...string) {
	t := table.h.T
	t.Helper()
	require.Contains(t, table.rows, state)
	table.seen[state] = true

	object := table.h.stored(table.kind, table.name)
	verdicts, err := gitops.Judge(object)
	require.NoError(t, err)
	assert.Equal(t, table.rows[state], verdicts, "%s: %v", state, object.Object["status"])

	_, message, err := gitops.ArgoHealth(object)
	require.NoError(t, err)
	for _, word := range words {
		assert.Contains(t, message, word, state)
	}
}

// checkIsSteady checks that the present verdict causes no more writes of status, even if the operator restarts.
func (table *healthTable) checkIsSteady() {
	h := table.h
	h.T.Helper()
	h.quiet()
	before := h.stored(table.kind, table.name)

	h.stop()
	h.startOperator()
	time.Sleep(3 * time.Second)
	assert.Equal(h.T, before, h.stored(table.kind, table.name))
}

func (table *healthTable) checkEveryRowWasSeen() {
	assert.ElementsMatch(table.h.T, slices.Collect(maps.Keys(table.rows)), slices.Collect(maps.Keys(table.seen)))
}

func workerImage(image string) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = image }
}

func TestGitOpsToolsJudgeAClusterAsDocumented(t *testing.T) {
	h := newHarness(t)
	table := h.healthTable(rayv1.KindRayCluster, "c")
	h.CreateCluster(fixture.Rolling("0", "1"))
	table.check("New")

	h.startOperator()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse)
	table.check("Starting, or short of pods", "the head is not ready")
	h.settle()
	table.check("Ready")

	h.stop()
	h.Edit(func(c *rayv1.RayCluster) { fixture.Workers(c).MinReplicas = new(int32(11)) })
	table.check("Edited, and not yet seen")
	h.startOperator()
	h.AwaitCondition(rayv1.ConditionSpecInvalid, metav1.ConditionTrue)
	table.check("Invalid spec", "minReplicas")

	old := h.Pods(worker)[0]
	h.Edit(workerImage("other"), func(c *rayv1.RayCluster) { fixture.Workers(c).MinReplicas = new(int32(0)) })
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "being replaced")
	table.check("Rolling update")
	table.checkIsSteady()
	surge := slices.DeleteFunc(h.AwaitPods(worker, 2), func(pod corev1.Pod) bool { return pod.Name == old.Name })[0]
	h.setStatus(surge, crashLoop(1))
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RollingUpdateHalted")
	table.check("Update halted or blocked", "do not become ready")

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.UpgradeStrategy = nil })
	h.AwaitPods(worker, 1)
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "SpecChanged")
	h.AwaitReady()
	table.check("Ready, with old pods that its strategy keeps")

	h.Edit(fixture.Suspend(true))
	h.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
	table.check("Suspended or queued")

	h.Edit(fixture.Suspend(false), fixture.Annotate(rayv1.AnnotationDisableHeadRestart, "true"))
	h.settle()
	table.check("Ready")
	h.Delete(&h.Pods(head)[0])
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "HeadPodLost")
	table.check("Head lost for good")
	table.checkEveryRowWasSeen()
}

func TestGitOpsToolsJudgeAJobAsDocumented(t *testing.T) {
	h := newHarness(t)
	table := h.healthTable(rayv1.KindRayJob, "j")
	job := fixture.Job(rayv1.HTTPMode, "true", fixture.Token, fixture.Replicas(0))
	job.Spec.Suspend = true
	h.Create(job)
	table.check("New")

	h.startOperator()
	h.AwaitStage("j", rayv1.JobValidationFailed)
	table.check("Invalid spec", "shutdownAfterJobFinishes")
	h.stop()
	h.Update("j", job, func() {
		job.Spec.ShutdownAfterJobFinishes = true
		job.Spec.BackoffLimit = new(int32(1))
	})
	table.check("Edited, and not yet seen")
	h.startOperator()
	h.AwaitStage("j", rayv1.JobSuspended)
	table.check("Suspended or queued")

	// runAttempt ends a job's next attempt with an exit code.
	lastCluster := ""
	runAttempt := func(exitCode int) {
		lastCluster = h.AwaitJob(table.name, func(status *rayv1.RayJobStatus) bool {
			return status.JobDeploymentStatus == rayv1.JobInitializing && status.RayClusterName != lastCluster
		}).Status.RayClusterName
		table.check("Starting or retrying")

		ray := &fake.Jobs{Session: lastCluster, Duration: time.Hour}
		h.startTokenHead(ray)
		id := h.AwaitRayStatus(table.name, "RUNNING").Status.JobID
		table.check("Running, or waiting for its `jobId`")
		ray.Exit(id, exitCode)
	}

	h.Update("j", job, func() { job.Spec.Suspend = false })
	runAttempt(3)
	runAttempt(3)
	h.AwaitEnd("j")
	table.check("Failed", "AppFailed", "exit code 3")
	table.checkIsSteady()

	job = fixture.Job(rayv1.HTTPMode, "true", fixture.Token, fixture.Replicas(0))
	job.Name = "succeeds"
	table.name = job.Name
	h.Create(job)
	runAttempt(0)
	h.AwaitEnd(job.Name)
	table.check("Complete")

	job = fixture.Job(rayv1.InteractiveMode, "", fixture.Token, fixture.Replicas(0))
	job.Name = "interactive"
	table.name = job.Name
	h.Create(job)
	h.AwaitStage(job.Name, rayv1.JobInitializing)
	h.startTokenHead(&fake.Jobs{Session: "interactive"})
	h.AwaitStage(job.Name, rayv1.JobWaiting)
	table.check("Running, or waiting for its `jobId`")

	h.Update(job.Name, job, func() { job.Spec.Stop = true })
	h.AwaitStage(job.Name, rayv1.JobFailed)
	table.check("Stopped by `spec.stop`")
	table.checkEveryRowWasSeen()
}

func TestGitOpsToolsJudgeAServiceAsDocumented(t *testing.T) {
	w := startService(t, fixture.Version("1"))
	table := w.healthTable(rayv1.KindRayService, "s")
	awaitRolledOut := func() {
		w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
			return status.Reason == "Serving" && driver.ServiceCondition(status, rayv1.ConditionReconciling) == ""
		})
		table.check("Serving")
	}
	awaitStalled := func(reason string) {
		w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
			return driver.ServiceCondition(status, rayv1.ConditionStalled) == "True/"+reason
		})
	}
	awaitRolledOut()

	w.stop()
	w.EditService(serveConfig("- a"))
	table.check("Edited, and not yet seen")
	unseen := fixture.Service()
	unseen.Name = "unseen"
	w.Create(unseen)
	table.name = unseen.Name
	table.check("New")
	table.name = "s"
	w.Delete(unseen)

	w.startOperator()
	awaitStalled("InvalidRayServiceSpec")
	table.check("Invalid spec", "serveConfigV2")

	const refused = "Serve config rejected, or an application fails to deploy"
	w.EditService(serveConfig("apps: []"))
	awaitStalled("ServeConfigRejected")
	table.check(refused, "field required")
	w.EditService(fixture.Application("missing:app"))
	awaitStalled("ApplicationDeployFailed")
	table.check(refused, "No module named")
	table.checkIsSteady()
	w.EditService(fixture.Application("hello:app"))
	awaitRolledOut()

	w.frozen.Store(true)
	w.EditService(fixture.Version("2"))
	w.awaitPending()
	table.check("Upgrading, or deploying a Serve config")
	w.EditService(fixture.Deadline(1))
	awaitStalled("ProgressDeadlineExceeded")
	table.check("Deadline or initializing timeout missed")

	w.EditService(fixture.Version("1"), fixture.Deadline(600))
	awaitRolledOut()
	w.kill(w.Pods(head)[0], "Error", 1)
	w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return strings.HasPrefix(driver.ServiceCondition(status, rayv1.ConditionDegraded), "True")
	})
	table.check("Head down, or an application unhealthy")

	w.EditService(func(s *rayv1.RayService) { s.Spec.Suspend = true })
	w.AwaitServiceReason("SuspendComplete")
	table.check("Suspended or queued")

	// No garbage collector runs here, so the deleted clusters' pods would remain endpoints.
	require.NoError(t, admin.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(w.Namespace)))
	w.EditService(fixture.OnCluster(fixture.Suspend(true)), func(s *rayv1.RayService) { s.Spec.Suspend = false })
	w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.Reason == "Suspended" && status.NumServeEndpoints == 0
	})
	table.check("Suspended or queued")

	w.EditService(func(s *rayv1.RayService) { s.Spec.Suspend = true })
	w.AwaitServiceReason("SuspendComplete")
	w.EditService(fixture.OnCluster(fixture.Suspend(false)), func(s *rayv1.RayService) { s.Spec.Suspend = false })
	w.awaitPending()
	table.check("Starting")
	w.EditService(func(s *rayv1.RayService) {
		s.Annotations = map[string]string{rayv1.AnnotationInitializingTimeout: "1"}
	})
	awaitStalled("InitializingTimeout")
	table.check("Deadline or initializing timeout missed")
	table.checkEveryRowWasSeen()
}

func TestGitOpsToolsJudgeACronJobAsDocumented(t *testing.T) {
	h := newHarness(t)
	table := h.healthTable(rayv1.KindRayCronJob, "tick")
	cron := &rayv1.RayCronJob{
		ObjectMeta: h.Meta("tick"),
		Spec:       rayv1.RayCronJobSpec{Schedule: "never", JobTemplate: fixture.Job(rayv1.HTTPMode, "true").Spec},
	}
	awaitSeen := func() {
		h.Eventually(func(t *assert.CollectT) {
			require.NoError(t, h.Get("tick", cron))
			assert.Equal(t, cron.Generation, cron.Status.ObservedGeneration)
		})
	}
	h.Create(cron)
	table.check("New")

	h.startOperator()
	awaitSeen()
	table.check("Invalid spec", "spec.schedule")
	table.checkIsSteady()

	h.stop()
	h.Update("tick", cron, func() { cron.Spec.Schedule = "@every 24h" })
	table.check("Edited, and not yet seen")
	h.startOperator()
	awaitSeen()
	table.check("Scheduled")

	h.Update("tick", cron, func() { cron.Spec.Suspend = true })
	awaitSeen()
	table.check("Suspended")
	table.checkEveryRowWasSeen()
}

func TestGitOpsToolsJudgeAPoolAsDocumented(t *testing.T) {
	h := newHarness(t)
	table := h.healthTable(poolv1.KindRayClusterPool, "p")
	pool := fixture.Pool(1, fixture.Replicas(0), fixture.Suspend(true))
	pool.Spec.MaxClusters = new(int32(1))
	h.Create(pool)
	table.check("New")

	h.startOperator()
	h.AwaitPool("InvalidRayClusterPoolSpec")
	table.check("Invalid spec", "suspend")

	h.stop()
	h.Update("p", pool, func() { pool.Spec.RayClusterSpec.Suspend = nil })
	table.check("Edited, and not yet seen")
	h.startOperator()
	h.AwaitPool("Filling")
	table.check("Filling", "0 of 1")
	h.warmUp()
	table.check("Filled")

	h.queueJob("j")
	job := h.awaitTake("j")
	h.AwaitPool("AtMaximum")
	table.check("At its maximum")

	h.Update("p", pool, func() { pool.Spec.ShrinkAfterSeconds = new(int32(1)) })
	h.Update("j", job, func() { job.Spec.Stop = true })
	h.AwaitPool("Shrunk")
	table.check("Shrunk")
	table.checkEveryRowWasSeen()
}

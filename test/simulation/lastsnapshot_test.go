package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	quickSnapshot = 5 * time.Second
	noSnapshot    = 24 * time.Hour
	// stepsOfTheWorld is the time that the garbage collector, and times stored in whole seconds, can add or take.
	stepsOfTheWorld = 2500 * time.Millisecond
)

// An ending starts something, and gives the act that then takes pods from its cluster.
type ending func(*run) (end func())

var endings = map[string]ending{
	"cluster deleted":   deletingCluster(),
	"Redis cleaned up":  deletingCluster(fixture.Redis("redis:6379")),
	"cluster suspended": editingCluster(nothing, fixture.Suspend(true)),
	"cluster recreated": editingCluster(fixture.Recreate, func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" }),
	"head rolled":       editingCluster(rollsItsHead, func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "other" }),
	"group suspended":   editingCluster(nothing, func(c *rayv1.RayCluster) { fixture.Workers(c).Suspend = new(true) }),
	"group removed":     editingCluster(nothing, func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil }),

	"job's workers deleted": cleaningUp(rayv1.DeleteWorkers),
	"job's cluster deleted": cleaningUp(rayv1.DeleteCluster),
	"job deletes itself":    cleaningUp(rayv1.DeleteSelf),
	"job deleted":           endingJob("true", func(r *run) { r.Delete(&rayv1.RayJob{ObjectMeta: r.Meta("j")}) }),
	"job retried":           endingJob("exit 3", func(*run) {}),
	"job suspended": endingJob("true", func(r *run) {
		job := &rayv1.RayJob{}
		r.Update("j", job, func() { job.Spec.Suspend = true })
	}),
	"service deleted": func(r *run) func() {
		r.Create(fixture.Service(version("1")))
		r.Name = r.AwaitServing()
		return func() { r.Delete(&rayv1.RayService{ObjectMeta: r.Meta("s")}) }
	},
}

func nothing(*rayv1.RayCluster) {}

func deletingCluster(edits ...fixture.Edit) ending {
	return func(r *run) func() {
		r.CreateCluster(edits...)
		r.AwaitReady()
		return func() { r.Delete(r.Cluster()) }
	}
}

func editingCluster(before, after fixture.Edit) ending {
	return func(r *run) func() {
		r.CreateCluster(before)
		r.AwaitReady()
		return func() { r.Edit(after) }
	}
}

func rollsItsHead(c *rayv1.RayCluster) {
	fixture.Redis("redis:6379")(c)
	fixture.Rolling("1", "0")(c)
}

func endingJob(entrypoint string, end func(*run)) ending {
	return func(r *run) func() {
		r.Create(retried(fixture.Job(rayv1.HTTPMode, entrypoint)))
		r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.JobStatus != "" })
		return func() { end(r) }
	}
}

func cleaningUp(policy rayv1.DeletionPolicyType) ending {
	return func(r *run) func() {
		job := fixture.Job(rayv1.HTTPMode, "true")
		onSuccess := rayv1.DeletionCondition{JobStatus: new(rayv1.RayJobSucceeded)}
		job.Spec.DeletionStrategy = &rayv1.DeletionStrategy{DeletionRules: []rayv1.DeletionRule{{Policy: policy, Condition: onSuccess}}}
		r.Create(job)
		r.AwaitStage("j", rayv1.JobRunning)
		return func() {}
	}
}

// firstChange is the time of the first change of a kind that matches. It is zero if there is none.
func (r *run) firstChange(kind string, matches func(change) bool) time.Time {
	changes, _ := r.store.since(kind, 0)
	if at := slices.IndexFunc(changes, matches); at >= 0 {
		return changes[at].at
	}
	return time.Time{}
}

func (r *run) firstRequest() time.Time {
	return r.firstChange(rayv1.KindRayCluster, func(c change) bool { return c.after.GetAnnotations()[lastsnapshot.AnnotationWanted] != "" })
}

func (r *run) firstPodDeletion() time.Time {
	return r.firstChange("Pod", func(c change) bool { return c.gone || c.after.GetDeletionTimestamp() != nil })
}

// assertHeldFor waits for a pod to be deleted, and checks how long after the first request that was.
func (r *run) assertHeldFor(want time.Duration) {
	r.Eventually(func(t *assert.CollectT) { assert.NotZero(t, r.firstPodDeletion()) })
	require.NotZero(r.T, r.firstRequest(), "no snapshot was asked for")
	assert.InDelta(r.T, want.Seconds(), r.firstPodDeletion().Sub(r.firstRequest()).Seconds(), stepsOfTheWorld.Seconds())
}

func (r *run) restartOperator() { r.lease.holder().die() }

func withRecorder(t *testing.T, name string, snapshotTakes time.Duration, play func(*run)) {
	once := func(r *run) func() {
		play(r)
		return nil
	}
	keepsPromises(t, name, scenario{play: once}, weather{snapshotTakes: snapshotTakes})
}

func TestPodsWaitForTheLastSnapshot(t *testing.T) {
	t.Parallel()
	for name, start := range endings {
		for _, takes := range []time.Duration{quickSnapshot, noSnapshot} {
			withRecorder(t, name+"/"+takes.String(), takes, func(r *run) {
				start(r)()
				r.assertHeldFor(min(takes, lastsnapshot.Patience))
			})
		}
	}
}

func TestWaitForTheLastSnapshotSurvivesARestart(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"cluster deleted", "cluster suspended", "group suspended", "cluster recreated"} {
		withRecorder(t, name, noSnapshot, func(r *run) {
			endings[name](r)()
			time.Sleep(5 * time.Second)
			r.restartOperator()
			r.assertHeldFor(lastsnapshot.Patience)
		})
	}
}

func TestForgedRequestsHoldNoLonger(t *testing.T) {
	t.Parallel()
	forgeries := map[string]func() string{
		"future":  func() string { return time.Now().Add(time.Hour).Format(time.RFC3339) },
		"renewed": func() string { return time.Now().Format(time.RFC3339) },
		"erased":  func() string { return "" },
	}
	for _, name := range []string{"cluster deleted", "group suspended"} {
		for how, forge := range forgeries {
			withRecorder(t, name+"/"+how, noSnapshot, func(r *run) {
				endings[name](r)()
				for range 4 {
					time.Sleep(7 * time.Second)
					r.Edit(fixture.Annotate(lastsnapshot.AnnotationWanted, forge()))
				}
				r.assertHeldFor(lastsnapshot.Patience)
			})
		}
	}
}

func TestOneWaitServesEndingsThatOverlap(t *testing.T) {
	t.Parallel()
	withRecorder(t, "group, suspension, deletion", noSnapshot, func(r *run) {
		endings["group suspended"](r)()
		time.Sleep(10 * time.Second)
		r.Edit(fixture.Suspend(true))
		time.Sleep(10 * time.Second)
		r.Delete(r.Cluster())
		r.assertHeldFor(lastsnapshot.Patience)
	})
}

func TestEachSuspensionHasItsOwnSnapshot(t *testing.T) {
	t.Parallel()
	withRecorder(t, "twice, then deleted", quickSnapshot, func(r *run) {
		r.CreateCluster()
		for range 2 {
			r.Edit(fixture.Suspend(false))
			r.AwaitReady()
			r.Edit(fixture.Suspend(true))
			time.Sleep(quickSnapshot - time.Second)
			assert.Len(r.T, r.Pods(""), 2)
			r.AwaitCondition(rayv1.ConditionSuspended, "True")
		}
		time.Sleep(time.Second)
		assert.Empty(r.T, r.Cluster().Annotations)

		r.Delete(r.Cluster())
		time.Sleep(time.Second)
		assert.Nil(r.T, one[rayv1.RayCluster](r.store, rayv1.KindRayCluster, r.Name), "a cluster without pods waits for nothing")
	})
}

func TestEditThatIsTakenBackDuringTheWaitCostsNoPod(t *testing.T) {
	t.Parallel()
	withRecorder(t, "group", noSnapshot, func(r *run) {
		endings["group suspended"](r)()
		time.Sleep(10 * time.Second)
		r.Edit(func(c *rayv1.RayCluster) { fixture.Workers(c).Suspend = nil })
		time.Sleep(time.Minute)
		assert.NotZero(r.T, r.firstRequest())
		assert.Zero(r.T, r.firstPodDeletion())
		assert.Empty(r.T, r.Cluster().Annotations)
	})
}

func TestScalingDownWaitsForNoSnapshot(t *testing.T) {
	t.Parallel()
	withRecorder(t, "to zero", noSnapshot, func(r *run) {
		editingCluster(nothing, fixture.Replicas(0))(r)()
		time.Sleep(time.Second)
		assert.Empty(r.T, r.Pods(rayv1.NodeTypeWorker))
		assert.Zero(r.T, r.firstRequest())
	})
}

func TestTurningHistoryOffLetsClustersGo(t *testing.T) {
	t.Parallel()
	withRecorder(t, "live and deleted", noSnapshot, func(r *run) {
		r.CreateCluster(fixture.Named("kept"))
		r.AwaitReady()
		endings["cluster deleted"](r)()
		time.Sleep(time.Second)
		assert.Equal(r.T, []string{lastsnapshot.Finalizer}, r.Cluster().Finalizers)

		r.history.Store(false)
		r.restartOperator()
		time.Sleep(25 * time.Second)
		clusters := each[rayv1.RayCluster](r.store, rayv1.KindRayCluster)
		require.Len(r.T, clusters, 1)
		assert.Empty(r.T, clusters[0].Finalizers)
	})
}

func TestDeadPodStaysForTheRecorder(t *testing.T) {
	t.Parallel()
	for takes, stays := range map[time.Duration]time.Duration{0: 0, quickSnapshot: 3 * time.Second} {
		for _, nodeType := range []string{rayv1.NodeTypeHead, rayv1.NodeTypeWorker} {
			withRecorder(t, nodeType+"/"+stays.String(), takes, func(r *run) {
				r.CreateCluster()
				r.AwaitReady()
				pod := r.Pods(nodeType)[0]
				r.crashPod(pod.Name)
				r.AwaitPods(nodeType, 1, pod)

				died := r.firstChange("Pod", func(c change) bool { return hasEnded(typed[corev1.Pod](c.after)) })
				assert.InDelta(r.T, stays.Seconds(), r.firstPodDeletion().Sub(died).Seconds(), 0.5)
			})
		}
	}
}

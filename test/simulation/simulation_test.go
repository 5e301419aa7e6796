// Package simulation runs the whole operator against an API server, a Kubernetes and a Ray that are all in memory,
// on a virtual clock, while things go wrong. A seed fixes the faults' dice; Go's scheduler still varies between runs.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	stride = flag.Int64("stride", 16, "Crash after every so-manieth write. 1 is every write.")
	seeds  = flag.Uint64("seeds", 2, "Storms for each scenario.")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		*stride = 64
		*seeds = 1
	}

	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil // one of them sleeps by the real clock
	os.Exit(m.Run())
}

// scenario drives some objects through their lives, and returns a check of the state that they must end in.
type scenario func(*run) (converged func())

const surge = 50

var scenarios = map[string]scenario{"cluster": clusterLife, "jobs": jobLives, "cron": cronLife, "service": serviceLife, "incremental": incrementalLife}

func clusterLife(r *run) func() {
	r.CreateCluster(fixture.TLS, fixture.Token, fixture.Redis("redis:6379"), fixture.Replicas(2), fixture.Rolling("0", "1"), func(c *rayv1.RayCluster) {
		c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{}
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("slice", 1))
		c.Spec.WorkerGroupSpecs[1].NumOfHosts = 2
	})
	r.AwaitReady()
	r.Edit(fixture.Replicas(3))
	r.kill(r.AwaitPods(rayv1.NodeTypeHead, 1)[0].Name)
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
		r.kill(job.Status.RayClusterStatus.Head.PodName)
	}
	r.AwaitEnd("direct")
	r.AwaitEnd("j")
	return func() {
		for _, job := range each[rayv1.RayJob](r, rayv1.KindRayJob) {
			assert.Equal(r.T, rayv1.RayJobSucceeded, job.Status.JobStatus, job.Status.Message)
		}
		r.AwaitClusters()
	}
}

func cronLife(r *run) func() {
	cron := &rayv1.RayCronJob{ObjectMeta: r.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule: "* * * * *", SuccessfulJobsHistoryLimit: new(int32(0)), JobTemplate: retried(fixture.Job(rayv1.HTTPMode, "true", fixture.Replicas(0))).Spec,
	}}
	r.Create(cron)
	time.Sleep(150 * time.Second)
	r.Update("tick", cron, func() { cron.Spec.Schedule = "0 0 1 6 *" })
	return func() {
		assert.NoError(r.T, r.Get("tick", cron))
		assert.NotNil(r.T, cron.Status.LastSuccessfulTime)
		assert.Empty(r.T, each[rayv1.RayJob](r, rayv1.KindRayJob))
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
		assert.Equal(r.T, number, r.headOf(r.Name).version)
		assert.EqualValues(r.T, 100, r.headOf(r.Name).serve.Capacity())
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

func eachScenario(t *testing.T, test func(*testing.T, scenario)) {
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, scenarios[name])
		})
	}
}

func keepsPromises(t *testing.T, name string, play scenario, f faults) (writes int64) {
	t.Run(name, func(t *testing.T) {
		var broken []string
		writes, broken = simulate(t, play, f)
		assert.Empty(t, broken)
	})
	return writes
}

func TestCrashAfterEachWrite(t *testing.T) {
	eachScenario(t, func(t *testing.T, play scenario) {
		writes := keepsPromises(t, "none", play, faults{})
		t.Log(writes, "writes")
		for write := (*stride + 1) / 2; write <= writes; write += *stride {
			keepsPromises(t, fmt.Sprint(write), play, faults{seed: uint64(write), crashAfter: write, lag: 300 * time.Millisecond})
		}
	})
}

func TestStorms(t *testing.T) {
	eachScenario(t, func(t *testing.T, play scenario) {
		for seed := range *seeds {
			keepsPromises(t, fmt.Sprint(seed), play, faults{
				seed: seed, lag: time.Duration(1+seed%8) * time.Second, failures: 0.05 * float64(1+seed%4), crashes: 0.03, killing: seed%2 == 1,
			})
		}
	})
}

func TestTheSimulationCanFail(t *testing.T) {
	_, broken := simulate(t, nil, faults{rival: true, lag: time.Second})
	assert.NotEmpty(t, broken)
}

package integration

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// startDemandingHead runs a cluster of one head, on which job "a" has a task that wants a GPU.
func (h *harness) startDemandingHead() (*fake.Scheduler, *atomic.Int32) {
	h.CreateCluster(fixture.Replicas(0))
	pod := h.AwaitPods(head, 1)[0]
	status := readyStatus()
	scheduler := &fake.Scheduler{HeadIP: status.PodIP}
	scheduler.SetPending(fake.PendingTask{Job: "a", Resources: map[string]float64{"GPU": 1}})

	asked := &atomic.Int32{}
	dashboard := scheduler.Around(fake.Head(&fake.Jobs{Session: "first", Duration: time.Hour}, &fake.Serve{}))
	h.listen(status.PodIP, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/api/cluster_status" {
			asked.Add(1)
		}
		dashboard.ServeHTTP(w, request)
	}), "8265")
	h.setStatus(pod, status)
	return scheduler, asked
}

func TestADemandShowsOnItsClusterAndItsJobOnly(t *testing.T) {
	h := start(t)
	scheduler, asked := h.startDemandingHead()
	for _, name := range []string{"a", "b"} {
		h.Create(&rayv1.RayJob{ObjectMeta: h.Meta(name), Spec: rayv1.RayJobSpec{
			SubmissionMode:  rayv1.HTTPMode,
			Entrypoint:      "true",
			JobID:           name,
			ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
		}})
	}
	isUnmet := func(status *rayv1.RayJobStatus) bool {
		return meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionDemandsUnmet)
	}

	cluster := h.AwaitCondition(rayv1.ConditionDemandsUnmet, metav1.ConditionTrue, "1 task wants {GPU: 1}, and no group has a GPU")
	assert.True(t, meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionReady))
	assert.Nil(t, meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionStalled))
	h.AwaitEvent("NoSuchResource")
	h.AwaitJob("a", isUnmet)
	h.quiet()
	other := h.AwaitRayStatus("b", "RUNNING")
	assert.False(t, isUnmet(&other.Status))

	t.Log("a demand that lasts causes no writes")
	h.quiet()
	rounds := asked.Load()
	h.Eventually(func(t *assert.CollectT) { assert.Greater(t, asked.Load(), rounds) })
	assert.Empty(t, h.takeWrites())

	scheduler.SetPending()
	h.AwaitJob("a", func(status *rayv1.RayJobStatus) bool { return !isUnmet(status) })
	assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, rayv1.ConditionDemandsUnmet))
}

func TestDemandPollingCanBeTurnedOff(t *testing.T) {
	h := newHarness(t)
	h.config.DisableDemandPolling = true
	h.startOperator()
	_, asked := h.startDemandingHead()
	h.AwaitReady()

	const firstRound = 12 * time.Second
	assert.Never(t, func() bool { return asked.Load() > 0 }, firstRound, time.Second)
}

package integration

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestRedisClustersThatAreDeletedTogetherShareTheirListings(t *testing.T) {
	const clusters = 30
	h := start(t)
	for i := range clusters {
		name := fmt.Sprint("c", i)
		h.Create(fixture.Cluster(fixture.Named(name), fixture.Replicas(0), keysUnder(name)))
	}
	here := client.InNamespace(h.Namespace)
	h.Eventually(func(t *assert.CollectT) {
		var list rayv1.RayClusterList
		assert.NoError(t, admin.List(h.T.Context(), &list, here))
		for _, cluster := range list.Items {
			assert.NotEmpty(t, cluster.Status.Head.PodName)
		}
	})

	var listings atomic.Int32
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if readsClusters(request) && !request.URL.Query().Has("watch") {
			listings.Add(1)
		}
		return next.RoundTrip(request)
	})
	require.NoError(t, admin.DeleteAllOf(t.Context(), &rayv1.RayCluster{}, here))
	h.Eventually(func(t *assert.CollectT) {
		var jobs batchv1.JobList
		assert.NoError(t, admin.List(h.T.Context(), &jobs, here))
		assert.Len(t, jobs.Items, clusters)
	})
	assert.Positive(t, listings.Load())
	assert.Less(t, listings.Load(), int32(clusters/2))
}

func (h *harness) jobVersions() map[string]string {
	var jobs rayv1.RayJobList
	require.NoError(h.T, admin.List(h.T.Context(), &jobs, client.InNamespace(h.Namespace)))
	versions := map[string]string{}
	for _, job := range jobs.Items {
		versions[job.Name] = job.ResourceVersion
	}
	return versions
}

func TestWorkersOfASharedClusterRewriteNoJob(t *testing.T) {
	h := start(t)
	h.CreateCluster(fixture.Replicas(2))
	workers := h.AwaitPods(worker, 2)
	status := readyStatus()
	h.listen(status.PodIP, fake.Head(&fake.Jobs{Session: "first", Duration: time.Hour}, &fake.Serve{}), "8265")
	h.setStatus(h.AwaitPods(head, 1)[0], status)
	h.Create(&rayv1.RayJob{ObjectMeta: h.Meta("j"), Spec: rayv1.RayJobSpec{
		SubmissionMode:  rayv1.HTTPMode,
		Entrypoint:      "true",
		ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
	}})
	h.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.RayClusterStatus.Head.PodIP != "" })
	h.quiet()

	waiting := h.jobVersions()
	h.setStatus(workers[0], readyStatus())
	h.Eventually(func(t *assert.CollectT) { assert.EqualValues(t, 1, h.Cluster().Status.ReadyWorkerReplicas) })
	h.quiet()
	assert.Equal(t, waiting, h.jobVersions(), "while it waits")

	h.settle()
	job := h.AwaitRayStatus("j", "RUNNING")
	assert.Equal(t, rayv1.ClusterReady, job.Status.RayClusterStatus.State)
	h.quiet()

	running := h.jobVersions()
	h.Edit(fixture.Replicas(3))
	h.settle()
	h.quiet()
	assert.Equal(t, running, h.jobVersions(), "while it runs")
}

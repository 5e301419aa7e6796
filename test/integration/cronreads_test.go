package integration

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// suspendedCron is due a second after its creation. Its jobs wait for a cluster that never comes, and so stay active.
func (h *harness) suspendedCron(policy rayv1.ConcurrencyPolicy) *rayv1.RayCronJob {
	cron := &rayv1.RayCronJob{ObjectMeta: h.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule:          "@every 1s",
		Suspend:           true,
		ConcurrencyPolicy: policy,
		JobTemplate:       rayv1.RayJobSpec{ClusterSelector: map[string]string{rayv1.LabelCluster: "absent"}},
	}}
	h.Create(cron)
	return cron
}

func onJobs(request *http.Request, method string) bool {
	return request.Method == method && strings.HasSuffix(request.URL.Path, "/rayjobs")
}

func (h *harness) awaitCronStatus(check func(*rayv1.RayCronJobStatus) bool) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		cron := &rayv1.RayCronJob{}
		require.NoError(t, h.Get("tick", cron))
		assert.True(t, check(&cron.Status), "%+v", cron.Status)
	})
}

func TestACronTickListsNothing(t *testing.T) {
	h := newHarness(t)
	cron := h.suspendedCron(rayv1.ReplaceConcurrent)
	h.Create(desired.CronRun(cron, "earlier"))
	h.startOperator()
	h.AwaitEvent("RayClusterNotFound")
	h.quiet()

	var lists atomic.Int32
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if onJobs(request, http.MethodGet) && !request.URL.Query().Has("watch") {
			lists.Add(1)
		}
		return next.RoundTrip(request)
	})
	h.Update("tick", cron, func() { cron.Spec.Suspend = false })
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool { return status.LastScheduleTime != nil })
	h.AwaitGone("earlier", &rayv1.RayJob{})
	assert.Zero(t, lists.Load())
}

func TestForbidCountsAJobThatNeitherTheCacheNorTheLastStatusShows(t *testing.T) {
	h := newHarness(t)
	var gate sync.RWMutex
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && onJobs(request, http.MethodGet) && request.URL.Query().Has("watch") {
			response.Body = gatedBody{ReadCloser: response.Body, gate: &gate}
		}
		return response, err
	})
	cron := h.suspendedCron(rayv1.ForbidConcurrent)
	h.startOperator()
	h.AwaitEvent("SuspendedRayCronJob")

	// An earlier leader has announced a job, created it and stopped.
	gate.Lock()
	defer gate.Unlock()
	h.Create(desired.CronRun(cron, "earlier"))
	require.NoError(t, h.Get("tick", cron))
	announced := cron.DeepCopy()
	announced.Status.StartingJob = "earlier"
	require.NoError(t, admin.Status().Patch(t.Context(), announced, client.MergeFrom(cron)))

	h.Update("tick", cron, func() { cron.Spec.Suspend = false })
	h.AwaitEvent("JobAlreadyActive")
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool {
		return len(status.Active) == 1 && status.Active[0].Name == "earlier" && status.LastScheduleTime == nil
	})
}

func TestAJobIsNamedInStatusBeforeItIsCreated(t *testing.T) {
	h := newHarness(t)
	var tries atomic.Int32
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !onJobs(request, http.MethodPost) {
			return next.RoundTrip(request)
		}
		stored := &rayv1.RayCronJob{}
		assert.NoError(t, h.Get("tick", stored))
		assert.NotEmpty(t, stored.Status.StartingJob)
		if tries.Add(1) < 3 {
			return nil, errors.New("the request was lost")
		}
		return next.RoundTrip(request)
	})
	cron := h.suspendedCron(rayv1.ForbidConcurrent)
	h.Update("tick", cron, func() { cron.Spec.Suspend = false })
	h.startOperator()
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool {
		return len(status.Active) == 1 && status.StartingJob == ""
	})
}

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestJobsLogIsFetchedAgain(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode)
	var fetches atomic.Int32
	r.answer("/api/v0/logs/file", func(w http.ResponseWriter, request *http.Request) {
		if fetches.Add(1) <= 3 {
			http.Error(w, "the agent is busy", http.StatusServiceUnavailable)
			return
		}
		r.ray.ServeHTTP(w, request)
	})
	r.ray.Print(r.id, "done\n")
	r.ray.Exit(r.id, 0)

	r.AwaitStage("j", rayv1.JobComplete)
	r.awaitClusterGone()
	assert.NotContains(t, r.awaitSavedLog("training\ndone\n")["log"], "could not be read")
}

func TestJobsLogIsWrittenAgainEvenByAnotherOperator(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode)
	r.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.Contains(request.URL.Path, "/configmaps") {
			return nil, errors.New("connection reset")
		}
		return next.RoundTrip(request)
	})
	r.ray.Exit(r.id, 3)
	job := r.AwaitStage("j", rayv1.JobFailed)
	assert.True(t, meta.IsStatusConditionTrue(job.Status.Conditions, rayv1.ConditionResultNotSaved))

	r.stop()
	r.inject(nil)
	r.startOperator()
	assert.Equal(t, "3", r.awaitSavedLog("training\n")["exitCode"])
	r.awaitClusterGone()
	job = r.AwaitStage("j", rayv1.JobFailed)
	assert.Nil(t, meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionResultNotSaved))
}

func TestJobThatIsCutShortSavesItsLog(t *testing.T) {
	suspend := func(r *jobRun) { r.editJob(func(spec *rayv1.RayJobSpec) { spec.Suspend = true }) }
	passDeadline := func(r *jobRun) {
		r.editJob(func(spec *rayv1.RayJobSpec) { spec.ActiveDeadlineSeconds = new(int32(1)) })
	}
	for name, cutShort := range map[string]func(*jobRun){
		"suspended":       suspend,
		"deadline":        passDeadline,
		"cluster deleted": func(r *jobRun) { r.Delete(r.Cluster()) },
		"deadline, and it does not stop": func(r *jobRun) {
			r.answer("POST /api/jobs/"+r.id+"/stop", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `{"stopped": true}`)
			})
			passDeadline(r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startJobRun(t, rayv1.HTTPMode)
			r.ray.Print(r.id, "epoch 7\n")
			cutShort(r)

			r.awaitClusterGone()
			assert.Equal(t, r.id, r.awaitSavedLog("training\nepoch 7\n")["jobId"])
		})
	}
}

func TestSubmitterEndsWithItsCluster(t *testing.T) {
	r := startJobRun(t, rayv1.K8sJobMode)
	r.awaitExists("j", &batchv1.Job{})
	r.Delete(r.Cluster())

	r.AwaitStage("j", rayv1.JobFailed)
	r.Patience = 90 * time.Second
	r.AwaitGone("j", &batchv1.Job{})
}

func TestJobMeetsItsDeadlineWhateverRaySays(t *testing.T) {
	long := strings.Repeat("9", 2<<20)
	for name, record := range map[string]string{
		"a time out of range": `{"status": "RUNNING", "start_time": 999999999999999999}`,
		"a long status":       `{"status": "` + long + `"}`,
		"a long number":       `{"status": "RUNNING", "driver_exit_code": ` + long + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := startJobRun(t, rayv1.HTTPMode)
			var answers atomic.Int32
			r.answer("GET /api/jobs/"+r.id, func(w http.ResponseWriter, _ *http.Request) {
				answers.Add(1)
				fmt.Fprint(w, record)
			})
			r.Eventually(func(t *assert.CollectT) { assert.Greater(t, answers.Load(), int32(2)) })

			// Status is written while the job runs, and not only as it ends.
			r.editJob(func(spec *rayv1.RayJobSpec) { spec.ActiveDeadlineSeconds = new(int32(3600)) })
			r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.ObservedGeneration == 2 })
			r.editJob(func(spec *rayv1.RayJobSpec) { spec.ActiveDeadlineSeconds = new(int32(1)) })
			assert.Equal(t, rayv1.ReasonDeadlineExceeded, r.AwaitStage("j", rayv1.JobFailed).Status.Reason)
		})
	}
}

func TestJobsHeadServiceComesBack(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode, func(job *rayv1.RayJob) { job.Spec.ShutdownAfterJobFinishes = false })
	deleteAndAwait := func() {
		service := &corev1.Service{}
		r.awaitExists("j-head-svc", service)
		r.quiet()
		r.Delete(service)
		r.awaitExists("j-head-svc", service)
		assert.Equal(t, r.Name, service.Spec.Selector[rayv1.LabelCluster])
	}
	deleteAndAwait()

	r.ray.Exit(r.id, 0)
	r.AwaitStage("j", rayv1.JobComplete)
	deleteAndAwait()
}

package raypoll

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fake"
)

const secretValue = "hunter2-hunter2"

// handoverTest is a job with stored code and an env Secret, whose entrypoint prints the secret and fails.
type handoverTest struct {
	poller *Jobs
	head   *testHead
	order  JobOrder
}

func newHandoverTest(t *testing.T) *handoverTest {
	store := newTestStore()
	h := &handoverTest{order: submitOrder()}
	h.poller, h.head = jobPoller(t)
	h.poller.Code = NewCode(store.api)

	h.order.Code = store.put(t, []byte("code")).URI()
	h.order.EnvSecret = codestore.NewEnvName()
	require.NoError(t, store.PutEnv(t.Context(), h.order.EnvSecret, map[string]string{"TOKEN": secretValue}))
	const request = `{"submission_id": "j", "entrypoint": "echo got %s; exit 3", "runtime_env": {"working_dir": %q}}`
	h.order.Submit = fmt.Sprintf(request, secretValue, h.order.Code)
	return h
}

func (h *handoverTest) reportAfter(duration time.Duration) JobReport {
	h.poller.Follow(key, h.order)
	pass(duration)
	return h.poller.Latest(key, h.order)
}

func TestCodeStaysPinnedWhileAJobIsPendingAndNoLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandoverTest(t)
		h.head.jobs.Startup = 14 * time.Minute
		h.head.jobs.Duration = time.Hour

		assert.Equal(t, "RUNNING", h.reportAfter(15*time.Minute).Job.Status)
		require.Len(t, h.head.jobs.Received(), 1)
		assert.Contains(t, h.head.jobs.Received()[0], `"env_vars":{"TOKEN":"`+secretValue+`"}`)

		name := codestore.RefsIn(h.order.Code)[0].Name
		assert.Equal(t, 1, h.head.count("PUT /api/packages/gcs/"+name))
		pass(10 * time.Minute)
		assert.Nil(t, h.head.jobs.Package(name))
	})
}

func TestNothingIsSubmittedWithoutItsCodeOrVariables(t *testing.T) {
	for reason, spoil := range map[string]func(*JobOrder){
		reasons.StoredCodeMissing: func(order *JobOrder) { order.Code = codestore.ZipRef(codestore.Digest(nil)).URI() },
		reasons.EnvSecretMissing:  func(order *JobOrder) { order.EnvSecret = "absent" },
	} {
		synctest.Test(t, func(t *testing.T) {
			h := newHandoverTest(t)
			spoil(&h.order)

			report := h.reportAfter(time.Minute)
			require.NotNil(t, report.Unusable)
			assert.Equal(t, reason, report.Unusable.Reason)
			assert.Empty(t, h.head.jobs.Received())
		})
	}
}

func TestAHeadThatRestartsDuringTheUploadIsNotSentTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandoverTest(t)
		restarted := &fake.Jobs{Session: "next"}
		mux := http.NewServeMux()
		mux.Handle("/", h.head.ray())
		mux.HandleFunc("PUT /", func(w http.ResponseWriter, request *http.Request) {
			h.head.answerWith(restarted)
			restarted.ServeHTTP(w, request)
		})
		h.head.answerWith(mux)

		assert.Equal(t, "next", h.reportAfter(time.Minute).Session)
		assert.Empty(t, restarted.Received())
	})
}

func TestValuesAreMaskedEvenAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandoverTest(t)
		assert.Contains(t, h.reportAfter(30*time.Second).EarlierLog, "\ngot ***\n")

		h.poller.Forget(key)
		report := h.reportAfter(time.Minute)
		assert.Contains(t, report.Log, "\ngot ***\n")
		assert.Contains(t, report.Job.Message, "\ngot ***\n")
		assert.Len(t, h.head.jobs.Received(), 1)

		h.poller.Forget(key)
		h.order.EnvSecret = "deleted"
		report = h.reportAfter(time.Second)
		assert.Equal(t, "FAILED", report.Job.Status)
		assert.Equal(t, withheld, report.Log)
		assert.Equal(t, withheld, report.Job.Message)
	})
}

func TestValuesAreMaskedInRaysRefusals(t *testing.T) {
	for _, code := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		synctest.Test(t, func(t *testing.T) {
			h := newHandoverTest(t)
			mux := http.NewServeMux()
			mux.Handle("/", h.head.ray())
			mux.HandleFunc("POST /", func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				http.Error(w, "ValueError: "+string(body), code)
			})
			h.head.answerWith(mux)

			report := h.reportAfter(time.Second)
			assert.Contains(t, report.Rejection+report.Failure, `{"TOKEN":"***"}`)
		})
	}
}

func TestWithVariables(t *testing.T) {
	for request, want := range map[string]string{
		`{"n":9007199254740993}`:                   `{"n":9007199254740993,"runtime_env":{"env_vars":{"A":"secret"}}}`,
		`{"runtime_env":{"env_vars":{"B":"b"}}}`:   `{"runtime_env":{"env_vars":{"A":"secret","B":"b"}}}`,
		`{"runtime_env":{"env_vars":{"A":"own"}}}`: `{"runtime_env":{"env_vars":{"A":"own"}}}`,
		`{"runtime_env":{"env_vars":["A"]}}`:       `{"runtime_env":{"env_vars":["A"]}}`,
	} {
		assert.Equal(t, want, withVariables(request, map[string]string{"A": "secret"}))
	}
}

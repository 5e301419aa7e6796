package ray

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/test/fake"
)

// podNotFound is the API server's answer, when its proxy is asked for a pod that has gone.
const podNotFound = `{"kind": "Status", "message": "pods \"head\" not found"}`

func TestLifeOfAFailingJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientOf(&fake.Jobs{Startup: time.Second, Duration: time.Minute})
		look := func() (*Job, string) {
			job, err := client.Job(t.Context(), "j")
			require.NoError(t, err)
			log, err := LogTail(t.Context(), client.HTTP, client.Dashboard, "j")
			require.NoError(t, err)
			return job, log
		}
		job, _ := look()
		assert.Nil(t, job)

		const request = `{"submission_id": "j", "entrypoint": "echo oops; exit 3"}`
		require.NoError(t, client.Submit(t.Context(), request))
		require.NoError(t, client.Submit(t.Context(), request), "a duplicate counts as submitted")
		job, log := look()
		assert.Equal(t, &Job{Status: "PENDING", Message: "Job has not started yet.", StartTime: time.Now().UnixMilli()}, job)
		assert.Empty(t, log)

		time.Sleep(time.Second)
		job, _ = look()
		assert.Equal(t, "RUNNING", job.Status)
		assert.Equal(t, fake.DriverNode, job.Node)

		time.Sleep(time.Minute)
		job, log = look()
		assert.Equal(t, "FAILED", job.Status)
		assert.Equal(t, new(int32(3)), job.ExitCode)
		assert.Equal(t, time.Now().UnixMilli(), job.EndTime)
		assert.Equal(t, "Running entrypoint for job j: echo oops; exit 3\noops\n", log)
	})
}

func TestOnlyRayCanSayThatAJobIsMissing(t *testing.T) {
	_, err := always(404, podNotFound).Job(t.Context(), "j")
	require.ErrorContains(t, err, "answered 404")

	_, err = always(200, "{}").Job(t.Context(), "j")
	require.EqualError(t, err, "the dashboard's answer is not a job record")
}

func TestSessionIsEmptyOnlyIfRayDoesNotTell(t *testing.T) {
	session, err := always(404, "404: Not Found").SessionName(t.Context())
	require.NoError(t, err)
	assert.Empty(t, session)

	_, err = always(404, podNotFound).SessionName(t.Context())
	require.Error(t, err)
}

func TestLogTailIsBoundedText(t *testing.T) {
	log, err := always(200, strings.Repeat("x", 3*MaxLogTail)+"\xffthe end").LogTail(t.Context(), "j", "node")
	require.NoError(t, err)
	assert.Len(t, log, MaxLogTail)
	assert.True(t, strings.HasSuffix(log, "x?the end"))
}

func TestLogOfOldRayIsNeitherMarkedNorAnError(t *testing.T) {
	oldRay := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("format") != "text" {
			_, _ = w.Write([]byte("1"))
		}
		_, _ = w.Write([]byte("line\n"))
	})
	log, err := clientOf(oldRay).LogTail(t.Context(), "id", "node")
	assert.NoError(t, err)
	assert.Equal(t, "line\n", log)

	log, err = always(200, "[get_logs] Fetch log error: no such file").LogTail(t.Context(), "id", "node")
	assert.ErrorContains(t, err, "no such file")
	assert.Empty(t, log)
}

func TestLogOfARayWhoseStateAPIForgetsTheToken(t *testing.T) {
	ray252 := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/api/jobs/id/logs" {
			http.Error(w, "<AioRpcError of RPC that terminated with:\n\tstatus = StatusCode.UNAUTHENTICATED\n>", 500)
			return
		}
		_, _ = w.Write([]byte(`{"logs": "` + strings.Repeat("x", MaxLogTail) + `the end"}`))
	})
	log, err := clientOf(ray252).LogTail(t.Context(), "id", "node")
	require.NoError(t, err)
	assert.Len(t, log, MaxLogTail)
	assert.True(t, strings.HasSuffix(log, "xthe end"))
}

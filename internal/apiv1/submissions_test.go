package apiv1

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/heliostat/heliostat/test/fake"
)

const onReady = own + "/jobsubmissions/ready"

func TestASubmissionsLife(t *testing.T) {
	jobs := &fake.Jobs{Startup: time.Nanosecond, Duration: time.Hour}
	h := newHarness(t, jobs)
	const submission = `{"entrypoint": "echo hello", "submissionId": "a b", "runtimeEnv": "pip: [x]",
		"entrypointNumCpus": 0.1, "entrypointResources": {"TPU": "2"}}`

	assert.JSONEq(t, `{}`, h.call(200, "GET", onReady, ""))
	assert.JSONEq(t, `{"submissionId": "a b"}`, h.call(200, "POST", onReady, submission))
	assert.JSONEq(t, `{"entrypoint": "echo hello", "submission_id": "a b", "runtime_env": {"pip": ["x"]},
		"entrypoint_num_cpus": 0.1, "entrypoint_resources": {"TPU": 2}}`, jobs.Received()[0])
	assert.Contains(t, h.call(409, "POST", onReady, submission), "submission_id: is in use")
	assert.Contains(t, h.call(200, "POST", onReady, `{"entrypoint": "true"}`), "raysubmit_")

	assert.Equal(t, "RUNNING", gjson.Get(h.call(200, "GET", onReady, ""), "submissions.0.status").String())
	assert.Contains(t, h.call(200, "GET", onReady+"/log/a%20b", ""), `hello\n"`)
	assert.Contains(t, h.call(400, "DELETE", onReady+"/a%20b", ""), "stop it first")
	h.call(200, "POST", onReady+"/a%20b", "")
	h.call(200, "POST", onReady+"/a%20b", "")
	assert.Equal(t, "STOPPED", gjson.Get(h.call(200, "GET", onReady+"/a%20b", ""), "status").String())

	h.call(200, "DELETE", onReady+"/a%20b", "")
	assert.Contains(t, h.call(404, "GET", onReady+"/a%20b", ""), "submissionid: Job a b does not exist")
	assert.Contains(t, h.call(400, "GET", onReady+"/log%2Fx", ""), "cannot be part of a URL")
}

func TestASubmissionNeedsAReadyCluster(t *testing.T) {
	h := newHarness(t, nil)
	h.call(404, "GET", own+"/jobsubmissions/x", "")
	h.call(200, "POST", own+"/clusters", clusterBody)
	assert.Contains(t, h.call(503, "GET", own+"/jobsubmissions/x", ""), "the cluster x is not ready")
}

func TestRaysRecordComesBackWhole(t *testing.T) {
	h := newHarness(t, answering(200, `{"type": "SUBMISSION", "job_id": "02000000", "submission_id": "s", "driver_info": {"id": 1},
		"status": "FAILED", "entrypoint": "e", "message": "m\u00e9", "error_type": "JOB_ENTRYPOINT_COMMAND_ERROR",
		"start_time": 1772366400000, "end_time": 1772366401000, "metadata": {"a": "b"},
		"runtime_env": {"working_dir": "s3://x.zip", "env_vars": {"A": "1"}, "pip": ["x"]}}`))
	assert.JSONEq(t, `{"jobId": "02000000", "submissionId": "s", "status": "FAILED", "entrypoint": "e", "message": "mé",
		"errorType": "JOB_ENTRYPOINT_COMMAND_ERROR", "startTime": "1772366400000", "endTime": "1772366401000", "metadata": {"a": "b"},
		"runtimeEnv": {"working_dir": "s3://x.zip", "env_vars": "{\"A\":\"1\"}", "pip": "[\"x\"]"}}`, h.call(200, "GET", onReady+"/s", ""))
}

func TestALongLogKeepsItsStart(t *testing.T) {
	h := newHarness(t, answering(200, `{"logs": "first`+strings.Repeat("é", maxLog/2)+`"}`))
	log := gjson.Get(h.call(200, "GET", onReady+"/log/s", ""), "log").String()
	require.Len(t, log, maxLog+len(logNote))
	assert.True(t, strings.HasPrefix(log, "firsté"))
	assert.True(t, strings.HasSuffix(log, "é?"+logNote))

	h.caller.Reserve = func(int64) error { return errors.New("no room") }
	assert.Contains(t, h.call(http.StatusTooManyRequests, "GET", onReady+"/log/s", ""), "your share of the server's memory")
}

func TestARefusalSaysWhoRefused(t *testing.T) {
	for want, head := range map[string]http.Handler{
		"may not get services/proxy":          answering(403, `{"kind": "Status", "code": 403, "message": "may not get services/proxy"}`),
		"Ray has refused the cluster's token": answering(401, "Unauthorized"),
	} {
		assert.Contains(t, newHarness(t, head).call(403, "GET", onReady, ""), want)
	}
}

func TestACallHasADeadline(t *testing.T) {
	h := newHarness(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))
	h.server.timeout = time.Millisecond
	assert.Contains(t, h.call(http.StatusGatewayTimeout, "GET", onReady, ""), "did not answer in time")
}

func TestAPanicEndsOnlyItsCall(t *testing.T) {
	h := newHarness(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("a bug") }))
	assert.Contains(t, h.call(500, "GET", onReady, ""), "the server has a bug")
	h.call(200, "GET", own+"/jobs", "")
}

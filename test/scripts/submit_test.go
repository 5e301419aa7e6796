package scripts

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	jobID      = "j-1"
	logFile    = "/api/v0/logs/file"
	lostRecord = "Ray has lost its record of the job, which is not submitted again"
)

// submission is a RayJob that is ready for its submitter, and the head that it goes to.
type submission struct {
	t       *testing.T
	job     *rayv1.RayJob
	posture rayspec.Posture
	token   string
	jobs    *fake.Jobs

	mutex   sync.Mutex
	handler http.Handler
	streams []net.Conn
}

func newSubmission(t *testing.T, entrypoint string) *submission {
	t.Parallel()
	s := &submission{t: t, job: fixture.Job(rayv1.K8sJobMode, entrypoint), jobs: &fake.Jobs{Session: "first"}}
	s.handler = s.jobs
	s.setVariables() // a template makes it the submitter's work to submit

	server := httptest.NewUnstartedServer(s)
	server.Config.ConnState = s.recordStream
	server.Start()
	t.Cleanup(server.Close)

	s.job.Status = rayv1.RayJobStatus{
		JobID:          jobID,
		RayClusterName: "c",
		RaySession:     "first",
		DashboardURL:   server.Listener.Addr().String(),
	}
	return s
}

func (s *submission) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mutex.Lock()
	handler := s.handler
	s.mutex.Unlock()
	handler.ServeHTTP(w, request)
}

func (s *submission) recordStream(connection net.Conn, state http.ConnState) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if state == http.StateHijacked {
		s.streams = append(s.streams, connection)
	}
}

// answerWith changes what the head answers, and drops the log streams that are open.
func (s *submission) answerWith(handler http.Handler) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.handler = handler
	for _, stream := range s.streams {
		_ = stream.Close()
	}
}

// failing answers 500 to the first so many requests that match, and leaves the rest to the fake.
func (s *submission) failing(pattern string, times int32) http.Handler {
	var calls atomic.Int32
	mux := http.NewServeMux()
	mux.Handle("/", s.jobs)
	mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		call := calls.Add(1)
		if call > times {
			s.jobs.ServeHTTP(w, request)
			return
		}
		http.Error(w, "Traceback\nNo available agent", http.StatusInternalServerError)
	})
	return mux
}

func (s *submission) builder() desired.JobBuilder {
	return desired.JobBuilder{Job: s.job, Config: config.Default()}
}

func (s *submission) start() *process {
	pod := s.builder().Submitter(s.builder().Cluster(), s.posture).Spec.Template.Spec
	return startContainer(s.t, pod.Containers[0], s.token)
}

func (s *submission) run() ending { return s.start().awaitEnd() }

func (s *submission) runSidecar() ending {
	s.job.Spec.SubmissionMode = rayv1.SidecarMode
	s.job.Spec.SubmitterPodTemplate = nil
	_, port, err := net.SplitHostPort(s.job.Status.DashboardURL)
	require.NoError(s.t, err)
	s.job.Spec.RayClusterSpec.HeadGroupSpec.RayStartParams = map[string]string{"dashboard-port": port}

	containers := s.builder().Cluster().Spec.HeadGroupSpec.Template.Spec.Containers
	sidecar := containers[len(containers)-1]
	require.Contains(s.t, sidecar.Env, corev1.EnvVar{Name: "RAY_DASHBOARD_ADDRESS", Value: s.job.Status.DashboardURL})
	return startContainer(s.t, sidecar, s.token).awaitEnd()
}

func (s *submission) setVariables(variables ...corev1.EnvVar) {
	s.job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: variables}}},
	}
}

// sent is the only request that the head has received.
func (s *submission) sent() map[string]any {
	require.Len(s.t, s.jobs.Received(), 1)
	var request map[string]any
	require.NoError(s.t, json.Unmarshal([]byte(s.jobs.Received()[0]), &request))
	return request
}

func logOf(entrypoint, output string) string {
	return "Running entrypoint for job " + jobID + ": " + entrypoint + "\n" + output
}

func TestJobIsSubmittedAndItsLogPrinted(t *testing.T) {
	s := newSubmission(t, "echo hello")
	assert.Equal(t, ending{stdout: logOf("echo hello", "hello\n"), stderr: "Job j-1: SUCCEEDED\n"}, s.run())
	assert.Equal(t, map[string]any{"submission_id": jobID, "entrypoint": "echo hello"}, s.sent())
}

func TestFailedJobDoesNotFailItsSubmitter(t *testing.T) {
	s := newSubmission(t, "echo oops; exit 3")
	assert.Equal(t, ending{stdout: logOf("echo oops; exit 3", "oops\n"), stderr: "Job j-1: FAILED\n"}, s.run())
}

func TestFailedJobFailsItsSidecar(t *testing.T) {
	s := newSubmission(t, "exit 3")
	assert.Equal(t, ending{code: 1, stdout: logOf("exit 3", ""), stderr: "Job j-1: FAILED\n"}, s.runSidecar())
}

func TestLogIsStreamedOnceThroughAnOutage(t *testing.T) {
	s := newSubmission(t, "echo één")
	s.jobs.Duration = time.Hour
	submitter := s.start()
	submitter.awaitLine("één")
	s.jobs.Print(jobID, "two\n")
	submitter.awaitLine("two")

	s.answerWith(s.failing("/api/", 30))
	s.jobs.Print(jobID, "three\n")
	submitter.awaitLine("three")
	s.jobs.Stop(jobID)

	assert.Equal(t, ending{
		stdout: logOf("echo één", "één\ntwo\nthree\n"),
		stderr: "Waiting for Ray at http://" + s.job.Status.DashboardURL + ": Traceback\nNo available agent\nJob j-1: STOPPED\n",
	}, submitter.awaitEnd())
	assert.Len(t, s.jobs.Received(), 1)
}

func TestSilentJobKeepsItsOneStream(t *testing.T) {
	s := newSubmission(t, "echo first")
	s.jobs.Duration = time.Hour
	submitter := s.start()
	submitter.awaitLine("first")
	const checkOfSilence = 150 * time.Millisecond // as the tests shorten it
	time.Sleep(6 * checkOfSilence)
	s.jobs.Print(jobID, "last\n")
	submitter.awaitLine("last")

	s.mutex.Lock()
	defer s.mutex.Unlock()
	assert.Len(t, s.streams, 1)
}

func TestStreamThatDiedInSilenceDoesNotHoldUpTheEnd(t *testing.T) {
	s := newSubmission(t, "true")
	mux := http.NewServeMux()
	mux.Handle("/", s.jobs)
	mux.HandleFunc("/api/jobs/j-1/logs/tail", func(w http.ResponseWriter, request *http.Request) {
		_, _ = (&websocket.Upgrader{}).Upgrade(w, request, nil)
	})
	mux.Handle(logFile, http.NotFoundHandler())
	s.answerWith(mux)
	end := s.run()
	assert.Contains(t, end.stderr, "the stream is silent")
	assert.True(t, strings.HasSuffix(end.stderr, "Job j-1: SUCCEEDED\n"), end.stderr)
}

func TestOpenClusterIsSentNoToken(t *testing.T) {
	s := newSubmission(t, "true")
	s.setVariables(corev1.EnvVar{Name: "RAY_AUTH_MODE", Value: "disabled"}, corev1.EnvVar{Name: "RAY_AUTH_TOKEN", Value: "x"})
	s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		assert.Empty(t, request.Header.Get("Authorization"))
		s.jobs.ServeHTTP(w, request)
	}))
	assert.Zero(t, s.run().code)
}

func TestBrokenLogStreamDoesNotHoldUpTheEnd(t *testing.T) {
	s := newSubmission(t, "true")
	mux := http.NewServeMux()
	mux.Handle("/", s.failing("/api/jobs/j-1/logs/tail", 1_000_000))
	mux.Handle(logFile, http.NotFoundHandler())
	s.answerWith(mux)
	end := s.run()
	assert.Zero(t, end.code)
	assert.Contains(t, end.stderr, "The log stream broke")
	assert.True(t, strings.HasSuffix(end.stderr, "Job j-1: SUCCEEDED\n"), end.stderr)
}

func TestSubmittedJobIsOnlyFollowed(t *testing.T) {
	s := newSubmission(t, "echo again")
	s.jobs.SubmitEntrypoint(jobID, "echo earlier")
	assert.Equal(t, logOf("echo earlier", "earlier\n"), s.run().stdout)
	assert.Empty(t, s.jobs.Received())
}

func TestSubmissionWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	s := newSubmission(t, "true")
	mux := http.NewServeMux()
	mux.Handle("/", s.jobs)
	mux.HandleFunc("POST /api/jobs/", func(_ http.ResponseWriter, request *http.Request) {
		s.jobs.ServeHTTP(httptest.NewRecorder(), request)
		panic(http.ErrAbortHandler)
	})
	s.answerWith(mux)
	assert.Zero(t, s.run().code)
	assert.Len(t, s.jobs.Received(), 1)
}

func TestJobThatMayHaveRunIsNotSubmitted(t *testing.T) {
	for name, edit := range map[string]func(*rayv1.RayJobStatus){
		"the session has changed":  func(status *rayv1.RayJobStatus) { status.RaySession = "earlier" },
		"the operator has seen it": func(status *rayv1.RayJobStatus) { status.JobStatus = "RUNNING" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSubmission(t, "true")
			edit(&s.job.Status)
			want := ending{code: desired.SubmitterGaveUp, stderr: lostRecord + "\n", terminationMessage: lostRecord}
			assert.Equal(t, want, s.run())
			assert.Empty(t, s.jobs.Received())
		})
	}
}

func TestRecordLostInMidRunEndsTheSubmitter(t *testing.T) {
	s := newSubmission(t, "echo started")
	s.jobs.Duration = time.Hour
	submitter := s.start()
	submitter.awaitLine("started")

	emptied := &fake.Jobs{Session: "first"}
	s.answerWith(emptied)
	end := submitter.awaitEnd()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Equal(t, lostRecord, end.terminationMessage)
	assert.Empty(t, emptied.Received())
}

// unreachable drops each connection, as a Service does whose cluster is gone.
func unreachable(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestSubmitterEndsOnceItsClusterIsGone(t *testing.T) {
	s := newSubmission(t, "echo started")
	s.jobs.Duration = time.Hour
	submitter := s.start()
	submitter.awaitLine("started")

	s.answerWith(http.HandlerFunc(unreachable))
	end := submitter.awaitEnd()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Equal(t, "Ray no longer answers, and the job is not submitted again", end.terminationMessage)
}

func TestSubmitterThatNeverReachesRayEnds(t *testing.T) {
	s := newSubmission(t, "true")
	s.answerWith(http.HandlerFunc(unreachable))
	end := s.run()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Contains(t, end.terminationMessage, "Ray cannot be reached at http://"+s.job.Status.DashboardURL)
}

func TestSidecarWaitsForASlowHead(t *testing.T) {
	s := newSubmission(t, "true")
	const callsInTenMinutes = 2400
	var calls atomic.Int32
	s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if calls.Add(1) <= callsInTenMinutes {
			unreachable(w, request)
		}
		s.jobs.ServeHTTP(w, request)
	}))
	assert.Zero(t, s.runSidecar().code)
}

func TestToken(t *testing.T) {
	secret := rayspec.Posture{TokenSecret: "c"}
	const refused = "Ray refused the job: "
	for name, test := range map[string]struct {
		posture rayspec.Posture
		token   string
		// message is why the submitter gives up, if it does.
		message string
	}{
		"from a Secret":          {posture: secret, token: "right\n"},
		"from a service account": {posture: rayspec.Posture{KubernetesTokens: true}, token: "right"},
		"wrong":                  {posture: secret, token: "wrong", message: refused + "Forbidden: Invalid authentication token"},
		"missing":                {message: refused + "Unauthorized: Missing authentication token"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSubmission(t, "true")
			s.posture = test.posture
			s.token = test.token
			s.answerWith(fake.RequireToken("right", s.jobs))

			end := s.run()
			assert.Equal(t, test.message, end.terminationMessage)
			if test.message == "" {
				assert.Equal(t, ending{stdout: logOf("true", ""), stderr: "Job j-1: SUCCEEDED\n"}, end)
			} else {
				assert.Equal(t, desired.SubmitterGaveUp, end.code)
			}
		})
	}
}

func TestTenFailedSubmissionsAreRetried(t *testing.T) {
	s := newSubmission(t, "true")
	s.answerWith(s.failing("POST /api/jobs/", 10))
	assert.Zero(t, s.run().code)
	assert.Equal(t, "SUCCEEDED", s.jobs.Status(jobID))
}

func TestSubmitterGivesUpAtTheEleventh(t *testing.T) {
	s := newSubmission(t, "true")
	s.answerWith(s.failing("POST /api/jobs/", 11))
	end := s.run()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Equal(t, "No available agent", end.terminationMessage)
}

func TestTemplatesVariablesAreExpandedAndStayText(t *testing.T) {
	s := newSubmission(t, `run $A "${A}" '$A' '$(A)' \$A $PATH $(date) $$`)
	s.job.Spec.RuntimeEnvYAML = `env_vars: {B: "$A $PATH"}`
	s.setVariables(corev1.EnvVar{Name: "A", Value: `x; "y"`})
	require.Zero(t, s.run().code)

	assert.Equal(t, `run 'x;' '"y"' "x; \"y\"" '$A' 'x; "y"' $A $PATH $(date) $$`, s.sent()["entrypoint"])
	assert.Equal(t, map[string]any{"env_vars": map[string]any{"B": `x; "y" $PATH`}}, s.sent()["runtime_env"])
}

func TestLocalDirectoryGoesThroughRaysClient(t *testing.T) {
	s := newSubmission(t, "true")
	s.job.Spec.RuntimeEnvYAML = "working_dir: " + t.TempDir()
	s.setVariables(corev1.EnvVar{Name: "RAY_ADDRESS", Value: "auto"})
	require.Zero(t, s.run().code)
	assert.Equal(t, map[string]any{"working_dir": "gcs://package.zip"}, s.sent()["runtime_env"])
}

func TestMissingDirectoryIsNotRetried(t *testing.T) {
	s := newSubmission(t, "true")
	s.job.Spec.RuntimeEnvYAML = "working_dir: absent"
	end := s.run()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Equal(t, "Ray refused the job: directory absent must be an existing directory\n", end.stderr)
}

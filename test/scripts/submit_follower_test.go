package scripts

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/desired"
)

// newFollower is a submission that is left to the operator.
func newFollower(t *testing.T) *submission {
	s := newSubmission(t, "echo hello")
	s.job.Spec.SubmitterPodTemplate = nil
	return s
}

func TestFollowerWaitsForTheOperatorsSubmission(t *testing.T) {
	s := newFollower(t)
	var calls atomic.Int32
	s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if calls.Add(1) == 40 {
			s.jobs.SubmitEntrypoint(jobID, "echo hello")
		}
		s.jobs.ServeHTTP(w, request)
	}))
	assert.Equal(t, ending{stdout: logOf("echo hello", "hello\n"), stderr: "Job j-1: SUCCEEDED\n"}, s.run())
	assert.Empty(t, s.jobs.Received())
}

func TestFollowerOfAJobThatNeverComesEnds(t *testing.T) {
	for session, message := range map[string]string{"first": "The operator has not submitted the job", "earlier": lostRecord} {
		t.Run(session, func(t *testing.T) {
			s := newFollower(t)
			s.job.Status.RaySession = session
			assert.Equal(t, ending{code: desired.SubmitterGaveUp, stderr: message + "\n", terminationMessage: message}, s.run())
			assert.Empty(t, s.jobs.Received())
		})
	}
}

func TestLastLinesDoNotWaitForTheStream(t *testing.T) {
	s := newSubmission(t, "echo één")
	s.jobs.Duration = time.Hour
	mux := http.NewServeMux()
	mux.Handle("/", s.jobs)
	mux.HandleFunc("/api/jobs/j-1/logs/tail", func(w http.ResponseWriter, request *http.Request) {
		if stream, err := (&websocket.Upgrader{}).Upgrade(w, request, nil); err == nil {
			_ = stream.WriteMessage(websocket.TextMessage, []byte(logOf("echo één", "één\n")))
		}
	})
	s.answerWith(mux)
	submitter := s.start()
	submitter.awaitLine("één")
	assert.Nil(t, s.jobs.Package(s.builder().Receipt()))

	s.jobs.Print(jobID, "50%\r100%\r\n")
	s.jobs.Exit(jobID, 0)
	assert.Equal(t, ending{stdout: logOf("echo één", "één\n50%\n100%\n"), stderr: "Job j-1: SUCCEEDED\n"}, submitter.awaitEnd())
	assert.NotNil(t, s.jobs.Package(s.builder().Receipt()))
}

func TestStreamStandsInForAFileThatRayDoesNotGive(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"an error":        func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"an error's text": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[get_logs] Fetch log error") },
		"marked chunks":   func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "1Running entrypoint") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSubmission(t, "echo hello")
			mux := http.NewServeMux()
			mux.Handle("/", s.jobs)
			mux.Handle(logFile, answer)
			s.answerWith(mux)
			assert.Equal(t, ending{stdout: logOf("echo hello", "hello\n"), stderr: "Job j-1: SUCCEEDED\n"}, s.run())
		})
	}
}

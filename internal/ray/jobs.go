package ray

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	jobsPath = "/api/jobs/"

	// IDInUse is part of Ray's refusal of a submission whose id another job has.
	IDInUse = "Please use a different submission_id"

	// Users' code runs on the head, so what goes into status is bounded.
	maxJobStatus   = 32
	maxSessionName = 256
	// jobMessageEnds together hold the 20,000 characters of a driver's log that Ray puts into a message.
	jobMessageEnds = 32 << 10

	// MaxLogTail and logLines bound what is kept of a driver's log.
	MaxLogTail = 64 << 10
	logLines   = "500"
	// logError starts the text that Ray 2.39 sends, with the status 200, in place of a log that it cannot read.
	logError = "[get_logs] Fetch log error"
)

// Job is Ray's record of a job.
type Job struct {
	Status    string `json:"status"`
	Message   string `json:"message"`
	StartTime int64  `json:"start_time"`
	EndTime   int64  `json:"end_time"`
	ExitCode  *int32 `json:"driver_exit_code"`
	// Node is where the driver ran. It is empty if the driver never started.
	Node string `json:"driver_node_id"`
}

// Ended reports whether a status of Ray's is final.
func Ended[Status ~string](status Status) bool {
	return status == "SUCCEEDED" || status == "FAILED" || status == "STOPPED"
}

func jobPath(id string) string { return jobsPath + url.PathEscape(id) }

// SessionName names one life of the GCS, and so of its job records. It is empty if this Ray does not tell.
func (c Client) SessionName(ctx context.Context) (string, error) {
	var session string
	err := c.get(ctx, "/api/version", fields(jsonstream.Fields{"session_name": &session}))

	// The API server's proxy answers 404 for a pod that has gone, with an object that has a kind.
	podIsGone := answered(err, http.StatusNotFound, `"kind"`)
	if statusOf(err) == http.StatusNotFound && !podIsGone {
		return "", nil
	}
	if len(session) > maxSessionName {
		return "", errors.New("the dashboard's answer is not the name of a session")
	}
	return session, err
}

// Job is nil if Ray itself, and not a proxy on the way, says that it has no such job.
func (c Client) Job(ctx context.Context, id string) (*Job, error) {
	job := &Job{}
	var env jobEnv
	err := c.get(ctx, jobPath(id), asJSON(maxAnswer, func(a *answer) error {
		return a.Fields(jsonstream.Fields{
			"status":           &job.Status,
			"message":          a.Text(&job.Message, jobMessageEnds, jobMessageEnds),
			"start_time":       &job.StartTime,
			"end_time":         &job.EndTime,
			"driver_exit_code": &job.ExitCode,
			"driver_node_id":   &job.Node,
			"runtime_env":      env.readFrom(a),
		})
	}))
	if answered(err, http.StatusNotFound, "does not exist") {
		return nil, nil
	}
	// A field that does not fit its type is left at zero, and the verdict still counts.
	if errors.Is(err, jsonstream.ErrMisfit) {
		err = nil
		if job.ExitCode != nil && *job.ExitCode == 0 {
			job.ExitCode = nil
		}
	}
	if err == nil && job.Status == "" {
		return job, errors.New("the dashboard's answer is not a job record")
	}
	job.Message = env.hideIn(job.Message)
	job.Status = clip.Text(job.Status, maxJobStatus)
	return job, err
}

// Submit succeeds if Ray already has a job of that id, so that it can be repeated.
func (c Client) Submit(ctx context.Context, request string) error {
	err := c.post(ctx, jobsPath, request)
	if answered(err, http.StatusInternalServerError, IDInUse) {
		return nil
	}
	return unwrapAgentsRefusal(err)
}

// unwrapAgentsRefusal gives the job agent's own 400, which the dashboard wraps in a 500 and ends with a full stop.
func unwrapAgentsRefusal(err error) error {
	answer, ok := errors.AsType[*statusError](err)
	if !ok || !answered(err, http.StatusInternalServerError, "Request failed with status code 400") {
		return err
	}
	return &statusError{code: http.StatusBadRequest, body: strings.TrimSuffix(strings.TrimSpace(answer.body), ".")}
}

// FailedInRay reports whether a request has reached Ray, and was answered with an error of Ray's own.
func FailedInRay(err error) bool {
	return answered(err, http.StatusInternalServerError, "Traceback") ||
		answered(err, http.StatusInternalServerError, "No available agent")
}

// HasPackage reports whether the head is known to have a package. Ray deletes that ten minutes after the last question.
func (c Client) HasPackage(ctx context.Context, name string) bool {
	return c.pinPackage(ctx, name) == nil
}

// Stop asks Ray to stop a job, and does not wait until it has.
func (c Client) Stop(ctx context.Context, id string) error {
	return c.post(ctx, jobPath(id)+"/stop", "")
}

// LogTail gives the end of the log of a driver that ran on a node.
func (c Client) LogTail(ctx context.Context, id, node string) (string, error) {
	log, err := c.LogTailIfCheap(ctx, id, node)
	// With a token, the state API of Ray 2.52 reads no log, because it leaves the token out of its own call.
	if answered(err, http.StatusInternalServerError, "UNAUTHENTICATED") {
		return c.tailOfWholeLog(ctx, id)
	}
	return log, err
}

// LogTailIfCheap asks the state API, which seeks to the end. The Jobs API would load the whole log into the head's
// memory. It names the file, because a look-up by submission id finds only drivers that called ray.init().
func (c Client) LogTailIfCheap(ctx context.Context, id, node string) (string, error) {
	if node == "" {
		return "", nil
	}
	query := url.Values{
		"lines":    {logLines},
		"node_id":  {node},
		"filename": {"job-driver-" + id + ".log"},
		"format":   {"text"}, // Ray 2.39 would put a "1" before each chunk
	}

	var kept tail
	err := c.get(ctx, "/api/v0/logs/file?"+query.Encode(), func(_ context.Context, body io.Reader) error {
		_, err := io.Copy(&kept, body)
		return err
	})
	if bytes.HasPrefix(kept.end(), []byte(logError)) {
		return "", &statusError{code: http.StatusInternalServerError, body: string(kept)}
	}
	return kept.text(), err
}

func (c Client) tailOfWholeLog(ctx context.Context, id string) (string, error) {
	var kept tail
	err := c.get(ctx, jobPath(id)+"/logs", asJSON(maxLongAnswer, func(a *answer) error {
		return a.Fields(jsonstream.Fields{"logs": func() error { return a.WriteText(&kept) }})
	}))
	if err != nil {
		return "", err
	}
	return kept.text(), nil
}

// LogTail gives the last lines of a job's output, which are none before its driver starts.
func LogTail(ctx context.Context, through *http.Client, dashboard Dashboard, id string) (string, error) {
	client := Client{HTTP: through, Dashboard: dashboard}
	job, err := client.Job(ctx, id)
	if err != nil || job == nil {
		return "", err
	}
	return client.LogTail(ctx, id, job.Node)
}

// tail is a writer that keeps the end of a log. It holds up to twice MaxLogTail, so that it seldom has to move it.
type tail []byte

func (t tail) end() []byte { return t[max(len(t)-MaxLogTail, 0):] }

func (t tail) text() string { return string(bytes.ToValidUTF8(t.end(), []byte("?"))) }

func (t *tail) Write(more []byte) (int, error) {
	if len(*t)+len(more) > 2*MaxLogTail {
		*t = append((*t)[:0], t.end()...)
	}
	*t = append(*t, more...)
	return len(more), nil
}

// WithoutLog cuts the driver's last lines off Ray's message about a job that has failed.
func WithoutLog(message string) string {
	summary, _, _ := strings.Cut(message, ", last available logs")
	return summary
}

package ray

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// The calls in this file are for callers who use the Jobs API through the API server, and so get Ray's answers whole.

// submissionOverhead is the memory that a Submission takes apart from its texts.
const submissionOverhead = 1 << 10

// Submission is Ray's record of a job. A driver that connected by itself has no ID.
type Submission struct {
	ID         string
	JobID      string
	Entrypoint string
	Status     string
	Message    string
	ErrorType  string
	// The times are in Unix milliseconds.
	StartTime uint64
	EndTime   uint64
	Metadata  map[string]string
	// RuntimeEnv has the values that are not strings as JSON.
	RuntimeEnv map[string]string
}

// Reserve is told of bytes before they are kept, and fails if there is no room for them.
type Reserve func(bytes int) error

// SubmitOnce gives the job's ID. Unlike Submit, it fails if that is in use.
func (c Client) SubmitOnce(ctx context.Context, submission *rayspec.Submission) (string, error) {
	body, err := json.Marshal(submission)
	if err != nil {
		return "", err
	}

	var id string
	post := request{method: http.MethodPost, path: jobsPath, body: string(body), timeout: recordsTimeout}
	err = c.call(ctx, post, fields(jsonstream.Fields{"submission_id": &id}))
	return ptr.Deref(submission.ID, id), unwrapAgentsRefusal(err)
}

// Delete makes Ray forget a job that has ended.
func (c Client) Delete(ctx context.Context, id string) error {
	return c.call(ctx, request{method: http.MethodDelete, path: jobPath(id), timeout: callTimeout}, fields(nil))
}

// Submission reads one job's record.
func (c Client) Submission(ctx context.Context, id string, reserve Reserve) (*Submission, error) {
	job := &Submission{}
	err := c.getWhole(ctx, jobPath(id), func(a *answer) error { return job.read(a, reserve) })
	return job, err
}

// Submissions lists the jobs, and the drivers that connected by themselves.
func (c Client) Submissions(ctx context.Context, reserve Reserve) ([]*Submission, error) {
	var jobs []*Submission
	err := c.getWhole(ctx, jobsPath, func(a *answer) error {
		if !a.AtList() {
			return errors.New("the dashboard's answer is not a list of jobs")
		}
		return a.Items(func() error {
			job := &Submission{}
			jobs = append(jobs, job)
			return job.read(a, reserve)
		})
	})
	return jobs, err
}

// CopyLog writes a job's log from its first byte, until the writer fails.
func (c Client) CopyLog(ctx context.Context, id string, to io.Writer) error {
	return c.getWhole(ctx, jobPath(id)+"/logs", func(a *answer) error {
		return a.Fields(jsonstream.Fields{"logs": func() error { return a.WriteText(to) }})
	})
}

// getWhole leaves a field that does not fit its type at zero.
func (c Client) getWhole(ctx context.Context, path string, read func(*answer) error) error {
	err := c.call(ctx, request{method: http.MethodGet, path: path, timeout: recordsTimeout}, asJSON(maxRecordsBytes, read))
	if errors.Is(err, jsonstream.ErrMisfit) {
		return nil
	}
	return err
}

func (s *Submission) read(a *answer, reserve Reserve) error {
	if err := reserve(submissionOverhead); err != nil {
		return err
	}
	text := func(target *string) func() error {
		return func() (err error) {
			*target, err = readAsText(a, reserve)
			return err
		}
	}
	entries := func(target map[string]string) func() error {
		return func() error { return readEntries(a, target, reserve) }
	}

	s.Metadata = map[string]string{}
	s.RuntimeEnv = map[string]string{}
	return a.Fields(jsonstream.Fields{
		"submission_id": text(&s.ID),
		"job_id":        text(&s.JobID),
		"entrypoint":    text(&s.Entrypoint),
		"status":        text(&s.Status),
		"message":       text(&s.Message),
		"error_type":    text(&s.ErrorType),
		"start_time":    &s.StartTime,
		"end_time":      &s.EndTime,
		"metadata":      entries(s.Metadata),
		"runtime_env":   entries(s.RuntimeEnv),
	})
}

func readEntries(a *answer, into map[string]string, reserve Reserve) error {
	return a.Members(func(key string) error {
		if err := reserve(entryOverhead + len(key)); err != nil {
			return err
		}
		value, err := readAsText(a, reserve)
		into[key] = value
		return err
	})
}

// readAsText gives a string's characters, nothing for null, and any other value as JSON.
func readAsText(a *answer, reserve Reserve) (string, error) {
	value, err := a.Canonical(reserve)
	if err != nil {
		return "", err
	}

	var text string
	if json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	return strings.ToValidUTF8(string(value), "?"), nil
}

// Answer gives the HTTP status and the text that an error stands for. The status is zero if there was no such answer.
func Answer(err error) (code int, text string) {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.code, answer.body
	}
	return 0, ""
}

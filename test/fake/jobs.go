package fake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Jobs is one head's Jobs API. A job succeeds once it has run for Duration.
type Jobs struct {
	Session  string
	Duration time.Duration
	// Started, if set, is told of each job that starts.
	Started func(id string)

	mutex   sync.Mutex
	began   map[string]time.Time
	stopped map[string]bool
}

// Submit starts a job, unless there is one with that id.
func (j *Jobs) Submit(id string) (started bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if _, exists := j.began[id]; exists {
		return false
	}
	if j.began == nil {
		j.began, j.stopped = map[string]time.Time{}, map[string]bool{}
	}
	if j.began[id] = time.Now(); j.Started != nil {
		j.Started(id)
	}
	return true
}

// Status is empty for a job that there is no record of.
func (j *Jobs) Status(id string) string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	switch began, exists := j.began[id]; {
	case !exists:
		return ""
	case j.stopped[id]:
		return "STOPPED"
	case time.Since(began) >= j.Duration:
		return "SUCCEEDED"
	}
	return "RUNNING"
}

func (j *Jobs) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	id, stop := strings.CutSuffix(strings.TrimPrefix(request.URL.Path, "/api/jobs/"), "/stop")
	answer := map[string]any{}
	switch status := j.Status(id); {
	case request.URL.Path == "/api/version":
		answer["session_name"] = j.Session
	case id == "" && request.Method == http.MethodPost:
		var job struct {
			ID string `json:"submission_id"`
		}
		if json.NewDecoder(request.Body).Decode(&job) != nil || !j.Submit(job.ID) {
			http.Error(w, fmt.Sprintf("ValueError: Job with submission_id %s already exists. Please use a different submission_id.", job.ID), http.StatusInternalServerError)
			return
		}
	case status == "":
		http.Error(w, fmt.Sprintf("Job %s does not exist", id), http.StatusNotFound)
		return
	case stop:
		j.mutex.Lock()
		j.stopped[id] = status != "SUCCEEDED"
		j.mutex.Unlock()
	default:
		answer["status"] = status
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// Head joins the two APIs of a head's dashboard, and its Serve proxy.
func Head(jobs *Jobs, serve *Serve) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/version", jobs)
	mux.Handle("/api/jobs/", jobs)
	mux.Handle("/", serve)
	return mux
}

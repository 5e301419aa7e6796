package fake

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	traceback = "Traceback (most recent call last):\n"
	// refusedByAgent starts the job agent's 400, which the dashboard wraps in a 500 with a full stop on a line of its own.
	refusedByAgent = traceback + "RuntimeError: Request failed with status code 400: " + traceback
	duplicateID    = refusedByAgent + "ValueError: Job with submission_id %s already exists. Please use a different submission_id.\n."
	stillRunning   = traceback + "RuntimeError: Request failed with status code 500: " + traceback +
		"RuntimeError: Attempted to delete job '%s', but it is in a non-terminal state %s.\n."

	defaultLogLines = 1000
	tailInterval    = 20 * time.Millisecond
)

// ServeHTTP answers for the Jobs API and its packages, and for the parts of the state API that tell of logs and dead nodes.
func (j *Jobs) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if name, isPackage := strings.CutPrefix(request.URL.Path, packagesPath); isPackage {
		j.servePackage(w, request, name)
		return
	}

	switch request.Method + " " + request.URL.Path {
	case "GET /api/version":
		writeJSON(w, map[string]string{"version": "4", "ray_version": "2.54.0", "session_name": j.Session})
	case "GET /api/v0/logs/file":
		j.serveLogFile(w, request)
	case "GET /api/v0/nodes":
		j.serveNodes(w)
	case "GET /api/jobs/":
		j.serveList(w)
	case "POST /api/jobs/":
		j.serveSubmission(w, request)
	default:
		j.serveOneJob(w, request)
	}
}

func (j *Jobs) serveSubmission(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	if strings.Contains(string(body), `"entrypoint_label_selector": {"": ""}`) {
		http.Error(w, refusedByAgent+"ValueError: Invalid label key name ``.\n.", http.StatusInternalServerError)
		return
	}
	j.mutex.Lock()
	j.received = append(j.received, string(body))
	j.mutex.Unlock()

	var submission struct {
		ID         string          `json:"submission_id"`
		Entrypoint *string         `json:"entrypoint"`
		RuntimeEnv json.RawMessage `json:"runtime_env"`
	}
	if err := json.Unmarshal(body, &submission); err != nil || submission.Entrypoint == nil {
		const missing = "TypeError: JobSubmitRequest.__init__() missing 1 required positional argument: 'entrypoint'"
		http.Error(w, traceback+missing, http.StatusBadRequest)
		return
	}
	if submission.ID == "" {
		submission.ID = "raysubmit_" + rand.Text()[:16]
	}

	accepted := j.SubmitWithEnv(submission.ID, *submission.Entrypoint, string(submission.RuntimeEnv))
	if !accepted {
		http.Error(w, fmt.Sprintf(duplicateID, submission.ID), http.StatusInternalServerError)
		return
	}
	writeJSON(w, map[string]string{"job_id": submission.ID, "submission_id": submission.ID})
}

func (j *Jobs) serveList(w http.ResponseWriter) {
	j.mutex.Lock()
	records := []map[string]any{}
	for _, id := range slices.Sorted(maps.Keys(j.byID)) {
		records = append(records, j.byID[id].at(time.Now()).record())
	}
	j.mutex.Unlock()
	writeJSON(w, records)
}

func (j *Jobs) serveOneJob(w http.ResponseWriter, request *http.Request) {
	id, action, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/api/jobs/"), "/")
	found, exists := j.find(id)
	if !exists {
		http.Error(w, fmt.Sprintf("Job %s does not exist", id), http.StatusNotFound)
		return
	}

	switch request.Method + " /" + action {
	case "GET /":
		writeJSON(w, found.record())
	case "POST /stop":
		stopped := j.Stop(id)
		writeJSON(w, map[string]bool{"stopped": stopped})
	case "DELETE /":
		j.serveDeletion(w, found)
	case "GET /logs":
		writeJSON(w, map[string]string{"logs": found.log()})
	case "GET /logs/tail":
		j.streamLog(w, request, id)
	default:
		http.NotFound(w, request)
	}
}

func (j *Jobs) serveDeletion(w http.ResponseWriter, found jobState) {
	if !found.ended {
		http.Error(w, fmt.Sprintf(stillRunning, found.id, found.status), http.StatusInternalServerError)
		return
	}
	j.mutex.Lock()
	delete(j.byID, found.id)
	j.mutex.Unlock()
	writeJSON(w, map[string]bool{"deleted": true})
}

// streamLog sends the log from its start over a WebSocket, and closes that once the job has ended.
func (j *Jobs) streamLog(w http.ResponseWriter, request *http.Request, id string) {
	stream, err := (&websocket.Upgrader{}).Upgrade(w, request, nil)
	if err != nil {
		return
	}
	defer stream.Close()

	// The client sends no messages, so a read returns only when it has gone.
	clientGone := make(chan struct{})
	go func() {
		defer close(clientGone)
		_, _, _ = stream.ReadMessage()
	}()

	sent := 0
	for {
		found, _ := j.find(id)
		if log := found.log(); len(log) > sent {
			_ = stream.WriteMessage(websocket.TextMessage, []byte(log[sent:]))
			sent = len(log)
		}
		if found.ended {
			_ = stream.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
			return
		}
		select {
		case <-clientGone:
			return
		case <-time.After(tailInterval):
		}
	}
}

func (j *Jobs) serveLogFile(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	filename := query.Get("filename")
	found, _ := j.find(strings.TrimSuffix(strings.TrimPrefix(filename, "job-driver-"), ".log"))
	if !found.hasDriver || query.Get("node_id") != DriverNode {
		http.Error(w, "A file is not found at: "+filename, http.StatusInternalServerError)
		return
	}

	lines, err := strconv.Atoi(query.Get("lines"))
	if err != nil {
		lines = defaultLogLines
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, lastLines(found.log(), lines))
}

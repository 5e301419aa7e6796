package fake

import (
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed recorded
var recordings embed.FS

// recordedAt is when the answers were taken, in milliseconds.
const recordedAt = 1798715102000

// Record is one job, task, actor, worker or node, as Ray gives it.
type Record = map[string]any

// Recorded replays what a head of Ray 2.54 said after these submissions, each with API_KEY=hunter2secret in env_vars:
//
//	ok        succeeded, with killed actors, cancelled tasks, a retry, and a task that it left behind
//	bad       failed, with exceptions, a segfault, dead actors and runtime environments that do not install
//	loop      still runs, with an actor that keeps exiting
//	monitor   lost a task to Ray's memory monitor, and so did monitor2
//	kernel    lost a task to the kernel, in a container that ran on
//	env       never started, for a package that does not exist
//
// The head is at 10.244.0.3, the worker of monitor at 10.244.0.4, and that of kernel at 10.244.0.6.
type Recorded struct {
	// Records are by resource: jobs, tasks, actors, workers and nodes.
	Records map[string][]Record
	// Logs are the drivers', by submission.
	Logs map[string]string
}

// Replay moves all times, so that the answers were taken so long ago.
func Replay(age time.Duration) *Recorded {
	r := &Recorded{Records: map[string][]Record{}}
	readRecording("logs", &r.Logs)

	shift := float64(time.Now().Add(-age).UnixMilli() - recordedAt)
	for _, resource := range []string{"jobs", "tasks", "actors", "workers", "nodes"} {
		var records []Record
		readRecording(resource, &records)
		for _, record := range records {
			for _, key := range []string{"start_time", "end_time", "start_time_ms", "end_time_ms"} {
				if moment, _ := record[key].(float64); moment > 0 {
					record[key] = moment + shift
				}
			}
		}
		r.Records[resource] = records
	}
	return r
}

func readRecording(name string, into any) {
	text, err := recordings.ReadFile("recorded/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		panic(err)
	}
}

// Find gives the first record of a resource that has a value, or nil. It may be edited.
func (r *Recorded) Find(resource, key, value string) Record {
	for _, record := range r.Records[resource] {
		if record[key] == value {
			return record
		}
	}
	return nil
}

func (r *Recorded) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	submission, isJobs := strings.CutPrefix(request.URL.Path, "/api/jobs/")
	job := r.Find("jobs", "submission_id", submission)
	switch {
	case !isJobs:
		r.serveState(w, request)
	case submission == "":
		writeJSON(w, r.Records["jobs"])
	case job == nil:
		http.Error(w, "Job "+submission+" does not exist", http.StatusNotFound)
	default:
		writeJSON(w, job)
	}
}

func (r *Recorded) serveState(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	records := matching(r.Records[strings.TrimPrefix(request.URL.Path, "/api/v0/")], query)

	limit, _ := strconv.Atoi(query.Get("limit"))
	list := map[string]any{"num_filtered": len(records), "result": records[:min(limit, len(records))]}
	writeJSON(w, map[string]any{"result": true, "msg": "", "data": map[string]any{"result": list}})
}

// matching applies the filters of a question to the state API.
func matching(records []Record, query url.Values) []Record {
	records = slices.Clone(records)
	for i, key := range query["filter_keys"] {
		wantsEqual := query["filter_predicates"][i] == "="
		records = slices.DeleteFunc(records, func(record Record) bool {
			return strings.EqualFold(fmt.Sprint(record[key]), query["filter_values"][i]) != wantsEqual
		})
	}
	return records
}

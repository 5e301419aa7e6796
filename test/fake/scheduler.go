package fake

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// PendingTask is a task that Ray has not placed.
type PendingTask struct {
	// Job is the submission id of the job that made it.
	Job       string
	Resources map[string]float64
}

// Scheduler answers the questions about pending work, for a cluster whose only node is a head with 2 CPUs.
type Scheduler struct {
	// HeadIP is that node's address.
	HeadIP string

	mutex sync.Mutex
	tasks []PendingTask
}

// SetPending replaces the tasks that wait.
func (s *Scheduler) SetPending(tasks ...PendingTask) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tasks = tasks
}

// Around answers those questions, and leaves all others to a head.
func (s *Scheduler) Around(head http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.mutex.Lock()
		tasks := s.tasks
		s.mutex.Unlock()

		switch request.Method + " " + request.URL.Path + " " + request.URL.Query().Get("filter_values") {
		case "GET /api/cluster_status ":
			writeJSON(w, map[string]any{"result": true, "data": map[string]any{"clusterStatus": statusWith(tasks)}})
		case "GET /api/v0/nodes ALIVE":
			writeStateList(w, s.headNode())
		case "GET /api/v0/tasks PENDING_NODE_ASSIGNMENT":
			writeStateList(w, taskRecords(tasks)...)
		case "GET /api/v0/actors PENDING_CREATION":
			writeStateList(w)
		case "GET /api/jobs/ ":
			writeJSON(w, jobRecords(tasks))
		default:
			head.ServeHTTP(w, request)
		}
	})
}

func statusWith(tasks []PendingTask) string {
	counts := map[string]int{}
	for _, task := range tasks {
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(task.Resources)) {
			entries = append(entries, fmt.Sprintf("'%s': %.1f", name, task.Resources[name]))
		}
		counts[strings.Join(entries, ", ")]++
	}

	text := "======== Autoscaler status: " + time.Now().Format("2006-01-02 15:04:05.000000") + " ========\n" +
		"Total Usage:\n 0.0/2.0 CPU\n\nFrom request_resources:\n (none)\nPending Demands:"
	for _, shape := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("\n {%s}: %d+ pending tasks/actors", shape, counts[shape])
	}
	if len(counts) == 0 {
		text += "\n (no resource demands)"
	}
	return text
}

func (s *Scheduler) headNode() map[string]any {
	return map[string]any{
		"state":           "ALIVE",
		"node_ip":         s.HeadIP,
		"is_head_node":    true,
		"start_time_ms":   1,
		"resources_total": map[string]float64{"CPU": 2, "memory": 4 << 30, "node:__internal_head__": 1},
		"labels":          map[string]string{"ray.io/node-group": "headgroup"},
	}
}

// driverID stands in for the number that Ray gives a job's driver.
func driverID(job string) string { return fmt.Sprintf("%x", job) }

func taskRecords(tasks []PendingTask) []map[string]any {
	var records []map[string]any
	for _, task := range tasks {
		records = append(records, map[string]any{
			"type":               "NORMAL_TASK",
			"state":              "PENDING_NODE_ASSIGNMENT",
			"job_id":             driverID(task.Job),
			"required_resources": task.Resources,
			"label_selector":     map[string]string{},
			"node_id":            nil,
			"placement_group_id": nil,
		})
	}
	return records
}

func jobRecords(tasks []PendingTask) []map[string]any {
	jobs := map[string]map[string]any{}
	for _, task := range tasks {
		jobs[task.Job] = map[string]any{
			"type":          "SUBMISSION",
			"job_id":        driverID(task.Job),
			"submission_id": task.Job,
			"status":        "RUNNING",
		}
	}
	return slices.AppendSeq([]map[string]any{}, maps.Values(jobs))
}

func writeStateList(w http.ResponseWriter, records ...map[string]any) {
	list := map[string]any{"total": len(records), "num_filtered": len(records), "result": append([]map[string]any{}, records...)}
	writeJSON(w, map[string]any{"result": true, "msg": "", "data": map[string]any{"result": list}})
}

package ray

import (
	"context"
	"regexp"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const maxWorkers = 4000

// toldToEnd matches Ray's words for a worker that went with its job or its owner, or with a pod that was deleted.
var toldToEnd = regexp.MustCompile(`SIGTERM|as driver exits|owner(\S* node)? (has )?died|INTENDED_|terminated expectedly`)

// WasToldToEnd reports whether an error tells of an end that someone has asked for. Ray files several as failures.
func WasToldToEnd(message string) bool { return toldToEnd.MatchString(message) }

// Worker is a process that runs tasks, or one actor.
type Worker struct {
	ID   string
	Node string
	// Address is the pod's IP, or its DNS name.
	Address string
	PID     int
	Start   time.Time
	// End is zero while it lives.
	End      time.Time
	ExitType string
	Detail   string
}

// Vanished reports whether the process ended without a word to Ray. A crash, os._exit and a kill by the kernel all
// look like this.
func (w Worker) Vanished() bool { return w.ExitType == "SYSTEM_ERROR" && !WasToldToEnd(w.Detail) }

// KilledByMonitor reports whether Ray ended the process because its node was short of memory.
func (w Worker) KilledByMonitor() bool { return w.ExitType == "NODE_OUT_OF_MEMORY" }

func (c Client) workers(ctx context.Context) ([]Worker, error) {
	var workers []Worker
	filters := []filter{isNot("exit_type", "INTENDED_SYSTEM_EXIT"), isNot("exit_type", "INTENDED_USER_EXIT")}
	_, err := c.listState(ctx, stateQuery{resource: "workers", filters: filters, limit: maxWorkers}, func(a *answer) error {
		var worker Worker
		var start, end float64
		err := a.Fields(jsonstream.Fields{
			"worker_id":     &worker.ID,
			"node_id":       &worker.Node,
			"ip":            &worker.Address,
			"pid":           &worker.PID,
			"start_time_ms": &start,
			"end_time_ms":   &end,
			"exit_type":     &worker.ExitType,
			"exit_detail":   a.Text(&worker.Detail, errorStart, 0),
		})
		if err != nil {
			return err
		}
		worker.Start = fromMillis(start)
		worker.End = fromMillis(end)
		workers = append(workers, worker)
		return a.keep(entryOverhead + len(worker.Detail))
	})
	return workers, err
}

package ray

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// The calls in this file hand each record to a function, which must bound what it keeps.

const (
	// MaxRecords is the most that the state API lists.
	MaxRecords = 10_000

	// A list of MaxRecords tasks takes a head seconds, and has 24 MB or more.
	recordsTimeout  = time.Minute
	maxRecordsBytes = 256 << 20

	// maxVariable is the longest that Linux lets an environment variable be.
	maxVariable = 128 << 10
	// maxEntrypoint is how much is kept of each end of a command.
	maxEntrypoint = 1 << 10
)

// JobRecord is a Run, with what a history needs besides.
type JobRecord struct {
	Run
	ExitCode *int32
	// Node is where a submitted job's driver ran.
	Node string
}

// EachJob visits the job with a submission id, or all if that is empty. The env_vars of each go to variable first.
func (c Client) EachJob(
	ctx context.Context, submission string, variable func(name, value string), visit func(JobRecord),
) error {
	err := c.get(ctx, jobPath(submission), asJSON(maxLongAnswer, func(a *answer) error {
		readNext := func() error {
			job, err := readJobRecord(a, variable)
			if err != nil {
				return err
			}
			visit(job)
			return a.keep(entryOverhead + len(job.Entrypoint) + len(job.Message))
		}
		if submission != "" {
			return readNext()
		}
		if !a.AtList() {
			return errors.New("the dashboard's answer is not a list of jobs")
		}
		return a.Items(readNext)
	}))
	isUnknown := submission != "" && answered(err, http.StatusNotFound, "does not exist")
	if isUnknown || errors.Is(err, jsonstream.ErrMisfit) {
		return nil
	}
	return err
}

func readJobRecord(a *answer, variable func(name, value string)) (JobRecord, error) {
	readVariable := func(name string) error {
		var value string
		err := a.Text(&value, maxVariable, 0)()
		if !rayspec.IsAttemptVariable(name) {
			variable(name, value)
		}
		return err
	}

	var job JobRecord
	var start, end float64
	err := a.Fields(jsonstream.Fields{
		"job_id":           &job.ID,
		"submission_id":    &job.Submission,
		"entrypoint":       a.Text(&job.Entrypoint, maxEntrypoint, maxEntrypoint),
		"status":           &job.Status,
		"message":          a.Text(&job.Message, errorStart, errorEnd),
		"start_time":       &start,
		"end_time":         &end,
		"driver_exit_code": &job.ExitCode,
		"driver_node_id":   &job.Node,
		"runtime_env":      jsonstream.Fields{"env_vars": func() error { return a.Members(readVariable) }},
	})
	job.Message = rayerror.WithoutEnvVars(job.Message)
	job.Start = fromMillis(start)
	job.End = fromMillis(end)
	return job, err
}

// NodeRecord is a node, alive or dead.
type NodeRecord struct {
	ID string
	// Address is the pod's IP, or a DNS name.
	Address   string
	Head      bool
	State     string
	Message   string
	Resources Resources
	Start     time.Time
	End       time.Time
}

// EachNode visits every node that Ray remembers.
func (c Client) EachNode(ctx context.Context, visit func(NodeRecord)) (Counts, error) {
	return c.countAndListState(ctx, stateQuery{resource: "nodes", limit: MaxRecords}, func(a *answer) error {
		node := NodeRecord{Resources: Resources{}}
		var start, end float64
		err := a.Fields(jsonstream.Fields{
			"node_id":         &node.ID,
			"node_ip":         &node.Address,
			"is_head_node":    &node.Head,
			"state":           &node.State,
			"state_message":   &node.Message,
			"resources_total": a.resources(node.Resources),
			"start_time_ms":   &start,
			"end_time_ms":     &end,
		})
		if err != nil {
			return err
		}
		node.Start = fromMillis(start)
		node.End = fromMillis(end)
		visit(node)
		return a.keep(entryOverhead * (1 + len(node.Resources)))
	})
}

// ActorRecord is an actor of the user's, or of Serve's.
type ActorRecord struct {
	ID       string
	Class    string
	Name     string
	Job      string
	State    string
	Node     string
	Restarts int
	// Error is why it died, unless it was told to.
	Error string
}

// EachActor visits the actors of a Run's ID, or all if that is empty. It leaves out those that Ray makes for itself.
func (c Client) EachActor(ctx context.Context, job string, visit func(ActorRecord)) (Counts, error) {
	return c.countAndListState(ctx, longQuery("actors", job), func(a *answer) error {
		record, err := readActorRecord(a)
		isWanted := record.identity.belongsToUser() || record.identity.belongsToServe()
		if err != nil || !isWanted {
			return err
		}

		actor := ActorRecord{
			ID:       record.ID,
			Class:    record.Class,
			Name:     record.identity.Name,
			Job:      record.Job,
			State:    record.state,
			Node:     record.Node,
			Restarts: record.Restarts,
		}
		if record.Death != "" && record.isTroubled() {
			actor.Error = rayerror.WithoutEnvVars(record.Error)
		}
		visit(actor)
		return a.keep(entryOverhead + len(actor.Error))
	})
}

func longQuery(resource, job string, filters ...filter) stateQuery {
	if job != "" {
		filters = append(filters, is("job_id", job))
	}
	return stateQuery{
		resource: resource,
		filters:  filters,
		limit:    MaxRecords,
		timeout:  recordsTimeout,
		maxBytes: maxRecordsBytes,
	}
}

// TaskRecord is one attempt of a task.
type TaskRecord struct {
	ID   string
	Name string
	// Attempt counts from 0.
	Attempt   int
	Job       string
	Actor     string
	State     string
	Node      string
	Start     time.Time
	End       time.Time
	ErrorType string
	// Error is set only by EachFailedTask.
	Error string
}

// IsConsequence reports whether someone has asked for a task's failure, or it follows from another's.
func IsConsequence(errorType string) bool { return slices.Contains(consequences, errorType) }

// EachTask visits the tasks of a Run's ID, or all if that is empty. Each costs the head about half a millisecond.
func (c Client) EachTask(ctx context.Context, job string, visit func(TaskRecord)) (Counts, error) {
	return c.countAndListState(ctx, longQuery("tasks", job), func(a *answer) error {
		task, err := readTaskRecord(a, jsonstream.Fields{})
		if err != nil {
			return err
		}
		visit(task)
		return a.keep(entryOverhead)
	})
}

// EachFailedTask is like EachTask, and finds the failures among more tasks than Ray lists.
func (c Client) EachFailedTask(ctx context.Context, job string, visit func(TaskRecord)) (Counts, error) {
	return c.countAndListState(ctx, longQuery("tasks", job, is("state", "FAILED")), func(a *answer) error {
		var message, env string
		task, err := readTaskRecord(a, jsonstream.Fields{
			"error_message":    a.Text(&message, errorStart, errorEnd),
			"runtime_env_info": jsonstream.Fields{"serialized_runtime_env": a.Text(&env, maxSerializedEnv, 0)},
		})
		if err != nil {
			return err
		}
		task.Error = rayerror.WithoutEnvVars(valuesIn(env).hideIn(message))
		visit(task)
		return a.keep(entryOverhead + len(task.Error))
	})
}

func readTaskRecord(a *answer, wanted jsonstream.Fields) (TaskRecord, error) {
	var task TaskRecord
	var start, end float64
	wanted["task_id"] = &task.ID
	wanted["name"] = &task.Name
	wanted["attempt_number"] = &task.Attempt
	wanted["job_id"] = &task.Job
	wanted["actor_id"] = &task.Actor
	wanted["state"] = &task.State
	wanted["node_id"] = &task.Node
	wanted["start_time_ms"] = &start
	wanted["end_time_ms"] = &end
	wanted["error_type"] = &task.ErrorType

	err := a.Fields(wanted)
	task.Start = fromMillis(start)
	task.End = fromMillis(end)
	return task, err
}

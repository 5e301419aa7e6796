package ray

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	maxFailedTasks = 1000
	// Each failed task takes a question of its own, about its retries. A list of all retries would cost the head more.
	maxTasksChecked = 48
	checksAtOnce    = 6
	maxAttempts     = 100
)

// Ray's types of a task's error.
const (
	TaskRaised      = "TASK_EXECUTION_EXCEPTION"
	TaskOutOfMemory = "OUT_OF_MEMORY"
	TaskSetupFailed = "RUNTIME_ENV_SETUP_FAILED"
	TaskWorkerDied  = "WORKER_DIED"
	TaskNodeDied    = "NODE_DIED"
)

// consequences are the errors that someone has asked for, or that follow from another task's.
var consequences = []string{"TASK_CANCELLED", "DEPENDENCY_RESOLUTION_FAILED", "OWNER_DIED", "TASK_PLACEMENT_GROUP_REMOVED"}

// FailedTask is the last failed attempt of a task.
type FailedTask struct {
	ID   string
	Name string
	// Job is a Run's ID.
	Job    string
	Actor  string
	Worker string
	Node   string
	// Attempt counts from 0.
	Attempt   int
	ErrorType string
	Error     string
	Time      time.Time
	// WithActor tells that it failed because its actor did, whether or not a retry has since succeeded.
	WithActor bool
	// Retrying tells that another attempt is under way.
	Retrying bool
}

// failedTasks leaves out the tasks that have succeeded on a retry, and says whether it has had to leave out others.
func (c Client) failedTasks(ctx context.Context, ofJob []filter, since time.Time) ([]FailedTask, bool, error) {
	latest := map[string]FailedTask{}
	query := stateQuery{resource: "tasks", filters: append(slices.Clip(ofJob), is("state", "FAILED")), limit: maxFailedTasks}
	matching, err := c.listState(ctx, query, func(a *answer) error {
		task, err := readFailedTask(a)
		if err != nil || task.Time.Before(since) || task.Attempt < latest[task.ID].Attempt {
			return err
		}
		latest[task.ID] = task
		return a.keep(entryOverhead + len(task.Error))
	})
	if err != nil {
		return nil, false, err
	}

	var withActors, own []FailedTask
	for _, task := range latest {
		if task.WithActor {
			withActors = append(withActors, task)
		} else if !slices.Contains(consequences, task.ErrorType) {
			own = append(own, task)
		}
	}
	partial := matching > maxFailedTasks || len(own) > maxTasksChecked
	own, err = c.withoutRecovered(ctx, sample(own))
	return append(own, withActors...), partial, err
}

func readFailedTask(a *answer) (FailedTask, error) {
	var task FailedTask
	var kind, env string
	var end float64
	err := a.Fields(jsonstream.Fields{
		"task_id":          &task.ID,
		"name":             &task.Name,
		"type":             &kind,
		"job_id":           &task.Job,
		"actor_id":         &task.Actor,
		"worker_id":        &task.Worker,
		"node_id":          &task.Node,
		"attempt_number":   &task.Attempt,
		"error_type":       &task.ErrorType,
		"error_message":    a.Text(&task.Error, errorStart, errorEnd),
		"end_time_ms":      &end,
		"runtime_env_info": jsonstream.Fields{"serialized_runtime_env": a.Text(&env, maxSerializedEnv, 0)},
	})
	task.Error = valuesIn(env).hideIn(task.Error)
	task.Time = fromMillis(end)
	methodRaised := kind == "ACTOR_TASK" && task.ErrorType == TaskRaised
	task.WithActor = kind != "NORMAL_TASK" && !methodRaised
	return task, err
}

// sample picks the tasks to check: the latest of each name and error in turn, so that a flood hides no other.
func sample(tasks []FailedTask) []FailedTask {
	slices.SortFunc(tasks, func(a, b FailedTask) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	seen := map[string]int{}
	turn := map[string]int{}
	for _, task := range tasks {
		kind := task.Job + " " + task.ErrorType + " " + task.Name
		turn[task.ID] = seen[kind]
		seen[kind]++
	}
	slices.SortStableFunc(tasks, func(a, b FailedTask) int { return turn[a.ID] - turn[b.ID] })
	return tasks[:min(len(tasks), maxTasksChecked)]
}

func (c Client) withoutRecovered(ctx context.Context, tasks []FailedTask) ([]FailedTask, error) {
	states := make([]string, len(tasks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(checksAtOnce)
	for i, task := range tasks {
		group.Go(func() (err error) {
			states[i], err = c.stateOfRetry(ctx, task)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var unrecovered []FailedTask
	for i, task := range tasks {
		if states[i] != "FINISHED" {
			task.Retrying = states[i] != ""
			unrecovered = append(unrecovered, task)
		}
	}
	return unrecovered, nil
}

// stateOfRetry is that of an attempt that has not failed, and best of one that has finished. It is empty for none.
func (c Client) stateOfRetry(ctx context.Context, task FailedTask) (string, error) {
	var best string
	filters := []filter{is("task_id", task.ID), isNot("state", "FAILED")}
	_, err := c.listState(ctx, stateQuery{resource: "tasks", filters: filters, limit: maxAttempts}, func(a *answer) error {
		var state string
		err := a.Fields(jsonstream.Fields{"state": &state})
		if best != "FINISHED" {
			best = state
		}
		return err
	})
	return best, err
}

package ray

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const maxActors = 2000

// Death is the way in which an actor has died.
type Death string

// The ways, by the names that Ray gives their details.
const (
	DiedOfMemory      Death = "oom_context"
	DiedInConstructor Death = "creation_task_failure_context"
	DiedInSetup       Death = "runtime_env_failed_context"
	DiedWithWorker    Death = "actor_died_error_context"
)

// TroubledActor is an actor of the user's, or of Serve's, that has died unasked or has been restarted.
type TroubledActor struct {
	ID    string
	Class string
	// Job is a Run's ID.
	Job  string
	Node string
	PID  int
	// Restarts leaves out those that Ray has made for reasons of its own, such as a preempted node.
	Restarts int
	// Restarting tells that it has no process at present.
	Restarting bool
	// Death is empty unless it is dead for good.
	Death Death
	Error string
}

// troubledActors asks for the dead ones apart, so that they cannot crowd out the others.
func (c Client) troubledActors(ctx context.Context, ofJob []filter) ([]TroubledActor, error) {
	var actors []TroubledActor
	for _, state := range []filter{is("state", "DEAD"), isNot("state", "DEAD")} {
		query := stateQuery{resource: "actors", filters: append(slices.Clip(ofJob), state), limit: maxActors}
		_, err := c.listState(ctx, query, func(a *answer) error {
			record, err := readActorRecord(a)
			if err != nil || !record.isTroubled() {
				return err
			}
			actors = append(actors, record.TroubledActor)
			return a.keep(entryOverhead + len(record.Error))
		})
		if err != nil {
			return nil, err
		}
	}
	return actors, nil
}

type actorRecord struct {
	TroubledActor
	identity actor
	state    string
}

func readActorRecord(a *answer) (actorRecord, error) {
	var record actorRecord
	var env, restarts, forLineage, forPreemption string
	readDeath := func(way string) error {
		record.Death = Death(way)
		readError := a.Text(&record.Error, errorStart, errorEnd)
		return a.Fields(jsonstream.Fields{"error_message": readError, "formatted_exception_string": readError})
	}
	err := a.Fields(jsonstream.Fields{
		"actor_id":               &record.ID,
		"class_name":             &record.identity.Class,
		"name":                   &record.identity.Name,
		"ray_namespace":          &record.identity.Namespace,
		"job_id":                 &record.Job,
		"node_id":                &record.Node,
		"pid":                    &record.PID,
		"state":                  &record.state,
		"death_cause":            func() error { return a.Members(readDeath) },
		"serialized_runtime_env": a.Text(&env, maxSerializedEnv, 0),

		// Ray writes these counts as strings.
		"num_restarts": &restarts,
		"num_restarts_due_to_lineage_reconstruction": &forLineage,
		"num_restarts_due_to_node_preemption":        &forPreemption,
	})

	record.Class = cmp.Or(record.identity.Class, record.ID)
	record.Error = valuesIn(env).hideIn(record.Error)
	record.Restarts = countIn(restarts) - countIn(forLineage) - countIn(forPreemption)
	record.Restarting = record.state == "RESTARTING"
	if record.state != "DEAD" {
		record.Death = ""
	}
	return record, err
}

func countIn(text string) int {
	count, _ := strconv.Atoi(text) // an older Ray has no such count
	return count
}

func (r actorRecord) isTroubled() bool {
	if !r.identity.belongsToUser() && !r.identity.belongsToServe() {
		return false
	}
	if r.state != "DEAD" {
		return r.Restarts > 0
	}

	switch r.Death {
	case DiedOfMemory, DiedInConstructor, DiedInSetup:
		return true
	case DiedWithWorker:
		workerFailed := strings.Contains(r.Error, "its worker process has died") && !strings.Contains(r.Error, "INTENDED_")
		nodeFailed := strings.Contains(r.Error, "its node has died")
		return (workerFailed || nodeFailed) && !WasToldToEnd(r.Error)
	}
	return false
}

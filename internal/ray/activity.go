package ray

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Activity is what a head says of its cluster's use.
type Activity struct {
	// Asked is when the question was put. It is zero until there is an answer.
	Asked time.Time
	// Failure is why there is no answer.
	Failure string
	// Busy says what is using the cluster, or is empty.
	Busy string
	// LastEnd is when the last driver or job ended, or zero.
	LastEnd time.Time
}

// Ray's libraries keep detached actors in these namespaces long after their work has ended.
var ownNamespaces = []string{
	"serve", "llm_serve_telemetry", "llm_batch_telemetry", "_train_state_actor", "SUPERVISOR_ACTOR_RAY_NAMESPACE",
	"_dataset_stats_actor", "ray.dataset", "AutoscalingCoordinator", "AutoscalingRequester", "ActorLocationTracker",
}

type actor struct {
	Class     string `json:"class_name"`
	Name      string `json:"name"`
	Namespace string `json:"ray_namespace"`
}

func (a actor) isRays() bool {
	return slices.Contains(ownNamespaces, a.Namespace) || strings.HasPrefix(a.Namespace, "_ray_internal_") ||
		a.Class == "PlacementGroupCleaner" || a.Class == "_MemActor" || a.Class == "_StatsActor"
}

// Activity stops at the first sign of use. Whatever it cannot make sure of is a failure.
func (c Client) Activity(ctx context.Context) Activity {
	found := Activity{Asked: time.Now()}
	for _, look := range []func(context.Context, *Activity) error{c.findDrivers, c.findJobs, c.findActors} {
		if err := look(ctx, &found); err != nil {
			return Activity{Asked: found.Asked, Failure: err.Error()}
		}
		if found.Busy != "" {
			break
		}
	}
	return found
}

func (a *Activity) sawEnd(end time.Time) {
	if end.Unix() > 0 && end.After(a.LastEnd) {
		a.LastEnd = end
	}
}

func (c Client) findDrivers(ctx context.Context, found *Activity) error {
	var components map[string]struct {
		State string  `json:"is_active"`
		Last  float64 `json:"last_activity_at"`
	}
	if err := c.call(ctx, http.MethodGet, "/api/component_activities", "", into(&components)); err != nil {
		return err
	}
	// Any other component is the user's own, from RAY_CLUSTER_ACTIVITY_HOOK.
	sure := components["driver"].State != ""
	for name, component := range components {
		found.sawEnd(time.Unix(int64(component.Last), 0))
		switch {
		case component.State == "ACTIVE" && name == "driver":
			found.Busy = "a driver is connected"
			return nil
		case component.State == "ACTIVE":
			found.Busy = "the activity hook reports use"
		case component.State != "INACTIVE":
			sure = false
		}
	}
	if !sure && found.Busy == "" {
		return errors.New("the dashboard cannot tell whether a driver is connected")
	}
	return nil
}

// findJobs catches the jobs that never call ray.init(). The list holds every job there has been, so it is read one at a time.
func (c Client) findJobs(ctx context.Context, found *Activity) error {
	return c.call(ctx, http.MethodGet, "/api/jobs/", "", func(body io.Reader) error {
		decoder := json.NewDecoder(io.LimitReader(body, maxServeAnswer))
		if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
			return errors.New("the dashboard's answer is no list of jobs")
		}
		for decoder.More() {
			var job struct {
				Job
				Type string `json:"type"`
			}
			if err := decoder.Decode(&job); err != nil {
				return err
			}
			if found.sawEnd(time.UnixMilli(job.EndTime)); job.Type == "SUBMISSION" && !Ended(job.Status) {
				found.Busy = "a job is running"
				return nil
			}
		}
		_, err := decoder.Token()
		return err
	})
}

// findActors asks for one state at a time, because only then does the GCS leave the dead ones out.
func (c Client) findActors(ctx context.Context, found *Activity) error {
	serves := false
	for _, state := range []string{"PENDING_CREATION", "DEPENDENCIES_UNREADY", "RESTARTING", "ALIVE"} {
		var answer struct {
			OK   bool `json:"result"`
			Data struct {
				Result struct {
					Matching int     `json:"num_filtered"`
					Actors   []actor `json:"result"`
				}
			}
		}
		query := url.Values{"limit": {"5000"}, "filter_keys": {"state"}, "filter_predicates": {"="}, "filter_values": {state}}
		if err := c.call(ctx, http.MethodGet, "/api/v0/actors?"+query.Encode(), "", into(&answer)); err != nil {
			return err
		}
		list := answer.Data.Result
		if !answer.OK {
			return errors.New("the dashboard cannot list the actors")
		}
		if list.Matching > len(list.Actors) || slices.ContainsFunc(list.Actors, func(a actor) bool { return !a.isRays() }) {
			found.Busy = "an actor is alive"
			return nil
		}
		serves = serves || slices.ContainsFunc(list.Actors, func(a actor) bool { return a.Namespace == "serve" })
	}
	if !serves {
		return nil
	}
	state, err := c.ServeState(ctx, "")
	if len(state.Applications) > 0 {
		found.Busy = "a Serve application is deployed"
	}
	return err
}

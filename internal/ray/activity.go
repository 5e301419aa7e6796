package ray

import (
	"context"
	"encoding/json"
	"errors"
	"io"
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

// Activity stops at the first sign of use. Whatever it cannot make sure of is a failure.
func (c Client) Activity(ctx context.Context) Activity {
	searches := []func(context.Context, *Activity) error{c.findDrivers, c.findJobs, c.findActors}

	found := Activity{Asked: time.Now()}
	for _, search := range searches {
		if err := search(ctx, &found); err != nil {
			return Activity{Asked: found.Asked, Failure: err.Error()}
		}
		if found.Busy != "" {
			break
		}
	}
	return found
}

// recordEnd keeps the latest end. An end that Ray has not set arrives as the epoch.
func (a *Activity) recordEnd(end time.Time) {
	if end.Unix() > 0 && end.After(a.LastEnd) {
		a.LastEnd = end
	}
}

func (c Client) findDrivers(ctx context.Context, found *Activity) error {
	// Any component but "driver" is the user's own, from RAY_CLUSTER_ACTIVITY_HOOK.
	var components map[string]struct {
		State string  `json:"is_active"`
		Last  float64 `json:"last_activity_at"`
	}
	if err := c.get(ctx, "/api/component_activities", decodeInto(&components)); err != nil {
		return err
	}

	sure := components["driver"].State != ""
	for name, component := range components {
		found.recordEnd(time.Unix(int64(component.Last), 0))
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

// findJobs catches the jobs that never call ray.init().
// The list holds every job there has been, so it is decoded one job at a time.
func (c Client) findJobs(ctx context.Context, found *Activity) error {
	return c.get(ctx, jobsPath, func(body io.Reader) error {
		decoder := json.NewDecoder(io.LimitReader(body, maxLongAnswer))
		opening, err := decoder.Token()
		if err != nil || opening != json.Delim('[') {
			return errors.New("the dashboard's answer is not a list of jobs")
		}

		for decoder.More() {
			var job struct {
				Job
				Type string `json:"type"`
			}
			if err := decoder.Decode(&job); err != nil {
				return err
			}
			found.recordEnd(time.UnixMilli(job.EndTime))
			if job.Type == "SUBMISSION" && !Ended(job.Status) {
				found.Busy = "a job is running"
				return nil
			}
		}

		// A list without its closing bracket was cut short, and could hide a running job.
		_, err = decoder.Token()
		return err
	})
}

// Ray's libraries keep detached actors of these classes, or in these namespaces, long after their work has ended.
var (
	libraryClasses    = []string{"PlacementGroupCleaner", "_MemActor", "_StatsActor", "NCCLUniqueIDStore"}
	libraryNamespaces = []string{
		"llm_serve_telemetry", "llm_batch_telemetry", "_train_state_actor", "SUPERVISOR_ACTOR_RAY_NAMESPACE",
		"_dataset_stats_actor", "ray.dataset", "AutoscalingCoordinator", "AutoscalingRequester", "ActorLocationTracker",
	}
)

type actor struct {
	Class     string `json:"class_name"`
	Name      string `json:"name"`
	Namespace string `json:"ray_namespace"`
}

func (a actor) belongsToUser() bool {
	inRaysNamespace := slices.Contains(libraryNamespaces, a.Namespace) || strings.HasPrefix(a.Namespace, "_ray_internal_")
	// A user's class may be called Info too, so the name counts as well.
	describesCollective := a.Class == "Info" && strings.HasPrefix(a.Name, "info_")
	ofLibrary := inRaysNamespace || describesCollective || slices.Contains(libraryClasses, a.Class)
	return !ofLibrary && !a.belongsToServe()
}

// belongsToServe includes the actors that routers keep in the namespace serve::APP::DEPLOYMENT.
func (a actor) belongsToServe() bool {
	return a.Namespace == "serve" || strings.HasPrefix(a.Namespace, "serve::")
}

type actorList struct {
	// Matching also counts the actors that did not fit in the list.
	Matching int     `json:"num_filtered"`
	Actors   []actor `json:"result"`
}

// findActors asks for one state at a time, because only then does the GCS leave the dead ones out.
func (c Client) findActors(ctx context.Context, found *Activity) error {
	serveIsUp := false
	for _, state := range []string{"PENDING_CREATION", "DEPENDENCIES_UNREADY", "RESTARTING", "ALIVE"} {
		list, err := c.listActors(ctx, state)
		if err != nil {
			return err
		}
		cutShort := list.Matching > len(list.Actors)
		if cutShort || slices.ContainsFunc(list.Actors, actor.belongsToUser) {
			found.Busy = "an actor is alive"
			return nil
		}
		if slices.ContainsFunc(list.Actors, actor.belongsToServe) {
			serveIsUp = true
		}
	}
	if !serveIsUp {
		return nil
	}
	return c.findApplications(ctx, found)
}

func (c Client) listActors(ctx context.Context, state string) (actorList, error) {
	query := url.Values{
		"limit":             {"5000"},
		"filter_keys":       {"state"},
		"filter_predicates": {"="},
		"filter_values":     {state},
	}
	var answer struct {
		OK   bool `json:"result"`
		Data struct {
			Result actorList `json:"result"`
		} `json:"data"`
	}
	if err := c.get(ctx, "/api/v0/actors?"+query.Encode(), decodeInto(&answer)); err != nil {
		return actorList{}, err
	}
	if !answer.OK {
		return actorList{}, errors.New("the dashboard cannot list the actors")
	}
	return answer.Data.Result, nil
}

func (c Client) findApplications(ctx context.Context, found *Activity) error {
	state, err := c.ServeState(ctx, allApplications)
	if err != nil {
		return err
	}
	if len(state.Applications) > 0 {
		found.Busy = "a Serve application is deployed"
	}
	return nil
}

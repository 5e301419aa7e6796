package ray

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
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

// findDrivers also reads the user's own components, which come from RAY_CLUSTER_ACTIVITY_HOOK.
func (c Client) findDrivers(ctx context.Context, found *Activity) error {
	var driverAnswered, anyUnsure bool
	err := c.get(ctx, "/api/component_activities", asJSON(maxAnswer, func(a *answer) error {
		return a.Members(func(name string) error {
			var state string
			var last float64
			if err := a.Fields(jsonstream.Fields{"is_active": &state, "last_activity_at": &last}); err != nil {
				return err
			}

			found.recordEnd(time.Unix(int64(last), 0))
			driverAnswered = driverAnswered || name == "driver"
			switch {
			case state == "ACTIVE" && name == "driver":
				found.Busy = "a driver is connected"
				return errEnough
			case state == "ACTIVE":
				found.Busy = "the activity hook reports use"
			case state != "INACTIVE":
				anyUnsure = true
			}
			return nil
		})
	}))

	sure := driverAnswered && !anyUnsure
	if err == nil && !sure && found.Busy == "" {
		return errors.New("the dashboard cannot tell whether a driver is connected")
	}
	return err
}

// findJobs catches the jobs that never call ray.init(). The list holds every job there has been.
func (c Client) findJobs(ctx context.Context, found *Activity) error {
	return c.get(ctx, jobsPath, asJSON(maxLongAnswer, func(a *answer) error {
		if !a.AtList() {
			return errors.New("the dashboard's answer is not a list of jobs")
		}
		return a.Items(func() error {
			var kind, status string
			var end int64
			if err := a.Fields(jsonstream.Fields{"type": &kind, "status": &status, "end_time": &end}); err != nil {
				return err
			}
			found.recordEnd(time.UnixMilli(end))
			if kind == "SUBMISSION" && !Ended(status) {
				found.Busy = "a job is running"
				return errEnough
			}
			return nil
		})
	}))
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
	Class     string
	Name      string
	Namespace string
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

// actorList sums up the actors in one state.
type actorList struct {
	// matching also counts the actors that did not fit in the list.
	matching   int
	listed     int
	anyOfUser  bool
	anyOfServe bool
}

func (l *actorList) readActor(a *answer) error {
	var next actor
	err := a.Fields(jsonstream.Fields{"class_name": &next.Class, "name": &next.Name, "ray_namespace": &next.Namespace})
	l.listed++
	l.anyOfUser = l.anyOfUser || next.belongsToUser()
	l.anyOfServe = l.anyOfServe || next.belongsToServe()
	return err
}

// findActors asks for one state at a time, because only then does the GCS leave the dead ones out.
func (c Client) findActors(ctx context.Context, found *Activity) error {
	serveIsUp := false
	for _, state := range []string{"PENDING_CREATION", "DEPENDENCIES_UNREADY", "RESTARTING", "ALIVE"} {
		list, err := c.listActors(ctx, state)
		if err != nil {
			return err
		}
		cutShort := list.matching > list.listed
		if cutShort || list.anyOfUser {
			found.Busy = "an actor is alive"
			return nil
		}
		if list.anyOfServe {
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
	var succeeded bool
	var list actorList
	err := c.get(ctx, "/api/v0/actors?"+query.Encode(), asJSON(maxAnswer, func(a *answer) error {
		readActor := func() error { return list.readActor(a) }
		return a.Fields(stateResult(&succeeded, jsonstream.Fields{
			"num_filtered": &list.matching,
			"result":       func() error { return a.Items(readActor) },
		}))
	}))
	if err == nil && !succeeded {
		return list, errors.New("the dashboard cannot list the actors")
	}
	return list, err
}

// findApplications counts those that were started from Python too.
func (c Client) findApplications(ctx context.Context, found *Activity) error {
	return c.get(ctx, servePath, asJSON(maxLongAnswer, func(a *answer) error {
		stopAtFirst := func(string) error {
			found.Busy = "a Serve application is deployed"
			return errEnough
		}
		return a.Fields(jsonstream.Fields{"applications": func() error { return a.Members(stopAtFirst) }})
	}))
}

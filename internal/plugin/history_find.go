package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

const (
	// historyPatience bounds the search for a record, since a command that falls back on one can do without it.
	historyPatience = 15 * time.Second
	// closingPatience is longer than the recorder has for the last snapshot of a deleted object.
	closingPatience = 35 * time.Second
)

// pastRun is the record that a name or an ID stands for.
type pastRun struct {
	*history.Record
	// among is how many runs the name could stand for. This is the latest.
	among int
	// named is what the user called it.
	named string
}

// goneError is a failure for want of a cluster or of its pods.
type goneError struct{ error }

func (e goneError) Unwrap() error { return e.error }

// isGone reports whether the history may have what a command has failed to find.
func isGone(err error) bool {
	_, lacksPods := errors.AsType[goneError](err)
	isMissing := apierrors.IsNotFound(err) && !errors.Is(err, errOtherKind)
	return lacksPods || isMissing
}

// parseRun reads [TYPE/]NAME or ID. Without a type, the kind is empty.
func parseRun(text string) (target, error) {
	wanted, err := parseTarget(text)
	if !strings.Contains(text, "/") {
		wanted.kind = ""
	}
	return wanted, err
}

// runsCalled keeps the runs that a name fits best. An ID fits better than a run's own name, and that than its parent's.
func runsCalled(wanted target, runs []history.Summary) []history.Summary {
	is := func(kind string) bool { return wanted.kind == "" || wanted.kind == kind }
	for _, fits := range []func(history.Summary) bool{
		func(run history.Summary) bool { return is(run.Kind) && run.ID == wanted.name },
		func(run history.Summary) bool { return is(run.Kind) && run.Name == wanted.name },
		func(run history.Summary) bool {
			return run.Parent != nil && is(run.Parent.Kind) && run.Parent.Name == wanted.name
		},
		func(run history.Summary) bool {
			return is(rayv1.KindRayCluster) && slices.Contains(run.Clusters, wanted.name)
		},
	} {
		fitting := slices.DeleteFunc(slices.Clone(runs), func(run history.Summary) bool { return !fits(run) })
		if len(fitting) > 0 {
			return fitting
		}
	}
	return nil
}

// readLatest reads the first of the runs that a name fits best.
func (a *app) readLatest(ctx context.Context, wanted target, runs []history.Summary) (*pastRun, error) {
	runs = runsCalled(wanted, runs)
	if len(runs) == 0 {
		return nil, historyclient.ErrNotFound
	}
	record, err := a.history.Get(ctx, runs[0].Key)
	if err != nil {
		return nil, err
	}
	return &pastRun{Record: &record, among: len(runs), named: wanted.name}, nil
}

// recallNamed finds the latest run of an object that is gone, or the run of an ID. It is nil if there is none.
func (a *app) recallNamed(ctx context.Context, wanted target) *pastRun {
	run := a.recall(ctx, func(ctx context.Context) (*pastRun, error) {
		runs, err := a.history.List(ctx, a.namespace(), history.Query{Name: wanted.name})
		if err != nil {
			return nil, err
		}
		return a.readLatest(ctx, wanted, runs.Items)
	})
	if run != nil && run.isOfDeleted() {
		a.awaitClosing(ctx, run)
	}
	return run
}

// isOfDeleted is for a run whose name no object has. An ID or a cluster's name may still be that of a job that goes on.
func (r *pastRun) isOfDeleted() bool { return r.named == r.Name || !r.Deleted.IsZero() }

// awaitClosing lets the recorder finish, for a command that comes straight after a deletion.
func (a *app) awaitClosing(ctx context.Context, run *pastRun) {
	if run.Closed {
		return
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, closingPatience, false, func(ctx context.Context) (bool, error) {
		record, err := a.history.Get(ctx, run.Key)
		if err == nil {
			run.Record = &record
		}
		return run.Closed, err
	})
	if err != nil && ctx.Err() == nil {
		a.say("Warning: the recorder has not finished %s, so its record may be incomplete.", run)
	}
}

// recallObject finds the run of an object that exists, and never that of an earlier one of the same name.
func (a *app) recallObject(ctx context.Context, object client.Object) *pastRun {
	key := history.Key{Namespace: object.GetNamespace(), ID: history.IDOf(object.GetName(), object.GetUID())}
	if parent := metav1.GetControllerOf(object); parent != nil && parent.Kind == rayv1.KindRayJob {
		key.ID = history.IDOf(parent.Name, parent.UID)
	}

	return a.recall(ctx, func(ctx context.Context) (*pastRun, error) {
		if _, isService := object.(*rayv1.RayService); isService {
			return a.readLatestOfService(ctx, object)
		}
		record, err := a.history.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		return &pastRun{Record: &record, among: 1, named: object.GetName()}, nil
	})
}

func (a *app) readLatestOfService(ctx context.Context, service client.Object) (*pastRun, error) {
	query := history.Query{Name: service.GetName(), Since: service.GetCreationTimestamp().Time}
	runs, err := a.history.List(ctx, service.GetNamespace(), query)
	if err != nil {
		return nil, err
	}
	return a.readLatest(ctx, targetOf(service), runs.Items)
}

// recallArgument finds the run of [TYPE/]NAME or ID, whether or not its object exists.
func (a *app) recallArgument(ctx context.Context, text string) *pastRun {
	wanted, err := parseRun(text)
	if err != nil || a.history == nil {
		return nil
	}
	object, err := a.fetch(ctx, text)
	switch {
	case err == nil:
		return a.recallObject(ctx, object)
	case isGone(err):
		return a.recallNamed(ctx, wanted)
	}
	return nil
}

// recall is silent about a refusal, because a user who may not read the ticket gets one even where history is off.
func (a *app) recall(ctx context.Context, find func(context.Context) (*pastRun, error)) *pastRun {
	if a.history == nil {
		return nil
	}
	finding, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()

	run, err := find(finding)
	hasNone := errors.Is(err, historyclient.ErrNoHistory) || errors.Is(err, historyclient.ErrNotFound)
	if err != nil && !hasNone && !apierrors.IsForbidden(err) && ctx.Err() == nil {
		a.sayUnreadable(err)
	}
	return run
}

func (a *app) sayUnreadable(err error) {
	a.say("Warning: the history cannot be read: %s", oneLine(err.Error(), maxProblem))
}

// sayFromHistory is the one line by which a command tells that it has fallen back.
func (a *app) sayFromHistory(what string, run *pastRun) {
	a.say("From the history: %s of %s.", what, run)
}

func (r *pastRun) String() string {
	name := "run " + oneLine(r.ID, maxName)
	if r.among > 1 {
		return fmt.Sprintf("%s, the latest of %d named %s", name, r.among, r.named)
	}
	return name
}

// whichAttempt is as in " (attempt 1 of 2)", and empty for a run that had only one.
func (r *pastRun) whichAttempt(attempt history.Attempt) string {
	if r.AttemptCount <= 1 {
		return ""
	}
	return fmt.Sprintf(" (attempt %d of %d)", attempt.Number, r.AttemptCount)
}

// whichIfEarlier names an attempt unless it is the latest.
func (r *pastRun) whichIfEarlier(attempt history.Attempt) string {
	if attempt.Number == r.AttemptCount {
		return ""
	}
	return r.whichAttempt(attempt)
}

// attemptsLatestFirst has only a cluster's own attempts, if the user named one of a job's clusters.
func (r *pastRun) attemptsLatestFirst() []history.Attempt {
	attempts := slices.Clone(r.Attempts)
	slices.Reverse(attempts)

	isOnOther := func(attempt history.Attempt) bool { return attempt.Cluster != r.named }
	onNamed := slices.DeleteFunc(slices.Clone(attempts), isOnOther)
	if r.named != r.Name && len(onNamed) > 0 {
		return onNamed
	}
	return attempts
}

// filesOf is empty for an attempt whose head never answered.
func (a *app) filesOf(ctx context.Context, run *pastRun, attempt history.Attempt) ([]history.File, error) {
	files, err := itemsOf[history.File](ctx, a, run, attempt, history.Files, 0)
	return files.Items, err
}

// itemsOf reads the start of one of an attempt's lists, or with a limit of 0 all of it.
func itemsOf[T any](
	ctx context.Context, a *app, run *pastRun, attempt history.Attempt, name history.ListName, limit int,
) (history.List[T], error) {
	list, err := historyclient.Items[T](ctx, a.history, run.Key, attempt.Number, name, historyclient.Page{Limit: limit})
	if errors.Is(err, historyclient.ErrNotFound) {
		return history.List[T]{}, nil
	}
	return list, err
}

package recorder

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/historydraft"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/mask"
)

const (
	// pauseBetweenPasses lets changes gather, since a pass looks at every pod.
	pauseBetweenPasses = 200 * time.Millisecond
	// passTimeout bounds the calls to Kubernetes and to the storage that one pass makes.
	passTimeout = 20 * time.Second
	retryDelay  = 3 * time.Second
	// timeToSaveOnStop is well within a pod's grace period.
	timeToSaveOnStop = 5 * time.Second
	// podsPatience is how long a record stays open for pods that outlive their cluster, as on a lost node.
	podsPatience = 2 * time.Minute
)

// run follows one subject. Only its own goroutine touches it, but for the inbox and snapshotTaken.
type run struct {
	*recorder
	subject
	inbox *inbox
	told  news
	// snapshotTaken is the token of the latest last snapshot that is stored.
	snapshotTaken atomic.Value

	// draft is nil until the stored record has been read.
	draft *historydraft.Draft
	// object is the subject as it was last seen. It is nil if this process has never seen it.
	object client.Object
	// clusters has the run's own, and those that are gone for as long as they have pods.
	clusters map[types.UID]*knownCluster
	// podVersions has the resource version at which each present pod was noted.
	podVersions map[types.UID]string
	topics      map[topic]bool

	secrets  secrets
	schedule schedule
	saved    saved
	// visit is nil unless Ray is being asked.
	visit *visit
	// overSince is when nothing but pods was left of the run.
	overSince time.Time
}

type knownCluster struct {
	*rayv1.RayCluster
	isGone bool
}

func newRun(r *recorder, about subject) *run {
	return &run{
		recorder:    r,
		subject:     about,
		inbox:       newInbox(),
		clusters:    map[types.UID]*knownCluster{},
		podVersions: map[types.UID]string{},
		topics:      map[topic]bool{},
		secrets:     secrets{variables: map[mask.Variable]bool{}},
	}
}

// follow makes passes until the record is closed, or the recorder stops.
func (r *run) follow(ctx context.Context) {
	defer r.loseInterest()
	for {
		next, isDone := r.passOrRetry(ctx)
		if isDone && r.retire(r) {
			return
		}
		if !r.wait(ctx, next) {
			r.stop(ctx)
			return
		}
	}
}

func (r *run) passOrRetry(ctx context.Context) (alarm.Alarm, bool) {
	var next alarm.Alarm
	isDone, err := r.pass(ctx, &next)
	if err != nil && ctx.Err() == nil {
		slog.Error("A record could not be brought up to date", "namespace", r.namespace, "name", r.name, "error", err)
		next = alarm.Alarm{}
		next.At(time.Now().Add(retryDelay))
	}
	return next, isDone && err == nil
}

// pass brings the record up to date, and reports whether that was for the last time.
func (r *run) pass(lasting context.Context, next *alarm.Alarm) (bool, error) {
	ctx, cancel := context.WithTimeout(lasting, passTimeout)
	defer cancel()

	// What was told stays until a pass has noted it. The rest waits in the inbox, which is bounded.
	if r.told.isEmpty() {
		r.told = r.inbox.take()
	} else {
		next.At(time.Now().Add(pauseBetweenPasses))
	}
	seen, err := r.look(ctx)
	if err != nil {
		return false, err
	}
	if err := r.load(ctx); err != nil {
		return false, err
	}
	if r.draft == nil {
		// A cluster has outlived a job of which nothing is known, so there is nothing to wait for.
		r.told = news{}
		return true, r.answer(ctx, seen.own...)
	}
	if r.draft.Closed && len(seen.own) == 0 {
		return true, r.keepClosed(ctx, seen)
	}

	r.learnSecrets(ctx, seen)
	r.collectVisit(ctx)
	r.note(ctx, seen)
	order := r.planVisit(seen, next)
	isDone := order == nil && r.isOver(seen, next)
	r.draft.Closed = isDone
	if isDone {
		r.draft.NoteOnlyPods(nil, seen.now)
	}

	if err := r.save(ctx, seen, next); err != nil {
		r.draft.Closed = false
		r.metrics.failedWrites.Inc()
		return false, err
	}
	if order != nil {
		r.startVisit(lasting, seen, *order)
	}
	return isDone, r.answerSnapshots(ctx, seen)
}

// keepClosed changes only the time of deletion, since the values to mask in anything else may be gone by now.
func (r *run) keepClosed(ctx context.Context, seen *sight) error {
	r.told = news{}
	if seen.isGone {
		r.draft.NoteDeleted(seen.now)
	}
	return r.write(ctx, seen.now)
}

// load reads the stored record, or begins one.
func (r *run) load(ctx context.Context) error {
	if r.draft != nil {
		return nil
	}
	record, err := r.Store.Get(ctx, r.key())
	switch {
	case err == nil:
		r.draft = &historydraft.Draft{Record: record}
		r.schedule.resume(r.draft)
		// A crash can come between the writes of a record and of its summary.
		if summary, _ := r.Store.Summary(r.key()); summary.Updated.Equal(record.Updated) {
			r.saved = r.describe()
		}
	case !errors.Is(err, historystore.ErrNotFound):
		return err
	case r.object != nil:
		r.draft = historydraft.New(r.kind, r.object)
	}
	return nil
}

// isOver reports whether nothing more can happen that belongs in the record.
func (r *run) isOver(seen *sight, next *alarm.Alarm) bool {
	hasEnded := seen.isGone || (seen.job != nil && historydraft.HasFinished(seen.job) && !seen.job.Status.SavingResult)
	if !hasEnded || len(seen.own) > 0 || r.visit != nil || r.schedule.owesLastVisit {
		r.overSince = time.Time{}
		return false
	}
	if r.overSince.IsZero() {
		r.overSince = seen.now
	}
	return !seen.hasLivePods() || !next.Await(r.overSince.Add(podsPatience), seen.now)
}

// wait reports false if the recorder is stopping.
func (r *run) wait(ctx context.Context, next alarm.Alarm) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pauseBetweenPasses):
	}

	var rings <-chan time.Time
	if after := next.Result(time.Now()).RequeueAfter; after > 0 {
		rings = time.After(after)
	}
	select {
	case <-ctx.Done():
		return false
	case <-r.inbox.woken:
	case <-rings:
	}
	return true
}

// stop stores what has been noted since the last write.
func (r *run) stop(ctx context.Context) {
	if r.visit != nil {
		<-r.visit.done
	}
	if r.draft == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeToSaveOnStop)
	defer cancel()
	if err := r.write(ctx, time.Now()); err != nil {
		slog.Error("A record could not be stored", "namespace", r.namespace, "name", r.name, "error", err)
	}
}

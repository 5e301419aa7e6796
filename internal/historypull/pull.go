package historypull

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/usage"
)

const (
	// timeToSave is kept back from a deadline, for storing the list of what has been copied.
	timeToSave = 2 * time.Second
	// greetingTimeout leaves time for the pods' logs if the head hangs.
	greetingTimeout = 8 * time.Second
)

var errNoHead = errors.New("the cluster has no head")

// pull is one call of Pull.
type pull struct {
	*Attempt
	source Source
	depth  Depth

	mask *mask.Stream
	// hurry is when a last pull gives up the middle of a long log for its end. It is zero for any other pull.
	hurry time.Time
	used  *rayv1.ResourceAmounts

	lock    sync.Mutex
	failure error
}

func (p *pull) run(ctx context.Context) error {
	work, stop := context.WithCancel(ctx)
	defer stop()
	if deadline, isSet := ctx.Deadline(); isSet {
		left := time.Until(deadline)
		defer time.AfterFunc(left-min(timeToSave, left/5), stop).Stop()
		if p.depth == Last {
			p.hurry = time.Now().Add(left / 2)
		}
	}

	p.secrets.addAll(p.source.Secrets)
	p.mask = p.secrets.mask()
	silence := p.greet(work)
	if p.state == nil || errors.Is(silence, ErrNewSession) {
		return silence
	}
	if err := p.load(work); err != nil {
		return err
	}

	var working sync.WaitGroup
	if silence == nil {
		p.pullJobs(work)
		p.pullNodes(work)
		working.Go(func() { p.pullUsage(work) })
		working.Go(func() { p.pullActorsAndTasks(work) })
	} else {
		p.source.Head.URL = "" // so that no file is asked of it
	}
	sites := p.sites()
	working.Go(func() { p.pullLogs(work, sites) })
	working.Go(func() { p.pullOutput(work, sites) })
	working.Wait()

	p.fail(p.catalog.save(ctx))
	p.fail(p.keepLogsInBudget(ctx))
	return cmp.Or(silence, p.failure)
}

// greet makes sure that the head answers, and is the one that the attempt began with.
func (p *pull) greet(ctx context.Context) error {
	const what = "last snapshot"
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()

	session, err := "", errNoHead
	if p.source.Head.URL != "" {
		session, err = p.source.Head.SessionName(ctx)
	}
	if err == nil && p.state != nil && p.state.Session != session {
		err = ErrNewSession
	}
	if err != nil {
		// An earlier last pull may have seen the end of everything.
		if p.depth == Last && p.state != nil && !p.lists.sawEnd {
			p.cuts.set(what, "Ray's lists end with the last pull that the head answered, because "+p.explain(err)+".")
		}
		return err
	}

	p.cuts.clear(what)
	p.lists.sawEnd = p.depth == Last
	if p.state == nil {
		p.state = &history.RayState{Session: session}
	}
	p.state.Pulled = time.Now().UTC()
	if p.state.Version == "" {
		p.state.Version, _ = p.source.Head.Version(ctx) // the record can do without it
	}
	return nil
}

// load reads what an earlier process has stored, once.
func (p *pull) load(ctx context.Context) error {
	if p.catalog != nil {
		return nil
	}
	if err := p.loadJobsAndNodes(ctx); err != nil {
		return err
	}
	stored, err := loadCatalog(ctx, p.store, p.at)
	if err != nil {
		return err
	}
	p.catalog = stored
	p.logs.resume(stored.all())
	return nil
}

func (p *pull) pullUsage(ctx context.Context) {
	if p.source.Shared {
		return
	}
	load, err := p.source.Head.Utilization(ctx)
	if err == nil {
		p.used = new(usage.Round(usage.Amounts{CPU: load.CPUs, GPU: load.GPUs, MemoryGiB: load.MemoryBytes / (1 << 30)}))
	}
}

// fail keeps the first error for the caller. The rest of the pull goes on.
func (p *pull) fail(err error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.failure = cmp.Or(p.failure, err)
}

// storeError is a failure of the bucket, which no other way to a pod can mend.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func ofStore(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return storeError{error: err}
}

func isOfStore(err error) bool {
	_, is := errors.AsType[storeError](err)
	return is
}

// explain puts an error in words for a record's readers, who are not told where the bucket is.
func (p *pull) explain(err error) string {
	switch {
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return "the time ran out"
	case isOfStore(err):
		return "the history's storage failed"
	}
	return p.mask.Text(err.Error())
}

package historypull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// maxNames bounds one listing of a log directory.
	maxNames = 20_000
	// oldDir is where Ray moves the logs of workers that have ended.
	oldDir = "old"

	// pausePerByte keeps the rereading of a log through the head to 256 KiB a second.
	pausePerByte = time.Second / (256 << 10)
)

func (p *pull) pullLogs(ctx context.Context, sites []*site) {
	if p.secrets.overflowed {
		p.cuts.set("logs", "No more logs are recorded, because the cluster's jobs have too many secret values to mask.")
	}
	if p.secrets.overflowed || !p.knowsSecrets() {
		return
	}

	var group errgroup.Group
	group.SetLimit(sitesAtOnce)
	for _, at := range sites {
		group.Go(func() error {
			p.pullLogsOf(ctx, at)
			return nil
		})
	}
	_ = group.Wait() // each site has reported for itself
	p.noteLostDrivers(sites)
	p.logs.forgetUnstored(sites)
}

func (p *pull) pullLogsOf(ctx context.Context, at *site) {
	drivers := p.driverLogsOn(at)
	hasOthers := p.depth != Cheap && at.pod != ""
	if len(drivers) == 0 && !hasOthers {
		return
	}

	err := p.copyLogs(ctx, at, drivers)
	if err == nil && hasOthers {
		p.fail(p.catalog.save(ctx))
		err = p.pullOtherLogs(ctx, at)
	}

	what := "logs of " + at.name()
	if isOfStore(err) {
		p.fail(err)
	}
	switch {
	case isFaultOfRoute(err) && ctx.Err() == nil:
		p.cuts.setDetail(what, "The latest lines are missing, because Ray on that pod failed or stopped answering.")
	case err != nil:
		p.cuts.setDetail(what, "The latest lines are missing, because "+p.explain(err)+".")
	case hasOthers || at.pod == "":
		p.cuts.clear(what)
	}
}

func (p *pull) pullOtherLogs(ctx context.Context, at *site) error {
	names, err := p.listLogs(ctx, at)
	if err != nil {
		return err
	}
	workers, system := p.chooseLogs(at, names)
	if err := p.copyLogs(ctx, at, workers); err != nil {
		return err
	}

	// Ray's own logs grow while a cluster does nothing, which is not worth a write.
	changes := p.changes.Load()
	if p.depth != Last && p.logs.hasSystemLogs(at.pod, changes) {
		return nil
	}
	if err := p.copyLogs(ctx, at, system); err != nil {
		return err
	}
	p.logs.setSystemLogs(at.pod, changes)
	return nil
}

func (p *pull) listLogs(ctx context.Context, at *site) ([]string, error) {
	var names []string
	for _, dir := range []string{".", oldDir} {
		var listed []string
		err := at.try(ctx, func(by route) (err error) {
			listed, err = by.list(ctx, dir, maxNames)
			return err
		})
		if errors.Is(err, ray.ErrTooManyFiles) {
			p.cuts.setDetail("log files of "+at.pod, fmt.Sprintf("Only %d of the pod's files were looked at.", len(listed)))
		} else if err != nil {
			return nil, err
		}
		names = append(names, listed...)
	}
	return names, nil
}

// copyLogs stops at the first failure of the site, which the other files would only wait for again.
func (p *pull) copyLogs(ctx context.Context, at *site, wanted []wantedLog) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for _, next := range wanted {
		tracked := p.track(next)
		if tracked == nil || !p.takeTurn(tracked, next) {
			continue
		}
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return p.copyLog(groupCtx, at, tracked, next) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// takeTurn reports whether a log is to be looked at in this pull, and counts its rest down if not.
func (p *pull) takeTurn(tracked *log, wanted wantedLog) bool {
	switch {
	case tracked.done:
		return false
	case p.depth == Last || wanted.ended:
		return true
	case tracked.rest > 0:
		tracked.rest--
		return false
	}
	return !time.Now().Before(tracked.due)
}

func (p *pull) copyLog(ctx context.Context, at *site, tracked *log, wanted wantedLog) error {
	before := tracked.end
	follow := func(by route) error {
		return (&logCopy{pull: p, log: tracked, by: by, isFinal: wanted.ended || p.depth == Last}).follow(ctx, wanted.path)
	}
	try := at.try
	if wanted.file.Role == history.DriverLog {
		try = at.tryHard
	}

	err := try(ctx, follow)
	mayHaveMoved := wanted.file.Role == history.WorkerLog && !strings.HasPrefix(wanted.path, oldDir+"/")
	if errors.Is(err, ray.ErrUnreadable) && mayHaveMoved {
		wanted.path = oldDir + "/" + wanted.path
		err = try(ctx, follow)
	}
	if errors.Is(err, errChanged) {
		err = try(ctx, follow)
	}
	if err != nil && !errors.Is(err, ray.ErrUnreadable) {
		return err
	}

	if wanted.hasBackups && before == 0 && tracked.end > 0 {
		p.cuts.setDetail("start of "+tracked.title(), "Ray had rotated the log before it was first read.")
	}
	tracked.done = tracked.done || wanted.ended
	tracked.pace(tracked.end > before)
	if pause := time.Duration(tracked.end-tracked.Base) * pausePerByte; !at.reachesAgent() && pause >= shortestPause {
		tracked.due = time.Now().Add(pause)
	}
	return nil
}

// noteLostDrivers tells of the jobs whose pods went before their logs were read to the end.
func (p *pull) noteLostDrivers(sites []*site) {
	for _, job := range p.lists.drivers {
		_, isKnown := p.lists.places[job.node]
		isReached := slices.ContainsFunc(sites, func(at *site) bool { return at.node == job.node })
		if job.submission == "" || !isKnown || isReached {
			continue
		}
		// A log that only an earlier process has read may well be complete.
		tracked := p.logs.find(logKey{name: driverLogName(job)})
		isUnfinished := tracked != nil && tracked.isFollowed && !tracked.done
		if tracked == nil || isUnfinished || !job.ended {
			const why = "The driver's pod has gone, with all that it wrote after the last pull."
			p.cuts.setDetail("end of "+driverLogName(job), why)
		}
	}
}

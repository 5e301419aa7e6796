package historypull

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

// leastShare leaves every log a line or two of each end.
const leastShare = 512

// pool is the part of the budget that logs of a role share.
func (b Budgets) pool(role history.FileRole) int64 {
	if role == history.DriverLog {
		return b.LogBytes - b.LogBytes/4
	}
	return b.LogBytes / 4
}

// fairShare is the most that each file may keep so that all fit in a pool. The small ones stay whole.
func fairShare(sizes []int64, pool int64) int64 {
	slices.Sort(sizes)
	for i, size := range sizes {
		share := pool / int64(len(sizes)-i)
		if size > share {
			return max(share, leastShare)
		}
		pool -= size
	}
	return math.MaxInt64
}

// shareOf is the fairShare of the logs in a role's pool.
func (p *pull) shareOf(role history.FileRole) int64 {
	p.logs.lock.Lock()
	defer p.logs.lock.Unlock()

	var sizes []int64
	for key, tracked := range p.logs.byKey {
		isDrivers := key.pod == ""
		if tracked.size > 0 && isDrivers == (role == history.DriverLog) {
			sizes = append(sizes, tracked.size)
		}
	}
	return fairShare(sizes, p.budgets.pool(role))
}

// hasRoomForLog keeps a quarter of the files for drivers. It needs the lock of logs.
func (p *pull) hasRoomForLog(role history.FileRole) bool {
	most := p.budgets.LogFiles
	if role != history.DriverLog && p.logs.others >= most-(most+3)/4 {
		return false
	}
	return p.logs.stored < most
}

func (p *pull) noteTooManyLogs() {
	const why = "Some are missing. The budget is %d files, of which a quarter is kept for drivers."
	p.cuts.set("log files", fmt.Sprintf(why, p.budgets.LogFiles))
}

// admit enters how far a log reaches, and gives it a number. It reports false if the budget has no room for it.
func (p *pull) admit(tracked *log, size int64) bool {
	p.logs.lock.Lock()
	defer p.logs.lock.Unlock()
	if tracked.file.Number == 0 {
		if !p.hasRoomForLog(tracked.file.Role) {
			p.noteTooManyLogs()
			return false
		}
		tracked.file.Number = p.catalog.nextNumber()
		p.logs.count(tracked.file.Role)
	}
	tracked.size = size
	return true
}

// keepLogsInBudget takes the middle out of each log that is past its share. No log may be being copied.
func (p *pull) keepLogsInBudget(ctx context.Context) error {
	driverShare := p.shareOf(history.DriverLog)
	otherShare := p.shareOf(history.WorkerLog)

	had := map[*log]history.File{}
	var failure error
	for _, tracked := range p.logs.inOrder() {
		share := otherShare
		if tracked.file.Role == history.DriverLog {
			share = driverShare
		}
		if before := tracked.file; failure == nil && historystore.StoredBytes(before) > share {
			failure = p.store.Shorten(ctx, p.at, &tracked.file, share/2)
			p.catalog.put(tracked.file)
			had[tracked] = before
		}
		p.noteGap(tracked, share)
	}

	if err := p.catalog.save(ctx); err != nil {
		return err
	}
	for tracked, before := range had {
		if err := p.store.Release(ctx, p.at, before, tracked.file.Chunks); err != nil {
			return err
		}
	}
	return failure
}

func (p *pull) noteGap(tracked *log, share int64) {
	if tracked.file.Omitted == 0 {
		return
	}
	why := "the last snapshot had no time for them"
	if tracked.size > share {
		why = fmt.Sprintf("the budget of %s for logs leaves this one %s", inWords(p.budgets.LogBytes), inWords(share))
	}
	p.cuts.setDetail(tracked.title(), inWords(tracked.file.Omitted)+" of its middle are missing, because "+why+".")
}

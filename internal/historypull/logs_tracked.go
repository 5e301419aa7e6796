package historypull

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/heliostat/heliostat/internal/history"
)

// longestRest is how many pulls pass over a worker's log that has long been quiet.
const longestRest = 3

// log is one file that an attempt follows. Offsets count on across its rotations. One goroutine at a time uses it.
type log struct {
	// file has no Number until it has something to store.
	file history.File
	// end is how far it has been read.
	end int64
	history.Bookmark
	// size is how far it was last seen to reach. The lock of logs guards it.
	size int64

	// isOwn tells that it belongs to the attempt, which on a shared cluster a worker's first line may have to show.
	isOwn bool
	// isFollowed tells that this process has looked for it.
	isFollowed bool
	// done tells that it needs no further look.
	done bool
	// quiet counts the looks in a row that found nothing new, and rest the pulls that are still to pass over it.
	quiet, rest int
	// due is when it may next be read through the head.
	due time.Time
}

// title names it in a Cut.
func (l *log) title() string {
	if l.file.Role == history.DriverLog {
		return l.file.Name
	}
	return l.file.Name + " of " + l.file.Pod
}

// pace lets a worker's log rest while it is quiet, since a cluster can have thousands.
func (l *log) pace(hasGrown bool) {
	if hasGrown || l.file.Role != history.WorkerLog {
		l.quiet = 0
		return
	}
	l.rest = min(l.quiet, longestRest)
	l.quiet++
}

// logs has the logs that an attempt follows.
type logs struct {
	lock  sync.Mutex
	byKey map[logKey]*log
	// stored counts the logs that have a number, and others those of them that are not drivers'.
	stored, others int
	// systemRead has, by pod, the attempt's count of changes when Ray's own logs were last read there.
	systemRead map[string]int64
}

// logKey has no pod for a driver's log, whose name is unique.
type logKey struct{ pod, name string }

func keyOf(file history.File) logKey {
	if file.Role == history.DriverLog {
		return logKey{name: file.Name}
	}
	return logKey{pod: file.Pod, name: file.Name}
}

func (l *logs) resume(files []history.File) {
	l.byKey = map[logKey]*log{}
	l.systemRead = map[string]int64{}
	for _, file := range files {
		if file.Role == history.Output || len(file.Chunks) == 0 {
			continue
		}
		last := file.Chunks[len(file.Chunks)-1]
		l.byKey[keyOf(file)] = &log{file: file, Bookmark: last.Bookmark, end: last.To, size: last.To, isOwn: true}
		l.count(file.Role)
	}
}

func (l *logs) count(role history.FileRole) {
	l.stored++
	if role != history.DriverLog {
		l.others++
	}
}

func (l *logs) find(key logKey) *log {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.byKey[key]
}

func (l *logs) hasSystemLogs(pod string, changes int64) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	read, wasRead := l.systemRead[pod]
	return wasRead && read == changes
}

func (l *logs) setSystemLogs(pod string, changes int64) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.systemRead[pod] = changes
}

// track is nil for a log that the budget has no room for.
func (p *pull) track(wanted wantedLog) *log {
	// Empty logs, and on a shared cluster those of other jobs, are followed without being stored.
	const followedPerStored = 8

	p.logs.lock.Lock()
	defer p.logs.lock.Unlock()
	tracked := p.logs.byKey[keyOf(wanted.file)]
	if tracked == nil {
		isCrowded := len(p.logs.byKey) >= followedPerStored*p.budgets.LogFiles && wanted.file.Role != history.DriverLog
		if isCrowded || !p.hasRoomForLog(wanted.file.Role) {
			p.noteTooManyLogs()
			return nil
		}
		tracked = &log{file: wanted.file, isOwn: !wanted.mayBeOthers}
		p.logs.byKey[keyOf(wanted.file)] = tracked
	}
	tracked.isFollowed = true
	return tracked
}

// forgetUnstored makes room for the logs of new pods, on a cluster whose workers come and go.
func (l *logs) forgetUnstored(sites []*site) {
	isLive := map[string]bool{"": true}
	for _, at := range sites {
		isLive[at.pod] = true
	}

	l.lock.Lock()
	defer l.lock.Unlock()
	maps.DeleteFunc(l.byKey, func(key logKey, tracked *log) bool { return !isLive[key.pod] && tracked.file.Number == 0 })
	maps.DeleteFunc(l.systemRead, func(pod string, _ int64) bool { return !isLive[pod] })
}

// inOrder has the drivers' logs first, so that their cuts are the ones that are named.
func (l *logs) inOrder() []*log {
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.SortedFunc(maps.Values(l.byKey), func(a, b *log) int {
		isDrivers := trueFirst(a.file.Role == history.DriverLog, b.file.Role == history.DriverLog)
		return cmp.Or(isDrivers, a.file.Number-b.file.Number)
	})
}

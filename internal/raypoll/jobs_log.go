package raypoll

import (
	"cmp"
	"context"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// A driver's log is lost with its head, so its end is copied while the job runs, and read once more when it has ended.

const (
	// The pause between two copies grows with the job's age, from the shortest to the longest.
	shortestCopyInterval = 2 * time.Second
	longestCopyInterval  = 10 * time.Second
	// logPatience is how long an order with WantLog waits for the job to end, and for its log to be read.
	logPatience = 15 * time.Second
	// lastLookTimeout is short, since the head is most likely gone.
	lastLookTimeout = 3 * time.Second
)

// logBrokeOff starts the note that follows as much of a log as could be read.
const logBrokeOff = "[the log could not be read in full: "

// readFinalLog reads the log of a job that has ended. A failure only leaves a note: the verdict must not wait.
func readFinalLog(ctx context.Context, client ray.Client, id string, report *JobReport) {
	if report.driversNodeIsDead() {
		report.Log = report.EarlierLog + "[the rest of the log was lost with the driver's node]"
		report.LogSettled = true
		return
	}

	log, err := client.LogTail(ctx, id, report.Job.Node)
	if err != nil {
		report.Log = cmp.Or(log, report.EarlierLog) + logBrokeOff + err.Error() + "]"
		return
	}
	report.Log = log
	report.LogSettled = true
}

// copyLog keeps EarlierLog fresh until the job has ended.
func copyLog(f *jobFollower, client ray.Client) {
	order := f.currentOrder()
	read := client.LogTailIfCheap
	if order.WantLog {
		read = client.LogTail
	}
	began := time.Now()

	poll(f.ctx, nil, func() time.Duration {
		last := f.latest()
		if last.Ended() {
			return finished
		}
		var rest time.Duration
		if last.Job != nil {
			asked := time.Now()
			log, err := read(f.ctx, order.ID, last.Job.Node)
			keepEarlierLog(f, log, err)
			rest = restAfter(log, time.Since(asked))
		}

		if order.WantLog {
			return jobInterval
		}
		return max(min(max(time.Since(began), shortestCopyInterval), longestCopyInterval), rest)
	})
}

// restAfter keeps a log that streams without end from taking much of the operator's time. Only its end is kept, so a
// log that fills most of that may have been of any length.
func restAfter(log string, took time.Duration) time.Duration {
	if len(log) < ray.MaxLogTail/2 {
		return 0
	}
	return 9 * took
}

func keepEarlierLog(f *jobFollower, log string, err error) {
	if err == nil && log != "" {
		f.publish(func(stored *JobReport) { stored.EarlierLog = log }, isJobNews)
	}
}

// settleLogInTime ends the wait for a better log, even while a call to Ray hangs.
func settleLogInTime(f *jobFollower) {
	select {
	case <-f.ctx.Done():
	case <-time.After(logPatience):
		settleLog(f)
	}
}

func settleLog(f *jobFollower) {
	f.publish(func(stored *JobReport) { stored.LogSettled = true }, anyChange)
}

// takeLastLook reads the log from a head that answered a moment ago. A deleted pod runs on for a little while.
func (p *Jobs) takeLastLook(f, old *jobFollower) {
	defer settleLog(f)
	if old == nil {
		return
	}
	last := old.latest()
	if last.Job == nil || last.Ended() {
		return
	}

	ctx, cancel := context.WithTimeout(f.ctx, lastLookTimeout)
	defer cancel()
	order := old.currentOrder()
	log, err := measuredClient(p.HTTP, order.Dashboard).LogTail(ctx, order.ID, last.Job.Node)
	keepEarlierLog(f, log, err)
}

package rayjob

import (
	"strconv"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// logHasReader reports whether a client has yet to read the log of an attempt whose job has ended. Only the end of
// the log is saved, so the cluster waits for that client as it does for a submitter.
func (p *planner) logHasReader() bool {
	firstUnread, err := strconv.Atoi(p.job.Annotations[rayv1.AnnotationLogWanted])
	unread := err == nil && firstUnread <= int(rayspec.Attempt(p.status))
	return unread && ray.Ended(p.status.JobStatus) && !p.clusterIsGone()
}

// awaitLogReader sets the alarm, and reports whether the cluster has to stay. The client's release wakes the job too.
func (p *planner) awaitLogReader(attemptEnded time.Time) bool {
	return p.logHasReader() && p.alarm.Await(attemptEnded.Add(longestLogPatience), p.now)
}

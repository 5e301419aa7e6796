package raypool

import (
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// A new cluster's pods take all the CPU that they can get, and may land on the node of a job that is just starting. So a
// job gets a head start, in which Ray starts its driver and its first worker processes. Each job holds back only its own
// cluster's replacement, so that a stream of jobs cannot keep the pool empty.

// longestHeadStart counts from when the job asks for a cluster.
const longestHeadStart = 3 * time.Second

// countLaunching counts the jobs that still have their head start.
func (p *plan) countLaunching(s *snapshot) {
	for _, job := range s.jobs {
		status := &job.Status
		if status.Pool == nil || ray.Ended(status.JobStatus) {
			continue
		}
		if p.alarm.Await(status.Pool.QueuedTime.Add(longestHeadStart), s.now) {
			p.launching++
		}
	}
}

package raypool

import "time"

// A new cluster's pods take all the CPU that they can get, and may land on the node of a job that is just starting. So a
// job's cluster is replaced once its entrypoint runs. Each job holds back only its own cluster's replacement, so that a
// stream of jobs cannot keep the pool empty.

// longestHeadStart bounds that wait, since an entrypoint may first have its packages installed.
const longestHeadStart = 2 * time.Second

// countLaunching counts the jobs that still have their head start.
func (p *plan) countLaunching(s *snapshot) {
	for _, job := range s.jobs {
		status := &job.Status
		isStarting := status.JobStatus == "" || status.JobStatus == "PENDING"
		if status.Pool != nil && isStarting && p.alarm.Await(status.Pool.QueuedTime.Add(longestHeadStart), s.now) {
			p.launching++
		}
	}
}

package raycronjob

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// followerPatience bounds the wait for a follower, which may have died before it took its annotation off.
const followerPatience = time.Minute

// spareFollowedJobs keeps a job beyond a history limit while a client reads its log and its outcome.
func (p planner) spareFollowedJobs() {
	var unfollowed []*rayv1.RayJob
	for _, job := range p.remove {
		if until := followedUntil(job); until.After(p.now) {
			p.alarm.At(until)
		} else {
			unfollowed = append(unfollowed, job)
		}
	}
	p.remove = unfollowed
}

// followedUntil is zero for a job that nobody follows.
func followedUntil(job *rayv1.RayJob) time.Time {
	if job.Annotations[rayv1.AnnotationLogWanted] == "" || job.Status.EndTime == nil {
		return time.Time{}
	}
	return job.Status.EndTime.Add(followerPatience)
}

package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAClusterWaitsBrieflyForWhoeverReadsItsLog(t *testing.T) {
	wanted := func(attempt string) edit {
		return func(s *snapshot) { s.job.Annotations = map[string]string{rayv1.AnnotationLogWanted: attempt} }
	}
	ended := func(since time.Duration) edit {
		return func(s *snapshot) {
			s.job.Status.Attempt = 1
			s.job.Status.FailedAttempts = []rayv1.FailedAttempt{{Time: *ago(since)}}
			if finished(&s.job.Status) {
				s.job.Status.EndTime = ago(since)
			}
		}
	}
	retrying := stage(rayv1.JobRetrying, "FAILED")

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"unread":           {edits{complete, ended(0), wanted("1")}, "Complete"},
		"read":             {edits{complete, ended(0), wanted("2")}, "Complete DeleteCluster"},
		"reader is gone":   {edits{complete, ended(time.Minute), wanted("1")}, "Complete DeleteCluster"},
		"malformed":        {edits{complete, ended(0), wanted("yes")}, "Complete DeleteCluster"},
		"before a retry":   {edits{retrying, ended(0), wanted("1")}, "Retrying"},
		"retry, once read": {edits{retrying, ended(0), wanted("2")}, "Retrying DeleteCluster"},
		"not a preemption": {edits{suspending, says("STOPPED"), ended(0), wanted("1")}, "Suspending DeleteCluster"},
	} {
		assert.Equal(t, test.want, outcome(planJob(running(append(test.edits, shutdown, noSubmitter)))), name)
	}

	waiting := planJob(running(edits{complete, ended(0), wanted("1"), shutdown, noSubmitter}))
	assert.Equal(t, longestLogPatience, waiting.alarm.Next.Sub(now))
}

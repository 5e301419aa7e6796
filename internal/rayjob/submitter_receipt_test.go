package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// follower gives the job a submitter that only follows, and whose pod has not started.
func follower(age time.Duration) edit {
	return func(s *snapshot) {
		s.submitter = s.builder(&s.job.Status).Submitter(s.cluster, rayspec.Posture{})
		s.submitter.CreationTimestamp = *ago(age)
		s.submitter.Status.Active = 1
	}
}

func submitterRuns(s *snapshot) { s.submitter.Status.Ready = new(int32(1)) }

func receiptSettled(s *snapshot) { s.report.ReceiptSettled = true }

func TestTheOperatorSubmitsOnlyBesideAFollower(t *testing.T) {
	pastDeadline := func(s *snapshot) {
		s.job.Status.StartTime = ago(time.Minute)
		s.job.Spec.ActiveDeadlineSeconds = new(int32(60))
	}
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"a follower":                     {edits{unsent, follower(0)}, "submit"},
		"even one that has failed":       {edits{unsent, follower(0), submitterFailed(0)}, "submit"},
		"whatever the spec now says":     {edits{unsent, follower(0), own}, "submit"},
		"an earlier release's":           {edits{unsent}, "follow"},
		"none":                           {edits{unsent, noSubmitter}, "follow"},
		"not before Running is stored":   {edits{initializing, follower(0)}, "session"},
		"not once Ray has had it":        {edits{follower(0)}, "follow"},
		"not once it is to be suspended": {edits{unsent, follower(0), suspend}, "follow"},
		"not past its deadline":          {edits{unsent, follower(0), pastDeadline}, "follow"},
		"not while suspending":           {edits{stage(rayv1.JobSuspending, ""), follower(0)}, "stop"},
	} {
		assert.Equal(t, test.want, gist(planOrder(running(test.edits))), name)
	}
}

func TestAJobEndsOnceItsHealthySubmitterHasPrintedTheLog(t *testing.T) {
	succeeds := says("SUCCEEDED")
	stored := stage(rayv1.JobRunning, "SUCCEEDED")
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"it is printing":           {edits{succeeds, submitterRuns}, "Running"},
		"a failure waits too":      {edits{says("FAILED"), submitterRuns}, "Running"},
		"it is starting":           {edits{succeeds, follower(time.Second)}, "Running"},
		"the operator restarted":   {edits{stored, silent, submitterRuns}, "Running"},
		"the receipt":              {edits{succeeds, submitterRuns, receiptSettled}, "Complete"},
		"it has never started":     {edits{succeeds, follower(time.Minute)}, "Complete"},
		"it has failed":            {edits{succeeds, follower(time.Second), submitterFailed(0)}, "Complete"},
		"Ray has gone since":       {edits{stored, down, submitterRuns}, "Complete"},
		"the cluster has gone":     {edits{stored, silent, submitterRuns, noCluster}, "Complete"},
		"a suspension cannot wait": {edits{succeeds, submitterRuns, suspend}, "Complete"},

		"a failed follower fails no job": {edits{unsent, lacks("s"), follower(time.Hour), submitterFailed(time.Minute)}, "Running"},
	} {
		s := running(test.edits)
		assert.Equal(t, test.want, outcome(planJob(s)), name)
		if test.want == "Running" && s.report.Ended() {
			assert.NotEmpty(t, planOrder(s).Receipt, "%s: nothing would end the wait", name)
		}
	}
}

func TestAJobWaitsUntilKubernetesServesAQuickSubmittersLog(t *testing.T) {
	printed := edits{says("SUCCEEDED"), receiptSettled}
	quick := running(append(printed, follower(time.Second)))
	assert.True(t, quick.submitterMayBeUnreported())
	assert.Equal(t, "Complete", outcome(planJob(quick)))

	quick.submitterLogClosed = true
	assert.Equal(t, "Running", outcome(planJob(quick)))
	assert.Equal(t, now.Add(startReportCheck), planJob(quick).alarm.Next)

	assert.False(t, running(append(printed, follower(time.Second), submitterRuns)).submitterMayBeUnreported())
	assert.False(t, running(append(printed, follower(startReportPatience))).submitterMayBeUnreported(), "the wait is bounded")
}

func TestAClusterIsKeptForAFollowerThatPullsItsImage(t *testing.T) {
	endedAMinuteAgo := func(s *snapshot) { s.job.Status.EndTime = ago(time.Minute) }
	hasNoPod := func(s *snapshot) { s.submitter.Status.Active = 0 }
	plan := func(more ...edit) string {
		return outcome(planJob(running(append(edits{complete, shutdown, endedAMinuteAgo}, more...))))
	}
	assert.Equal(t, "Complete", plan(follower(2*time.Minute)))
	assert.Equal(t, "Complete DeleteCluster", plan(follower(6*time.Minute)))
	assert.Equal(t, "Complete DeleteCluster", plan(follower(2*time.Minute), hasNoPod))
	assert.Equal(t, "Complete DeleteCluster", plan(follower(2*time.Minute), submitterRuns))
}

func TestARunningJobSaysWhyItsFollowerHasNotStarted(t *testing.T) {
	young := running(edits{follower(time.Second)})
	assert.Equal(t, now.Add(submitterCheck-time.Second), planJob(young).alarm.Next)

	late := running(edits{follower(time.Minute)})
	late.submitterPods = &corev1.PodList{}
	why := planJob(late).status.Conditions[0]
	assert.Equal(t, "Running", why.Reason)
	assert.Contains(t, why.Message, "Ray's status is RUNNING. The submitter has no pod")
}

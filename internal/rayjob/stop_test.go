package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/gitops"
)

func stopAsked(s *snapshot) { s.job.Spec.Stop = true }

// stopStored is a job whose stop is stored, with the last status that Ray gave.
func stopStored(status rayv1.JobStatus) edit {
	return func(s *snapshot) {
		stage(rayv1.JobFailed, status)(s)
		s.job.Status.Reason = rayv1.ReasonStopped
	}
}

func TestStopEndsAJobInEveryStage(t *testing.T) {
	retrying := stage(rayv1.JobRetrying, "FAILED")
	justFailed := func(s *snapshot) { s.job.Status.FailedAttempts = []rayv1.FailedAttempt{{Time: *ago(0)}} }
	longAgo := func(s *snapshot) { s.job.Status.EndTime = hourAgo }
	saving := func(s *snapshot) { s.job.Status.SavingResult = true }

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"new":              {edits{fresh}, "Failed Stopped"},
		"invalid":          {edits{fresh, badEdit, stage(rayv1.JobValidationFailed, "")}, "Failed Stopped"},
		"queued":           {edits{fresh, suspend, stage(rayv1.JobSuspended, "")}, "Failed Stopped"},
		"before a cluster": {edits{initializing, noCluster, noSubmitter}, "Failed Stopped"},
		"initializing":     {edits{initializing, noSubmitter, lacks("s")}, "Failed Stopped"},
		"waiting":          {edits{stage(rayv1.JobWaiting, ""), mode(rayv1.InteractiveMode)}, "Failed Stopped"},
		"running":          {edits{retries}, "Failed Stopped"},
		"and suspended":    {edits{suspend}, "Failed Stopped"},
		"Ray is down":      {edits{down}, "Failed Stopped"},
		"tearing down":     {edits{retrying, noSubmitter}, "Retrying DeleteCluster"},
		"between attempts": {edits{retrying, justFailed, noCluster, noSubmitter}, "Failed Stopped"},

		"success stands":         {edits{says("SUCCEEDED")}, "Complete"},
		"so Ray is asked first":  {edits{silent}, "Running"},
		"failure is not retried": {edits{says("FAILED"), retries}, "Failed AppFailed"},
		"nor is a lost cluster":  {edits{noCluster, retries}, "Failed AppFailed"},
		"too late":               {edits{complete, noSubmitter}, "Complete"},

		"kept by default":      {edits{stopStored("STOPPED"), noSubmitter}, "Failed Stopped"},
		"shutdown":             {edits{stopStored("STOPPED"), shutdown, noSubmitter}, "Failed Stopped DeleteCluster"},
		"time to save work":    {edits{stopStored("RUNNING"), shutdown}, "Failed Stopped"},
		"the log comes first":  {edits{stopStored("STOPPED"), shutdown, noSubmitter, saving}, "Failed Stopped"},
		"never ran":            {edits{stopStored(""), lacks("s")}, "Failed Stopped DeleteCluster -submitter"},
		"never left PENDING":   {edits{stopStored("PENDING"), says("PENDING"), longAgo}, "Failed Stopped DeleteCluster"},
		"it ran after all":     {edits{stopStored(""), says("STOPPED")}, "Failed Stopped"},
		"not a shared cluster": {edits{stopStored(""), lacks("s"), noSubmitter, shared}, "Failed Stopped"},
	} {
		p := planJob(running(append(test.edits, stopAsked)))
		assert.Equal(t, test.want, outcome(p), name)
		assert.Equal(t, finished(p.status), p.status.EndTime != nil, name)
	}
}

func TestAStoppedJobIsNotSubmittedAndStaysStopped(t *testing.T) {
	assert.Equal(t, "follow", gist(planOrder(running(edits{unsent, mode(rayv1.HTTPMode), stopAsked}))))

	withdrawn := running(edits{stopStored("RUNNING"), retries})
	assert.Equal(t, "stop", gist(planOrder(withdrawn)))
	assert.Equal(t, "Failed Stopped", outcome(planJob(withdrawn)))
}

func TestGitOpsToolsDoNotTakeAStopForAFailure(t *testing.T) {
	s := running(edits{stopAsked})
	s.job.Generation = 2
	s.job.Status = *planJob(s).status
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.job)
	require.NoError(t, err)
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(rayv1.GroupVersion.WithKind(rayv1.KindRayJob))

	documented, err := gitops.Documented(rayv1.KindRayJob)
	require.NoError(t, err)
	verdicts, err := gitops.Judge(object)
	require.NoError(t, err)
	assert.Equal(t, documented["Stopped by `spec.stop`"], verdicts)
}

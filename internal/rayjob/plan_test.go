package rayjob

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
)

// outcome puts a plan's stage, reason and chief writes in words.
func outcome(p *plan) string {
	words := []string{string(p.status.JobDeploymentStatus), p.status.Reason, string(p.deletion)}
	if p.createCluster {
		words = append(words, "+cluster")
	}
	if p.createSubmitter {
		words = append(words, "+submitter")
	}
	if p.deleteSubmitter {
		words = append(words, "-submitter")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestPlan(t *testing.T) {
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"names come before objects":       {edits{fresh}, "Initializing"},
		"born suspended":                  {edits{fresh, suspend}, "Suspended"},
		"invalid":                         {edits{fresh, mode("Typo")}, "ValidationFailed ValidationFailed"},
		"corrected":                       {edits{fresh, stage(rayv1.JobValidationFailed, "")}, "Initializing"},
		"a bad edit spares a run":         {edits{badEdit}, "Running"},
		"cluster":                         {edits{initializing, noCluster, noSubmitter}, "Initializing +cluster"},
		"session before submitter":        {edits{initializing, noSubmitter, lacks("s"), noAddress}, "Initializing"},
		"submitter":                       {edits{initializing, noSubmitter, lacks("s")}, "Running +submitter"},
		"hopeless head":                   {edits{initializing, noSubmitter, hopelessHead}, "Failed SubmissionFailed"},
		"outage just after the submitter": {edits{initializing, deadline, silent}, "Running"},

		"success":                    {edits{says("SUCCEEDED")}, "Complete"},
		"failure":                    {edits{says("FAILED")}, "Failed AppFailed"},
		"retry":                      {edits{says("FAILED"), retries}, "Retrying AppFailed"},
		"outage: no answer yet":      {edits{silent, deadline, longDown, submitterFailed(time.Hour)}, "Running"},
		"outage: success stands":     {edits{says("SUCCEEDED"), deadline, longDown, submitterFailed(time.Hour)}, "Complete"},
		"deadline is not retried":    {edits{deadline, retries}, "Failed DeadlineExceeded"},
		"Ray briefly down":           {edits{down}, "Running"},
		"Ray long down":              {edits{down, longDown}, "Failed JobStatusCheckTimeoutExceeded"},
		"record lost":                {edits{lacks("s"), noSubmitter, retries}, "Retrying AppFailed"},
		"head lost while submitting": {edits{unsent, lacks("next"), noSubmitter}, "Failed AppFailed"},
		"cluster deleted":            {edits{noCluster}, "Failed AppFailed"},

		"failed submitter goes":     {edits{submitterFailed(0)}, "Running -submitter"},
		"and is replaced":           {edits{noSubmitter}, "Running +submitter"},
		"but not the user's own":    {edits{noSubmitter, own}, "Running"},
		"the user's own is awaited": {edits{says("SUCCEEDED"), own}, "Running"},
		"nothing was submitted":     {edits{unsent, lacks("s"), submitterFailed(time.Minute)}, "Failed SubmissionFailed"},
		"unless the answer is old":  {edits{unsent, lacks("s"), submitterFailed(0)}, "Running"},

		"suspend":              {edits{suspend}, "Suspending"},
		"Ray stops first":      {edits{suspending, says("STOPPED")}, "Suspending DeleteCluster -submitter"},
		"suspension completes": {edits{suspending, noCluster, noSubmitter}, "Suspended"},
		"next attempt":         {edits{stage(rayv1.JobRetrying, "FAILED"), noCluster, noSubmitter}, "Initializing"},

		"kept by default":             {edits{complete, noSubmitter}, "Complete"},
		"the log comes first":         {edits{complete, shutdown}, "Complete"},
		"shutdown":                    {edits{complete, shutdown, noSubmitter}, "Complete DeleteCluster"},
		"never a shared cluster":      {edits{complete, shutdown, noSubmitter, shared}, "Complete"},
		"strongest overdue rule":      {edits{complete, rules, noSubmitter}, "Complete DeleteCluster"},
		"legacy success":              {edits{complete, legacy, noSubmitter}, "Complete DeleteWorkers"},
		"legacy covers a deadline":    {edits{stage(rayv1.JobFailed, ""), legacy, lacks("s")}, "Failed DeleteSelf -submitter"},
		"a cut-off job may save work": {edits{stage(rayv1.JobFailed, "RUNNING"), shutdown}, "Failed"},
	} {
		s := running(test.edits)
		assert.Equal(t, test.want, outcome(planJob(s)), name)
		assert.Equal(t, running(test.edits), s, "%s: the snapshot was written to", name)
	}
}

func TestAJobWakesWhenItsWaitIsOver(t *testing.T) {
	laterDeadline := func(s *snapshot) { s.job.Spec.ActiveDeadlineSeconds = new(int32(3700)) }
	justMade := func(s *snapshot) { s.submitter.CreationTimestamp = *ago(0) }
	failed := func(times int32) edit {
		return func(s *snapshot) {
			stage(rayv1.JobRetrying, "FAILED")(s)
			s.job.Status.Failed = &times
			s.job.Status.FailedAttempts = []rayv1.FailedAttempt{{Time: *ago(0)}}
		}
	}
	for name, test := range map[string]struct {
		edits edits
		after time.Duration
	}{
		"deadline":           {edits{laterDeadline}, 100 * time.Second},
		"outage":             {edits{down}, config.Default().JobStatusCheckTimeout},
		"no way to Ray":      {edits{noWayToRay}, dashboardCheck},
		"failed submitter":   {edits{submitterFailed(0), justMade}, submitterLife},
		"second attempt":     {edits{failed(1), noCluster, noSubmitter}, 2 * time.Second},
		"fourth attempt":     {edits{failed(3), noCluster, noSubmitter}, 8 * time.Second},
		"hundredth attempt":  {edits{failed(99), noCluster, noSubmitter}, 5 * time.Minute},
		"time to stop":       {edits{stage(rayv1.JobFailed, "RUNNING"), shutdown}, 5 * time.Second},
		"late submission":    {edits{stage(rayv1.JobFailed, ""), lacks("s")}, 51 * time.Second},
		"next deletion rule": {edits{complete, rules, noSubmitter}, 89 * time.Second},
	} {
		assert.Equal(t, test.after, planJob(running(test.edits)).alarm.Next.Sub(now), name)
	}
	assert.Zero(t, planJob(running(nil)).alarm.Next, "a running job needs no alarm")
}

func TestARefusalKeepsTheJobInItsStage(t *testing.T) {
	s := running(edits{initializing, noSubmitter, lacks("s")})
	p := planRefused(s, planJob(s), *cause.New("FailedToCreateRayJobSubmitter", "exceeded quota"))

	assert.Equal(t, "Initializing", outcome(p))
	assert.Equal(t, "FailedToCreateRayJobSubmitter", p.status.Conditions[0].Reason)
	assert.Equal(t, "exceeded quota", p.status.Conditions[0].Message)
}

func TestALateSubmitterIsExplained(t *testing.T) {
	failed := corev1.PodStatus{Phase: corev1.PodFailed}
	started := corev1.PodStatus{Phase: corev1.PodRunning}
	unschedulable := corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: "False", Reason: "Unschedulable", Message: "untolerated taint"},
	}}
	for _, test := range []struct {
		pods            *corev1.PodList
		reason, message string
	}{
		{nil, "Submitting", "kubectl logs job/j"},
		{&corev1.PodList{}, "SubmitterHasNoPod", "kubectl describe job j"},
		{&corev1.PodList{Items: []corev1.Pod{{Status: failed}, {Status: unschedulable}}}, "Unschedulable", "untolerated taint"},
		{&corev1.PodList{Items: []corev1.Pod{{Status: started}}}, "Submitting", "kubectl logs job/j"},
	} {
		s := running(edits{unsent, lacks("s")})
		s.submitterPods = test.pods

		p := planJob(s)
		assert.Equal(t, test.reason, p.status.Conditions[0].Reason)
		assert.Contains(t, p.status.Conditions[0].Message, test.message)
		assert.Equal(t, now.Add(submitterCheck), p.alarm.Next)
	}
}

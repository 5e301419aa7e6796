package rayjob

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	now     = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	hourAgo = new(metav1.NewTime(now.Add(-time.Hour)))
)

type edits = []func(*snapshot)

// running is a job in the default mode, an hour old, that Ray reports as running.
func running(changes edits) *snapshot {
	s := &snapshot{now: now, config: config.Default(), job: fixture.Job("", "true"), suffixes: [2]string{"new", "id"}, submitter: &batchv1.Job{}}
	s.job.Status = rayv1.RayJobStatus{
		JobDeploymentStatus: rayv1.JobRunning, JobStatus: "RUNNING", JobID: "id", RayClusterName: "j-old", DashboardURL: "x", RaySession: "s", StartTime: hourAgo,
	}
	s.cluster = desired.JobBuilder{Job: s.job, Config: s.config}.Cluster()
	s.cluster.Status = rayv1.RayClusterStatus{State: rayv1.ClusterReady, Head: rayv1.HeadInfo{PodIP: "127.0.0.2"}}
	says("RUNNING")(s)
	for _, change := range changes {
		change(s)
	}
	return s
}

func says(status string) func(*snapshot) {
	return func(s *snapshot) {
		s.report = raypoll.JobReport{Asked: now, Job: &ray.Job{Status: status, EndTime: now.UnixMilli()}}
	}
}

func lacks(session string) func(*snapshot) {
	return func(s *snapshot) { s.report = raypoll.JobReport{Asked: now, Session: session} }
}

func stage(stage rayv1.JobDeploymentStatus, status rayv1.JobStatus) func(*snapshot) {
	return func(s *snapshot) {
		if s.job.Status.JobDeploymentStatus, s.job.Status.JobStatus = stage, status; finished(&s.job.Status) {
			s.job.Status.EndTime = new(metav1.NewTime(now.Add(-10 * time.Second)))
		}
	}
}

func outcome(p *plan) string {
	words := []string{string(p.status.JobDeploymentStatus), p.status.Reason, string(p.delete)}
	for i, planned := range []bool{p.createCluster, p.createSubmitter, p.deleteSubmitter} {
		if planned {
			words = append(words, []string{"+cluster", "+submitter", "-submitter"}[i])
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestPlan(t *testing.T) {
	unsent, initializing := stage(rayv1.JobRunning, ""), stage(rayv1.JobInitializing, "")
	deadline := func(s *snapshot) { s.job.Spec.ActiveDeadlineSeconds = new(int32(60)) }
	retries := func(s *snapshot) { s.job.Spec.BackoffLimit = new(int32(1)) }
	shutdown := func(s *snapshot) { s.job.Spec.ShutdownAfterJobFinishes = true }
	suspend := func(s *snapshot) { shutdown(s); s.job.Spec.Suspend = true }
	noSubmitter := func(s *snapshot) { s.submitter = nil }
	noCluster := func(s *snapshot) { s.cluster = nil }
	fresh := func(s *snapshot) { s.job.Status, s.cluster, s.submitter = rayv1.RayJobStatus{}, nil, nil }
	silent := func(s *snapshot) { s.report = raypoll.JobReport{} }
	down := func(s *snapshot) { s.report = raypoll.JobReport{Asked: now, Failure: "refused"} }
	longDown := func(s *snapshot) { s.job.Status.JobStatusCheckFailureStartTime = hourAgo }
	shared := func(s *snapshot) { s.cluster.OwnerReferences = nil }
	own := func(s *snapshot) {
		s.job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Command: []string{"mine"}}}}}
	}
	submitterFailed := func(ago time.Duration) func(*snapshot) {
		return func(s *snapshot) {
			s.submitter.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: "True", LastTransitionTime: metav1.NewTime(now.Add(-ago))}}
		}
	}
	rules := func(s *snapshot) {
		rule := func(policy rayv1.DeletionPolicyType, ttl int32) rayv1.DeletionRule {
			return rayv1.DeletionRule{Policy: policy, Condition: rayv1.DeletionCondition{JobStatus: new(rayv1.RayJobSucceeded), TTLSeconds: ttl}}
		}
		s.job.Spec.DeletionStrategy = &rayv1.DeletionStrategy{DeletionRules: []rayv1.DeletionRule{
			rule(rayv1.DeleteSelf, 99), rule(rayv1.DeleteCluster, 5), rule(rayv1.DeleteWorkers, 0),
		}}
	}
	legacy := func(s *snapshot) {
		s.job.Spec.DeletionStrategy = &rayv1.DeletionStrategy{
			OnSuccess: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteWorkers)}, OnFailure: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteSelf)},
		}
	}
	complete := stage(rayv1.JobComplete, "SUCCEEDED")

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"names come before objects": {edits{fresh}, "Initializing"},
		"born suspended":            {edits{fresh, suspend}, "Suspended"},
		"invalid":                   {edits{fresh, func(s *snapshot) { s.job.Spec.SubmissionMode = "Typo" }}, "ValidationFailed ValidationFailed"},
		"corrected":                 {edits{fresh, stage(rayv1.JobValidationFailed, "")}, "Initializing"},
		"a bad edit spares a run":   {edits{func(s *snapshot) { s.job.Spec.RuntimeEnvYAML = "[" }}, "Running"},
		"cluster":                   {edits{initializing, noCluster, noSubmitter}, "Initializing +cluster"},
		"session before submitter":  {edits{initializing, noSubmitter, lacks("s"), func(s *snapshot) { s.job.Status.DashboardURL = "" }}, "Initializing"},
		"submitter":                 {edits{initializing, noSubmitter, lacks("s")}, "Running +submitter"},
		"hopeless head":             {edits{initializing, noSubmitter, func(s *snapshot) { s.cluster.Status.Head.LastFailure = &rayv1.PodFailure{Count: 4} }}, "Failed SubmissionFailed"},

		"outage just after the submitter": {edits{initializing, deadline, silent}, "Running"},
		"success":                         {edits{says("SUCCEEDED")}, "Complete"},
		"failure":                         {edits{says("FAILED")}, "Failed AppFailed"},
		"retry":                           {edits{says("FAILED"), retries}, "Retrying AppFailed"},
		"outage: no answer yet":           {edits{silent, deadline, longDown, submitterFailed(time.Hour)}, "Running"},
		"outage: success stands":          {edits{says("SUCCEEDED"), deadline, longDown, submitterFailed(time.Hour)}, "Complete"},
		"deadline is not retried":         {edits{deadline, retries}, "Failed DeadlineExceeded"},
		"Ray briefly down":                {edits{down}, "Running"},
		"Ray long down":                   {edits{down, longDown}, "Failed JobStatusCheckTimeoutExceeded"},
		"record lost":                     {edits{lacks("s"), noSubmitter, retries}, "Retrying AppFailed"},
		"head lost while submitting":      {edits{unsent, lacks("next"), noSubmitter}, "Failed AppFailed"},
		"cluster deleted":                 {edits{noCluster}, "Failed AppFailed"},
		"failed submitter goes":           {edits{submitterFailed(0)}, "Running -submitter"},
		"and is replaced":                 {edits{noSubmitter}, "Running +submitter"},
		"but not the user's own":          {edits{noSubmitter, own}, "Running"},
		"the user's own is awaited":       {edits{says("SUCCEEDED"), own}, "Running"},
		"nothing was submitted":           {edits{unsent, lacks("s"), submitterFailed(time.Minute)}, "Failed SubmissionFailed"},
		"unless the answer is old":        {edits{unsent, lacks("s"), submitterFailed(0)}, "Running"},
		"suspend":                         {edits{suspend}, "Suspending"},
		"Ray stops first":                 {edits{stage(rayv1.JobSuspending, "RUNNING"), says("STOPPED")}, "Suspending DeleteCluster -submitter"},
		"suspension completes":            {edits{stage(rayv1.JobSuspending, "RUNNING"), noCluster, noSubmitter}, "Suspended"},
		"next attempt":                    {edits{stage(rayv1.JobRetrying, "FAILED"), noCluster, noSubmitter}, "Initializing"},
		"kept by default":                 {edits{complete, noSubmitter}, "Complete"},
		"the log comes first":             {edits{complete, shutdown}, "Complete"},
		"shutdown":                        {edits{complete, shutdown, noSubmitter}, "Complete DeleteCluster"},
		"never a shared cluster":          {edits{complete, shutdown, noSubmitter, shared}, "Complete"},
		"strongest overdue rule":          {edits{complete, rules, noSubmitter}, "Complete DeleteCluster"},
		"legacy success":                  {edits{complete, legacy, noSubmitter}, "Complete DeleteWorkers"},
		"legacy covers a deadline":        {edits{stage(rayv1.JobFailed, ""), legacy, lacks("s")}, "Failed DeleteSelf -submitter"},
		"a cut-off job may save work":     {edits{stage(rayv1.JobFailed, "RUNNING"), shutdown}, "Failed"},
	} {
		assert.Equal(t, test.want, outcome(planJob(running(test.edits))), name)
	}
}

func TestOnlyAJobThatRayNeverHadIsSubmitted(t *testing.T) {
	http := func(s *snapshot) { s.job.Spec.SubmissionMode = rayv1.HTTPMode }
	unsent, _ := running(edits{http, stage(rayv1.JobRunning, "")}).order()
	assert.JSONEq(t, `{"entrypoint": "true", "submission_id": "id"}`, unsent.Submit)
	accepted, _ := running(edits{http}).order()
	assert.Empty(t, accepted.Submit)
}

func TestALateSubmitterIsExplained(t *testing.T) {
	unschedulable := corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: "False", Reason: "Unschedulable", Message: "untolerated taint"},
	}}
	for _, test := range []struct {
		pods            []corev1.Pod
		reason, message string
	}{
		{nil, "Submitting", "kubectl logs job/j"},
		{[]corev1.Pod{}, "SubmitterHasNoPod", "kubectl describe job j"},
		{[]corev1.Pod{{Status: corev1.PodStatus{Phase: corev1.PodFailed}}, {Status: unschedulable}}, "Unschedulable", "untolerated taint"},
		{[]corev1.Pod{{Status: corev1.PodStatus{Phase: corev1.PodRunning}}}, "Submitting", "kubectl logs job/j"},
	} {
		s := running(edits{stage(rayv1.JobRunning, ""), lacks("s")})
		s.submitterPods, s.submitterHasNoPod = test.pods, test.pods != nil && len(test.pods) == 0
		p := planJob(s)
		assert.Equal(t, test.reason, p.status.Conditions[0].Reason)
		assert.Contains(t, p.status.Conditions[0].Message, test.message)
		assert.Equal(t, now.Add(submitterCheck), p.alarm.Next)
	}
}

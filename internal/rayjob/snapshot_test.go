package rayjob

import (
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
	hourAgo = ago(time.Hour)

	unsent       = stage(rayv1.JobRunning, "")
	initializing = stage(rayv1.JobInitializing, "")
	suspending   = stage(rayv1.JobSuspending, "RUNNING")
	complete     = stage(rayv1.JobComplete, "SUCCEEDED")
)

type (
	edit  = func(*snapshot)
	edits = []edit
)

func ago(d time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-d))) }

// running is a job in the default mode, an hour old, that Ray reports as running.
func running(changes edits) *snapshot {
	s := &snapshot{
		now:           now,
		config:        config.Default(),
		job:           fixture.Job("", "true"),
		clusterSuffix: "new",
		idSuffix:      "id",
		submitter:     &batchv1.Job{},
	}
	s.job.Finalizers = []string{rayv1.FinalizerRayJob}
	s.job.Status = rayv1.RayJobStatus{
		JobDeploymentStatus: rayv1.JobRunning,
		JobStatus:           "RUNNING",
		JobID:               "id",
		RayClusterName:      "j-old",
		DashboardURL:        "x",
		RaySession:          "s",
		StartTime:           hourAgo,
	}
	s.cluster = desired.JobBuilder{Job: s.job, Config: s.config}.Cluster()
	s.cluster.Status = rayv1.RayClusterStatus{State: rayv1.ClusterReady, Head: rayv1.HeadInfo{PodIP: "127.0.0.2"}}
	says("RUNNING")(s)

	for _, change := range changes {
		change(s)
	}
	return s
}

// What Ray reports.

func says(status string) edit {
	return func(s *snapshot) {
		s.report = raypoll.JobReport{Asked: now, Job: &ray.Job{Status: status, EndTime: now.UnixMilli()}}
	}
}

func lacks(session string) edit {
	return func(s *snapshot) { s.report = raypoll.JobReport{Asked: now, Session: session} }
}

func silent(s *snapshot) { s.report = raypoll.JobReport{} }

func down(s *snapshot) { s.report = raypoll.JobReport{Asked: now, Failure: "refused"} }

func noWayToRay(s *snapshot) {
	down(s)
	s.dashboardErr = assert.AnError
}

// The job's stored status.

func stage(stage rayv1.JobDeploymentStatus, status rayv1.JobStatus) edit {
	return func(s *snapshot) {
		s.job.Status.JobDeploymentStatus = stage
		s.job.Status.JobStatus = status
		if finished(&s.job.Status) {
			s.job.Status.EndTime = ago(10 * time.Second)
		}
	}
}

func fresh(s *snapshot) {
	s.job.Status = rayv1.RayJobStatus{}
	s.cluster = nil
	s.submitter = nil
}

func noAddress(s *snapshot) { s.job.Status.DashboardURL = "" }

func longDown(s *snapshot) { s.job.Status.JobStatusCheckFailureStartTime = hourAgo }

func deleted(since time.Duration) edit {
	return func(s *snapshot) { s.job.DeletionTimestamp = ago(since) }
}

// The job's spec.

func mode(mode rayv1.JobSubmissionMode) edit {
	return func(s *snapshot) { s.job.Spec.SubmissionMode = mode }
}

func badEdit(s *snapshot) { s.job.Spec.RuntimeEnvYAML = "[" }

func undecodable(s *snapshot) { s.job.DecodeError = "a field has the wrong type" }

func deadline(s *snapshot) { s.job.Spec.ActiveDeadlineSeconds = new(int32(60)) }

func retries(s *snapshot) { s.job.Spec.BackoffLimit = new(int32(1)) }

func shutdown(s *snapshot) { s.job.Spec.ShutdownAfterJobFinishes = true }

func suspend(s *snapshot) {
	shutdown(s)
	s.job.Spec.Suspend = true
}

// own gives the job a submitter command of the user's own.
func own(s *snapshot) {
	containers := []corev1.Container{{Command: []string{"mine"}}}
	s.job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: containers}}
}

func rules(s *snapshot) {
	rule := func(policy rayv1.DeletionPolicyType, ttl int32) rayv1.DeletionRule {
		condition := rayv1.DeletionCondition{JobStatus: new(rayv1.RayJobSucceeded), TTLSeconds: ttl}
		return rayv1.DeletionRule{Policy: policy, Condition: condition}
	}
	s.job.Spec.DeletionStrategy = &rayv1.DeletionStrategy{DeletionRules: []rayv1.DeletionRule{
		rule(rayv1.DeleteSelf, 99),
		rule(rayv1.DeleteCluster, 5),
		rule(rayv1.DeleteWorkers, 0),
	}}
}

func legacy(s *snapshot) {
	s.job.Spec.DeletionStrategy = &rayv1.DeletionStrategy{
		OnSuccess: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteWorkers)},
		OnFailure: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteSelf)},
	}
}

// The job's children.

func noCluster(s *snapshot) { s.cluster = nil }

func shared(s *snapshot) { s.cluster.OwnerReferences = nil }

func hopelessHead(s *snapshot) { s.cluster.Status.Head.LastFailure = &rayv1.PodFailure{Count: 4} }

func noSubmitter(s *snapshot) { s.submitter = nil }

func submitterFailed(since time.Duration) edit {
	return func(s *snapshot) {
		s.submitter.Status.Conditions = []batchv1.JobCondition{
			{Type: batchv1.JobFailed, Status: "True", LastTransitionTime: *ago(since)},
		}
	}
}

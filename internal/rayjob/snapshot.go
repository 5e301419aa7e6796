package rayjob

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// snapshot is everything that a plan is made from. Only observe writes to it. What does not exist is nil.
type snapshot struct {
	now    time.Time
	config *config.Config
	job    *rayv1.RayJob
	// clusterSuffix and idSuffix are random. They end the names of a new attempt's cluster and submission.
	clusterSuffix string
	idSuffix      string

	cluster   *rayv1.RayCluster
	head      *corev1.Pod
	submitter *batchv1.Job
	// attemptsHead is the pod in status.headPodName, which may be on its way out. Until that is set, it is head.
	attemptsHead *corev1.Pod
	// ownPods are those of an unfinished job's own cluster.
	ownPods []*corev1.Pod
	// workers are read only for a job that Ray reports as failed.
	workers []*corev1.Pod
	// submitterPods is nil unless the submitter is overdue or may have exited, and its pods could be read.
	submitterPods *corev1.PodList
	// submitterLogClosed tells that a young submitter has printed the log, and Kubernetes does not serve that yet.
	submitterLogClosed bool

	// pool is set while the job waits for a RayClusterPool.
	pool *poolView

	// podGroup is the Volcano PodGroup that the job owns. volcanoErr is why that kind cannot be used.
	podGroup   *unstructured.Unstructured
	volcanoErr error

	// dashboard leads to Ray, if the job has an order for it. dashboardErr is why there is no way to Ray.
	dashboard    ray.Dashboard
	dashboardErr error
	report       raypoll.JobReport

	// These three are set while the job's output is being saved. outputErr is why there is no way to it.
	outputDashboard ray.Dashboard
	outputErr       error
	output          raypoll.OutputReport
}

func finished(status *rayv1.RayJobStatus) bool {
	return status.JobDeploymentStatus == rayv1.JobComplete || status.JobDeploymentStatus == rayv1.JobFailed
}

func tearingDown(status *rayv1.RayJobStatus) bool {
	return status.JobDeploymentStatus == rayv1.JobSuspending || status.JobDeploymentStatus == rayv1.JobRetrying
}

func (s *snapshot) mode() rayv1.JobSubmissionMode { return rayspec.SubmissionMode(&s.job.Spec) }

// timestamp is the present, as exact as status stores it.
func (s *snapshot) timestamp() *metav1.Time { return new(metav1.NewTime(s.now).Rfc3339Copy()) }

func (s *snapshot) ownsCluster() bool {
	return s.cluster != nil && metav1.IsControlledBy(s.cluster, s.job)
}

// clusterIsGone reports whether the attempt's cluster does not exist, or is being deleted.
func (s *snapshot) clusterIsGone() bool {
	return s.cluster == nil || s.cluster.DeletionTimestamp != nil
}

// namesPoolsCluster reports whether the job would share a pool's cluster, which serves only the job that takes it.
func (s *snapshot) namesPoolsCluster() bool {
	return s.cluster != nil && desired.FromPool(s.cluster) && !s.ownsCluster()
}

// attemptBegan is zero for a job that has not started.
func (s *snapshot) attemptBegan() time.Time {
	return ptr.Deref(s.job.Status.StartTime, metav1.Time{}).Time
}

func (s *snapshot) headHasAddress() bool {
	return s.cluster != nil && s.cluster.Status.Head.PodIP != ""
}

// mayBeRunning reports whether the attempt has come far enough for Ray to have a job that has not ended.
func (s *snapshot) mayBeRunning() bool {
	status := &s.job.Status
	if !s.headHasAddress() || status.JobID == "" || ray.Ended(status.JobStatus) {
		return false
	}
	// After these failures Ray is known to lack the job, and a later one with the same id is someone else's.
	neverSubmitted := status.Reason == rayv1.ReasonSubmissionFailed || isUnusable(status.Reason)
	if neverSubmitted || status.Reason == rayv1.ReasonAppFailed {
		return false
	}
	return status.DashboardURL != "" || s.mode() == rayv1.SidecarMode
}

// notSeenToStop reports whether Ray may be running the job, and has not said otherwise.
func (s *snapshot) notSeenToStop() bool {
	goneOrEnded := s.report.Job == nil || ray.Ended(s.report.Job.Status)
	seenToStop := s.report.Answered() && goneOrEnded
	return s.mayBeRunning() && !seenToStop
}

// clusterDelay is why the cluster is not ready, in the cluster's own words. It is empty for a ready cluster.
func (s *snapshot) clusterDelay() cause.Cause {
	if s.pool != nil {
		return s.poolDelay()
	}
	name := s.job.Status.RayClusterName
	if s.namesPoolsCluster() {
		const format = "RayCluster %s is kept for the jobs of a pool: name the pool in spec.clusterSelector, under %s"
		return *cause.Newf(reasons.RayClusterNotFound, format, name, rayv1.LabelPool)
	}
	if s.cluster == nil && rayspec.SharesCluster(&s.job.Spec) {
		const format = "RayCluster %s does not exist: create it, or correct spec.clusterSelector"
		return *cause.Newf(reasons.RayClusterNotFound, format, name)
	}

	var ready *metav1.Condition
	if s.cluster != nil {
		ready = meta.FindStatusCondition(s.cluster.Status.Conditions, rayv1.ConditionReady)
	}
	if ready == nil {
		return *cause.Newf(reasons.Starting, "RayCluster %s is not ready: it is being created", name)
	}
	if ready.Status == metav1.ConditionTrue {
		return cause.Cause{}
	}
	details := ready.Message
	if rayspec.SharesCluster(&s.job.Spec) {
		details = sharedDetails(ready)
	}
	return *cause.Newf(ready.Reason, "RayCluster %s is not ready: %s", name, details)
}

package rayjob

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// lateSubmission is how long after a job's end its dying submitter could still submit it.
const lateSubmission = time.Minute

func (r *reconciler) observe(ctx context.Context, job *rayv1.RayJob) (s *snapshot, err error) {
	s = &snapshot{now: time.Now(), config: r.config, job: job, suffixes: [2]string{rand.String(desired.SuffixLength), rand.String(desired.SuffixLength)}}
	// While the job runs, something that is missing decides its fate, so the cache's word is not enough.
	get := r.Get
	if finished(&job.Status) {
		get = r.GetCached
	}
	if s.cluster, err = apply.Find[rayv1.RayCluster](ctx, get, job.Namespace, job.Status.RayClusterName); err != nil {
		return nil, err
	}
	if job.Status.DashboardURL != "" && rayspec.SubmissionMode(&job.Spec) == rayv1.K8sJobMode {
		if s.submitter, err = apply.Find[batchv1.Job](ctx, get, job.Namespace, job.Name); err != nil {
			return nil, err
		}
		if s.submitter != nil && !metav1.IsControlledBy(s.submitter, job) {
			s.submitter = nil // creating ours then fails, and says so
		}
	}
	if s.cluster != nil {
		s.head = r.heads.Of(ctx, s.cluster)
	}
	if s.submitterOverdue() {
		var pods corev1.PodList
		// They only explain a delay, so a failure to read them holds nothing up, and etcd is spared the scan.
		anyVersion := &client.ListOptions{Namespace: job.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		if r.Live.List(ctx, &pods, anyVersion, client.MatchingLabels{batchv1.ControllerUidLabel: string(s.submitter.UID)}) == nil {
			s.submitterPods, s.submitterHasNoPod = pods.Items, len(pods.Items) == 0
		}
	}
	s.report = r.askRay(ctx, s)
	return s, nil
}

// order is what the poller should do for the job. It follows from the stored status alone, so Ray is
// never told anything that a restart would forget.
func (s *snapshot) order() (order raypoll.JobOrder, wanted bool) {
	status, mode := &s.job.Status, rayspec.SubmissionMode(&s.job.Spec)
	if s.cluster == nil || s.job.DecodeError != "" {
		return order, false
	}
	order = raypoll.JobOrder{Attempt: string(s.job.UID) + "/" + status.RayClusterName, ID: status.JobID, Session: status.RaySession}
	switch stage := status.JobDeploymentStatus; {
	case s.job.DeletionTimestamp != nil || finished(status) || stage == rayv1.JobSuspending || stage == rayv1.JobRetrying:
		order.Stop = true
		return order, s.mayBeRunning()
	case stage == rayv1.JobRunning:
		if mode == rayv1.HTTPMode && status.JobStatus == "" {
			order.Submit = desired.JobBuilder{Job: s.job}.Request()
		}
		return order, !ray.Ended(status.JobStatus)
	case stage == rayv1.JobInitializing && mode == rayv1.SidecarMode:
		return order, s.cluster.Status.Head.PodIP != ""
	}
	order.ID = ""
	return order, status.JobDeploymentStatus == rayv1.JobInitializing && mode != rayv1.InteractiveMode && s.cluster.Status.State == rayv1.ClusterReady
}

func (r *reconciler) askRay(ctx context.Context, s *snapshot) raypoll.JobReport {
	key := client.ObjectKeyFromObject(s.job)
	order, wanted := s.order()
	if !wanted {
		r.poller.Forget(key)
		return raypoll.JobReport{}
	}
	var err error
	if order.Dashboard, err = r.heads.Dashboard(ctx, s.cluster, s.head); err != nil {
		r.poller.Forget(key)
		return raypoll.JobReport{Asked: s.now, Failure: err.Error()}
	}
	r.poller.Follow(key, order)
	report := r.poller.Latest(key, order)
	if end := s.job.Status.EndTime; end != nil && report.Answered() && report.Job == nil && s.now.After(end.Add(lateSubmission)) {
		r.poller.Forget(key)
	}
	return report
}

package rayjob

import (
	"context"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
)

type getter = func(context.Context, client.ObjectKey, client.Object) error

// observe reads all that the plans need. It changes nothing, and sends nothing to Ray.
func (r *reconciler) observe(ctx context.Context, job *rayv1.RayJob) (*snapshot, error) {
	// While the job runs, a missing object decides its fate, so the cache's word is not enough.
	get := r.Get
	if finished(&job.Status) {
		get = r.GetCached
	}
	s := &snapshot{
		now:           time.Now(),
		config:        r.config,
		job:           job,
		clusterSuffix: rand.String(desired.SuffixLength),
		idSuffix:      rand.String(desired.SuffixLength),
	}

	var err error
	s.cluster, err = apply.Find[rayv1.RayCluster](ctx, get, job.Namespace, job.Status.RayClusterName)
	if err != nil {
		return nil, err
	}
	s.cluster, err = r.confirmTaken(ctx, job, s.cluster)
	if err != nil {
		return nil, err
	}
	s.pool, err = r.observePool(ctx, job)
	if err != nil {
		return nil, err
	}
	s.submitter, err = findSubmitter(ctx, get, job)
	if err != nil {
		return nil, err
	}
	if s.cluster != nil {
		s.head = r.heads.Of(ctx, s.cluster)
		s.attemptsHead, err = r.findAttemptsHead(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	if s.ownsCluster() && !finished(&job.Status) {
		s.ownPods, err = r.listPodsOf(ctx, s.cluster)
	}
	if err != nil {
		return nil, err
	}
	if s.submitterOverdue() || s.submitterMayHaveExited() {
		s.submitterPods = r.listPods(ctx, s.submitter)
	}
	if s.managesPodGroup() {
		s.podGroup, s.volcanoErr = r.findPodGroup(ctx, job)
	}

	if order := s.storedOrder(); order != nil {
		s.dashboard, s.dashboardErr = r.findDashboard(ctx, s)
		s.report = r.latestReport(s, *order)
	} else if order := s.orderWithoutHead(); order != nil {
		s.report = r.latestReport(s, *order)
	}
	if s.submitterMayBeUnreported() {
		s.submitterLogClosed = hasPendingPod(r.listPods(ctx, s.submitter))
	}

	r.observeOutput(ctx, s)

	savesFailure := job.Status.SavingResult && job.Status.JobStatus == rayv1.RayJobFailed && s.cluster != nil
	if s.awaitsJudgement() || savesFailure {
		s.workers, err = r.listWorkers(ctx, s.cluster)
	}
	return s, err
}

func (r *reconciler) findAttemptsHead(ctx context.Context, s *snapshot) (*corev1.Pod, error) {
	name := s.job.Status.HeadPodName
	if name == "" {
		return s.head, nil
	}
	return apply.Find[corev1.Pod](ctx, r.GetCached, s.job.Namespace, name)
}

// findDashboard spares a result the wait for a new head, which cannot have the log.
func (r *reconciler) findDashboard(ctx context.Context, s *snapshot) (ray.Dashboard, error) {
	if s.job.Status.SavingResult && s.recordIsLost() {
		return ray.Dashboard{}, errors.New("the job's head is gone")
	}
	return r.heads.Dashboard(ctx, s.cluster, s.head)
}

// awaitsJudgement reports whether Ray has failed the job, and the attempt has yet to end.
func (s *snapshot) awaitsJudgement() bool {
	status := &s.job.Status
	failed := status.JobStatus == rayv1.RayJobFailed
	if s.report.Job != nil {
		failed = rayv1.JobStatus(s.report.Job.Status) == rayv1.RayJobFailed
	}
	return failed && s.cluster != nil && !finished(status) && !tearingDown(status)
}

// listWorkers gives the cache's own pods, which must not be changed.
func (r *reconciler) listWorkers(ctx context.Context, cluster *rayv1.RayCluster) ([]*corev1.Pod, error) {
	pods, err := r.listPodsOf(ctx, cluster)
	return slices.DeleteFunc(pods, podstate.IsHead), err
}

// findSubmitter passes over a Job of the same name that is not ours. Creating ours then fails, and says so.
func findSubmitter(ctx context.Context, get getter, job *rayv1.RayJob) (*batchv1.Job, error) {
	if job.Status.DashboardURL == "" || rayspec.SubmissionMode(&job.Spec) != rayv1.K8sJobMode {
		return nil, nil
	}
	submitter, err := apply.Find[batchv1.Job](ctx, get, job.Namespace, job.Name)
	if submitter == nil || !metav1.IsControlledBy(submitter, job) {
		return nil, err
	}
	return submitter, nil
}

// listPods is nil if the submitter's pods cannot be read. The Job then speaks for them, so that holds nothing up.
func (r *reconciler) listPods(ctx context.Context, submitter *batchv1.Job) *corev1.PodList {
	// Accepting any version spares etcd the scan.
	anyVersion := &client.ListOptions{
		Namespace: submitter.Namespace,
		Raw:       &metav1.ListOptions{ResourceVersion: "0"},
	}
	ofSubmitter := client.MatchingLabels{batchv1.ControllerUidLabel: string(submitter.UID)}

	pods := &corev1.PodList{}
	if err := r.Live.List(ctx, pods, anyVersion, ofSubmitter); err != nil {
		return nil
	}

	// Any pod can bear the label, and one of these may be deleted.
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, submitter) })
	return pods
}

// findPodGroup reads the PodGroup that a job owns, if it has one. An error means that the kind cannot be used.
func (r *reconciler) findPodGroup(ctx context.Context, job *rayv1.RayJob) (*unstructured.Unstructured, error) {
	if err := r.optional.Require(ctx, desired.VolcanoGroupKind, job.Namespace); err != nil {
		return nil, err
	}
	key := client.ObjectKey{Namespace: job.Namespace, Name: desired.JobBuilder{Job: job}.VolcanoGroupName()}
	group := optional.ObjectOf(desired.VolcanoGroupKind)
	found := r.Client.Get(ctx, key, group) == nil
	if !found || !metav1.IsControlledBy(group, job) {
		return nil, nil
	}
	return group, nil
}

// latestReport is Ray's last answer to an order. Having no way to Ray counts as a question that has just failed.
func (r *reconciler) latestReport(s *snapshot, order raypoll.JobOrder) raypoll.JobReport {
	report := r.poller.Latest(client.ObjectKeyFromObject(s.job), order)
	if s.dashboardErr != nil && !report.Ended() {
		report.Asked = s.now
		report.Failure = s.dashboardErr.Error()
		report.Job = nil
	}
	return report
}

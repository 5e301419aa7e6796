package apiserver

import (
	"context"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Where a job's log was found.
const (
	logSaved = "saved"
	logLive  = "live"
	logNone  = "none"
)

type logAnswer struct {
	Log    string `json:"log"`
	Source string `json:"source"`
	// Why says in a sentence why there is no log, and Detail has the error behind that, if any.
	Why    string `json:"why,omitempty"`
	Detail string `json:"detail,omitempty"`
	// CutShort marks a saved log that was read before the job ended. The history may have more of it.
	CutShort bool `json:"cutShort,omitempty"`
}

func noLog(why string) logAnswer { return logAnswer{Source: logNone, Why: why} }

// jobLog gives the end of a job's output: what the operator saved if the job has ended, and otherwise Ray's own.
func (s *server) jobLog(w http.ResponseWriter, request *http.Request, c *caller) error {
	ctx := request.Context()
	job := &rayv1.RayJob{}
	if err := c.Get(ctx, keyOf(request), job); err != nil {
		return err
	}

	result := &corev1.ConfigMap{}
	resultErr := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: desired.ResultName(job.Name)}, result)
	saved, isSaved := savedLog(result)
	if isSaved && isLatestResult(result, job) {
		return reply(w, saved)
	}
	if job.Status.JobStatus == "" {
		return reply(w, noLog(whyNotInRay(job)))
	}

	live, err := s.liveLog(ctx, c, job)
	if live.Source == logLive {
		return reply(w, live)
	}
	if isSaved && result.Data["jobId"] == job.Status.JobID {
		return reply(w, saved) // the head was lost
	}
	if apierrors.IsForbidden(resultErr) {
		return resultErr // the cluster may be gone, and the missing right is what the caller can mend
	}
	if err != nil {
		return err
	}
	return reply(w, live)
}

// savedLog gives false if there is no result, or only the operator's note that it could not read the log.
func savedLog(result *corev1.ConfigMap) (logAnswer, bool) {
	log := result.Data[desired.ResultLogKey]
	text := strings.TrimSpace(log)
	answer := logAnswer{Source: logSaved, Log: log, CutShort: strings.HasSuffix(text, desired.ResultLogCutShort)}
	return answer, result.Data != nil && text != desired.ResultLogLost
}

// whyNotInRay explains a job that has no status from Ray.
func whyNotInRay(job *rayv1.RayJob) string {
	switch job.Status.JobDeploymentStatus {
	case rayv1.JobSuspending, rayv1.JobSuspended:
		return "The job is suspended, so it has no cluster to read a log from."
	case rayv1.JobComplete, rayv1.JobFailed, rayv1.JobValidationFailed:
		return "The job ended before Ray ran it."
	}
	if pool := job.Status.Pool; pool != nil && job.Status.RayClusterName == "" {
		return "The job is waiting for a cluster from the pool " + pool.Name + "."
	}
	return "The job has not started."
}

// isLatestResult reports whether Ray has no newer output of the job than the saved result.
func isLatestResult(result *corev1.ConfigMap, job *rayv1.RayJob) bool {
	noAttemptInRay := job.Status.JobStatus == ""
	ofEndedAttempt := result.Data["jobId"] == job.Status.JobID && ray.Ended(job.Status.JobStatus)
	return noAttemptInRay || ofEndedAttempt
}

// liveLog asks Ray, through Kubernetes' proxy to the head's Service. A cluster that cannot answer is not an error.
func (s *server) liveLog(ctx context.Context, c *caller, job *rayv1.RayJob) (logAnswer, error) {
	name := job.Status.RayClusterName
	if name == "" {
		return noLog("The job has no cluster to read a log from."), nil
	}

	cluster := &rayv1.RayCluster{}
	err := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, cluster)
	if apierrors.IsNotFound(err) {
		return noLog("The cluster " + name + " has been deleted, and Ray's copy of the log went with it."), nil
	}
	if err != nil {
		return logAnswer{}, err
	}
	if isSuspended(cluster) {
		return noLog("The cluster " + name + " is suspended, and Ray's copy of the log went with its pods."), nil
	}

	route, err := routeTo(cluster)
	if err != nil {
		return logAnswer{}, err
	}
	answer, err := s.askHead(ctx, c, route, job.Status.JobID)
	switch {
	case err == nil || apierrors.IsForbidden(err):
		return answer, err
	case route.isClosedTo(ctx, c):
		return answer, forbidden(lacking(route.right()) + " Without that right, the log can be read once the job has ended.")
	case !meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionHeadPodReady):
		return noLog("The head of the cluster " + name + " is not ready, so Ray cannot be asked for the log."), nil
	}
	unanswered := noLog("Ray on the cluster " + name + " does not give the log now.")
	unanswered.Detail = err.Error()
	return unanswered, nil
}

// isSuspended is true once the pods are being deleted.
func isSuspended(cluster *rayv1.RayCluster) bool {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionReady)
	return ready != nil && reasons.ClassOf(ready.Reason) == reasons.ClassOff
}

func (s *server) askHead(ctx context.Context, c *caller, route headRoute, jobID string) (logAnswer, error) {
	head, err := s.headClient(ctx, c, route)
	if err != nil {
		return logAnswer{}, err
	}
	job, err := head.Job(ctx, jobID)
	if err != nil {
		return logAnswer{}, err
	}
	if job == nil {
		return noLog("Ray on the cluster " + route.builder.Cluster.Name + " no longer knows this job, as after a restart."), nil
	}

	log, err := head.LogTail(ctx, jobID, job.Node)
	if err != nil {
		return logAnswer{}, err
	}
	return logAnswer{Source: logLive, Log: log}, nil
}

// clusterToken reads the token that the cluster's head asks for. It is empty if the head asks for none.
func clusterToken(ctx context.Context, c *caller, builder desired.Builder) (string, error) {
	head, err := visibleHead(ctx, c, builder.Cluster)
	if err != nil {
		return "", err
	}
	name := builder.HeadPosture(head).TokenSecret
	if name == "" {
		return "", nil
	}

	secret := &corev1.Secret{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: builder.Cluster.Namespace, Name: name}, secret); err != nil {
		return "", err
	}
	return desired.TokenIn(secret), nil
}

// visibleHead is the cluster's head pod, or nil if there is none or the caller may not read it.
func visibleHead(ctx context.Context, c *caller, cluster *rayv1.RayCluster) (*corev1.Pod, error) {
	name := cluster.Status.Head.PodName
	if name == "" {
		return nil, nil
	}

	head := &corev1.Pod{}
	err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, head)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !metav1.IsControlledBy(head, cluster) {
		return nil, nil
	}
	return head, nil
}

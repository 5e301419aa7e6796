package apiserver

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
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
}

// jobLog gives the end of a job's output: what the operator saved if the job has ended, and otherwise Ray's own.
func (s *server) jobLog(w http.ResponseWriter, request *http.Request, c *caller) error {
	ctx := request.Context()
	job := &rayv1.RayJob{}
	if err := c.Get(ctx, keyOf(request), job); err != nil {
		return err
	}

	result := &corev1.ConfigMap{}
	resultErr := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: desired.ResultName(job.Name)}, result)
	if resultErr == nil && isLatestResult(result, job) {
		return reply(w, logAnswer{Source: logSaved, Log: result.Data[desired.ResultLogKey]})
	}
	if job.Status.JobStatus == "" {
		return reply(w, logAnswer{Source: logNone})
	}

	log, err := s.liveLog(ctx, c, job)
	if err == nil {
		return reply(w, logAnswer{Source: logLive, Log: log})
	}
	if resultErr == nil && result.Data["jobId"] == job.Status.JobID {
		return reply(w, logAnswer{Source: logSaved, Log: result.Data[desired.ResultLogKey]}) // the head was lost
	}
	if apierrors.IsForbidden(resultErr) {
		return resultErr // the cluster may be gone, and the missing right is what the caller can mend
	}
	return err
}

// isLatestResult reports whether Ray has no newer output of the job than the saved result.
func isLatestResult(result *corev1.ConfigMap, job *rayv1.RayJob) bool {
	noAttemptInRay := job.Status.JobStatus == ""
	ofEndedAttempt := result.Data["jobId"] == job.Status.JobID && ray.Ended(job.Status.JobStatus)
	return noAttemptInRay || ofEndedAttempt
}

// liveLog asks Ray, through Kubernetes' proxy to the head's Service.
func (s *server) liveLog(ctx context.Context, c *caller, job *rayv1.RayJob) (string, error) {
	cluster := &rayv1.RayCluster{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: job.Status.RayClusterName}, cluster); err != nil {
		return "", err
	}

	route, err := routeTo(cluster)
	if err != nil {
		return "", err
	}
	log, err := s.askHead(ctx, c, route, job.Status.JobID)
	if err != nil && route.isClosedTo(ctx, c) {
		return "", forbidden(lacking(route.right()) + " Without that right, the log can be read once the job has ended.")
	}
	return log, err
}

func (s *server) askHead(ctx context.Context, c *caller, route headRoute, jobID string) (string, error) {
	head, err := s.headClient(ctx, c, route)
	if err != nil {
		return "", err
	}
	return ray.LogTail(ctx, head.HTTP, head.Dashboard, jobID)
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

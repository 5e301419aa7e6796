package plugin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var (
	errNoRecord    = errors.New("Ray has no record of the job") //nolint:staticcheck // Ray is a name
	errNoSubmitter = errors.New("the job has no submitter's pod")
)

// logSource gives the log of a job's present attempt, from its start.
type logSource interface {
	// read gives the log so far: all of it, or an end that has at least so many lines.
	read(ctx context.Context, job *rayv1.RayJob, lines int) (string, error)
	// attach connects, and gives the function that copies the log until it ends.
	attach(ctx context.Context, job *rayv1.RayJob) (logStream, error)
}

type logStream func(ctx context.Context, out io.Writer) streamEnd

// streamEnd is how a stream ended.
type streamEnd struct {
	// whole is set if the stream gave all of the log.
	whole bool
	// verdict is Ray's, if the source knows it.
	verdict *ray.Job
}

// logSourceFor is the best that the user's rights allow. It is nil if there is only the saved log.
func (a *app) logSourceFor(ctx context.Context, job *rayv1.RayJob, link *dashboardLink) logSource {
	cluster := cmp.Or(job.Status.RayClusterName, job.Spec.ClusterSelector[rayv1.LabelCluster])
	if len(a.missing(ctx, job.Namespace, link.needs(cluster)...)) == 0 {
		return rayLog{link}
	}
	if hasSubmitter(job) && len(a.missing(ctx, job.Namespace, toListPods, toReadLogs)) == 0 {
		return submitterLog{a}
	}
	return nil
}

func hasSubmitter(job *rayv1.RayJob) bool {
	mode := rayspec.SubmissionMode(&job.Spec)
	return mode == rayv1.K8sJobMode || mode == rayv1.SidecarMode
}

// rayJobID is that of the present attempt. The user's own id stands in until the operator has copied it.
func rayJobID(job *rayv1.RayJob) string { return cmp.Or(job.Status.JobID, job.Spec.JobID) }

// rayLog is the driver's log, from Ray's dashboard.
type rayLog struct{ *dashboardLink }

func (r rayLog) dialJob(ctx context.Context, job *rayv1.RayJob) error {
	if err := r.dial(ctx, clusterKeyOf(job)); err != nil {
		return err
	}
	record, err := r.session.Job(ctx, rayJobID(job))
	if err == nil && record == nil {
		return errNoRecord
	}
	return err
}

func (r rayLog) read(ctx context.Context, job *rayv1.RayJob, lines int) (string, error) {
	if err := r.dialJob(ctx, job); err != nil {
		return "", err
	}

	// The tail costs the head little, and is all there is of most logs.
	tail, tailErr := r.session.LogTail(ctx, rayJobID(job))
	if tailErr == nil && isEnough(tail, lines) {
		return streamLineEnds.Replace(tail), nil
	}
	return r.session.Log(ctx, rayJobID(job))
}

func (r rayLog) attach(ctx context.Context, job *rayv1.RayJob) (logStream, error) {
	if err := r.dialJob(ctx, job); err != nil {
		return nil, err
	}

	id := rayJobID(job)
	key := clusterKeyOf(job)
	return func(ctx context.Context, out io.Writer) streamEnd {
		if err := r.session.StreamLog(ctx, id, out); err != nil {
			return streamEnd{}
		}
		record, err := r.session.Job(ctx, id)
		if err != nil || record == nil || !ray.Ended(record.Status) {
			return streamEnd{}
		}

		// A head that is being deleted closes the stream as if it were whole.
		cluster := &rayv1.RayCluster{}
		err = r.client.Get(ctx, key, cluster)
		return streamEnd{whole: err == nil && cluster.DeletionTimestamp == nil, verdict: record}
	}, nil
}

// isEnough reports whether a log's tail surely has the last lines that are wanted. Its first line may be cut.
func isEnough(tail string, lines int) bool {
	hasThoseLines := lines != allLines && lines < strings.Count(tail, "\n")
	return hasThoseLines || !ray.MayLackStart(tail)
}

// submitterLog is the output of a job's submitter, which copies the driver's log.
type submitterLog struct{ *app }

func (s submitterLog) read(ctx context.Context, job *rayv1.RayJob, _ int) (string, error) {
	output, err := s.open(ctx, job, corev1.PodLogOptions{})
	if err != nil {
		return "", err
	}
	defer output.Close()

	var text strings.Builder
	_, err = io.Copy(&text, output)
	return text.String(), err
}

func (s submitterLog) attach(ctx context.Context, job *rayv1.RayJob) (logStream, error) {
	output, err := s.open(ctx, job, corev1.PodLogOptions{Follow: true})
	if err != nil {
		return nil, err
	}

	// The stream also ends if the submitter is evicted. Only one that began after the job's end is surely whole.
	ended := ray.Ended(job.Status.JobStatus)
	return func(ctx context.Context, out io.Writer) streamEnd {
		defer output.Close()
		defer context.AfterFunc(ctx, func() { _ = output.Close() })()
		_, err := io.Copy(out, output)
		return streamEnd{whole: err == nil && ended}
	}, nil
}

// open reads from the newest submitter, which prints the log from its start.
func (s submitterLog) open(ctx context.Context, job *rayv1.RayJob, options corev1.PodLogOptions) (io.ReadCloser, error) {
	selector := client.MatchingLabels{rayv1.LabelOriginKind: rayv1.KindRayJob, "job-name": job.Name}
	if job.Spec.SubmissionMode == rayv1.SidecarMode {
		selector = client.MatchingLabels{rayv1.LabelCluster: job.Status.RayClusterName, rayv1.LabelNodeType: rayv1.NodeTypeHead}
	}
	var pods corev1.PodList
	if err := s.client.List(ctx, &pods, client.InNamespace(job.Namespace), selector); err != nil {
		return nil, err
	}
	if len(pods.Items) == 0 {
		return nil, errNoSubmitter
	}

	newest := slices.MaxFunc(pods.Items, func(a, b corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	options.Container = desired.SubmitterContainerOf(&job.Spec)
	return s.core.Pods(job.Namespace).GetLogs(newest.Name, &options).Stream(ctx)
}

package plugin

import (
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// A short job's cluster can go before its log has been read, and only the log's end is saved. So whoever follows a
// log asks the operator to wait a little. Each request is a courtesy: the log can be followed without it.

// releasePatience bounds the last request, which is also made after Ctrl-C.
const releasePatience = 3 * time.Second

// mayHoldForLog is false for a job that deletes nothing when an attempt ends, and for a user who may not ask.
func (a *app) mayHoldForLog(ctx context.Context, job *rayv1.RayJob) bool {
	spec := &job.Spec
	deletes := rayspec.ShutsDown(spec) || spec.DeletionStrategy != nil || retries(spec)
	isCronRun := job.Labels[rayv1.LabelCronJob] != ""
	mayGo := deletes || isCronRun // a history limit can delete it
	return mayGo && len(a.missing(ctx, job.Namespace, targetOf(job).need("patch"))) == 0
}

// holdNewJobForLog marks a job that is about to be created.
func (a *app) holdNewJobForLog(ctx context.Context, job *rayv1.RayJob) {
	if a.mayHoldForLog(ctx, job) {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, rayv1.AnnotationLogWanted, "1")
	}
}

// holdForLog asks for the clusters of an attempt and all later ones.
func (a *app) holdForLog(ctx context.Context, job *rayv1.RayJob, attempt int32) {
	number := strconv.Itoa(int(attempt))
	if job.Annotations[rayv1.AnnotationLogWanted] != number {
		a.patchLogWanted(ctx, job, strconv.Quote(number))
	}
}

func (a *app) releaseLogHold(ctx context.Context, job *rayv1.RayJob) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releasePatience)
	defer cancel()
	a.patchLogWanted(ctx, job, "null")
}

func (a *app) patchLogWanted(ctx context.Context, job *rayv1.RayJob, value string) {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, rayv1.AnnotationLogWanted, value)
	_ = a.mergePatch(ctx, job.DeepCopy(), patch)
}

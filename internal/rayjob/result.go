package rayjob

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

// saveResult keeps the latest attempt's exit code and log in a ConfigMap, where they outlive its cluster.
func (r *reconciler) saveResult(ctx context.Context, s *snapshot, b desired.JobBuilder) *cause.Cause {
	status := &b.Job.Status
	data := map[string]string{
		"jobId":              status.JobID,
		"jobStatus":          string(status.JobStatus),
		desired.ResultLogKey: s.report.Log,
	}
	if code := status.RayJobInfo.ExitCode; code != nil {
		data["exitCode"] = strconv.Itoa(int(*code))
	}

	err := r.writeResult(ctx, s.job, b.Result(data))
	if err != nil {
		return r.warn(s.job, reasons.FailedToSaveResult, err)
	}
	return nil
}

// noteResult has status say why the result was not saved, since the event does not last. failure is nil if it was.
func noteResult(s *snapshot, status *rayv1.RayJobStatus, failure *cause.Cause) {
	if failure == nil {
		meta.RemoveStatusCondition(&status.Conditions, rayv1.ConditionResultNotSaved)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionResultNotSaved,
		Status:             metav1.ConditionTrue,
		Reason:             failure.Reason,
		Message:            failure.Message,
		ObservedGeneration: s.job.Generation,
		LastTransitionTime: metav1.NewTime(s.now),
	})
}

// writeResult creates the result, or overwrites that of an earlier attempt.
func (r *reconciler) writeResult(ctx context.Context, job *rayv1.RayJob, result *corev1.ConfigMap) error {
	err := r.Client.Create(ctx, result.DeepCopy())
	if !apierrors.IsAlreadyExists(err) {
		return err
	}

	earlier := &corev1.ConfigMap{}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(result), earlier); err != nil {
		return err
	}
	if !metav1.IsControlledBy(earlier, job) {
		return fmt.Errorf("ConfigMap %s exists and does not belong to this job", result.Name)
	}
	earlier.Data = result.Data
	return r.Client.Update(ctx, earlier)
}

package rayjob

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
)

// An attempt's result falls due when the attempt ends. From then until it is saved, status.savingResult keeps the
// cluster from being deleted, so that even another operator can read the log again.

const (
	// savePatience is how long a write of the result is tried again.
	savePatience = 2 * time.Minute
	// forbiddenSavePatience is short, since an operator that lacks the right would keep every cluster waiting.
	forbiddenSavePatience = 5 * time.Second
)

var errForeignResult = errors.New("does not belong to this job")

// oweResult notes that the attempt's result has fallen due.
func (p *planner) oweResult() {
	if !p.status.SavingResult {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionResultNotSaved)
	}
	p.status.SavingResult = true
}

// planResult saves a result that is due, once the poller has read as much of the log as it ever will.
func (p *planner) planResult() {
	if p.cutsRunShort() {
		p.oweResult()
	}
	if !p.status.SavingResult {
		return
	}
	p.noteException()
	if !p.report.LogSettled {
		return
	}

	rayHadJob := p.status.JobStatus != "" || p.report.Seen
	if !rayHadJob {
		p.status.SavingResult = false
		return
	}
	p.result = p.resultData()
}

// cutsRunShort reports whether this plan ends an attempt whose job Ray may have, and has not been seen to end.
func (p *planner) cutsRunShort() bool {
	leavesRunning := p.job.Status.JobDeploymentStatus == rayv1.JobRunning && p.status.JobDeploymentStatus != rayv1.JobRunning
	return leavesRunning && !ray.Ended(p.status.JobStatus) && p.status.Reason != rayv1.ReasonSubmissionFailed
}

func (p *planner) resultData() map[string]string {
	data := map[string]string{
		"jobId":                  p.status.JobID,
		"jobStatus":              string(p.status.JobStatus),
		desired.ResultClusterKey: p.status.RayClusterName,
		desired.ResultLogKey:     rayerror.WithoutEnvVars(p.savedLog()),
	}
	if p.report.Job != nil {
		data["jobStatus"] = p.report.Job.Status
	}
	if code := p.status.RayJobInfo.ExitCode; code != nil {
		data["exitCode"] = strconv.Itoa(int(*code))
	}
	if kill := p.fatalOOMKill(); kill != "" {
		data[desired.ResultOOMKillKey] = kill
	}
	return data
}

func (s *snapshot) savedLog() string {
	switch {
	case s.report.Ended():
		return s.report.Log
	case s.report.EarlierLog != "":
		return s.report.EarlierLog + desired.ResultLogCutShort
	}
	return desired.ResultLogLost
}

// saveResult keeps the latest attempt's exit code and log in a ConfigMap, where they outlive its cluster.
// It gives the refusal if the write is to be tried again.
func (r *reconciler) saveResult(ctx context.Context, s *snapshot, p *plan, b desired.JobBuilder) *cause.Cause {
	err := r.writeResult(ctx, s.job, b.Result(p.result))
	noteResult(s, p.status, err)
	if err == nil {
		return nil
	}

	refusal := r.warn(s.job, reasons.FailedToSaveResult, err)
	if !p.status.SavingResult {
		return nil
	}
	return refusal
}

// noteResult records how a write of the result went, and whether to try again. Unlike the event, status lasts.
func noteResult(s *snapshot, status *rayv1.RayJobStatus, err error) {
	if err == nil {
		meta.RemoveStatusCondition(&status.Conditions, rayv1.ConditionResultNotSaved)
		status.SavingResult = false
		return
	}

	failure := cause.FromError(reasons.FailedToSaveResult, err)
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionResultNotSaved,
		Status:             metav1.ConditionTrue,
		Reason:             failure.Reason,
		Message:            failure.Message,
		ObservedGeneration: s.job.Generation,
		LastTransitionTime: *s.timestamp(),
	})

	patience := savePatience
	if apierrors.IsForbidden(err) || errors.Is(err, errForeignResult) {
		patience = forbiddenSavePatience
	}
	firstFailure := meta.FindStatusCondition(status.Conditions, rayv1.ConditionResultNotSaved).LastTransitionTime
	status.SavingResult = s.now.Before(firstFailure.Add(patience))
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
		return fmt.Errorf("ConfigMap %s exists and %w", result.Name, errForeignResult)
	}
	// An operator that stopped before it could store its success may have read what this one no longer can.
	sameAttempt := earlier.Data[desired.ResultClusterKey] == result.Data[desired.ResultClusterKey]
	if sameAttempt && result.Data[desired.ResultLogKey] == desired.ResultLogLost {
		return nil
	}
	earlier.Data = result.Data
	return r.Client.Update(ctx, earlier)
}

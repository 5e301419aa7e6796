package rayjob

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
)

// act carries a plan out, up to the first action that the API server refuses.
func (r *reconciler) act(ctx context.Context, s *snapshot, p *plan) (refusal *cause) {
	job := *s.job
	job.Status = *p.status
	b := desired.JobBuilder{Job: &job, Config: r.config}
	const submitter = "RayJobSubmitter"
	subjects := map[string]string{
		rayv1.KindRayCluster: "RayCluster " + s.job.Status.RayClusterName, submitter: "Job " + job.Name + ", the submitter", rayv1.KindRayJob: "this RayJob",
	}
	do := func(wanted bool, verb apply.Change, kind string, action func() error) {
		if !wanted || refusal != nil {
			return
		}
		if err := action(); err != nil {
			refusal = &cause{"FailedTo" + string(verb) + kind, clip.Text(err.Error(), maxMessage)}
		} else {
			r.events.Normal(s.job, string(verb)+"d"+kind, fmt.Sprintf("%sd %s", verb, subjects[kind]))
		}
	}
	// Neither of these may hold up the job's verdict.
	if p.saveResult {
		if err := r.saveResult(ctx, b, s.report.Log); err != nil {
			r.events.Warning(s.job, "FailedToSaveResult", err.Error())
		}
	}
	if p.applyService {
		if live, change, err := r.Apply(ctx, b.Service(s.cluster)); err != nil && !apierrors.IsConflict(err) {
			r.events.Warning(s.job, "FailedTo"+string(change)+"Service", err.Error())
		} else if err == nil && change == apply.Update {
			for _, finding := range apply.DescribeDrift(live) {
				r.events.Warning(s.job, "AdoptedAsFound", finding)
			}
		}
	}
	if err := r.syncGang(ctx, s, p, b); err != nil && p.createCluster {
		refusal = &cause{"FailedToCreatePodGroup", clip.Text(err.Error(), maxMessage)}
	} else if err != nil {
		r.events.Warning(s.job, "FailedToUpdatePodGroup", err.Error())
		p.alarm.At(s.now.Add(retryDelay))
	}
	do(p.createCluster, apply.Create, rayv1.KindRayCluster, func() error { return r.Client.Create(ctx, b.Cluster()) })
	do(p.createSubmitter, apply.Create, submitter, func() error {
		return r.Client.Create(ctx, b.Submitter(s.cluster, desired.Builder{Cluster: s.cluster, Config: r.config}.HeadPosture(s.head)))
	})
	do(p.deleteSubmitter && s.submitter.DeletionTimestamp == nil, apply.Delete, submitter, func() error { return r.Delete(ctx, s.submitter) })
	do(p.delete == rayv1.DeleteWorkers, apply.Update, rayv1.KindRayCluster, func() error { return r.suspendWorkers(ctx, s.cluster) })
	do(p.delete == rayv1.DeleteCluster && s.cluster.DeletionTimestamp == nil, apply.Delete, rayv1.KindRayCluster, func() error { return r.Delete(ctx, s.cluster) })
	do(p.delete == rayv1.DeleteSelf, apply.Delete, rayv1.KindRayJob, func() error { return r.Delete(ctx, s.job) })
	return refusal
}

func (r *reconciler) suspendWorkers(ctx context.Context, cluster *rayv1.RayCluster) error {
	var edits []map[string]any
	for i := range cluster.Spec.WorkerGroupSpecs {
		edits = append(edits, map[string]any{"op": "add", "path": fmt.Sprintf("/spec/workerGroupSpecs/%d/suspend", i), "value": true})
	}
	patch, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(r.Client.Patch(ctx, cluster, client.RawPatch(types.JSONPatchType, patch)))
}

// saveResult keeps the latest attempt's exit code and log where they outlive its cluster.
func (r *reconciler) saveResult(ctx context.Context, b desired.JobBuilder, log string) error {
	status := &b.Job.Status
	result := b.Result(map[string]string{"jobId": status.JobID, "jobStatus": string(status.JobStatus), "log": log})
	if code := status.RayJobInfo.ExitCode; code != nil {
		result.Data["exitCode"] = strconv.Itoa(int(*code))
	}
	if err := r.Client.Create(ctx, result.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		return err
	}
	earlier := &corev1.ConfigMap{}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(result), earlier); err != nil {
		return err
	}
	if !metav1.IsControlledBy(earlier, b.Job) {
		return fmt.Errorf("ConfigMap %s exists and does not belong to this job", result.Name)
	}
	earlier.Data = result.Data
	return r.Client.Update(ctx, earlier)
}

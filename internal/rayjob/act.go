package rayjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/limitrange"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Kinds as the reasons of events name them.
const (
	kindSubmitter = "RayJobSubmitter"
	kindService   = "Service"
	kindPodGroup  = "PodGroup"
)

// refusals are the refused writes of a plan that are to be tried again.
type refusals struct {
	// blocking has ended the plan, and keeps the job in its stage.
	blocking *cause.Cause
	// tolerated lets the job go on.
	tolerated *cause.Cause
	// overridden is about a child that exists, and that admission keeps from being as wanted. The job goes on.
	overridden *cause.Cause
}

// tolerate notes a refusal, which may be nil.
func (r *refusals) tolerate(refusal *cause.Cause) { r.tolerated = cmp.Or(r.tolerated, refusal) }

func (r *refusals) noteOverride(child client.Object, err error) {
	why := cause.Newf(reasons.ChangedByAdmission, "%s %s: %v", apply.KindOf(child), child.GetName(), err)
	r.overridden = cmp.Or(r.overridden, why)
}

// act carries a plan out, up to the first refusal that blocks the job.
func (r *reconciler) act(ctx context.Context, s *snapshot, p *plan) refusals {
	b := s.builder(p.status)
	var refused refusals

	// Neither the result nor the Service may hold up Ray's verdict.
	if p.result != nil {
		refused.tolerate(r.saveResult(ctx, s, p, b))
	}
	if p.applyService {
		refused.tolerate(r.applyService(ctx, s, b, &refused))
	}

	if p.applyPodGroup != nil {
		err := r.applyPodGroup(ctx, s, p.applyPodGroup)
		if apply.IsOverridden(err) {
			refused.noteOverride(p.applyPodGroup, err)
			err = nil
		}
		if err != nil && p.createCluster {
			return refusals{blocking: refusalOf(apply.Create, kindPodGroup, err)}
		}
		if err != nil {
			refused.tolerate(r.warn(s.job, reasons.Refused(apply.Update, kindPodGroup), err))
		}
	}
	if p.deletePodGroup {
		refused.tolerate(r.deletePodGroup(ctx, s))
	}

	refused.blocking = r.changeWorkload(ctx, s, p, b)
	return refused
}

// changeWorkload creates and deletes the cluster, the submitter and the job itself. It stops at the first refusal.
func (r *reconciler) changeWorkload(ctx context.Context, s *snapshot, p *plan, b desired.JobBuilder) *cause.Cause {
	if p.createCluster {
		if refusal := r.createCluster(ctx, s, b); refusal != nil {
			return refusal
		}
	}
	if p.takeCluster != nil {
		if err := r.takeCluster(ctx, p.takeCluster, b); err != nil {
			return refusalOf(apply.Update, rayv1.KindRayCluster, err)
		}
	}
	if p.createSubmitter {
		if refusal := r.createSubmitter(ctx, s, b); refusal != nil {
			return refusal
		}
	}
	if p.deleteSubmitter {
		if refusal := r.deleteSubmitter(ctx, s); refusal != nil {
			return refusal
		}
	}
	if p.deleteSubmitterPod != nil {
		if err := r.Delete(ctx, p.deleteSubmitterPod); err != nil {
			return refusalOf(apply.Delete, kindSubmitter, err)
		}
	}

	switch p.deletion {
	case rayv1.DeleteWorkers:
		return r.suspendWorkers(ctx, s)
	case rayv1.DeleteCluster:
		return r.deleteCluster(ctx, s)
	case rayv1.DeleteSelf:
		return r.deleteJob(ctx, s)
	}
	return nil
}

func (r *reconciler) createCluster(ctx context.Context, s *snapshot, b desired.JobBuilder) *cause.Cause {
	if err := r.Client.Create(ctx, b.Cluster()); err != nil {
		return refusalOf(apply.Create, rayv1.KindRayCluster, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Create, rayv1.KindRayCluster), "Created RayCluster "+s.job.Status.RayClusterName)
	return nil
}

func (r *reconciler) createSubmitter(ctx context.Context, s *snapshot, b desired.JobBuilder) *cause.Cause {
	posture := desired.Builder{Cluster: s.cluster, Config: r.config}.HeadPosture(s.head)
	submitter := b.Submitter(s.cluster, posture)
	limitrange.FitJob(limitrange.List(ctx, r.Live, submitter.Namespace), &submitter.Spec.Template.Spec)
	if err := r.Client.Create(ctx, submitter); err != nil {
		return refusalOf(apply.Create, kindSubmitter, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Create, kindSubmitter), "Created Job "+s.job.Name+", the submitter")
	return nil
}

func (r *reconciler) deleteSubmitter(ctx context.Context, s *snapshot) *cause.Cause {
	if s.submitter.DeletionTimestamp != nil {
		return nil
	}
	if err := r.Delete(ctx, s.submitter); err != nil {
		return refusalOf(apply.Delete, kindSubmitter, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Delete, kindSubmitter), "Deleted Job "+s.job.Name+", the submitter")
	return nil
}

func (r *reconciler) suspendWorkers(ctx context.Context, s *snapshot) *cause.Cause {
	var edits []string
	for i := range s.cluster.Spec.WorkerGroupSpecs {
		edits = append(edits, fmt.Sprintf(`{"op":"add","path":"/spec/workerGroupSpecs/%d/suspend","value":true}`, i))
	}
	patch := client.RawPatch(types.JSONPatchType, []byte("["+strings.Join(edits, ",")+"]"))

	// Patch writes the answer into its object, which must not be the snapshot's.
	if err := r.Client.Patch(ctx, s.cluster.DeepCopy(), patch); client.IgnoreNotFound(err) != nil {
		return refusalOf(apply.Update, rayv1.KindRayCluster, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Update, rayv1.KindRayCluster), "Updated RayCluster "+s.cluster.Name)
	return nil
}

func (r *reconciler) deleteCluster(ctx context.Context, s *snapshot) *cause.Cause {
	if s.cluster.DeletionTimestamp != nil {
		return nil
	}
	if err := r.Delete(ctx, s.cluster); err != nil {
		return refusalOf(apply.Delete, rayv1.KindRayCluster, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Delete, rayv1.KindRayCluster), "Deleted RayCluster "+s.cluster.Name)
	return nil
}

func (r *reconciler) deleteJob(ctx context.Context, s *snapshot) *cause.Cause {
	if err := r.Delete(ctx, s.job); err != nil {
		return refusalOf(apply.Delete, rayv1.KindRayJob, err)
	}
	r.events.Normal(s.job, reasons.Done(apply.Delete, rayv1.KindRayJob), "Deleted this RayJob")
	return nil
}

// applyService gives the refusal if the write is to be tried again.
func (r *reconciler) applyService(ctx context.Context, s *snapshot, b desired.JobBuilder, refused *refusals) *cause.Cause {
	service := b.Service(s.cluster)
	live, change, err := r.Apply(ctx, service.DeepCopy())
	switch {
	case admission.Reason(err) == reasons.ChangedByAdmission:
		refused.noteOverride(service, err)
	case apierrors.IsConflict(err):
		return cause.FromError(reasons.Refused(change, kindService), err)
	case errors.Is(err, apply.ErrForeign):
		r.events.Warning(s.job, reasons.Refused(change, kindService), err.Error())
	case err != nil:
		return r.warn(s.job, reasons.Refused(change, kindService), err)
	case change == apply.Update:
		for _, drift := range apply.DescribeDrift(live) {
			r.events.Warning(s.job, reasons.AdoptedAsFound, drift)
		}
	}
	return nil
}

func (r *reconciler) applyPodGroup(ctx context.Context, s *snapshot, group *unstructured.Unstructured) error {
	if s.volcanoErr != nil {
		return fmt.Errorf("the operator schedules gangs with Volcano, but %w", s.volcanoErr)
	}
	_, _, err := r.Apply(ctx, group)
	return apply.IgnoreStale(err)
}

func (r *reconciler) deletePodGroup(ctx context.Context, s *snapshot) *cause.Cause {
	if err := r.Delete(ctx, s.podGroup); err != nil {
		return r.warn(s.job, reasons.FailedToCleanupBatchScheduler, err)
	}
	r.events.Normal(s.job, reasons.BatchSchedulerCleanedUp, "Deleted PodGroup "+s.podGroup.GetName())
	return nil
}

// warn sends the event for a refusal that status will not show, and returns the refusal.
func (r *reconciler) warn(job *rayv1.RayJob, reason string, err error) *cause.Cause {
	r.events.Warning(job, reason, err.Error())
	return cause.FromError(reason, err)
}

func refusalOf(change apply.Change, kind string, err error) *cause.Cause {
	return cause.New(cmp.Or(admission.Reason(err), reasons.Refused(change, kind)), clip.Text(err.Error(), maxMessage))
}

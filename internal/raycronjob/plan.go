package raycronjob

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/schedule"
	"github.com/heliostat/heliostat/internal/validate"
)

// plan is what to do for a RayCronJob, and its status once that is done.
type plan struct {
	// remove comes before create.
	remove []*rayv1.RayJob
	create *rayv1.RayJob
	status *rayv1.RayCronJobStatus
	wake   time.Time
}

// planRuns is pure. jobs are those that the RayCronJob owns.
func planRuns(cron *rayv1.RayCronJob, faults validate.Findings, jobs []*rayv1.RayJob, now time.Time) *plan {
	p := &plan{status: cron.Status.DeepCopy()}
	slices.SortFunc(jobs, func(a, b *rayv1.RayJob) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var active, succeeded, failed []*rayv1.RayJob
	for _, job := range jobs {
		switch job.Status.JobDeploymentStatus {
		case rayv1.JobComplete:
			if succeeded = append(succeeded, job); p.status.LastSuccessfulTime == nil || p.status.LastSuccessfulTime.Before(job.Status.EndTime) {
				p.status.LastSuccessfulTime = job.Status.EndTime
			}
		case rayv1.JobFailed, rayv1.JobValidationFailed:
			failed = append(failed, job)
		default:
			active = append(active, job)
		}
	}
	switch {
	case len(faults) > 0:
		p.setReady(cron, metav1.ConditionFalse, "InvalidRayCronJobSpec", faults.String(), now)
	case cron.Spec.Suspend:
		p.setReady(cron, metav1.ConditionFalse, "SuspendedRayCronJob", "spec.suspend is true", now)
	default:
		active = p.planTick(cron, active, now)
	}
	// History goes only once its tick is stored, or a restart could run that tick again.
	if len(faults) == 0 && p.create == nil {
		p.remove = slices.Concat(p.remove, beyond(succeeded, cron.Spec.SuccessfulJobsHistoryLimit), beyond(failed, cron.Spec.FailedJobsHistoryLimit))
	}
	p.status.Active = nil
	for _, job := range active {
		p.status.Active = append(p.status.Active, corev1.ObjectReference{
			APIVersion: rayv1.GroupVersion.String(), Kind: rayv1.KindRayJob, Namespace: job.Namespace, Name: job.Name,
		})
	}
	return p
}

func beyond(oldestFirst []*rayv1.RayJob, limit *int32) []*rayv1.RayJob {
	if limit == nil {
		return nil
	}
	return oldestFirst[:max(len(oldestFirst)-int(*limit), 0)]
}

// planTick runs the latest tick that is due, and none before it. It returns the jobs that are then active.
func (p *plan) planTick(cron *rayv1.RayCronJob, active []*rayv1.RayJob, now time.Time) []*rayv1.RayJob {
	zone, _ := schedule.Zone(cron.Spec.TimeZone) // the validator has read both
	ticks, _ := schedule.Parse(cron.Spec.Schedule, zone)
	last := cmp.Or(cron.Status.LastScheduleTime, &cron.CreationTimestamp).Time
	tick := ticks.Latest(last, now)
	p.wake = ticks.Next(cmp.Or(tick, last))
	if tick.IsZero() {
		p.setReady(cron, metav1.ConditionTrue, "Scheduled", "", now)
		return active
	}
	job, when := jobFor(cron, tick), tick.UTC().Format(time.RFC3339)
	others := slices.DeleteFunc(slices.Clone(active), func(other *rayv1.RayJob) bool { return other.Name == job.Name })
	switch deadline := cron.Spec.StartingDeadlineSeconds; {
	case deadline != nil && int64(now.Sub(tick).Seconds()) > *deadline:
		p.setReady(cron, metav1.ConditionTrue, "MissedSchedule", "The run of "+when+" was not started within startingDeadlineSeconds", now)
		return active
	case cron.Spec.ConcurrencyPolicy == rayv1.ForbidConcurrent && len(others) > 0:
		p.setReady(cron, metav1.ConditionTrue, "JobAlreadyActive", "The run of "+when+" waits for "+others[0].Name+", as concurrencyPolicy is Forbid", now)
		return active
	case cron.Spec.ConcurrencyPolicy == rayv1.ReplaceConcurrent:
		p.remove, others = others, nil
	}
	p.create, p.status.LastScheduleTime = job, new(metav1.NewTime(tick))
	p.setReady(cron, metav1.ConditionTrue, "Scheduled", "", now)
	return append(others, job)
}

func (p *plan) setReady(cron *rayv1.RayCronJob, status metav1.ConditionStatus, reason, message string, now time.Time) {
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type: rayv1.ConditionReady, Status: status, Reason: reason, Message: clip.Text(message, 16<<10),
		ObservedGeneration: cron.Generation, LastTransitionTime: metav1.NewTime(now),
	})
}

// jobFor names the job after its tick, so that creating it twice is harmless.
func jobFor(cron *rayv1.RayCronJob, tick time.Time) *rayv1.RayJob {
	job := desired.CronRun(cron, fmt.Sprintf("%s-%d", cron.Name, tick.Unix()/60))
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, rayv1.AnnotationScheduledTime, tick.UTC().Format(time.RFC3339))
	return job
}

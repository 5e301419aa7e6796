package raycronjob

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/schedule"
	"github.com/heliostat/heliostat/internal/validate"
)

// maxMessage keeps a message well within what the API server accepts in a condition.
const maxMessage = 16 << 10

// snapshot is everything that a plan is made from. Only observe writes to it.
type snapshot struct {
	now      time.Time
	cron     *rayv1.RayCronJob
	faults   validate.Findings
	warnings validate.Findings
	// jobs are those that the RayCronJob owns, and that are not being deleted.
	jobs []*rayv1.RayJob
	// deleted is what is known of its other jobs.
	deleted results
}

// plan is what to do for a RayCronJob, and its status once that is done.
type plan struct {
	// announcement is the status to store before anything else, if a job is to be created.
	announcement *rayv1.RayCronJobStatus
	// remove comes before create.
	remove []*rayv1.RayJob
	create *rayv1.RayJob
	status *rayv1.RayCronJobStatus
	alarm  alarm.Alarm
}

func (p *plan) changesJobs() bool { return p.create != nil || len(p.remove) > 0 }

// planner fills a plan in. It reads the snapshot, and never writes to it.
type planner struct {
	*snapshot
	*plan
}

// planRuns starts the run that is due, and removes the history beyond its limits.
func planRuns(s *snapshot) *plan {
	p := planner{snapshot: s, plan: &plan{status: s.cron.Status.DeepCopy()}}
	jobs := sortByOutcome(s.jobs)
	p.recordRuns()
	p.recordResults()
	p.status.Active = referencesTo(jobs.active)
	p.status.StartingJob = ""
	p.setSpecWarning()

	if len(s.faults) > 0 {
		p.status.NextScheduleTime = nil
		p.setReady(metav1.ConditionFalse, reasons.InvalidRayCronJobSpec, s.faults.String())
		return p.plan
	}
	if s.cron.Spec.Suspend {
		p.status.NextScheduleTime = nil
		p.setReady(metav1.ConditionFalse, reasons.SuspendedRayCronJob, "spec.suspend is true")
	} else {
		p.planTick(jobs.active)
	}

	if p.create == nil && p.historyIsStored() {
		p.remove = slices.Concat(
			beyondLimit(jobs.succeeded, s.cron.Spec.SuccessfulJobsHistoryLimit),
			beyondLimit(jobs.failed, s.cron.Spec.FailedJobsHistoryLimit),
		)
		p.spareFollowedJobs()
	}
	return p.plan
}

// planRefused leaves the tick due after a write of a plan was refused, and says why.
func planRefused(s *snapshot, refused *plan, refusal cause.Cause) *plan {
	p := planner{snapshot: s, plan: &plan{status: s.cron.Status.DeepCopy()}}
	p.status.LastSuccessfulTime = refused.status.LastSuccessfulTime
	p.status.LastResult = refused.status.LastResult
	p.status.NextScheduleTime = refused.status.NextScheduleTime
	p.status.Active = referencesTo(sortByOutcome(s.jobs).active)
	if refused.create != nil {
		p.status.StartingJob = refused.create.Name // a request that failed may have taken effect
	}
	p.alarm = refused.alarm
	p.setSpecWarning()
	p.setReady(metav1.ConditionFalse, refusal.Reason, refusal.Message)
	return p.plan
}

// planTick runs the latest tick that is due, and none before it.
func (p planner) planTick(active []*rayv1.RayJob) {
	spec := &p.cron.Spec
	zone, _ := schedule.Zone(spec.TimeZone) // the validator has read both
	ticks, _ := schedule.Parse(spec.Schedule, zone)

	tick, next := p.dueTick(ticks)
	if tick.IsZero() {
		p.awaitTick(next)
		p.setReady(metav1.ConditionTrue, reasons.Scheduled, "")
		return
	}

	run := "The run of " + tick.UTC().Format(time.RFC3339)
	deadline := spec.StartingDeadlineSeconds
	if deadline != nil && int64(p.now.Sub(tick).Seconds()) > *deadline {
		p.awaitTick(next)
		p.setReady(metav1.ConditionTrue, reasons.MissedSchedule, run+" was not started within startingDeadlineSeconds")
		return
	}

	// A job of the tick's own name stands for the tick, and not in its way.
	job := jobFor(p.cron, tick)
	others := slices.DeleteFunc(slices.Clone(active), func(other *rayv1.RayJob) bool { return other.Name == job.Name })
	if spec.ConcurrencyPolicy == rayv1.ForbidConcurrent && len(others) > 0 {
		message := run + " waits for " + others[0].Name + ", as concurrencyPolicy is Forbid"
		p.awaitTick(next)
		p.setReady(metav1.ConditionTrue, reasons.JobAlreadyActive, message)
		return
	}
	if spec.ConcurrencyPolicy == rayv1.ReplaceConcurrent {
		p.remove = others
		others = nil
	}

	p.announcement = p.status.DeepCopy()
	p.announcement.StartingJob = job.Name
	p.create = job
	p.awaitTick(ticks.NextInLaterMinute(tick))
	p.status.LastScheduleTime = new(metav1.NewTime(tick))
	p.status.Active = referencesTo(append(others, job))
	p.setReady(metav1.ConditionTrue, reasons.Scheduled, "")
}

// awaitTick wakes the controller at the next tick, and shows that time. It is zero if the schedule has no more.
func (p planner) awaitTick(next time.Time) {
	p.alarm.At(next)
	p.status.NextScheduleTime = nil
	if !next.IsZero() {
		p.status.NextScheduleTime = new(metav1.NewTime(next))
	}
}

// dueTick gives the latest tick that is yet to run, or zero, and the next one that could. A job is named after
// its minute, so the other ticks of the last run's minute do not count.
func (p planner) dueTick(ticks schedule.Schedule) (due, next time.Time) {
	since := p.cron.CreationTimestamp.Time
	first := ticks.Next(since)
	if lastRun := p.status.LastScheduleTime; lastRun != nil {
		since = lastRun.Time
		first = ticks.NextInLaterMinute(since)
	}
	if first.IsZero() || first.After(p.now) {
		return time.Time{}, first
	}
	latest := ticks.Latest(since, p.now)
	return latest, ticks.Next(latest)
}

// jobName follows from the tick, so that creating a job twice is harmless.
func jobName(cron *rayv1.RayCronJob, tick time.Time) string {
	return fmt.Sprintf("%s-%d", cron.Name, schedule.Minute(tick))
}

func jobFor(cron *rayv1.RayCronJob, tick time.Time) *rayv1.RayJob {
	job := desired.CronRun(cron, jobName(cron, tick))
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, rayv1.AnnotationScheduledTime, tick.UTC().Format(time.RFC3339))
	return job
}

// recordRuns notes a tick whose job exists, in case the operator stopped before it had stored that tick.
func (p planner) recordRuns() {
	for _, job := range p.jobs {
		tick, err := time.Parse(time.RFC3339, job.Annotations[rayv1.AnnotationScheduledTime])
		if err != nil || job.Name != jobName(p.cron, tick) || tick.After(p.now) {
			continue
		}
		latest := p.status.LastScheduleTime
		if latest == nil || latest.Time.Before(tick) {
			p.status.LastScheduleTime = new(metav1.NewTime(tick))
		}
	}
}

// historyIsStored reports whether the stored status has all that the jobs can tell. If they went sooner, a restart
// could run a tick again or forget a result.
func (p planner) historyIsStored() bool {
	stored := &p.cron.Status
	return stored.LastScheduleTime.Equal(p.status.LastScheduleTime) &&
		stored.LastSuccessfulTime.Equal(p.status.LastSuccessfulTime) &&
		equality.Semantic.DeepEqual(stored.LastResult, p.status.LastResult)
}

// setReady also sets what follows from Ready. Every plan calls it once.
func (p planner) setReady(status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionReady,
		Status:             status,
		Reason:             reason,
		Message:            clip.Text(message, maxMessage),
		ObservedGeneration: p.cron.Generation,
		LastTransitionTime: metav1.NewTime(p.now),
	})
	p.setHealth()
	p.fitStatus()
}

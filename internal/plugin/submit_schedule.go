package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/schedule"
)

const (
	scheduleFlag    = "schedule"
	timeZoneFlag    = "time-zone"
	concurrencyFlag = "concurrency-policy"

	// More failures are kept than successes, since someone will want to read their logs.
	keptSuccesses = 3
	keptFailures  = 5
)

// scheduleOptions are the flags that make a RayCronJob of a job.
type scheduleOptions struct {
	cron        string
	timeZone    string
	concurrency string
}

func (o *scheduleOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.cron, scheduleFlag, "",
		`Run on this schedule, as in "0 3 * * *". It creates a RayCronJob, or updates the one that --name names.`)
	flags.StringVar(&o.timeZone, timeZoneFlag, "UTC", "The schedule's time zone, such as Europe/Berlin.")
	flags.StringVar(&o.concurrency, concurrencyFlag, string(rayv1.ForbidConcurrent),
		"What a run does while an earlier one is active: wait for it (Forbid), run beside it (Allow) or delete it (Replace).")
}

// checkSchedule refuses the flags that need a schedule without one, and what a schedule cannot do with one.
func (s *submission) checkSchedule(job *rayv1.RayJob) error {
	if s.schedule.cron == "" {
		if s.flags.Changed(scheduleFlag) {
			return errors.New(`--schedule is empty: write five fields, as in "0 3 * * *"`)
		}
		if s.isTyped(s.flags, timeZoneFlag) || s.isTyped(s.flags, concurrencyFlag) {
			return errors.New("--time-zone and --concurrency-policy describe a schedule: give --schedule too")
		}
		return nil
	}

	if s.keepsCluster() && !rayspec.SharesCluster(&job.Spec) {
		return errors.New("a schedule would leave a cluster behind at each run: give --" + ttlFlag + " in place of keeping it")
	}
	if job.Spec.JobID != "" {
		return errors.New("each run of a schedule needs an id of its own: leave out --submission-id and spec.jobId")
	}
	return nil
}

// submitScheduled creates or updates the RayCronJob whose runs are like this job.
func (s *submission) submitScheduled(ctx context.Context, job *rayv1.RayJob) error {
	cron := s.schedule.cronJobOf(job)
	if err := s.validate(cron); err != nil {
		return err
	}
	if s.dryRun {
		return s.printUnstored(cron)
	}

	named := targetOf(cron)
	needs := []need{onKind("create", rayv1.KindRayCronJob), named.need("get"), named.need("update")}
	if err := s.checkCanCreate(ctx, cron, needs); err != nil {
		return err
	}
	if err := s.store(ctx, cron, job.Spec.EnvSecret); err != nil {
		return err
	}
	if err := s.storeJobEnvironment(ctx); err != nil {
		return err
	}
	if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return s.applyCronJob(ctx, cron) }); err != nil {
		return err
	}

	s.sayHowToFetchOutputOfRuns(cron)
	if s.name == "" && s.file == "" {
		s.say("To change it or its code, submit again with --name %s", cron.Name)
	}
	return nil
}

func (o *scheduleOptions) cronJobOf(job *rayv1.RayJob) *rayv1.RayCronJob {
	cron := &rayv1.RayCronJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name, Labels: maps.Clone(job.Labels)},
		Spec: rayv1.RayCronJobSpec{
			Schedule:                   o.cron,
			TimeZone:                   new(o.timeZone),
			ConcurrencyPolicy:          rayv1.ConcurrencyPolicy(o.concurrency),
			JobTemplate:                job.Spec,
			JobMetadata:                rayv1.JobMetadata{Labels: job.Labels, Annotations: job.Annotations},
			SuccessfulJobsHistoryLimit: new(int32(keptSuccesses)),
			FailedJobsHistoryLimit:     new(int32(keptFailures)),
		},
	}
	delete(cron.Labels, rayspec.KueueQueueLabel) // the runs wait in the queue

	if leavesItsCluster(&job.Spec) {
		cron.Spec.JobTemplate.ShutdownAfterJobFinishes = true
	}
	return cron
}

// applyCronJob leaves an existing cron job what no flag describes: its suspension, history limits and deadline.
func (s *submission) applyCronJob(ctx context.Context, wanted *rayv1.RayCronJob) error {
	cron := &rayv1.RayCronJob{}
	err := s.client.Get(ctx, client.ObjectKeyFromObject(wanted), cron)
	if apierrors.IsNotFound(err) {
		if err := s.create(ctx, wanted); err != nil {
			return err
		}
		return s.printSchedule(wanted, "created")
	}
	if err != nil {
		return err
	}

	before := cron.Spec.DeepCopy()
	cron.Spec.Schedule = wanted.Spec.Schedule
	cron.Spec.TimeZone = wanted.Spec.TimeZone
	cron.Spec.ConcurrencyPolicy = wanted.Spec.ConcurrencyPolicy
	cron.Spec.JobTemplate = wanted.Spec.JobTemplate
	cron.Spec.JobMetadata = wanted.Spec.JobMetadata
	if err := s.client.Update(ctx, cron, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}

	if equality.Semantic.DeepEqual(before, &cron.Spec) {
		return s.printSchedule(cron, "unchanged")
	}
	return s.printSchedule(cron, "updated")
}

func (a *app) printSchedule(cron *rayv1.RayCronJob, happened string) error {
	a.print("%s %s", targetOf(cron), happened)
	if cron.Spec.Suspend {
		a.say("It is suspended, and has no next run until `%s`", a.suggest(cron.Namespace, "resume", targetOf(cron).String()))
		return nil
	}

	zone, err := schedule.Zone(cron.Spec.TimeZone)
	if err != nil {
		return err
	}
	ticks, err := schedule.Parse(cron.Spec.Schedule, zone)
	if err != nil {
		return fmt.Errorf("--schedule %w", err)
	}

	// An interval counts from the last run, and a run that is overdue starts now.
	now := time.Now()
	after := now
	if strings.HasPrefix(cron.Spec.Schedule, "@every") && cron.Status.LastScheduleTime != nil {
		after = cron.Status.LastScheduleTime.Time
	}
	next := ticks.Next(after)
	if next.Before(now) {
		next = now
	}
	a.say("The next run is at %s, in %s", next.In(zone).Format("2006-01-02 15:04 MST"), next.Sub(now).Round(time.Second))
	return nil
}

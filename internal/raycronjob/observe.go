package raycronjob

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/validate"
)

// cronIndex finds the cached jobs that are labelled with a RayCronJob's name.
const cronIndex = "cronJob"

func cronNameOf(job client.Object) []string {
	if name := job.GetLabels()[rayv1.LabelCronJob]; name != "" {
		return []string{name}
	}
	return nil
}

// observe takes a RayCronJob's jobs from the cache. The status names every job that may be active, so those that
// a lagging cache lacks are read one by one. A list would make the API server scan all the namespace's jobs.
func (r *reconciler) observe(ctx context.Context, cron *rayv1.RayCronJob) (*snapshot, error) {
	var cached rayv1.RayJobList
	ofCron := client.MatchingFields{cronIndex: cron.Name}
	err := r.Client.List(ctx, &cached, client.InNamespace(cron.Namespace), ofCron, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}

	var jobs []*rayv1.RayJob
	missing := namedInStatus(&cron.Status)
	for i := range cached.Items {
		job := &cached.Items[i]
		if isRunOf(cron, job) {
			jobs = append(jobs, job)
			missing.Delete(job.Name)
		} else if job.DeletionTimestamp != nil && metav1.IsControlledBy(job, cron) {
			r.deleted.note(job)
		}
	}
	uncached, err := r.readJobs(ctx, cron, missing)
	if err != nil {
		return nil, err
	}

	findings := validate.Object(cron, r.config)
	return &snapshot{
		now:      time.Now(),
		cron:     cron,
		faults:   findings.Faults,
		warnings: findings.Warnings,
		jobs:     append(jobs, uncached...),
		deleted:  r.deleted.of(cron),
	}, nil
}

// observeAgain gives a snapshot in which some jobs are as the API server has them.
func (r *reconciler) observeAgain(ctx context.Context, s *snapshot, jobs []*rayv1.RayJob) (*snapshot, error) {
	names := sets.New[string]()
	for _, job := range jobs {
		names.Insert(job.Name)
	}
	live, err := r.readJobs(ctx, s.cron, names)
	if err != nil {
		return nil, err
	}

	others := slices.DeleteFunc(slices.Clone(s.jobs), func(job *rayv1.RayJob) bool { return names.Has(job.Name) })
	again := *s
	again.jobs = slices.Concat(others, live)
	return &again, nil
}

// readJobs reads past the cache, and leaves out the names that are no runs of the RayCronJob.
func (r *reconciler) readJobs(
	ctx context.Context, cron *rayv1.RayCronJob, names sets.Set[string],
) ([]*rayv1.RayJob, error) {
	var jobs []*rayv1.RayJob
	for name := range names {
		job, err := apply.Find[rayv1.RayJob](ctx, r.getLive, cron.Namespace, name)
		if err != nil {
			return nil, err
		}
		if job != nil && isRunOf(cron, job) {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// isCurrent asks the API server whether a cached RayCronJob is its latest version.
func (r *reconciler) isCurrent(ctx context.Context, cron *rayv1.RayCronJob) (bool, error) {
	live, err := apply.Find[rayv1.RayCronJob](ctx, r.getLive, cron.Namespace, cron.Name)
	return live != nil && live.ResourceVersion == cron.ResourceVersion, err
}

func (r *reconciler) getLive(ctx context.Context, key client.ObjectKey, object client.Object) error {
	return r.Live.Get(ctx, key, object)
}

func namedInStatus(status *rayv1.RayCronJobStatus) sets.Set[string] {
	names := sets.New(status.StartingJob)
	for _, job := range status.Active {
		names.Insert(job.Name)
	}
	return names.Delete("")
}

// isRunOf is false of a job that is being deleted.
func isRunOf(cron *rayv1.RayCronJob, job *rayv1.RayJob) bool {
	labelled := job.Labels[rayv1.LabelCronJob] == cron.Name
	return labelled && metav1.IsControlledBy(job, cron) && job.DeletionTimestamp == nil
}

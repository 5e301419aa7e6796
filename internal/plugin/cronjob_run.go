package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// cronRun is one `cronjob run`.
type cronRun struct {
	*app
	noWait bool
}

func (a *app) cronRunCommand() *cobra.Command {
	r := &cronRun{app: a}
	command := &cobra.Command{
		Use:               "run NAME",
		Short:             "Run a cron job once now, even if it is suspended",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeNames(rayv1.KindRayCronJob),
		RunE:              a.connected(r.run),
	}
	command.Flags().BoolVar(&r.noWait, "no-wait", false, "Return once the RayJob is created.")
	return command
}

// run creates the job in one request, which nothing repeats, so no crash can start it twice.
func (r *cronRun) run(ctx context.Context, args []string) error {
	cron, err := parseCronTarget(args[0])
	if err != nil {
		return err
	}
	needs := []need{cron.need("get"), onKind("create", rayv1.KindRayJob), onKind("list", rayv1.KindRayJob)}
	if !r.noWait {
		needs = append(needs, onKind("get", rayv1.KindRayJob))
	}
	if err := r.require(ctx, r.namespace(), needs...); err != nil {
		return err
	}

	job, err := r.prepareRun(ctx, cron)
	if err != nil {
		return err
	}
	if r.noWait {
		return r.createDetached(ctx, job)
	}
	return r.createAndFollow(ctx, job)
}

// parseCronTarget takes a bare name for a cron job's.
func parseCronTarget(text string) (target, error) {
	if text != "" && !strings.Contains(text, "/") {
		return target{kind: rayv1.KindRayCronJob, name: text}, nil
	}
	wanted, err := parseTarget(text)
	if err != nil || wanted.kind != rayv1.KindRayCronJob {
		return target{}, fmt.Errorf("%q is not a cron job: write NAME or cronjob/NAME", text)
	}
	return wanted, nil
}

// prepareRun gives the job to create, or says why there can be none now.
func (a *app) prepareRun(ctx context.Context, wanted target) (*rayv1.RayJob, error) {
	cron := &rayv1.RayCronJob{}
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace(), Name: wanted.name}, cron); err != nil {
		return nil, err
	}
	if cron.DeletionTimestamp != nil {
		return nil, fmt.Errorf("%s is being deleted", wanted)
	}
	if cron.DecodeError != "" {
		return nil, fmt.Errorf("%s cannot be read: %s", wanted, cron.DecodeError)
	}

	job := manualRun(cron)
	if err := a.validate(job); err != nil {
		return nil, fmt.Errorf("correct spec.jobTemplate of %s, since its job would be invalid: %w", wanted, err)
	}
	if _, err := a.findPool(ctx, job); err != nil {
		return nil, err
	}
	if err := a.checkConcurrency(ctx, cron); err != nil {
		return nil, err
	}
	return job, nil
}

// manualRun has a name that no tick can have, so it stands for none.
func manualRun(cron *rayv1.RayCronJob) *rayv1.RayJob {
	job := desired.CronRun(cron, cron.Name+"-run-"+randomSuffix())
	// Where Kubernetes enforces it, this takes a right on the cron job's finalizers, which a team's users lack.
	job.OwnerReferences[0].BlockOwnerDeletion = nil
	return job
}

// checkConcurrency refuses under Replace too, since a trial run should not delete a scheduled one unasked.
func (a *app) checkConcurrency(ctx context.Context, cron *rayv1.RayCronJob) error {
	policy := cron.Spec.ConcurrencyPolicy
	if policy != rayv1.ForbidConcurrent && policy != rayv1.ReplaceConcurrent {
		return nil
	}

	// status.active may not have a run that was made a moment ago.
	var jobs rayv1.RayJobList
	ofCron := client.MatchingLabels{rayv1.LabelCronJob: cron.Name}
	if err := a.client.List(ctx, &jobs, client.InNamespace(cron.Namespace), ofCron); err != nil {
		return err
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; isActiveRun(cron, job) {
			const format = "%s is still active, and concurrencyPolicy is %s: wait for it, or end it with `%s`"
			return fmt.Errorf(format, targetOf(job), policy, a.suggest(job.Namespace, "job stop", job.Name))
		}
	}
	if starting := cron.Status.StartingJob; starting != "" {
		const format = "the operator is starting rayjob/%s, and concurrencyPolicy is %s: see `%s`"
		return fmt.Errorf(format, starting, policy, a.suggestDoctor(cron.Namespace, targetOf(cron)))
	}
	return nil
}

func isActiveRun(cron *rayv1.RayCronJob, job *rayv1.RayJob) bool {
	switch job.Status.JobDeploymentStatus {
	case rayv1.JobComplete, rayv1.JobFailed, rayv1.JobValidationFailed:
		return false
	}
	return metav1.IsControlledBy(job, cron) && job.DeletionTimestamp == nil
}

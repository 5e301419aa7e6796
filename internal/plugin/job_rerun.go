package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rerun"
)

// jobRerun is one `job rerun`.
type jobRerun struct {
	*app
	name   string
	noWait bool
}

func (a *app) jobRerunCommand() *cobra.Command {
	r := &jobRerun{app: a}
	command := &cobra.Command{
		Use:               "rerun NAME",
		Short:             "Run a job again, as a new job with the same spec and code",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs,
		RunE:              a.onJob(r.run, "create"),
	}
	command.Flags().StringVar(&r.name, "name", "", "The new RayJob's name. The default is made from the old one.")
	command.Flags().BoolVar(&r.noWait, "no-wait", false, "Return once the RayJob is created.")
	a.output.bind(command.Flags())
	return command
}

func (r *jobRerun) run(ctx context.Context, old *rayv1.RayJob) error {
	if old.DecodeError != "" {
		return fmt.Errorf("%s cannot be read: %s", targetOf(old), old.DecodeError)
	}
	if old.Spec.SubmissionMode == rayv1.InteractiveMode {
		return fmt.Errorf("%s cannot be rerun: it was sent from its submitter's machine, so its code is not stored. "+
			"Run `kubectl ray job submit` again", targetOf(old))
	}

	job := rerun.Copy(old, r.name)
	r.output.turnOn(&job.Spec)
	warning, err := rerun.UndoAdmission(ctx, r.client, old, &job.Spec)
	if err != nil {
		return err
	}
	if warning != "" {
		r.say("Warning: %s", warning)
	}
	if err := r.validate(job); err != nil {
		return err
	}
	if err := r.checkWhatItNames(ctx, job); err != nil {
		return err
	}

	if staysForEver(&job.Spec) {
		r.say("Warning: the job's cluster will stay until you run `%s`", r.suggestDelete(job))
	}
	if r.noWait {
		return r.createDetached(ctx, job)
	}
	if err := r.prepareForOutput(ctx, job); err != nil {
		return err
	}
	return r.createAndFollow(ctx, job)
}

// checkWhatItNames fails if the job's code, shared cluster or pool has gone. It keeps the code from being deleted now.
func (r *jobRerun) checkWhatItNames(ctx context.Context, job *rayv1.RayJob) error {
	if name := job.Spec.ClusterSelector[rayv1.LabelCluster]; name != "" {
		if _, err := r.clusterOf(ctx, name); err != nil {
			return fmt.Errorf("the job ran on the cluster %s: %w", name, err)
		}
	}
	if _, err := r.findPool(ctx, job); err != nil {
		return err
	}

	keys, err := rerun.StoredKeys(job)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return nil
	}
	if err := r.require(ctx, job.Namespace, toReadSecret("")); err != nil {
		return err
	}
	err = r.storeIn(job.Namespace).Keep(ctx, keys...)
	if errors.Is(err, codestore.ErrMissing) {
		return fmt.Errorf("the job's code or variables are gone (%w): run `kubectl ray job submit` again", err)
	}
	return err
}

package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// stopTimeout is beyond the time that the operator gives a job to stop, and itself to save the log.
const stopTimeout = 3 * time.Minute

func (a *app) jobStopCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "stop NAME...",
		Short:             "Stop jobs for good, and keep their records and logs",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeJobs,
	}
	timeout := command.Flags().Duration("timeout", stopTimeout, "How long to wait for the jobs to end, or with 0 not at all.")

	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		jobs, err := a.fetchJobs(ctx, args, "patch")
		if err != nil {
			return err
		}
		return a.stopJobs(ctx, jobs, *timeout)
	})
	return command
}

// stopJobs asks for every stop before it waits for any.
func (a *app) stopJobs(ctx context.Context, jobs []*rayv1.RayJob, timeout time.Duration) error {
	var stopping []*rayv1.RayJob
	var failures []error
	for _, job := range jobs {
		if job.Status.EndTime != nil {
			a.print("%s had already ended", targetOf(job))
			continue
		}
		if err := a.askToStop(ctx, job); err != nil {
			failures = append(failures, err)
			continue
		}
		stopping = append(stopping, job)
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, job := range stopping {
		if timeout <= 0 {
			a.print("%s is stopping", targetOf(job))
			continue
		}
		failures = append(failures, a.awaitStop(ctx, job))
	}
	return errors.Join(failures...)
}

func (a *app) askToStop(ctx context.Context, job *rayv1.RayJob) error {
	stop := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"stop":true}}`))
	err := a.client.Patch(ctx, job, stop, client.FieldValidation(metav1.FieldValidationStrict))
	if lacksField(err, "stop") {
		return fmt.Errorf("the operator is too old to stop a job: use `%s`, or %s", a.suggestDelete(job), upgradeTheOperator)
	}
	return err
}

func (a *app) awaitStop(ctx context.Context, job *rayv1.RayJob) error {
	err := a.await(ctx, job, 0, func() progress {
		return progress{
			done: job.Status.EndTime != nil && !job.Status.SavingResult,
			why:  metav1.Condition{Reason: rayv1.ReasonStopped},
		}
	})
	switch {
	case apierrors.IsNotFound(err):
		a.print("%s stopped, and has been deleted", targetOf(job))
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		diagnose := a.suggestDoctor(job.Namespace, targetOf(job))
		return fmt.Errorf("%s was told to stop, and has not ended yet: see `%s`", targetOf(job), diagnose)
	case err != nil:
		return err
	}

	if job.Status.Reason == rayv1.ReasonStopped {
		a.print("%s stopped", targetOf(job))
	} else {
		a.print("%s %s before it could be stopped", targetOf(job), strings.ToLower(verdictIn(&job.Status).Status))
	}
	a.sayIfClusterStays(job)
	return nil
}

package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func (a *app) suspendCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "suspend [TYPE/]NAME...",
		Short:             "Stop the pods of a cluster, job or service, or a cron job's schedule",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              a.forEachTarget(a.suspend),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume [TYPE/]NAME...",
		Short:             "Start a suspended cluster, job, service or cron job again",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              a.forEachTarget(a.resume),
	}
}

func (a *app) forEachTarget(act func(context.Context, client.Object) error) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		if err := a.requireOnTargets(ctx, args, "patch"); err != nil {
			return err
		}
		objects, err := a.fetchAll(ctx, args)
		if err != nil {
			return err
		}
		if err := a.checkNoneIsAPool(objects); err != nil {
			return err
		}
		for _, object := range objects {
			if err := act(ctx, object); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) suspend(ctx context.Context, object client.Object) error {
	if job, ok := object.(*rayv1.RayJob); ok {
		if err := a.checkSuspendable(job); err != nil {
			return err
		}
	}
	if err := a.mergePatch(ctx, object, `{"spec":{"suspend":true}}`); err != nil {
		return err
	}
	a.print("%s suspended", targetOf(object))
	return nil
}

func (a *app) resume(ctx context.Context, object client.Object) error {
	if err := a.mergePatch(ctx, object, `{"spec":{"suspend":false}}`); err != nil {
		return err
	}
	a.print("%s resumed", targetOf(object))
	return nil
}

// checkSuspendable fails if the job has ended, or if its spec would be invalid once it is suspended.
func (a *app) checkSuspendable(job *rayv1.RayJob) error {
	if job.Status.EndTime != nil {
		return fmt.Errorf("%s has already ended", targetOf(job))
	}
	suspended := job.DeepCopy()
	suspended.Spec.Suspend = true
	return a.validate(suspended)
}

func (a *app) mergePatch(ctx context.Context, object client.Object, patch string) error {
	return a.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

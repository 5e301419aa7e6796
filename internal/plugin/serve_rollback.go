package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/serveversion"
)

// rollback is one `serve rollback`.
type rollback struct{ serviceChange }

func (a *app) rollbackCommand() *cobra.Command {
	r := &rollback{serviceChange: serviceChange{app: a, outcome: "rolled back"}}
	command := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Return a service to the version that served before",
		Long: "Return a service to the last version that served before the present one, and wait until it serves.\n" +
			"A service keeps one earlier version, so a second rollback undoes the first.",
		Args: cobra.ExactArgs(1),
		RunE: a.connected(r.run),
	}
	r.bind(command.Flags())
	return command
}

func (r *rollback) run(ctx context.Context, args []string) error {
	if err := r.setName(args[0]); err != nil {
		return err
	}
	if err := r.require(ctx, r.namespace(), r.needs()...); err != nil {
		return err
	}

	var service *rayv1.RayService
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var err error
		service, err = r.rollBackOnce(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return r.follow(ctx, service)
}

func (r *rollback) needs() []need {
	if r.dryRun {
		return []need{r.target.need("get")}
	}
	return []need{r.target.need("get"), r.target.need("patch"), toReadSecret(""), {verb: "patch", resource: "secrets"}}
}

func (r *rollback) rollBackOnce(ctx context.Context) (*rayv1.RayService, error) {
	current, err := r.readService(ctx)
	if err != nil {
		return nil, err
	}
	version, err := serveversion.Previous(current)
	if err != nil {
		return nil, r.cannotRollBack(err)
	}

	next := current.DeepCopy()
	version.RestoreIn(&next.Spec)
	if equality.Semantic.DeepEqual(current.Spec, next.Spec) && serveversion.HasServed(current) {
		return nil, r.cannotRollBack(errors.New("it is at the only earlier version that is kept"))
	}
	if err := r.check(current, next); err != nil {
		return nil, r.cannotRollBack(err)
	}
	if r.dryRun {
		return next, r.printService(next)
	}

	err = r.storeIn(next.Namespace).Keep(ctx, version.Keys()...)
	if errors.Is(err, codestore.ErrMissing) || errors.Is(err, codestore.ErrDamaged) {
		return nil, r.cannotRollBack(err)
	}
	if err != nil {
		return nil, err
	}
	return next, r.write(ctx, current, next)
}

func (r *rollback) cannotRollBack(why error) error {
	return fmt.Errorf("%s cannot be rolled back: %w. Check out the version that you want, and deploy it", r.target, why)
}

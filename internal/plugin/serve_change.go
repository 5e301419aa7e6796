package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/serveversion"
	"github.com/heliostat/heliostat/internal/validate"
)

// serviceChange is what `serve deploy` and `serve rollback` share: they read a service, write it, and follow it.
type serviceChange struct {
	*app
	// outcome says what a write has done to an existing service.
	outcome string
	target  target
	dryRun  bool
	noWait  bool
	timeout time.Duration
}

// unchangeableError is about a service that exists, and that no edit can be based on.
type unchangeableError struct{ error }

func (c *serviceChange) bind(flags *pflag.FlagSet) {
	flags.BoolVar(&c.dryRun, "dry-run", false, "Print the RayService, and change nothing.")
	flags.BoolVar(&c.noWait, "no-wait", false, "Return once the RayService is written.")
	flags.DurationVar(&c.timeout, "timeout", 0, "How long to wait for the version to serve. The default is no limit.")
}

// setName takes NAME, or rayservice/NAME as other commands print it.
func (c *serviceChange) setName(text string) error {
	if !strings.Contains(text, "/") {
		text = "rayservice/" + text
	}
	named, err := parseTarget(text)
	if err != nil || named.kind != rayv1.KindRayService {
		return fmt.Errorf("%q is not the name of a service: write NAME or rayservice/NAME", text)
	}
	c.target = named
	return nil
}

// limitDryRun keeps a dry run from waiting long for a Kubernetes that it can do without.
func (a *app) limitDryRun() {
	a.flags.WrapConfigFn = func(connection *rest.Config) *rest.Config {
		connection.Timeout = cmp.Or(connection.Timeout, dryRunPatience)
		return connection
	}
}

func (c *serviceChange) readService(ctx context.Context) (*rayv1.RayService, error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	service := &rayv1.RayService{}
	if err := c.client.Get(ctx, client.ObjectKey{Namespace: c.namespace(), Name: c.target.name}, service); err != nil {
		return nil, err
	}

	switch {
	case service.DecodeError != "":
		return nil, &unchangeableError{error: c.validate(service)} // the validator says why the spec cannot be read
	case service.DeletionTimestamp != nil:
		return nil, &unchangeableError{error: fmt.Errorf("%s is being deleted: try again once it is gone", c.target)}
	}
	return service, nil
}

// check refuses only the faults that an edit brings in, since the operator's settings may allow the others.
func (c *serviceChange) check(current, next *rayv1.RayService) error {
	if current == nil {
		return c.validate(next)
	}
	before, errBefore := c.judge(current, asManifest(current), defaultSettings)
	after, errAfter := c.judge(next, asManifest(next), defaultSettings)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}

	for _, warning := range after.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			c.say("Warning: %s", validate.Findings{warning})
		}
	}
	faults := slices.DeleteFunc(after.Faults, func(fault validate.Finding) bool { return slices.Contains(before.Faults, fault) })
	if len(faults) > 0 {
		return errors.New(faults.String())
	}
	return nil
}

// asManifest leaves out what the API server and the operator have added to a service.
func asManifest(service *rayv1.RayService) *rayv1.RayService {
	return &rayv1.RayService{
		ObjectMeta: metav1.ObjectMeta{
			Name:        service.Name,
			Namespace:   service.Namespace,
			Labels:      service.Labels,
			Annotations: service.Annotations,
		},
		Spec: service.Spec,
	}
}

func (c *serviceChange) printService(service *rayv1.RayService) error {
	return c.printManifest(asManifest(service))
}

// write creates the service if current is nil. An update holds only if nobody has written the service since current.
func (c *serviceChange) write(ctx context.Context, current, next *rayv1.RayService) error {
	if current == nil {
		if err := c.create(ctx, next); err != nil {
			return err
		}
		c.print("%s created", c.target)
		return nil
	}
	if equality.Semantic.DeepEqual(current, next) {
		c.print("%s unchanged", c.target)
		return nil
	}

	if err := c.catchUpWithStatus(ctx, current, next); err != nil {
		return err
	}
	if err := serveversion.Remember(current, next); err != nil {
		c.say("Warning: this change cannot be rolled back, because %v", err)
	}
	patch := client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{})
	if err := c.client.Patch(ctx, next, patch, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}
	c.print("%s %s", c.target, c.outcome)
	c.warnOfDroppedRequests(current, next)
	return nil
}

// catchUpWithStatus keeps the operator's writes from being conflicts. In a rollout they come faster than code is packed.
func (c *serviceChange) catchUpWithStatus(ctx context.Context, current, next *rayv1.RayService) error {
	latest, err := c.readService(ctx)
	if err != nil {
		return err
	}
	if latest.UID != current.UID || !equality.Semantic.DeepEqual(asManifest(latest), asManifest(current)) {
		return nil // the patch will fail, and the command start again
	}
	for _, service := range []*rayv1.RayService{current, next} {
		service.ResourceVersion = latest.ResourceVersion
		service.Status = *latest.Status.DeepCopy()
	}
	return nil
}

// warnOfDroppedRequests is for a service that asks for a new cluster, and whose strategy allows none.
func (c *serviceChange) warnOfDroppedRequests(current, next *rayv1.RayService) {
	strategy := next.Spec.UpgradeStrategy
	neverUpgrades := strategy != nil && strategy.Type != nil && *strategy.Type == rayv1.ServiceUpgradeNone
	if neverUpgrades && rayspec.CodeTakesNewCluster(next) && current.Spec.ServeConfigV2 != next.Spec.ServeConfigV2 {
		c.say("Warning: spec.upgradeStrategy.type is None, so code is replaced in place, which can drop requests")
	}
}

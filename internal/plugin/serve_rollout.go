package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/serveversion"
)

const (
	// storedCodePatience is how long the operator is given to notice that code has just been stored again.
	storedCodePatience = 15 * time.Second
	// routingDelay lets the nodes learn of a Service's new endpoints. Kubernetes does not report when they have.
	routingDelay = 2 * time.Second
)

// rollout follows one version of a service until it serves or fails.
type rollout struct {
	*app
	service *rayv1.RayService
	// serveConfig is the version's. Kueue edits the cluster's config, so that tells nothing of the version.
	serveConfig string
	began       time.Time
	saidUpgrade bool
	saidDemands map[string]bool
	failure     error
}

// follow shows the rollout of a service as it was just written, unless a flag says not to.
func (c *serviceChange) follow(ctx context.Context, service *rayv1.RayService) error {
	if c.dryRun || c.noWait {
		return nil
	}
	if service.Spec.Suspend {
		c.say("%s is suspended, so this version starts after `%s`", c.target, c.suggest(service.Namespace, "resume", c.target.String()))
		return nil
	}

	r := &rollout{
		app:         c.app,
		service:     service,
		serveConfig: service.Spec.ServeConfigV2,
		began:       time.Now(),
		saidDemands: map[string]bool{},
	}
	servedAlready := serveversion.Serves(service)
	err := c.await(ctx, service, c.timeout, r.assess)
	if ctx.Err() != nil {
		c.say("The rollout goes on. To follow it: %s", c.suggest(service.Namespace, "get service", service.Name, "-o", "wide", "--watch"))
	}
	if err != nil {
		return err
	}
	if r.failure != nil {
		return r.failure
	}

	if !servedAlready {
		time.Sleep(routingDelay)
	}
	c.printAddresses(service)
	return nil
}

func (r *rollout) assess() progress {
	r.failure = r.whyFailed()
	if r.failure != nil || serveversion.Serves(r.service) {
		return progress{done: true}
	}

	// A refused write leaves status.observedGeneration behind, so the conditions say what the status is about.
	status := &r.service.Status
	if conditionOf(status.Conditions, rayv1.ConditionReady).ObservedGeneration != r.service.Generation {
		return progress{}
	}
	if status.Upgrade != nil && status.Upgrade.Cause != "" && !r.saidUpgrade {
		r.say("Starting a new cluster because of %s. Requests move to it once it serves", status.Upgrade.Cause)
		r.saidUpgrade = true
	}

	r.sayDemands(r.saidDemands, demand.OfService(status))

	// Each new message is a step, though many share a reason.
	step := conditionOf(status.Conditions, rayv1.ConditionReconciling).Message
	if !demand.IsReason(status.Reason) {
		step = cmp.Or(step, status.Message)
	}
	step, _, _ = strings.Cut(rayerror.Plain(step), "\n")
	step = strings.TrimSuffix(step, " Error:") // the traceback follows once Serve has given up
	return progress{why: metav1.Condition{Reason: cmp.Or(step, status.Reason), Message: step}}
}

// whyFailed is nil while the version may yet serve.
func (r *rollout) whyFailed() error {
	service := r.service
	if service.Spec.ServeConfigV2 != r.serveConfig {
		return fmt.Errorf("somebody has given %s another version meanwhile", targetOf(service))
	}
	if !serveversion.Observed(service) {
		return nil
	}

	namesStoredCode := len(codestore.RefsIn(r.serveConfig)) > 0
	if namesStoredCode && meta.FindStatusCondition(service.Status.Conditions, rayv1.ConditionRolledOut) == nil {
		return errors.New("the operator is too old to hand stored code to Ray: have it upgraded, " +
			"or give a remote URI as --working-dir.\n" + r.wayBack(service))
	}

	stalled := conditionOf(service.Status.Conditions, rayv1.ConditionStalled)
	mayPass := stalled.Reason == reasons.StoredCodeMissing && time.Since(r.began) < storedCodePatience
	switch {
	case stalled.Status == metav1.ConditionTrue && !mayPass:
		return r.describeFailure(service, stalled.Message)
	case service.Status.Reason == reasons.ClusterOutdated:
		return r.describeFailure(service, service.Status.Message)
	default:
		return nil
	}
}

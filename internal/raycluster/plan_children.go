package raycluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

// pollMissing is how often to look for something of the user's that is not in the cache.
const pollMissing = 3 * time.Second

// childPlan is what to do to all that a cluster owns besides its pods, in the order of its fields.
type childPlan struct {
	// headService is nil if it is to be left as it is.
	headService *children.Child
	// failures are known without trying.
	failures     []childFailure
	applies      []children.Child
	access       accessPlan
	token        *tokenPlan
	claim        *claimPlan
	gang         gangPlan
	certificates *certificatePlan
	surplus      []client.Object
	// formerServices are surplus too, but stay while anything is blocked: their successors may be what is missing.
	formerServices []client.Object

	// known is as much of the outcome as is known beforehand.
	known childOutcome
	alarm alarm.Alarm
}

// childFailure is a child that cannot be made right.
type childFailure struct {
	task task
	err  error
	// blocks tells that no pod may be created meanwhile.
	blocks bool
}

type childPlanner struct {
	*snapshot
	*childPlan
}

// childFacts is what the list of children depends on.
func (s *snapshot) childFacts() children.Facts {
	onOpenShift := !errors.Is(s.missingAPIs[desired.RouteKind], optional.ErrNotInstalled)
	return children.Facts{
		Builder:             s.builder,
		Faults:              s.faults,
		Suspended:           s.suspension() != active,
		Pods:                s.pods,
		PodsFromEarlierSpec: slices.ContainsFunc(s.pods, s.mismatched),
		Existing:            s.existing,
		HasHeadService:      s.foundHeadService != nil,
		Namesakes:           s.namesakes,
		UsesRoutes:          onOpenShift && !s.builder.Config.IngressOnOpenShift,
		APIServers:          s.apiServerAddresses,
	}
}

// planChildren decides how the existing children become the wanted ones. It is pure.
func planChildren(s *snapshot) *childPlan {
	p := childPlanner{snapshot: s, childPlan: &childPlan{}}
	p.known.headService = s.foundHeadService
	p.planAccess()
	if s.manageable() {
		p.planApplies()
		p.planAutoscalerAccount()
		p.planBlockedTraffic()
		p.planToken()
		p.planClaim()
		p.planGang()
	}

	// While the TLS provider is in doubt, neither may act, and what is surplus is not known.
	if s.postureDoubt != nil {
		p.blockOn(certificatesTask, s.postureDoubt)
		return p.childPlan
	}
	p.planCertificates()
	if s.valid() {
		p.planPruning()
	}
	return p.childPlan
}

// wantedWith lists the wanted children of one upkeep.
func (s *snapshot) wantedWith(upkeep children.Upkeep) []children.Child {
	var matching []children.Child
	for _, child := range s.wanted {
		if child.Upkeep == upkeep {
			matching = append(matching, child)
		}
	}
	return matching
}

// blockOn plans to report a failure that stops pods from being created.
func (p childPlanner) blockOn(t task, err error) {
	p.failures = append(p.failures, childFailure{task: t, err: err, blocks: true})
}

// complainOf plans to report a failure that pods can start despite.
func (p childPlanner) complainOf(t task, err error) {
	p.failures = append(p.failures, childFailure{task: t, err: err})
}

func (p childPlanner) planApplies() {
	for _, child := range p.wanted {
		switch child.Upkeep {
		case children.HeadService:
			p.headService = &child
		case children.Applied:
			p.applies = append(p.applies, child)
		case children.Exposure:
			p.planExposure(child)
		}
	}
}

func (p childPlanner) planExposure(child children.Child) {
	if err := p.missingAPIs[kindOf(child.Object)]; err != nil {
		p.complainOf(childTask(apply.Create, child.Object), fmt.Errorf("spec.headGroupSpec.enableIngress: %w", err))
		return
	}
	p.applies = append(p.applies, child)
}

// planPruning removes what exists and is not wanted.
func (p childPlanner) planPruning() {
	for _, object := range children.Surplus(p.existing, p.wanted) {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		_, isService := object.(*corev1.Service)
		switch {
		case apply.LeftBehind(object):
			finding := fmt.Sprintf("%s %s is not in the spec: delete it if nothing uses it", apply.KindOf(object), object.GetName())
			p.known.drift = append(p.known.drift, finding)
		case isService:
			p.formerServices = append(p.formerServices, object)
		default:
			p.surplus = append(p.surplus, object)
		}
	}
}

package rayservice

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setRolledOut tells clients whether the spec is a version to roll back to, even while its cluster is down.
// The condition's presence also tells them that this operator hands stored code to Ray.
func (p *planner) setRolledOut() {
	const rolledOut = rayv1.ConditionRolledOut
	spec := &p.service.Spec
	if len(codestore.RefsIn(spec.ServeConfigV2)) == 0 {
		p.removeCondition(rolledOut)
		return
	}

	// Scaling the workers or suspending the service makes no other version.
	version := desired.Digest([]any{spec.ServeConfigV2, desired.Meaning(shape(&spec.RayClusterConfig))})
	served := cause.Newf(reasons.Serving, "version %s has served", version)
	servedBefore := p.storedCondition(rolledOut).Message == served.Message
	if servedBefore || p.servesSpec() {
		p.setCondition(rolledOut, metav1.ConditionTrue, served)
		return
	}
	p.setCondition(rolledOut, metav1.ConditionFalse, cause.Newf(reasons.Deploying, "version %s has not served yet", version))
}

// servesSpec reports whether the plan leaves the requests with a cluster that runs what the spec asks for.
func (p *planner) servesSpec() bool {
	active := p.memberIn(p.activeStatus())
	if active == nil || !p.valid() || p.suspended() {
		return false
	}
	changing := meta.IsStatusConditionTrue(p.status.Conditions, rayv1.ConditionReconciling)
	asSpecified := !active.outdated() && active.config == p.serveConfig
	return asSpecified && !changing && active.whyServeNotReady() == nil
}

package rayservice

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// storeHoldOn has a copy of a member keep its head from being evicted, or let it go. The hold must precede the cordon,
// because a drain evicts at once. It ends with the cluster, and so covers the deletion delay.
func (s *snapshot) storeHoldOn(m *member, edited *rayv1.RayCluster) {
	if s.undecodable() {
		return
	}

	// A head is held only if a cordon would be seen, since nothing else ends the hold.
	// A pending one stays held on a cordoned node too: the caches may not show yet that it has taken over.
	switch {
	case !s.failoverEnabled() || m.node.Forbidden:
		delete(edited.Annotations, rayv1.AnnotationHeadHeld)
	case s.valid() && m.node.Known:
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, rayv1.AnnotationHeadHeld, "true")
	}
}

// setFailoverIncomplete keeps the condition that says how a drain could still cost requests.
func (p *planner) setFailoverIncomplete() {
	why := p.whyFailoverIncomplete()
	p.setTrueOrRemove(rayv1.ConditionFailoverIncomplete, why)

	// The other reason becomes status.reason, and is warned of as such.
	isNew := why != nil && why.Reason != p.storedCondition(rayv1.ConditionFailoverIncomplete).Reason
	if isNew && why.Reason == reasons.WorkersWithoutDrain {
		p.warn(why.Reason, why.Message)
	}
}

func (p *planner) whyFailoverIncomplete() *cause.Cause {
	active := p.memberIn(p.activeStatus())
	if !p.failoverEnabled() || active == nil {
		return nil
	}

	// Until the node has been read, the stored answer stands.
	wasForbidden := p.storedCondition(rayv1.ConditionFailoverIncomplete).Reason == reasons.NodesNotReadable
	stillForbidden := wasForbidden && !active.node.Known
	switch {
	case active.node.Forbidden || stillForbidden:
		return cause.New(reasons.NodesNotReadable, "The operator may not get nodes, so it sees no cordon, and a drain "+
			"evicts the head at once: install its chart with readNodes=true")
	case active.hasWorkerWithoutDrain:
		return active.because(reasons.WorkersWithoutDrain, "some workers are older than spec.failover, and can lose "+
			"requests when they are evicted. Each worker that replaces one drains, as do those of the next cluster")
	default:
		return nil
	}
}

// whyCordonsUnseen is the part of FailoverIncomplete that does not pass by itself.
func (p *planner) whyCordonsUnseen() *cause.Cause {
	why := causeIfTrue(p.status, rayv1.ConditionFailoverIncomplete)
	if why == nil || why.Reason != reasons.NodesNotReadable {
		return nil
	}
	return why
}

package rayservice

import (
	"slices"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// admissionEnded reports whether Kueue has taken back the quota that the service's clusters were made under.
//
// Kueue sets rayClusterConfig.suspend and then waits until the service is not Ready. It may also suspend the
// clusters, and never resumes one. The next admission may be for other nodes, so the clusters are made anew.
//
// It is false where Kueue queues each cluster and not the service, since no blueprint has an admission then.
func (s *snapshot) admissionEnded() bool {
	members := s.members()
	if !slices.ContainsFunc(members, (*member).madeUnderAdmission) {
		return false
	}

	spec := &s.service.Spec.RayClusterConfig
	if ptr.Deref(spec.Suspend, false) {
		return true
	}
	// Kueue can evict the service and admit it again between two reconciles.
	return admitted(spec) && !slices.ContainsFunc(members, (*member).mayHavePods)
}

// admitted also looks at suspend, because Kueue leaves its labels on the templates if their Workload no longer fits.
func admitted(spec *rayv1.RayClusterSpec) bool {
	return rayspec.AdmittedByKueue(spec) && !ptr.Deref(spec.Suspend, false)
}

func (m *member) madeUnderAdmission() bool {
	// A blueprint of unknown generation was copied from the cluster, which Kueue may have admitted by itself.
	if m.blueprint == nil || m.blueprint.Generation == unknownGeneration {
		return false
	}
	return admitted(&m.blueprint.Spec)
}

func (m *member) mayHavePods() bool { return !ptr.Deref(m.Spec.Suspend, false) }

// queued reports whether the service's only cluster was made suspended, to wait for an admission, and still is.
func (s *snapshot) queued() bool {
	if s.active != nil || s.pending == nil || s.pending.blueprint == nil {
		return false
	}
	return ptr.Deref(s.pending.blueprint.Spec.Suspend, false) && !s.pending.mayHavePods()
}

// leavesQueue reports whether Kueue has just admitted a queued service.
func (s *snapshot) leavesQueue() bool {
	return s.queued() && admitted(&s.service.Spec.RayClusterConfig)
}

// warnOfMissingQuota is for the second cluster of an upgrade, since Kueue admits a service with quota for one.
func (p *planner) warnOfMissingQuota(cluster string) {
	if admitted(&p.service.Spec.RayClusterConfig) {
		p.warn(reasons.UpgradeBeyondQuota, "Kueue has reserved no quota for RayCluster "+cluster+
			". Unless Kueue queues the service again, its pods exceed the quota or stay gated: "+
			"delete its Workload to stop the service and queue it again")
	}
}

package rayservice

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// unknownGeneration is in the blueprint of an adopted cluster that may be outdated. No service has that generation.
const unknownGeneration = -1

// assignConfigs completes the members, while they are being observed, with what each is to run. It rests on stored
// objects alone, so that a restart changes nothing: an outdated cluster keeps the config in its own annotation.
func (s *snapshot) assignConfigs() {
	for _, m := range s.members() {
		m.blueprint = s.blueprintOf(m)
		if s.valid() {
			m.changes = s.changesFor(m)
			m.followsSpec = s.isMeantBySpec(m)
		}

		accepted := m.acceptedConfig()
		m.config = accepted
		if m.followsSpec && s.serveConfig != "" {
			m.config = s.serveConfig
		}

		capacity := s.storedCapacity(m)
		m.ordered = rayspec.WithCapacity(s.withListeners(m, m.config), capacity)
		m.fallback = rayspec.WithCapacity(s.withListeners(m, accepted), capacity)
	}
}

// changesFor names what the spec asks for that only a new cluster can give. A running Serve cannot move its ports.
func (s *snapshot) changesFor(m *member) []string {
	changes := m.blueprint.changes(s.wanted)
	if len(changes) > 0 || m.blueprint.Generation == s.wanted.Generation {
		return changes
	}
	ports, recorded := rayspec.RecordedServePorts(m.RayCluster)
	if recorded && ports != rayspec.WantedServePorts(&s.service.Spec) {
		return []string{"the ports in spec.serveConfigV2"}
	}
	if s.hasOtherCode(m) {
		return []string{"the code in spec.serveConfigV2"}
	}
	return nil
}

// withListeners makes a Serve config listen where the member's probes and Services expect it to.
func (s *snapshot) withListeners(m *member, serveConfig string) string {
	ports, recorded := rayspec.RecordedServePorts(m.RayCluster)
	if !recorded {
		return serveConfig
	}
	if rayspec.ListensOnIPv6(&m.Spec, s.build.Config) {
		serveConfig = rayspec.WithIPv6Host(serveConfig)
	}
	return rayspec.WithServePorts(serveConfig, ports)
}

// blueprintOf is nil only for an adopted cluster while the spec has faults.
func (s *snapshot) blueprintOf(m *member) *blueprint {
	stored := storedBlueprint(m.RayCluster)
	if stored == nil && s.valid() {
		return s.adoptedBlueprint(m)
	}
	return stored
}

// adoptedBlueprint is for a cluster that another operator made. That cluster counts as current unless there is
// a sign that it is not: a difference from the spec may be a webhook's, and proves no edit.
func (s *snapshot) adoptedBlueprint(m *member) *blueprint {
	rollingBack := s.storedTrue(rayv1.ConditionRollbackInProgress)
	editedSince := s.service.Generation > s.service.Status.ObservedGeneration
	if s.beingReplaced(m) || rollingBack || editedSince || s.upgradesDisabled() {
		found := &blueprint{Generation: unknownGeneration, Spec: m.Spec}
		return found.withInPlaceFieldsOf(s.wanted)
	}
	return s.wanted
}

// beingReplaced reports whether a member is the active cluster of an upgrade or a rollback.
func (s *snapshot) beingReplaced(m *member) bool {
	return m == s.active && s.service.Status.PendingServiceStatus.RayClusterName != ""
}

func (s *snapshot) isMeantBySpec(m *member) bool {
	switch {
	case s.beingReplaced(m):
		return !m.outdated() && s.storedTrue(rayv1.ConditionRollbackInProgress)
	case m == s.active && s.upgradesDisabled():
		return true
	default:
		return !m.outdated()
	}
}

func (s *snapshot) storedCapacity(m *member) *int32 {
	if m == s.active {
		return s.service.Status.ActiveServiceStatus.TargetCapacity
	}
	return s.service.Status.PendingServiceStatus.TargetCapacity
}

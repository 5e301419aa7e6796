package rayservice

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// snapshot is everything that a plan is made from. What does not exist is nil.
type snapshot struct {
	now      time.Time
	service  *rayv1.RayService
	build    desired.ServiceBuilder
	faults   validate.Findings
	strategy rayv1.RayServiceUpgradeType
	// wanted and serveConfig are what the spec asks for. Both are empty while it has faults.
	wanted      *blueprint
	serveConfig string
	// suffix ends the name of a new cluster.
	suffix string

	// clusters are all that the service owns. active and pending are those that its status names.
	clusters        []*rayv1.RayCluster
	active, pending *member
	// services are those that the service owns, and endpoints the ready pods behind each serve Service.
	services       []*corev1.Service
	endpoints      map[string]int32
	gateway, route *unstructured.Unstructured
	// noGatewayAPI is why there can be neither.
	noGatewayAPI error
}

// member is the active or the pending cluster.
type member struct {
	*rayv1.RayCluster
	head *corev1.Pod
	// readyPods are those that a serve Service would send requests to.
	readyPods int

	blueprint *blueprint
	// changes are the fields in which the spec asks for another cluster.
	changes []string
	// target tells that the spec's Serve config and in-place edits are meant for this cluster.
	target bool
	// config is what it is to run, and ordered the same at its present capacity.
	config, ordered string
	// fallback is the last config that it accepted, at that capacity.
	fallback string
	report   raypoll.ServeReport
}

type cause struct{ reason, message string }

func newSnapshot(service *rayv1.RayService, cfg *config.Config, now time.Time) *snapshot {
	s := &snapshot{
		now: now, service: service, build: desired.ServiceBuilder{Service: service, Config: cfg},
		faults: validate.Service(service, cfg), strategy: rayspec.ServiceUpgrade(&service.Spec, cfg),
	}
	if s.valid() {
		s.wanted = blueprintOf(s.build.Cluster(""), service.Generation)
		for _, key := range stampKeys {
			delete(s.wanted.Annotations, key)
		}
		s.serveConfig, _ = rayspec.ServeConfig(&service.Spec)
	}
	return s
}

func (s *snapshot) valid() bool { return len(s.faults) == 0 }

func (s *snapshot) incremental() bool { return s.strategy == rayv1.ServiceUpgradeIncremental }

func (s *snapshot) members() (members []*member) {
	for _, m := range []*member{s.active, s.pending} {
		if m != nil {
			members = append(members, m)
		}
	}
	return members
}

// stored is a condition as the last status write left it, or an empty one.
func (s *snapshot) stored(kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(s.service.Status.Conditions, kind), metav1.Condition{})
}

func (s *snapshot) holds(kind string) bool { return s.stored(kind).Status == metav1.ConditionTrue }

// assignConfigs decides what each cluster is to run. It rests on stored objects alone, so that a restart
// changes nothing: a cluster that the spec has left behind keeps the config in its own annotation.
func (s *snapshot) assignConfigs() {
	status := &s.service.Status
	for _, m := range s.members() {
		m.blueprint = storedBlueprint(m.RayCluster)
		if s.valid() {
			if m.blueprint == nil {
				m.blueprint = s.adopt(m)
			}
			m.changes = m.blueprint.changes(s.wanted)
		}
		capacity := status.PendingServiceStatus.TargetCapacity
		m.target = s.valid() && len(m.changes) == 0
		if m == s.active {
			capacity = status.ActiveServiceStatus.TargetCapacity
			if status.PendingServiceStatus.RayClusterName == "" {
				m.target = m.target || s.valid() && s.strategy == rayv1.ServiceUpgradeNone
			} else {
				m.target = m.target && s.holds(rayv1.ConditionRollbackInProgress)
			}
		}
		accepted := packed.Unpack(m.Annotations[rayv1.AnnotationServeConfig])
		if m.config = accepted; m.target {
			m.config = cmp.Or(s.serveConfig, accepted)
		}
		m.ordered, m.fallback = rayspec.WithCapacity(m.config, capacity), rayspec.WithCapacity(accepted, capacity)
	}
}

// adopt gives a blueprint to a cluster that another operator made. It counts as current, unless it is
// known not to be: a difference from the spec may be a webhook's, and proves no edit.
func (s *snapshot) adopt(m *member) *blueprint {
	status := &s.service.Status
	leftBehind := m == s.active && status.PendingServiceStatus.RayClusterName != "" || s.holds(rayv1.ConditionRollbackInProgress)
	if leftBehind || s.service.Generation > status.ObservedGeneration || s.strategy == rayv1.ServiceUpgradeNone {
		live := m.Spec.DeepCopy()
		return (&blueprint{Generation: -1, Spec: *live}).withInPlaceFieldsOf(s.wanted)
	}
	return s.wanted
}

// readyHead reports whether Serve can be asked, and given a config.
func (m *member) readyHead() bool {
	return m.head != nil && m.head.DeletionTimestamp == nil && podReady(m.head)
}

func podReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

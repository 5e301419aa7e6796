package rayservice

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// snapshot is everything that a plan is made from. What does not exist is nil. Nothing writes to a snapshot or its
// members once observe has returned: several plans are made from it, and it shares objects with the cache.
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

	// clusters are all that the service owns.
	clusters []*rayv1.RayCluster
	// active and pending are the clusters that the stored status names.
	active  *member
	pending *member
	// dashboards lead to the heads that can be given an order, by the name of their cluster.
	dashboards map[string]ray.Dashboard

	// services are the Services that the service owns.
	services []*corev1.Service
	// endpoints counts the ready pods behind each serve Service, by the name of the service or cluster that it is for.
	endpoints map[string]int32
	gateway   *unstructured.Unstructured
	route     *unstructured.Unstructured
	// noGatewayAPI is why there can be no Gateway or route.
	noGatewayAPI error
}

// member is the active or the pending cluster.
type member struct {
	*rayv1.RayCluster
	head *corev1.Pod
	// node is the head's. It is read only for a service with failover.
	node nodes.State
	// proxyURL leads to the head's Serve proxy.
	proxyURL string
	// readyPods counts the pods that a serve Service would send requests to.
	readyPods int
	// hasWorkerWithoutDrain means that a worker would end without handing its replicas over.
	hasWorkerWithoutDrain bool

	blueprint *blueprint
	// changes are the fields in which the spec asks for another cluster.
	changes []string
	// followsSpec means that the spec's Serve config and in-place edits are meant for this cluster.
	followsSpec bool

	// config is the Serve config that the cluster is to run.
	config string
	// ordered is that config at the cluster's present capacity.
	ordered string
	// fallback is the last config that the cluster accepted, at the same capacity.
	fallback string
	report   raypoll.ServeReport
}

func newSnapshot(service *rayv1.RayService, cfg *config.Config, now time.Time) *snapshot {
	s := &snapshot{
		now:        now,
		service:    service,
		build:      desired.ServiceBuilder{Service: service, Config: cfg},
		faults:     validate.Service(service, cfg),
		strategy:   rayspec.ServiceUpgrade(&service.Spec, cfg),
		dashboards: map[string]ray.Dashboard{},
		endpoints:  map[string]int32{},
	}
	if s.valid() {
		s.wanted = newBlueprint(s.build.Cluster(""), service.Generation)
		s.serveConfig, _ = rayspec.ServeConfig(&service.Spec) // an error would be among the faults
		if rayspec.CodeTakesNewCluster(service) {
			s.wanted.Code = codeDigest(s.serveConfig)
		}
	}
	return s
}

func newMember(cluster *rayv1.RayCluster, pods []corev1.Pod) *member {
	m := &member{RayCluster: cluster}
	for i := range pods {
		pod := &pods[i]
		if podstate.Terminating(pod) || !metav1.IsControlledBy(pod, cluster) {
			continue
		}

		// Of several heads, the one that the cluster's status names is preferred.
		preferred := m.head == nil || pod.Name == cluster.Status.Head.PodName
		if podstate.IsHead(pod) && preferred {
			m.head = pod
		}
		if pod.Labels[rayv1.LabelServe] == "true" && podstate.Ready(pod) {
			m.readyPods++
		}
		if !podstate.IsHead(pod) && pod.Annotations[rayv1.AnnotationServeDrain] == "" {
			m.hasWorkerWithoutDrain = true
		}
	}
	return m
}

func (s *snapshot) valid() bool { return len(s.faults) == 0 }

func (s *snapshot) incremental() bool { return s.strategy == rayv1.ServiceUpgradeIncremental }

func (s *snapshot) upgradesDisabled() bool { return s.strategy == rayv1.ServiceUpgradeNone }

// undecodable reports whether the stored spec could not be read, so that nothing may be concluded from it.
func (s *snapshot) undecodable() bool { return s.service.DecodeError != "" }

// timestamp is the present as status stores it.
func (s *snapshot) timestamp() metav1.Time { return metav1.NewTime(s.now).Rfc3339Copy() }

func (s *snapshot) members() []*member {
	var members []*member
	if s.active != nil {
		members = append(members, s.active)
	}
	if s.pending != nil {
		members = append(members, s.pending)
	}
	return members
}

// memberIn is the member that a part of the status names, or nil.
func (s *snapshot) memberIn(status *rayv1.ServeClusterStatus) *member {
	for _, m := range s.members() {
		if m.Name == status.RayClusterName {
			return m
		}
	}
	return nil
}

// storedCondition is a condition as the last status write left it, or an empty one.
func (s *snapshot) storedCondition(kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(s.service.Status.Conditions, kind), metav1.Condition{})
}

// storedTrue reports whether the last status write left a condition true.
func (s *snapshot) storedTrue(kind string) bool {
	return s.storedCondition(kind).Status == metav1.ConditionTrue
}

// headReady reports whether Serve can be asked, and given a config.
func (m *member) headReady() bool { return m.head != nil && podstate.Ready(m.head) }

// outdated reports whether the spec asks for a cluster of another shape.
func (m *member) outdated() bool { return len(m.changes) > 0 }

func (m *member) servePort() int32 { return desired.ServePort(m.RayCluster, rayspec.Head(&m.Spec)) }

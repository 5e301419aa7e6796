package raycluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// summary is a status in the making.
type summary struct {
	*snapshot
	status   *rayv1.RayClusterStatus
	failures map[string]*rayv1.PodFailure
}

// summarize works out a cluster's status. It is pure.
func summarize(s *snapshot, failures map[string]*rayv1.PodFailure) *rayv1.RayClusterStatus {
	m := &summary{snapshot: s, status: s.cluster.Status.DeepCopy(), failures: failures}
	m.status.ObservedGeneration = s.cluster.Generation
	m.setSpecConditions()
	if s.cluster.DecodeError != "" {
		m.setReady(metav1.ConditionFalse, *s.specFault())
		return m.status
	}
	m.locateHead()
	m.setSecurity()
	m.setDrift()
	m.totalResources()
	idle := m.judgeIdleness()
	m.status.Activity = idle.status
	m.flag(rayv1.ConditionIdleShutdown, idle.notice)
	shortfall := leading(m.headShortfall(), m.countWorkers())
	m.setLifecycle(shortfall == nil)
	m.setPodConditions()
	m.setReadiness(shortfall)
	return m.status
}

func (m *summary) locateHead() {
	head := rayv1.HeadInfo{LastFailure: m.failures[rayv1.HeadGroupName]}
	if m.suspension() == active {
		head.Created = m.submittingHeadCreated()
		head.Lost = m.headRestartDisabled() && (m.head() == nil || dead(m.head(), rayspec.Head(&m.cluster.Spec)))
	}
	if pod := m.head(); pod != nil {
		head.PodName, head.PodIP = pod.Name, pod.Status.PodIP
	}
	m.status.Endpoints = nil
	if service := m.headService; service != nil {
		head.ServiceName, head.ServiceIP = service.Name, service.Spec.ClusterIP
		if service.Spec.ClusterIP == corev1.ClusterIPNone {
			head.ServiceIP = head.PodIP
		}
		m.status.Endpoints = map[string]string{}
		for _, port := range service.Spec.Ports {
			target := cmp.Or(intstr.FromInt32(port.NodePort), port.TargetPort)
			m.status.Endpoints[cmp.Or(port.Name, strconv.Itoa(int(port.Port)))] = target.String()
		}
	}
	m.status.Head, m.status.DashboardURL = head, cmp.Or(m.dashboardURL, m.status.DashboardURL)
}

func (m *summary) totalResources() {
	total := corev1.ResourceList{}
	for _, group := range rayspec.Groups(&m.cluster.Spec) {
		group.AddRequests(total)
	}
	m.status.DesiredCPU, m.status.DesiredMemory = total[corev1.ResourceCPU], total[corev1.ResourceMemory]
	m.status.DesiredGPU, m.status.DesiredTPU = rayspec.GPUs(total), total[rayspec.ResourceTPU]
}

// countWorkers fills in the counts, and returns the leading cause of a shortfall in any group.
func (m *summary) countWorkers() (shortfall *cause) {
	status := m.status
	status.WorkerGroups = nil
	status.DesiredWorkerReplicas, status.MinWorkerReplicas, status.MaxWorkerReplicas = 0, 0, 0
	status.AvailableWorkerReplicas, status.ReadyWorkerReplicas = 0, 0
	for _, group := range rayspec.Workers(&m.cluster.Spec) {
		pods := staying(m.workers[group.Name])
		counts := rayv1.WorkerGroupStatus{
			GroupName:       group.Name,
			DesiredReplicas: saturate(group.WantedPods()),
			Replicas:        saturate(len(pods)),
			ReadyReplicas:   count(pods, ready),
			UpdatedReplicas: saturate(len(pods)) - count(pods, m.outdated),
			LastFailure:     m.failures[group.Name],
		}
		if counts.ReadyReplicas < counts.DesiredReplicas && m.suspension() == active {
			why := m.groupCause(group, pods, createWorkersTask(group.Name))
			counts.Reason, counts.Message = why.reason, why.message
			why.message = fmt.Sprintf("group %s has %d of %d pods ready: %s", group.Name, counts.ReadyReplicas, counts.DesiredReplicas, why.message)
			shortfall = leading(shortfall, &why)
		}
		status.WorkerGroups = append(status.WorkerGroups, counts)
		if !group.Suspended() {
			least, most := group.Bounds()
			add(&status.DesiredWorkerReplicas, group.WantedPods())
			add(&status.MinWorkerReplicas, least*group.Hosts())
			add(&status.MaxWorkerReplicas, most*group.Hosts())
			status.AvailableWorkerReplicas += count(pods, running)
			status.ReadyWorkerReplicas += counts.ReadyReplicas
		}
	}
	return shortfall
}

func add(total *int32, more int) { *total = saturate(int(*total) + more) }

func saturate(n int) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// headShortfall says why there is not exactly one ready head, or is nil.
func (m *summary) headShortfall() *cause {
	group, heads := rayspec.Head(&m.cluster.Spec), staying(m.heads)
	switch {
	case len(heads) > 1:
		return &cause{"MultipleHeadPods", describePods(heads) + " are all heads: delete all but one", rankRefused}
	case len(heads) == 1 && ready(heads[0]):
		return nil
	case len(heads) == 0 && m.headRestartDisabled():
		return &cause{"HeadPodLost", "the head is gone, and the annotation " + rayv1.AnnotationDisableHeadRestart + " forbids a new one", rankRefused}
	case len(heads) == 0 && m.strayHead != nil:
		return &cause{"ForeignHeadPod", "pod " + m.strayHead.Name + " has this cluster's head labels but is not its own: the head starts once that pod is gone", rankRefused}
	case len(heads) == 0 && len(m.heads) > 0 && m.failures[group.Name] == nil:
		return &cause{"HeadPodTerminating", "a new head starts once pod " + m.heads[0].Name + " has terminated: if its node is lost, force its deletion", rankPending}
	}
	why := m.groupCause(group, heads, createHeadTask)
	why.message = "the head is not ready: " + why.message
	return &why
}

// groupCause is the leading cause of a group's lack of ready pods.
func (m *summary) groupCause(group rayspec.Group, pods []*corev1.Pod, create task) cause {
	var causes []*cause
	if refusal, refused := m.refusals[create]; refused {
		causes = append(causes, &refusal.cause)
	}
	if len(pods) < group.WantedPods() {
		causes = append(causes, m.specFault(), m.obstacle, &cause{"Starting", "pods are being created", rankWaitingForHead})
	}
	for _, pod := range slices.DeleteFunc(slices.Clone(pods), ready) {
		causes = append(causes, new(diagnose(pod)))
	}
	if failure := m.failures[group.Name]; failure != nil {
		causes = append(causes, &cause{failure.Reason, fmt.Sprintf("%s (replaced; failure %d in a row)", failure.Message, failure.Count), rankReplaced})
	}
	return *leading(causes...)
}

package raycluster

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statusfit"
)

// summary is a status in the making.
type summary struct {
	state
	status   *rayv1.RayClusterStatus
	failures map[string]*rayv1.PodFailure
	// workersMissing is the leading cause of a lack of ready pods in any worker group, once they have been counted.
	workersMissing *cause.Cause
}

// summarize works out a cluster's status. It is pure.
func summarize(s state, failures map[string]*rayv1.PodFailure) *rayv1.RayClusterStatus {
	m := &summary{state: s, status: s.cluster.Status.DeepCopy(), failures: failures}
	m.status.ObservedGeneration = s.cluster.Generation
	m.setSpecConditions()
	if s.cluster.DecodeError != "" {
		m.setReady(metav1.ConditionFalse, s.specFault())
		m.setHealth()
		return m.status
	}

	m.setHead()
	m.setDisruptions(m.status)
	m.setAddresses()
	m.setSecurity()
	m.setDrift()
	m.setResources()
	m.setIdleness()
	m.setWorkerCounts()

	podsMissing := cause.Leading(m.whyHeadIsMissing(), m.workersMissing)
	m.setLifecycle(podsMissing)
	m.setPodConditions()
	m.setReadiness(podsMissing)
	m.setHealth()

	m.status = m.status.DeepCopy() // it shares its failures with the plan
	statusfit.CutMessages(m.status, &s.cluster.Spec)
	return m.status
}

func (m *summary) setHead() {
	pod := m.head()
	m.status.Head = rayv1.HeadInfo{LastFailure: m.failures[rayv1.HeadGroupName]}
	if pod != nil {
		m.status.Head.PodName = pod.Name
		m.status.Head.PodIP = pod.Status.PodIP
		m.status.Head.RayVersion = m.reportedVersion
	}
	if m.suspension() == active {
		gone := pod == nil || dead(pod, rayspec.Head(&m.cluster.Spec))
		m.status.Head.Created = m.submittingHeadCreated()
		m.status.Head.Lost = gone && m.headRestartDisabled()
	}
}

func (m *summary) setAddresses() {
	if m.manageable() {
		m.status.DashboardURL = m.dashboardURL()
	}
	m.status.Endpoints = nil
	service := m.headService
	if service == nil {
		return
	}

	m.status.Head.ServiceName = service.Name
	m.status.Head.ServiceIP = service.Spec.ClusterIP
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		m.status.Head.ServiceIP = m.status.Head.PodIP
	}
	m.status.Endpoints = map[string]string{}
	for _, port := range service.Spec.Ports {
		name := cmp.Or(port.Name, strconv.Itoa(int(port.Port)))
		target := cmp.Or(intstr.FromInt32(port.NodePort), port.TargetPort)
		m.status.Endpoints[name] = target.String()
	}
}

func (m *summary) setResources() {
	total := corev1.ResourceList{}
	for _, group := range rayspec.Groups(&m.cluster.Spec) {
		group.AddRequests(total)
	}
	m.status.DesiredCPU = total[corev1.ResourceCPU]
	m.status.DesiredMemory = total[corev1.ResourceMemory]
	m.status.DesiredGPU = rayspec.GPUs(total)
	m.status.DesiredTPU = total[rayspec.ResourceTPU]
}

func (m *summary) setIdleness() {
	decision := m.judgeIdleness()
	m.status.Activity = decision.Activity
	m.flag(rayv1.ConditionIdleShutdown, decision.Notice)
}

func (m *summary) setWorkerCounts() {
	var desired, least, most int32
	var available, ready int32
	m.status.WorkerGroups = nil
	for _, group := range rayspec.Workers(&m.cluster.Spec) {
		pods := podstate.Staying(m.workers[group.Name])
		m.addGroupStatus(group, pods)
		if group.Suspended() {
			continue
		}
		minReplicas, maxReplicas := group.Bounds()
		desired = saturate(int(desired) + group.WantedPods())
		least = saturate(int(least) + minReplicas*group.Hosts())
		most = saturate(int(most) + maxReplicas*group.Hosts())
		available += count(pods, podstate.Running)
		ready += count(pods, podstate.Ready)
	}
	m.status.DesiredWorkerReplicas = desired
	m.status.MinWorkerReplicas = least
	m.status.MaxWorkerReplicas = most
	m.status.AvailableWorkerReplicas = available
	m.status.ReadyWorkerReplicas = ready
}

func (m *summary) addGroupStatus(group rayspec.Group, pods []*corev1.Pod) {
	status := rayv1.WorkerGroupStatus{
		GroupName:       group.Name,
		DesiredReplicas: saturate(group.WantedPods()),
		Replicas:        saturate(len(pods)),
		ReadyReplicas:   count(pods, podstate.Ready),
		UpdatedReplicas: saturate(len(pods)) - count(pods, m.outdated),
		LastFailure:     m.failures[group.Name],
	}
	expected := saturate(m.builder.ExpectedPods(group))
	if status.ReadyReplicas < expected && m.suspension() == active {
		why := m.groupCause(group, pods, createWorkersTask(group.Name))
		status.Reason = why.Reason
		status.Message = why.Message

		why.Message = fmt.Sprintf("group %s has %d of %d pods ready: %s",
			group.Name, status.ReadyReplicas, expected, why.Message)
		m.workersMissing = cause.Leading(m.workersMissing, &why)
	}
	m.status.WorkerGroups = append(m.status.WorkerGroups, status)
}

func saturate(n int) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// whyHeadIsMissing says why there is not exactly one ready head, or is nil.
func (m *summary) whyHeadIsMissing() *cause.Cause {
	heads := podstate.Staying(m.headPods)
	if len(heads) > 1 {
		const format = "%s are all heads, and have yet to say which one the workers have joined: if that lasts, delete all but one"
		return cause.Newf(reasons.MultipleHeadPods, format, describePods(heads)).Ranked(cause.NeedsUser)
	}
	if len(heads) == 1 && podstate.Ready(heads[0]) {
		return nil
	}
	if why := m.awaitedShutdown(); why != nil {
		return why
	}
	if why := m.whyNoNewHead(); len(heads) == 0 && why != nil {
		return why
	}
	why := m.groupCause(rayspec.Head(&m.cluster.Spec), heads, createHeadTask)
	why.Message = "the head is not ready: " + why.Message
	return &why
}

// whyNoNewHead is what keeps a cluster with no head from getting one, or nil.
func (m *summary) whyNoNewHead() *cause.Cause {
	switch {
	case m.headRestartDisabled():
		const format = "the head is gone, and the annotation %s forbids a new one"
		return cause.Newf(reasons.HeadPodLost, format, rayv1.AnnotationDisableHeadRestart).Ranked(cause.NeedsUser)
	case m.strayHead != nil:
		const format = "pod %s has this cluster's head labels but is not its own: the head starts once that pod is gone"
		return cause.Newf(reasons.ForeignHeadPod, format, m.strayHead.Name).Ranked(cause.NeedsUser)
	case len(m.headPods) > 0 && m.failures[rayv1.HeadGroupName] == nil:
		const format = "a new head starts once pod %s has terminated"
		return cause.Newf(reasons.HeadPodTerminating, format, m.headPods[0].Name).Ranked(cause.Pending)
	}
	return nil
}

// groupCause is the leading cause of a group's lack of ready pods.
func (m *summary) groupCause(group rayspec.Group, pods []*corev1.Pod, create task) cause.Cause {
	var causes []*cause.Cause
	if refusal, refused := m.refusals[create]; refused {
		causes = append(causes, &refusal.Cause)
	}
	if len(pods) < m.builder.ExpectedPods(group) {
		causes = append(causes, m.specFault(), m.blocker, cause.New(reasons.Starting, "pods are being created"))
	}
	for _, pod := range those(pods, notReady) {
		causes = append(causes, m.diagnose(pod))
	}
	if failure := m.failures[group.Name]; failure != nil {
		replaced := cause.Newf(failure.Reason, "%s (replaced; failure %d in a row)", failure.Message, failure.Count)
		causes = append(causes, replaced.Ranked(cause.Replaced))
	}
	return *cause.Leading(causes...)
}

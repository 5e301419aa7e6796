package raycluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// maxConditionLength leaves room for the faults of many groups, within the API's limit of 32 KiB.
const maxConditionLength = 16 << 10

func (m *summary) set(kind string, status metav1.ConditionStatus, why *cause.Cause) {
	meta.SetStatusCondition(&m.status.Conditions, metav1.Condition{
		Type:               kind,
		Status:             status,
		Reason:             why.Reason,
		Message:            clip.Text(why.Message, maxConditionLength),
		ObservedGeneration: m.cluster.Generation,
		LastTransitionTime: metav1.NewTime(m.now),
	})
}

// flag keeps a condition that is true while it has a cause, and otherwise absent.
func (m *summary) flag(kind string, why *cause.Cause) {
	if why == nil {
		health.Remove(&m.status.Conditions, kind)
		return
	}
	m.set(kind, metav1.ConditionTrue, why)
}

func fromFindings(reason string, findings validate.Findings) *cause.Cause {
	if len(findings) == 0 {
		return nil
	}
	return cause.New(reason, findings.String()).Ranked(cause.NeedsUser)
}

// specFault is what in the spec keeps pods from being created, or nil.
func (s *snapshot) specFault() *cause.Cause {
	if len(s.faults) > 0 && strings.HasPrefix(s.faults[0].Field, "metadata.name") {
		return fromFindings(reasons.InvalidRayClusterMetadata, s.faults)
	}
	return fromFindings(reasons.InvalidRayClusterSpec, s.faults)
}

func (m *summary) setSpecConditions() {
	m.flag(rayv1.ConditionSpecInvalid, m.specFault())
	warnings := slices.Concat(m.warnings, m.namesakeWarnings())
	m.flag(rayv1.ConditionSpecWarning, fromFindings(reasons.QuestionableSpec, warnings))
}

func (m *summary) setSecurity() {
	m.status.TLS = m.tlsStatus()
	m.flag(rayv1.ConditionCertificateExpiring, m.certificateExpiring())
	if m.manageable() {
		m.flag(rayv1.ConditionRestartRequired, m.restartRequired())
		m.flag(rayv1.ConditionDashboardUnprotected, m.dashboardUnprotected())
		m.flag(rayv1.ConditionTrafficBlocked, m.blockedTraffic)
	}
}

// setDrift leaves the condition as it is while an invalid spec keeps some children from being looked at.
func (m *summary) setDrift() {
	findings := slices.Sorted(slices.Values(m.drift))
	if pods := those(podstate.Staying(m.pods), m.leftOver); len(pods) > 0 {
		const fate = ": that is left running until a group is next added or removed"
		findings = append(findings, "no group in the spec has "+describePods(pods)+fate)
	}
	if len(findings) > 0 {
		m.flag(rayv1.ConditionDrifted, cause.New(reasons.AdoptedAsFound, strings.Join(findings, "; ")))
	} else if m.valid() {
		m.flag(rayv1.ConditionDrifted, nil)
	}
}

// setLifecycle sets the state and the conditions that follow it. Kueue takes the state ready to mean
// that quota is held, so only a finished suspension ends it.
func (m *summary) setLifecycle(podsMissing *cause.Cause) {
	m.setSuspension(rayv1.ConditionSuspending, suspending)
	m.setSuspension(rayv1.ConditionSuspended, suspended)

	allReady := podsMissing == nil && m.suspension() == active
	switch {
	case m.suspension() == suspended:
		m.setState(rayv1.ClusterSuspended)
		m.set(rayv1.ConditionProvisioned, metav1.ConditionFalse,
			cause.New(reasons.RayClusterPodsProvisioning, "The cluster is suspended"))
	case allReady || m.conditionTrue(rayv1.ConditionProvisioned):
		m.setState(rayv1.ClusterReady)
		m.set(rayv1.ConditionProvisioned, metav1.ConditionTrue,
			cause.New(reasons.AllPodRunningAndReadyFirstTime, "All Ray pods have been ready"))
	default:
		if m.status.State == rayv1.ClusterSuspended {
			m.status.State = ""
		}
		m.set(rayv1.ConditionProvisioned, metav1.ConditionFalse,
			cause.New(reasons.RayClusterPodsProvisioning, "Not all Ray pods have been ready yet"))
	}
}

// setSuspension keeps a condition that is true in one stage. Its reason is its type, as under KubeRay.
func (m *summary) setSuspension(kind string, stage suspension) {
	status := metav1.ConditionFalse
	if m.suspension() == stage {
		status = metav1.ConditionTrue
	}
	m.set(kind, status, cause.New(kind, ""))
}

func (m *summary) setState(next rayv1.ClusterState) {
	if m.status.State == next {
		return
	}
	if m.status.StateTransitionTimes == nil {
		m.status.StateTransitionTimes = map[rayv1.ClusterState]metav1.Time{}
	}
	m.status.StateTransitionTimes[next] = metav1.NewTime(m.now)
	m.status.State = next
}

func (m *summary) setPodConditions() {
	status, why := m.headReadiness(m.head())
	m.set(rayv1.ConditionHeadPodReady, status, why)
	m.flag(rayv1.ConditionReplicaFailure, m.replicaFailure())
	m.flag(rayv1.ConditionPodsOutdated, m.outdatedPods())
}

// replicaFailure is the first refusal to create or delete a pod, or nil.
func (s *snapshot) replicaFailure() *cause.Cause {
	for _, t := range slices.SortedFunc(maps.Keys(s.refusals), compareTasks) {
		if reason := t.replicaFailure(); reason != "" {
			return cause.New(reason, s.refusals[t].Cause.Message)
		}
	}
	return nil
}

// headReadiness mirrors the head pod's Ready condition, with the failing container in place of ContainersNotReady.
func (s *snapshot) headReadiness(head *corev1.Pod) (metav1.ConditionStatus, *cause.Cause) {
	if head == nil {
		return metav1.ConditionFalse, cause.New(reasons.HeadPodNotFound, "There is no head pod")
	}
	condition := podstate.Condition(head, corev1.PodReady)
	if condition.Status == corev1.ConditionTrue {
		return metav1.ConditionTrue, cause.New(reasons.HeadPodRunningAndReady, "")
	}

	if s.onLostNode(head) {
		return metav1.ConditionFalse, podstate.NodeLost(head)
	}

	reason := condition.Reason
	message := condition.Message
	if container := stoppedContainer(head); reason == "ContainersNotReady" && container != nil {
		reason = container.Reason
		message += "; " + container.Message
	}
	message = cmp.Or(strings.Trim(message, "; "), podstate.Diagnose(head).Message)
	return metav1.ConditionFalse, cause.New(podstate.AsReason(reason, reasons.Unknown), message)
}

// stoppedContainer gives the kubelet's words for the worst container that is not running, or nil.
func stoppedContainer(pod *corev1.Pod) *cause.Cause {
	for _, status := range podstate.WorstFirst(pod) {
		state := status.State
		if state.Waiting != nil {
			return cause.New(state.Waiting.Reason, state.Waiting.Message)
		}
		if state.Terminated != nil {
			return cause.Newf(state.Terminated.Reason, "exit code %d", state.Terminated.ExitCode)
		}
	}
	return nil
}

// setReadiness sets Ready. A cluster whose pods all work stays Ready through a bad edit, and its
// reason, which `kubectl get` shows, points to what is wrong.
func (m *summary) setReadiness(podsMissing *cause.Cause) {
	if why := cmp.Or(m.whySuspended(), m.expiredCertificate(), m.behind(podsMissing)); why != nil {
		m.setReady(metav1.ConditionFalse, why)
		return
	}
	why := cause.Leading(m.specFault(), m.blocker, m.problem, m.trialRefusal(), m.restampRefusal(), m.brokenCredentials)
	if why != nil {
		m.setReady(metav1.ConditionTrue, cause.New(why.Reason, "all pods are ready, but "+why.Message))
		return
	}
	m.setReady(metav1.ConditionTrue, cause.New(reasons.AllPodsReady, ""))
}

// restampRefusal is why adopted pods cannot be stamped, if admission would change them.
func (s *snapshot) restampRefusal() *cause.Cause {
	why := s.refusals[restampTask].Cause
	if why.Reason != reasons.ChangedByAdmission {
		return nil
	}
	return &why
}

func (s *snapshot) whySuspended() *cause.Cause {
	switch {
	case s.suspension() == active:
		return nil
	case s.suspension() == suspending:
		return cause.New(reasons.Suspending, "the cluster is waiting for its pods to terminate")
	case s.conditionTrue(rayv1.ConditionIdleShutdown):
		return cause.New(reasons.Suspended, "spec.idlePolicy has set spec.suspend: set it to false to resume")
	}
	return cause.New(reasons.Suspended, "spec.suspend is true")
}

// behind finds the leading cause behind missing pods. It is nil if none are missing.
func (s state) behind(podsMissing *cause.Cause) *cause.Cause {
	if podsMissing == nil {
		return nil
	}
	if podsMissing.Rank <= cause.Starting {
		// Pods that only seem slow may be waiting for the child that has a problem.
		return cause.Leading(s.specFault(), s.blocker, s.problem, podsMissing)
	}
	return cause.Leading(s.specFault(), s.blocker, podsMissing)
}

func (m *summary) setReady(status metav1.ConditionStatus, why *cause.Cause) {
	m.set(rayv1.ConditionReady, status, why)
	m.status.Reason = clip.Text(why.Message, cause.MaxLength)
}

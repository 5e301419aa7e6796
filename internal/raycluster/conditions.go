package raycluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/validate"
)

// maxConditionLength leaves room for the faults of many groups, within the API's limit of 32 KiB.
const maxConditionLength = 16 << 10

func (m *summary) set(kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&m.status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: clip.Text(message, maxConditionLength),
		ObservedGeneration: m.cluster.Generation, LastTransitionTime: metav1.NewTime(m.now),
	})
}

// flag keeps a condition that is either true or absent.
func (m *summary) flag(kind string, why *cause) {
	if why == nil {
		meta.RemoveStatusCondition(&m.status.Conditions, kind)
	} else {
		m.set(kind, metav1.ConditionTrue, why.reason, why.message)
	}
}

func conditionStatus(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

func fromFindings(reason string, findings validate.Findings) *cause {
	if len(findings) == 0 {
		return nil
	}
	return &cause{reason, findings.String(), rankRefused}
}

// specFault is what in the spec keeps pods from being created, or nil.
func (s *snapshot) specFault() *cause {
	if len(s.verdict.Faults) > 0 && strings.HasPrefix(s.verdict.Faults[0].Field, "metadata.name") {
		return fromFindings("InvalidRayClusterMetadata", s.verdict.Faults)
	}
	return fromFindings("InvalidRayClusterSpec", s.verdict.Faults)
}

func (m *summary) setSpecConditions() {
	m.flag(rayv1.ConditionSpecInvalid, m.specFault())
	m.flag(rayv1.ConditionSpecWarning, fromFindings("QuestionableSpec", m.verdict.Warnings))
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

func (m *summary) setDrift() {
	findings := slices.Sorted(slices.Values(m.drift))
	if pods := slices.DeleteFunc(staying(m.pods), func(pod *corev1.Pod) bool { return !m.leftOver(pod) }); len(pods) > 0 {
		findings = append(findings, "no group in the spec has "+describePods(pods)+": that is left running until a group is next added or removed")
	}
	if len(findings) > 0 {
		m.flag(rayv1.ConditionDrifted, &cause{reason: "AdoptedAsFound", message: strings.Join(findings, "; ")})
	} else if m.valid() {
		m.flag(rayv1.ConditionDrifted, nil)
	}
}

// setLifecycle sets the state and the conditions that follow it. Kueue takes the state ready to mean
// that quota is held, so only a finished suspension ends it.
func (m *summary) setLifecycle(allReady bool) {
	suspension, state := m.suspension(), m.status.State
	m.set(rayv1.ConditionSuspending, conditionStatus(suspension == suspending), rayv1.ConditionSuspending, "")
	m.set(rayv1.ConditionSuspended, conditionStatus(suspension == suspended), rayv1.ConditionSuspended, "")
	switch {
	case suspension == suspended:
		state = rayv1.ClusterSuspended
		m.set(rayv1.ConditionProvisioned, metav1.ConditionFalse, "RayClusterPodsProvisioning", "The cluster is suspended")
	case allReady && suspension == active || m.conditionTrue(rayv1.ConditionProvisioned):
		state = rayv1.ClusterReady
		m.set(rayv1.ConditionProvisioned, metav1.ConditionTrue, "AllPodRunningAndReadyFirstTime", "All Ray pods have been ready")
	default:
		if state == rayv1.ClusterSuspended {
			state = ""
		}
		m.set(rayv1.ConditionProvisioned, metav1.ConditionFalse, "RayClusterPodsProvisioning", "Not all Ray pods have been ready yet")
	}
	if state != m.status.State && state != "" {
		if m.status.StateTransitionTimes == nil {
			m.status.StateTransitionTimes = map[rayv1.ClusterState]metav1.Time{}
		}
		m.status.StateTransitionTimes[state] = metav1.NewTime(m.now)
	}
	m.status.State = state
}

func (m *summary) setPodConditions() {
	headReady, why := headReadiness(m.head())
	m.set(rayv1.ConditionHeadPodReady, headReady, why.reason, why.message)

	var replicaFailure *cause
	for _, t := range m.refusedTasks() {
		if reason := t.replicaFailure(); reason != "" && replicaFailure == nil {
			replicaFailure = &cause{reason: reason, message: m.refusals[t].message}
		}
	}
	m.flag(rayv1.ConditionReplicaFailure, replicaFailure)

	m.flag(rayv1.ConditionPodsOutdated, m.outdatedPods())
}

func (s *snapshot) refusedTasks() []task {
	return slices.SortedFunc(maps.Keys(s.refusals), func(a, b task) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject), cmp.Compare(a.verb, b.verb))
	})
}

// headReadiness mirrors the head pod's Ready condition, with the container at fault in place of ContainersNotReady.
func headReadiness(head *corev1.Pod) (metav1.ConditionStatus, cause) {
	if head == nil {
		return metav1.ConditionFalse, cause{reason: "HeadPodNotFound", message: "There is no head pod"}
	}
	condition := podCondition(head, corev1.PodReady)
	if condition.Status == corev1.ConditionTrue {
		return metav1.ConditionTrue, cause{reason: "HeadPodRunningAndReady"}
	}
	reason := condition.Reason
	if reason == "ContainersNotReady" {
		for i := range head.Status.ContainerStatuses {
			if state := head.Status.ContainerStatuses[i].State; state.Waiting != nil {
				reason = state.Waiting.Reason
				condition.Message += "; " + state.Waiting.Message
				break
			} else if state.Terminated != nil {
				reason = state.Terminated.Reason
				condition.Message += fmt.Sprintf("; exit code %d", state.Terminated.ExitCode)
				break
			}
		}
	}
	message := cmp.Or(strings.Trim(condition.Message, "; "), diagnose(head).message)
	return metav1.ConditionFalse, cause{reason: asReason(reason, "Unknown"), message: message}
}

// setReadiness sets Ready. A cluster whose pods all work stays Ready through a bad edit, and its
// reason, which `kubectl get` shows, points to the fault.
func (m *summary) setReadiness(shortfall *cause) {
	switch flaw := leading(m.specFault(), m.obstacle, m.trouble, m.trialRefusal(), m.brokenCredentials); {
	case m.suspension() == suspending:
		m.setReady(metav1.ConditionFalse, cause{reason: "Suspending", message: "waiting for the pods to terminate"})
	case m.suspension() == suspended && m.conditionTrue(rayv1.ConditionIdleShutdown):
		m.setReady(metav1.ConditionFalse, cause{reason: "Suspended", message: "spec.idlePolicy has set spec.suspend: set it to false to resume"})
	case m.suspension() == suspended:
		m.setReady(metav1.ConditionFalse, cause{reason: "Suspended", message: "spec.suspend is true"})
	case m.expiredCertificate() != nil:
		m.setReady(metav1.ConditionFalse, *m.expiredCertificate())
	case shortfall != nil && shortfall.rank <= rankStarting:
		// Pods that only seem slow may be waiting for what is amiss.
		m.setReady(metav1.ConditionFalse, *leading(m.specFault(), m.obstacle, m.trouble, shortfall))
	case shortfall != nil:
		m.setReady(metav1.ConditionFalse, *leading(m.specFault(), m.obstacle, shortfall))
	case flaw != nil:
		m.setReady(metav1.ConditionTrue, cause{reason: flaw.reason, message: "all pods are ready, but " + flaw.message})
	default:
		m.setReady(metav1.ConditionTrue, cause{reason: "AllPodsReady"})
	}
}

func (m *summary) setReady(status metav1.ConditionStatus, why cause) {
	m.set(rayv1.ConditionReady, status, why.reason, why.message)
	m.status.Reason = clip.Text(why.message, maxCauseLength)
}

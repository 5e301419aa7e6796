package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// podsExamined bounds the logs that are read for one group.
	podsExamined = 3
	// settling is how long a pod may wait for a name, or for a ready head, in an ordinary start.
	settling = 20 * time.Second
	dnsPort  = 53
)

// reportedConditions mean that something is wrong, even while every pod is ready.
var reportedConditions = []string{rayv1.ConditionSpecInvalid, rayv1.ConditionCertificateExpiring, rayv1.ConditionTrafficBlocked, rayv1.ConditionRestartRequired}

func (v *visit) cluster(ctx context.Context, cluster *rayv1.RayCluster) *Node {
	ready, before := condition(cluster.Status.Conditions, rayv1.ConditionReady), len(v.Findings)
	node := &Node{Kind: rayv1.KindRayCluster, Name: cluster.Name, State: cmp.Or(ready.Reason, "New"), Health: Waiting}
	if strings.HasPrefix(ready.Reason, "Suspend") {
		node.Health = Off
		return node
	}
	for _, kind := range reportedConditions {
		if c := condition(cluster.Status.Conditions, kind); c.Status == metav1.ConditionTrue {
			v.find(Finding{Cause: causeOf(c.Reason), Where: named(cluster), Problem: c.Message})
		}
	}
	var pods corev1.PodList
	v.list(ctx, "pods", &pods, client.MatchingLabels{rayv1.LabelCluster: cluster.Name})
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, cluster) })
	v.checkDNSPolicies(ctx, cluster, pods.Items)
	for _, group := range rayspec.Groups(&cluster.Spec) {
		node.Children = append(node.Children, v.group(ctx, cluster, group, pods.Items))
	}
	if len(v.Findings) == before && !transient(ready.Reason) && ready.Reason != "AllPodsReady" {
		v.find(Finding{Cause: causeOf(ready.Reason), Where: named(cluster), Problem: ready.Message})
	}
	if outdated := condition(cluster.Status.Conditions, rayv1.ConditionPodsOutdated); len(v.Findings) == before && outdated.Reason == "RollingUpdateHalted" {
		v.find(Finding{Cause: outdated.Reason, Where: named(cluster), Problem: outdated.Message})
	}
	if ready.Status == metav1.ConditionTrue {
		node.Health = Healthy
	} else if len(v.Findings) > before {
		node.Health = Broken
	}
	return node
}

func (v *visit) group(ctx context.Context, cluster *rayv1.RayCluster, group rayspec.Group, pods []corev1.Pod) *Node {
	node, where := &Node{Kind: "Group", Name: group.Name, Health: Healthy}, "group "+group.Name+" of "+named(cluster)
	ready, examined, before := 0, 0, len(v.Findings)
	for i := range pods {
		pod := &pods[i]
		if pod.Labels[rayv1.LabelGroup] != group.Name {
			continue
		}
		child := podNode(pod)
		if child.Health == Healthy {
			ready++
		} else if child.Health != Off && (examined < podsExamined || child.Health == Broken && len(v.Findings) == before) {
			examined++
			child = v.pod(ctx, pod, where, group.IsHead() || headUp(cluster))
		}
		node.Children = append(node.Children, child)
	}
	node.State = fmt.Sprintf("%d of %d ready", ready, group.WantedPods())
	if ready >= group.WantedPods() {
		return node
	}
	// What has no pod to show it, such as a refusal or a pod that was replaced, is in status alone.
	for _, status := range cluster.Status.WorkerGroups {
		if status.GroupName == group.Name && len(v.Findings) == before && !transient(status.Reason) && status.Reason != "InvalidRayClusterSpec" {
			v.find(Finding{Cause: causeOf(status.Reason), Where: where, Problem: status.Message})
		}
	}
	if node.Health = Waiting; len(v.Findings) > before {
		node.Health = Broken
	}
	return node
}

func headUp(cluster *rayv1.RayCluster) bool {
	head := condition(cluster.Status.Conditions, rayv1.ConditionHeadPodReady)
	return head.Status == metav1.ConditionTrue && time.Since(head.LastTransitionTime.Time) > settling
}

func podNode(pod *corev1.Pod) *Node {
	node := &Node{Kind: "Pod", Name: pod.Name, Health: Waiting}
	switch node.State = podstate.Diagnose(pod).Reason; {
	case pod.DeletionTimestamp != nil:
		node.State, node.Health = "Terminating", Off
	case node.State == "":
		node.State, node.Health = "Ready", Healthy
	case !transient(node.State):
		node.Health = Broken
	}
	return node
}

var (
	rayVersions  = regexp.MustCompile(`(?s)Version mismatch.*?Ray: (\S+)\s+Python: (\S+).*?Ray: (\S+)\s+Python: (\S+)`)
	awaitingName = regexp.MustCompile(`^Waiting for .*(DNS record|Name or service not known|name resolution)`)
)

// pod looks into one pod. due tells that it has nothing left to wait for.
func (v *visit) pod(ctx context.Context, pod *corev1.Pod, where string, due bool) *Node {
	node := podNode(pod)
	if node.Health == Healthy || node.Health == Off {
		return node
	}
	why := podstate.Diagnose(pod)
	reason, message := why.Reason, why.Message
	finding := Finding{Cause: causeOf(reason), Where: where, Problem: message}
	container, log := v.troubledLog(ctx, pod)
	lines := lastLines(log)
	switch versions := rayVersions.FindStringSubmatch(log); {
	case versions != nil && finding.Cause == "Crash":
		finding.Cause, finding.Problem = "VersionMismatch", fmt.Sprintf("The head runs Ray %s on Python %s, but pod %s has Ray %s on Python %s.",
			versions[1], versions[2], pod.Name, versions[3], versions[4])
	case node.Health == Broken:
		if finding.Cause == "Crash" || finding.Cause == "OOMKilled" {
			finding.Log = lines
		}
	case time.Since(pod.CreationTimestamp.Time) < settling:
		return node
	case due && len(lines) > 0 && awaitingName.MatchString(lines[len(lines)-1]):
		finding.Cause, finding.Problem, finding.Log = "MissingDNSRecord", "pod "+pod.Name+" waits for a name that cluster DNS does not answer", lines[len(lines)-1:]
	case due && container == desired.WaitContainerName:
		finding.Cause, finding.Problem, finding.Log = "HeadUnreachable", "the head is ready, but pod "+pod.Name+" cannot reach it", lines
	default:
		if finding.Cause, finding.Problem = v.nodeWarning(ctx, pod); finding.Cause == "" {
			return node
		}
	}
	node.State, node.Health = finding.Cause, Broken
	// A name that does not resolve is no news where DNS is known to be blocked.
	blocked := slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Cause == "DNSBlocked" })
	if !blocked || finding.Cause != "MissingDNSRecord" && finding.Cause != "HeadUnreachable" {
		v.find(finding)
	}
	return node
}

// troubledLog reads the log of the first container that has started and is not ready, from the run that failed if one did.
func (v *visit) troubledLog(ctx context.Context, pod *corev1.Pod) (container, log string) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		previous := status.State.Terminated == nil && status.LastTerminationState.Terminated != nil
		if status.Ready || status.State.Waiting != nil && !previous {
			continue
		}
		log, err := v.Log(ctx, pod, status.Name, previous)
		if err != nil && !slices.Contains(v.Unchecked, "logs") {
			v.Unchecked = append(v.Unchecked, "logs")
		}
		return status.Name, plain(log)
	}
	return "", ""
}

// nodeWarning finds what holds up a pod whose status says only that it is being created.
func (v *visit) nodeWarning(ctx context.Context, pod *corev1.Pod) (cause, problem string) {
	var events corev1.EventList
	if pod.Status.Phase == corev1.PodPending && pod.Status.PodIP == "" {
		v.list(ctx, "events", &events, client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
	}
	for _, event := range events.Items {
		if strings.HasPrefix(event.Reason, "Failed") && event.Reason != "FailedScheduling" {
			cause, problem = event.Reason, "pod "+pod.Name+": "+event.Message
		}
	}
	return cause, problem
}

func (v *visit) checkDNSPolicies(ctx context.Context, cluster *rayv1.RayCluster, pods []corev1.Pod) {
	var policies networkingv1.NetworkPolicyList
	v.list(ctx, "network policies", &policies)
	for i := range pods {
		var restricting []string
		allowed := pods[i].Spec.HostNetwork
		for _, policy := range policies.Items {
			selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
			if err == nil && selector.Matches(labels.Set(pods[i].Labels)) && slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
				restricting, allowed = append(restricting, policy.Name), allowed || slices.ContainsFunc(policy.Spec.Egress, mayAllowDNS)
			}
		}
		if len(restricting) > 0 && !allowed {
			v.find(Finding{Cause: "DNSBlocked", Where: named(cluster),
				Problem: fmt.Sprintf("NetworkPolicy %s restricts the egress of pod %s, and no rule allows DNS.", strings.Join(restricting, ", "), pods[i].Name)})
			return
		}
	}
}

// mayAllowDNS errs towards yes: it does not know where the cluster's DNS runs, only that this is another namespace.
func mayAllowDNS(rule networkingv1.NetworkPolicyEgressRule) bool {
	outwards := len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.NamespaceSelector != nil || peer.IPBlock != nil
	})
	return outwards && (len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool {
		return ptr.Deref(p.Protocol, corev1.ProtocolTCP) == corev1.ProtocolUDP &&
			(p.Port == nil || p.Port.StrVal != "" || p.Port.IntVal == 5353 || p.Port.IntVal <= dnsPort && dnsPort <= ptr.Deref(p.EndPort, p.Port.IntVal))
	}))
}

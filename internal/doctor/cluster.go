package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// podsExamined bounds the logs that are read for one group.
const podsExamined = 3

// alarmingConditions mean that something is wrong, even while every pod is ready.
var alarmingConditions = []string{
	rayv1.ConditionSpecInvalid,
	rayv1.ConditionCertificateExpiring,
	rayv1.ConditionTrafficBlocked,
	rayv1.ConditionRestartRequired,
	rayv1.ConditionJobHeldUp,
}

// addCluster examines a job's or a service's cluster, if it can be read. statePrefix says what it is to its owner.
func (v *visit) addCluster(ctx context.Context, owner *Node, name, statePrefix string) {
	if name == "" {
		return
	}
	cluster := &rayv1.RayCluster{}
	if err := v.get(ctx, name, cluster); err != nil {
		return
	}

	node := v.examineCluster(ctx, cluster)
	node.State = statePrefix + node.State
	owner.Children = append(owner.Children, node)
}

func (v *visit) examineCluster(ctx context.Context, cluster *rayv1.RayCluster) *Node {
	ready := condition(cluster.Status.Conditions, rayv1.ConditionReady)
	node := &Node{
		Kind:   rayv1.KindRayCluster,
		Name:   cluster.Name,
		State:  cmp.Or(ready.Reason, reasons.New),
		Health: Waiting,
	}
	if reasons.ClassOf(ready.Reason) == reasons.ClassOff {
		node.Health = Off
		return node
	}

	before := len(v.Findings)
	where := kindAndName(cluster)
	for _, kind := range alarmingConditions {
		if alarm := condition(cluster.Status.Conditions, kind); alarm.Status == metav1.ConditionTrue {
			v.addReason(where, alarm.Reason, alarm.Message)
		}
	}

	pods := v.podsOf(ctx, cluster)
	v.checkDNSPolicies(ctx, cluster, pods)
	for _, group := range rayspec.Groups(&cluster.Spec) {
		node.Children = append(node.Children, v.examineGroup(ctx, cluster, group, pods))
	}

	// The cluster's own summary is reported only where nothing more exact was found.
	if !v.foundSince(before) && isBroken(ready.Reason) {
		v.addReason(where, ready.Reason, ready.Message)
	}
	outdated := condition(cluster.Status.Conditions, rayv1.ConditionPodsOutdated)
	if !v.foundSince(before) && outdated.Reason == reasons.RollingUpdateHalted {
		v.addReason(where, outdated.Reason, outdated.Message)
	}

	switch {
	case ready.Status == metav1.ConditionTrue:
		node.Health = Healthy
	case v.foundSince(before):
		node.Health = Broken
	}
	return node
}

func (v *visit) podsOf(ctx context.Context, cluster *rayv1.RayCluster) []corev1.Pod {
	var pods corev1.PodList
	v.list(ctx, "pods", &pods, client.MatchingLabels{rayv1.LabelCluster: cluster.Name})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, cluster) })
}

func (v *visit) examineGroup(ctx context.Context, cluster *rayv1.RayCluster, group rayspec.Group, pods []corev1.Pod) *Node {
	before := len(v.Findings)
	node := &Node{Kind: KindGroup, Name: group.Name, Health: Healthy}
	place := podPlace{
		where:      "group " + group.Name + " of " + kindAndName(cluster),
		mayConnect: group.IsHead() || headHasSettled(cluster),
	}

	var ready, examined int
	for i := range pods {
		pod := &pods[i]
		if podstate.Group(pod) != group.Name {
			continue
		}

		child := podNode(pod)
		unready := child.Health == Waiting || child.Health == Broken
		firstBroken := child.Health == Broken && !v.foundSince(before)
		worthALog := examined < podsExamined || firstBroken
		if unready && worthALog {
			examined++
			child = v.examinePod(ctx, pod, place)
		}
		if child.Health == Healthy {
			ready++
		}
		node.Children = append(node.Children, child)
	}

	node.State = fmt.Sprintf("%d of %d ready", ready, group.WantedPods())
	if ready >= group.WantedPods() {
		return node
	}

	if !v.foundSince(before) {
		v.checkGroupStatus(cluster, group.Name, place.where)
	}
	node.Health = Waiting
	if v.foundSince(before) {
		node.Health = Broken
	}
	return node
}

// checkGroupStatus finds the causes that no pod shows, such as a refusal or a pod that has been replaced.
func (v *visit) checkGroupStatus(cluster *rayv1.RayCluster, group, where string) {
	for _, status := range cluster.Status.WorkerGroups {
		// A fault in the spec is reported once, for the whole cluster.
		if status.GroupName == group && isBroken(status.Reason) && status.Reason != reasons.InvalidRayClusterSpec {
			v.addReason(where, status.Reason, status.Message)
			return
		}
	}
}

// headHasSettled reports whether the head has been ready for long enough that every worker should have reached it.
func headHasSettled(cluster *rayv1.RayCluster) bool {
	head := condition(cluster.Status.Conditions, rayv1.ConditionHeadPodReady)
	return head.Status == metav1.ConditionTrue && time.Since(head.LastTransitionTime.Time) > timeToSettle
}

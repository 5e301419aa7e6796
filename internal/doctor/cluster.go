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

// addCluster examines a job's or a service's cluster, and gives it, or nil if it cannot be read. statePrefix says what
// it is to its owner.
func (v *visit) addCluster(ctx context.Context, owner *Node, name, statePrefix string) *rayv1.RayCluster {
	if name == "" {
		return nil
	}
	cluster := &rayv1.RayCluster{}
	if err := v.get(ctx, name, cluster); err != nil {
		return nil
	}

	node := v.examineCluster(ctx, cluster)
	node.State = statePrefix + node.State
	owner.Children = append(owner.Children, node)
	return cluster
}

// checkPastFailures looks for what has gone wrong in a cluster although its pods may all be ready.
func (v *visit) checkPastFailures(ctx context.Context, cluster *rayv1.RayCluster) {
	if cluster == nil || IsOff(&cluster.Status) {
		return
	}
	v.checkOOMKills(cluster)
	v.checkInside(ctx, cluster)
}

// IsOff reports whether a cluster is suspended, or on its way there.
func IsOff(status *rayv1.RayClusterStatus) bool {
	return reasons.ClassOf(condition(status.Conditions, rayv1.ConditionReady).Reason) == reasons.ClassOff
}

func groupOf(cluster *rayv1.RayCluster, group string) string {
	return "group " + group + " of " + kindAndName(cluster)
}

func (v *visit) examineCluster(ctx context.Context, cluster *rayv1.RayCluster) *Node {
	ready := condition(cluster.Status.Conditions, rayv1.ConditionReady)
	node := &Node{
		Kind:   rayv1.KindRayCluster,
		Name:   cluster.Name,
		State:  cmp.Or(ready.Reason, reasons.New),
		Health: Waiting,
	}
	if IsOff(&cluster.Status) {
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
	for i := range pods {
		v.pods[cluster.Name] = append(v.pods[cluster.Name], &pods[i])
	}
	v.checkDNSPolicies(ctx, cluster, pods)
	for _, group := range rayspec.Groups(&cluster.Spec) {
		node.Children = append(node.Children, v.examineGroup(ctx, cluster, group, pods))
	}

	lostWorkers := slices.ContainsFunc(node.Children, hasDiedWithHead)
	if lostWorkers {
		v.checkRestartedHead(ctx, cluster, headAmong(pods))
	}

	// The cluster's own summary is reported only where nothing more exact was found.
	isSymptom := lostWorkers && causeOf(ready.Reason) == Crash
	if !v.foundSince(before) && isBroken(ready.Reason) && !isSymptom {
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
		where:      groupOf(cluster, group.Name),
		head:       headAmong(pods),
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
		firstBroken := child.Health == Broken && !v.foundSince(before) && !hasDiedWithHead(node)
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

	if !v.foundSince(before) && !hasDiedWithHead(node) {
		v.checkGroupStatus(cluster, group.Name, place.where)
	}
	node.Health = Waiting
	if v.foundSince(before) {
		node.Health = Broken
	}
	return node
}

// headAmong is nil if there is no head that stays.
func headAmong(pods []corev1.Pod) *corev1.Pod {
	return find(pods, func(pod corev1.Pod) bool {
		return podstate.Group(&pod) == rayv1.HeadGroupName && !podstate.Terminating(&pod)
	})
}

func hasDiedWithHead(group *Node) bool {
	return slices.ContainsFunc(group.Children, func(pod *Node) bool { return pod.State == diedWithHead })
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

func headIsReady(cluster *rayv1.RayCluster) bool {
	return condition(cluster.Status.Conditions, rayv1.ConditionHeadPodReady).Status == metav1.ConditionTrue
}

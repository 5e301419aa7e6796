package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestClusterComesUp(t *testing.T) {
	h := startReady(t, fixture.Replicas(2))
	status, pod := h.Cluster().Status, h.Pods(head)[0]
	assert.Equal(t, rayv1.ClusterReady, status.State)
	assert.Equal(t, rayv1.HeadInfo{PodName: pod.Name, PodIP: pod.Status.PodIP, ServiceName: "c-head-svc", ServiceIP: pod.Status.PodIP}, status.Head)
	assert.Equal(t, []rayv1.WorkerGroupStatus{{GroupName: "small", DesiredReplicas: 2, Replicas: 2, ReadyReplicas: 2, UpdatedReplicas: 2}}, status.WorkerGroups)
	assert.Equal(t, "8265", status.Endpoints["dashboard"])
	assert.Equal(t, "300m", status.DesiredCPU.String())
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionProvisioned))
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionHeadPodReady))
	assert.EqualValues(t, 1, h.Cluster().Generation, "the spec stays as applied")
}

func TestSettledClusterCausesNoWrites(t *testing.T) {
	h := newHarness(t)
	h.config.ClusterRecheck = 100 * time.Millisecond
	h.startOperator()
	h.CreateCluster(fixture.Autoscaler(rayv1.AutoscalerV2), fixture.Hosts(2), func(c *rayv1.RayCluster) {
		c.Annotations = map[string]string{rayv1.AnnotationEnableServeService: "true"}
		c.Spec.HeadGroupSpec.ServiceType = corev1.ServiceTypeLoadBalancer
		c.Spec.HeadServiceAnnotations = map[string]string{"a": "b"}
	})
	h.settle()
	h.assertSilent()
}

// assertSilent checks that neither re-checks nor a restart of the operator cause a write.
func (h *harness) assertSilent() {
	h.T.Helper()
	h.quiet()
	time.Sleep(2 * time.Second)
	h.stop()
	h.startOperator()
	time.Sleep(3 * time.Second)
	assert.Empty(h.T, h.takeWrites())

	h.Edit(fixture.Suspend(true))
	h.AwaitPods(all, 0)
	assert.NotEmpty(h.T, h.takeWrites(), "the operator was running, and its writes are counted")
}

func TestOwnLabelsLeaveTheClusterWorking(t *testing.T) {
	override := func(value string) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.Template.Labels = map[string]string{
				rayv1.LabelAppName: value, rayv1.LabelCreatedBy: value, rayv1.LabelIdentifier: value, rayv1.LabelIsRayNode: value,
				rayv1.LabelCluster: value, rayv1.LabelNodeType: value, rayv1.LabelGroup: value,
			}
		}
	}
	h := startReady(t, override("mine"))
	selected := func() {
		pod := h.Pods(head)[0]
		assert.True(t, labels.SelectorFromSet(h.service("c-head-svc").Spec.Selector).Matches(labels.Set(pod.Labels)))
	}
	selected()
	pods := h.Pods(all)
	h.Edit(override("changed"))
	h.AwaitReady()
	h.assertUntouched(pods)
	selected()

	old := h.Pods(head)[0]
	h.Delete(&old)
	assert.Equal(t, "changed", h.AwaitPods(head, 1, old)[0].Labels[rayv1.LabelAppName])
	h.settle()
	selected()
}

func TestFailedPodsAreReplacedAndExplained(t *testing.T) {
	h := startReady(t)
	victim := h.Pods(worker)[0]
	h.kill(victim, "OOMKilled", 137)
	h.AwaitPods(worker, 1, victim)
	cluster := h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "OOMKilled", "group small has 0 of 1", victim.Name)
	assert.Equal(t, rayv1.ClusterReady, cluster.Status.State, "Kueue must not see the state fall back")
	h.AwaitEvent("DeletedWorkerPod")
	h.settle()

	workers, oldHead := h.Pods(worker), h.Pods(head)[0]
	h.kill(oldHead, "Error", 1)
	h.AwaitPods(head, 1, oldHead)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "exit code 1")
	h.settle()
	assert.Equal(t, driver.Names(workers), driver.Names(h.Pods(worker)))
}

func TestTerminatingWorkerIsReplacedButHeadIsAwaited(t *testing.T) {
	h := startReady(t)
	stuck, oldHead := h.Pods(worker)[0], h.Pods(head)[0]
	h.hold(stuck)
	h.Delete(&stuck)
	h.AwaitPods(worker, 1, stuck)

	release := h.hold(oldHead)
	h.Delete(&oldHead)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "HeadPodTerminating")
	assert.Empty(t, h.Pods(head))
	release()
	h.AwaitPods(head, 1, oldHead)
}

func TestScalingAndRemovedGroups(t *testing.T) {
	h := startReady(t, fixture.Replicas(2))
	busy := h.Pods(worker)
	bystander := &corev1.Pod{ObjectMeta: h.Meta("bystander"), Spec: fixture.Group("", 0).Template.Spec}
	bystander.Labels = busy[0].Labels
	h.Create(bystander)

	h.Edit(fixture.Replicas(5))
	h.AwaitPods(worker, 5+1)
	h.Edit(fixture.Replicas(1), func(c *rayv1.RayCluster) {
		fixture.Workers(c).ScaleStrategy.WorkersToDelete = []string{busy[0].Name, bystander.Name, h.Pods(head)[0].Name}
	})
	assert.ElementsMatch(t, []string{busy[1].Name, bystander.Name}, driver.Names(h.AwaitPods(worker, 1+1)))
	assert.Len(t, h.Pods(head), 1)

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil })
	assert.Equal(t, []string{bystander.Name}, driver.Names(h.AwaitPods(worker, 1)))
}

func TestSuspensionCompletesOnceBegun(t *testing.T) {
	h := startReady(t)
	old := h.Pods(all)
	release := h.hold(h.Pods(worker)[0])
	h.Edit(fixture.Suspend(true))
	assert.Equal(t, rayv1.ClusterReady, h.AwaitCondition(rayv1.ConditionSuspending, metav1.ConditionTrue).Status.State)
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.Suspend = nil })
	h.AwaitPods(all, 0)
	h.assertUntouched(nil)
	release()
	h.AwaitPods(all, 2, old...)
	h.settle()
	assert.Contains(t, h.Cluster().Status.StateTransitionTimes, rayv1.ClusterSuspended)
}

func TestClusterBornSuspendedTakesKueuesEdits(t *testing.T) {
	h := start(t)
	h.CreateCluster(fixture.Suspend(true))
	assert.Equal(t, rayv1.ClusterSuspended, h.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue).Status.State)
	assert.Empty(t, h.Pods(all))
	assert.NotEmpty(t, h.service("c-head-svc").UID)

	h.Edit(fixture.Suspend(false), func(c *rayv1.RayCluster) {
		fixture.Workers(c).Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "kueue.x-k8s.io/topology"}}
	})
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "SchedulingGated", "kueue.x-k8s.io/topology")
}

func TestRecreate(t *testing.T) {
	h := startReady(t, fixture.Recreate)
	old := h.Pods(all)
	h.Edit(func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("added", 0))
		fixture.Workers(c).Template.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
	})
	h.AwaitReady()
	h.assertUntouched(old)

	// Only the API server knows that this pod is invalid.
	h.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Name = "Not_Valid" })
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RecreateBlocked", "spec.workerGroupSpecs[0].template", "Not_Valid")
	assert.ElementsMatch(t, driver.Names(old), driver.Names(h.Pods(all)))

	h.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Name = "valid" })
	h.AwaitPods(all, 2, old...)
	h.settle()
	assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, rayv1.ConditionPodsOutdated))
}

func TestPodsOfAnotherOperatorAreStampedNotRestarted(t *testing.T) {
	h := startReady(t, fixture.Recreate)
	h.stop()
	pods := h.Pods(all)
	for _, pod := range pods {
		h.Update(pod.Name, &pod, func() {
			pod.Annotations = nil
			if pod.Labels[rayv1.LabelNodeType] == head {
				pod.Annotations = map[string]string{rayv1.AnnotationHashVersion: "v1.7.0", rayv1.AnnotationSpecHash: "GHCGSOV1GLTREHT1"}
			}
		})
	}
	h.startOperator()
	h.Eventually(func(t *assert.CollectT) {
		for i, pod := range h.Pods(all) {
			assert.Equal(t, pods[i].Annotations[rayv1.AnnotationSpecHash], pod.Annotations[rayv1.AnnotationSpecHash])
		}
	})
	h.assertUntouched(pods)
	h.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" })
	h.AwaitPods(all, 2, pods...)
}

func TestQuotaCutsAReplicaShortWithoutChurn(t *testing.T) {
	h := start(t)
	quota := &corev1.ResourceQuota{ObjectMeta: h.Meta("pods")}
	h.Create(quota)
	allow := func(pods string) {
		require.NoError(t, h.Get(quota.Name, quota))
		quota.Status.Hard = corev1.ResourceList{corev1.ResourcePods: resource.MustParse(pods)}
		if quota.Status.Used == nil {
			quota.Status.Used = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
		}
		require.NoError(t, admin.Status().Update(t.Context(), quota))
	}
	allow("2")
	h.CreateCluster(fixture.Hosts(2))
	h.AwaitCondition(rayv1.ConditionReplicaFailure, metav1.ConditionTrue, "FailedCreateWorkerPod", "exceeded quota")
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "QuotaExceeded")
	h.AwaitEvent("FailedToCreateWorkerPod")
	first := h.Pods(worker)
	h.assertUntouched(append(h.Pods(head), first...))

	allow("3")
	hosts := h.AwaitPods(worker, 2)
	assert.Contains(t, driver.Names(hosts), first[0].Name)
	assert.Equal(t, hosts[0].Labels[rayv1.LabelReplicaName], hosts[1].Labels[rayv1.LabelReplicaName])
	h.settle()
	assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, rayv1.ConditionReplicaFailure))

	allow("9")
	h.Delete(&hosts[0])
	h.AwaitPods(worker, 2, hosts...)
}

func TestClusterManagedElsewhereIsLeftAlone(t *testing.T) {
	h := start(t)
	h.CreateCluster(func(c *rayv1.RayCluster) { c.Name, c.Spec.ManagedBy = "theirs", new(rayv1.ManagedByMultiKueue) })
	theirs := *h.Driver
	h.CreateCluster(func(c *rayv1.RayCluster) { c.Spec.ManagedBy = new(rayv1.ManagedByOperator) })
	h.settle()
	assert.Empty(t, theirs.Pods(all))
	assert.Empty(t, theirs.Cluster().Status.Conditions)
}

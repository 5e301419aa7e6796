package integration

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// grantNodeRules gives the operator what the chart's readNodes does, until the returned function is called.
func (h *harness) grantNodeRules() (revoke func()) {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: h.Namespace}}
	rules, err := os.ReadFile("../../charts/heliostat-operator/files/node-rules.yaml")
	require.NoError(h.T, err)
	require.NoError(h.T, yaml.UnmarshalStrict(rules, &role.Rules))
	require.NoError(h.T, admin.Create(h.T.Context(), role))
	require.NoError(h.T, admin.Create(h.T.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: h.Namespace}},
	}))
	return func() { require.NoError(h.T, admin.Delete(h.T.Context(), role)) }
}

// scheduleHeadOf plays the scheduler: it puts a cluster's head on a new node, which has the cluster's name.
func (w *serveWorld) scheduleHeadOf(cluster string) {
	w.Name = cluster
	pod := w.AwaitPods(head, 1)[0]
	require.NoError(w.T, admin.Create(w.T.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: cluster}}))
	binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: cluster}}
	binding.Name = pod.Name
	require.NoError(w.T, admin.SubResource("binding").Create(w.T.Context(), &pod, binding))
}

func (h *harness) patchNode(name, patch string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	require.NoError(h.T, admin.Patch(h.T.Context(), node, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (h *harness) cordon(node string) { h.patchNode(node, `{"spec": {"unschedulable": true}}`) }

func (h *harness) uncordon(node string) { h.patchNode(node, `{"spec": {"unschedulable": false}}`) }

func TestServiceMovesOffACordonedNode(t *testing.T) {
	w := startService(t)
	revoke := w.grantNodeRules()
	old := w.AwaitServing()
	w.scheduleHeadOf(old)
	pods := w.Pods(all)

	t.Log("turning failover on holds the head, and restarts nothing")
	w.EditService(fixture.Failover)
	w.awaitExists(old+"-head", &policyv1.PodDisruptionBudget{})
	status := w.AwaitServiceReason("Serving")
	assert.Equal(t, "True/WorkersWithoutDrain", driver.ServiceCondition(status, rayv1.ConditionFailoverIncomplete))
	w.assertUntouched(pods)

	t.Log("an uncordon cancels the failover")
	w.frozen.Store(true)
	w.cordon(old)
	w.awaitPending()
	w.uncordon(old)
	assert.Equal(t, old, w.AwaitServing())
	w.AwaitClusters(old)

	t.Log("a restart of the operator does not")
	w.cordon(old)
	next := w.awaitPending()
	assert.Equal(t, "the cordon of node "+old, w.AwaitServiceReason("NodeCordoned").Upgrade.Cause)
	w.restartOperator()
	w.scheduleHeadOf(next)
	w.awaitExists(next+"-head", &policyv1.PodDisruptionBudget{})
	w.frozen.Store(false)
	assert.Equal(t, next, w.AwaitServing())
	w.AwaitClusters(next)
	assert.Empty(t, driver.ServiceCondition(w.AwaitServiceReason("Serving"), rayv1.ConditionFailoverIncomplete))

	t.Log("reading nodes causes no writes")
	w.quiet()
	time.Sleep(6 * time.Second)
	assert.Empty(t, w.takeWrites())

	t.Log("without the right, no drain is held")
	revoke()
	w.AwaitServiceReason("NodesNotReadable")
	w.AwaitGone(next+"-head", &policyv1.PodDisruptionBudget{})
}

func TestServiceLeavesAFaultTolerantHeadOnALostNode(t *testing.T) {
	t.Parallel() // or its subtests would install the Gateway API before the serial tests have run
	onRedis := fixture.OnCluster(func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{RedisAddress: "redis:6379"}
	})
	for name, strategy := range map[string]fixture.ServiceEdit{
		"at once":     fixture.Strategy(rayv1.ServiceUpgradeNewCluster),
		"incremental": fixture.Incremental(10, 1),
	} {
		t.Run(name, func(t *testing.T) {
			w := startService(t, fixture.Failover, onRedis, strategy)
			old := w.AwaitServing()

			lost := w.Pods(head)[0]
			status := *lost.Status.DeepCopy()
			status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()},
				{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
			}
			w.setStatus(lost, status)
			w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
				return status.Reason == "Serving" && status.ActiveServiceStatus.RayClusterName != old
			})
			assert.EqualValues(t, 100, w.serveOf(w.Name).Capacity())
		})
	}
}

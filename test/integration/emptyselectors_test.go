package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	anyNamespace = networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}}
	ownNamespace = networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}}
)

func headOpenTo(peer networkingv1.NetworkPolicyPeer) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{peer}}
		fixture.DenyAll(c)
		c.Spec.NetworkPolicy.Head = &rayv1.NetworkPolicyRules{IngressRules: []networkingv1.NetworkPolicyIngressRule{rule}}
	}
}

func (h *harness) awaitHeadOpenTo(cluster string, peer networkingv1.NetworkPolicyPeer) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		policy := &networkingv1.NetworkPolicy{}
		require.NoError(t, h.Get(cluster+"-head", policy))
		assert.Equal(t, []networkingv1.NetworkPolicyPeer{peer}, policy.Spec.Ingress[1].From)
	})
}

func TestClustersPolicyFollowsAnEmptySelector(t *testing.T) {
	h := startReady(t, headOpenTo(anyNamespace))
	h.Edit(headOpenTo(ownNamespace))
	h.awaitHeadOpenTo("c", ownNamespace)

	t.Log("a selector that someone else adds is taken out again")
	policy := &networkingv1.NetworkPolicy{}
	h.Update("c-head", policy, func() { policy.Spec.Ingress[1].From[0].NamespaceSelector = &metav1.LabelSelector{} })
	h.awaitHeadOpenTo("c", ownNamespace)
	h.quiet()
}

func TestServicesPolicyChangesInPlace(t *testing.T) {
	w := startService(t, fixture.OnCluster(headOpenTo(anyNamespace)))
	active := w.AwaitServing()
	w.EditService(fixture.OnCluster(headOpenTo(ownNamespace)))
	w.awaitHeadOpenTo(active, ownNamespace)

	w.EditService(func(s *rayv1.RayService) { s.Spec.RayClusterConfig.NetworkPolicy = nil })
	w.AwaitGone(active+"-head", &networkingv1.NetworkPolicy{})
	w.EditService(fixture.OnCluster(headOpenTo(anyNamespace)))
	w.awaitHeadOpenTo(active, anyNamespace)
	w.quiet()
	w.AwaitClusters(active)
}

func spreadOver(selector *metav1.LabelSelector) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		fixture.Workers(c).Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew:           1,
			TopologyKey:       corev1.LabelHostname,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector:     selector,
		}}
	}
}

func TestEmptySelectorOutdatesPodsOfAnEarlierRelease(t *testing.T) {
	const record = rayv1.AnnotationEmptyFields
	h := startReady(t, fixture.Recreate, spreadOver(&metav1.LabelSelector{}))
	pods := h.Pods(all)
	old := h.Pods(worker)[0]
	h.stop()
	h.Update(old.Name, &old, func() { delete(old.Annotations, record) })
	h.startOperator()
	h.Eventually(func(t *assert.CollectT) { assert.Contains(t, h.Pods(worker)[0].Annotations, record) })
	h.assertUntouched(pods)

	h.Edit(spreadOver(nil))
	replacement := h.AwaitPods(worker, 1, old)[0]
	assert.Nil(t, replacement.Spec.TopologySpreadConstraints[0].LabelSelector)
	assert.Equal(t, old.Annotations[rayv1.AnnotationSpecHash], replacement.Annotations[rayv1.AnnotationSpecHash])
}

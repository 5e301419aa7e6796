package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestTokenSecret(t *testing.T) {
	h := startReady(t, fixture.Token)
	first := h.Secret("c")
	assert.Len(t, first.Data["auth_token"], 44)
	time.Sleep(time.Second) // creation times have whole seconds
	h.Delete(first)
	h.AwaitCondition(rayv1.ConditionRestartRequired, metav1.ConditionTrue, "TokenReplaced")
	assert.NotEqual(t, first.Data, h.Secret("c").Data)

	mine := &corev1.Secret{ObjectMeta: h.Meta("d"), StringData: map[string]string{"auth_token": "mine"}}
	h.Create(mine)
	h.CreateCluster(fixture.Named("d"), fixture.Token)
	h.settle()
	assert.Equal(t, mine.ResourceVersion, h.Secret("d").ResourceVersion)
}

func TestNetworkPoliciesFollowTheSpec(t *testing.T) {
	h := startReady(t, fixture.DenyAll, fixture.Autoscaler(""), fixture.Ingress(rayv1.IngressOptions{}))
	// This operator's rights end at its namespace, so it cannot look the API server up.
	h.AwaitCondition(rayv1.ConditionTrafficBlocked, metav1.ConditionTrue, "API server", "ingress controller")
	policy := &networkingv1.NetworkPolicy{}
	h.Update("c-workers-small", policy, func() {
		policy.Spec.Ingress, policy.Spec.PodSelector.MatchLabels["none"] = []networkingv1.NetworkPolicyIngressRule{{}}, "none"
	})
	h.Eventually(func(t *assert.CollectT) {
		require.NoError(t, h.Get(policy.Name, policy))
		assert.Len(t, policy.Spec.Ingress[0].From, 1)
		assert.Len(t, policy.Spec.PodSelector.MatchLabels, 3)
	})

	release := h.hold(h.Pods(worker)[0])
	h.Edit(func(c *rayv1.RayCluster) {
		fixture.Workers(c).GroupName, c.Spec.HeadGroupSpec.EnableIngress = "renamed", new(false)
		c.Spec.NetworkPolicy.Mode = rayv1.NetworkPolicyDenyAllIngress
	})
	h.awaitNoCondition(rayv1.ConditionTrafficBlocked)
	h.quiet()
	require.NoError(t, h.Get("c-head", policy))
	assert.Empty(t, policy.Spec.Egress)
	require.NoError(t, h.Get("c-workers-small", policy), "a pod is isolated until it is gone")
	release()
	h.AwaitGone("c-workers-small", policy)
}

func TestForeignNetworkPolicyHoldsPodsBack(t *testing.T) {
	h := start(t)
	h.Create(&networkingv1.NetworkPolicy{ObjectMeta: h.Meta("c-head")})
	h.CreateCluster(fixture.DenyAll)
	h.AwaitEvent("NetworkPolicyNameCollision")
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "NetworkPolicyNameCollision")
	assert.Empty(t, h.Pods(all))
}

func TestIngressFollowsTheSpec(t *testing.T) {
	h := startReady(t, fixture.Annotate("kubernetes.io/ingress.class", "nginx"), fixture.Annotate("mine", "1"), fixture.Ingress(rayv1.IngressOptions{
		Host: "a.example.test", TLS: []rayv1.IngressTLS{{Hosts: []string{"a.example.test"}, SecretName: "site"}},
	}))
	cluster := h.AwaitCondition(rayv1.ConditionDashboardUnprotected, metav1.ConditionTrue, "ingress exposes it")
	assert.Equal(t, "https://a.example.test/", cluster.Status.DashboardURL)
	ingress := &networkingv1.Ingress{}
	h.Update("c-head-ingress", ingress, func() { ingress.Annotations["theirs"] = "1" })
	assert.Equal(t, "nginx", *ingress.Spec.IngressClassName)

	h.Edit(func(c *rayv1.RayCluster) {
		head := &c.Spec.HeadGroupSpec
		head.IngressOptions, head.IngressConfig = nil, &rayv1.IngressOptions{Host: "b.example.test", Path: "/ray", PathType: networkingv1.PathTypeExact}
	})
	assert.Equal(t, "http://b.example.test/ray", h.AwaitReady().Status.DashboardURL)
	require.NoError(t, h.Get(ingress.Name, ingress))
	assert.Empty(t, ingress.Spec.TLS)
	assert.Equal(t, networkingv1.PathTypeExact, *ingress.Spec.Rules[0].HTTP.Paths[0].PathType)
	assert.Subset(t, ingress.Annotations, map[string]string{"mine": "1", "theirs": "1"})

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.EnableIngress = new(false) })
	h.AwaitGone(ingress.Name, ingress)
	assert.Equal(t, "http://c-head-svc."+h.Namespace+".svc.cluster.local:8265", h.AwaitReady().Status.DashboardURL)
}

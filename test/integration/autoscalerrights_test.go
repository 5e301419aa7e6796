package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	getSecrets = authorizationv1.ResourceAttributes{Verb: "get", Resource: "secrets"}
	listPods   = authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"}
	scaleSelf  = authorizationv1.ResourceAttributes{Verb: "patch", Group: "ray.io", Resource: "rayclusters", Name: "c"}
)

func ruleFor(right authorizationv1.ResourceAttributes) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{
		APIGroups: []string{right.Group},
		Resources: []string{right.Resource},
		Verbs:     []string{right.Verb},
	}}
}

// accountMay asks the API server whether a service account of the namespace has a right there.
func (h *harness) accountMay(account string, right authorizationv1.ResourceAttributes) bool {
	right.Namespace = h.Namespace
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + h.Namespace + ":" + account,
		ResourceAttributes: &right,
	}}
	assert.NoError(h.T, admin.Create(h.T.Context(), review))
	return review.Status.Allowed
}

func (h *harness) headAccount() string { return h.AwaitPods(head, 1)[0].Spec.ServiceAccountName }

// awaitOnlyAutoscalerRights waits until the head can scale its cluster, and cannot read Secrets.
func (h *harness) awaitOnlyAutoscalerRights() {
	h.T.Helper()
	account := h.headAccount()
	h.Eventually(func(t *assert.CollectT) {
		assert.True(t, h.accountMay(account, scaleSelf), "the head cannot scale its cluster")
		assert.False(t, h.accountMay(account, getSecrets), "the head can read Secrets")
	})
}

// bindingOf makes a binding that has the cluster's name.
func (h *harness) bindingOf(role, account string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: h.Meta("c"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: h.Namespace}},
	}
}

func (h *harness) ownedByCluster(meta metav1.ObjectMeta) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(h.Cluster(), rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))
	meta.OwnerReferences = []metav1.OwnerReference{*owner}
	meta.Labels = map[string]string{rayv1.LabelCluster: "c", rayv1.LabelCreatedBy: rayv1.CreatedBy}
	return meta
}

func TestNamesakeRoleThatGrantsMoreIsNotBound(t *testing.T) {
	h := start(t)
	role := &rbacv1.Role{ObjectMeta: h.Meta("c"), Rules: ruleFor(getSecrets)}
	h.Create(role)
	h.CreateCluster(fixture.Autoscaler(""))
	h.settle()
	h.awaitOnlyAutoscalerRights()
	h.AwaitCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, "Role c", "bind it yourself")
	h.quiet()

	found := &rbacv1.Role{}
	require.NoError(t, h.Get("c", found))
	assert.Equal(t, role.ResourceVersion, found.ResourceVersion)

	h.Delete(role)
	h.awaitNoCondition(rayv1.ConditionSpecWarning)
	h.awaitOnlyAutoscalerRights()
}

func TestNamesakeRoleIsUnboundOnceItIsWidened(t *testing.T) {
	for name, before := range map[string]fixture.Edit{
		"a valid spec": func(*rayv1.RayCluster) {},
		"an invalid spec": func(c *rayv1.RayCluster) {
			c.Spec.AutoscalerOptions.IdleTimeoutSeconds = new(int32(-1))
		},
		"the autoscaler turned off": func(c *rayv1.RayCluster) { c.Spec.EnableInTreeAutoscaling = nil },
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			role := &rbacv1.Role{ObjectMeta: h.Meta("c"), Rules: ruleFor(listPods)}
			h.Create(role)
			h.CreateCluster(fixture.Autoscaler(""))
			h.settle()
			pods := h.Pods(all)
			binding := &rbacv1.RoleBinding{}
			require.NoError(t, h.Get("c", binding))
			assert.Equal(t, "c", binding.RoleRef.Name)

			h.Edit(before)
			h.quiet()
			h.Update("c", role, func() { role.Rules = ruleFor(getSecrets) })
			h.AwaitGone("c", binding)
			h.awaitOnlyAutoscalerRights()
			h.assertUntouched(pods)
		})
	}
}

func TestNamesakeBindingNeitherGivesNorGetsRights(t *testing.T) {
	t.Run("it waits for the cluster's account", func(t *testing.T) {
		h := start(t)
		h.Create(&rbacv1.Role{ObjectMeta: h.Meta("secrets"), Rules: ruleFor(getSecrets)})
		h.Create(h.bindingOf("secrets", "c"))
		h.CreateCluster(fixture.Autoscaler(""))
		h.settle()
		h.awaitOnlyAutoscalerRights()
		h.AwaitCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, "RoleBinding c", "serviceAccountName")
	})
	t.Run("it waits for the cluster's Role", func(t *testing.T) {
		h := start(t)
		h.Create(h.bindingOf("c", "stranger"))
		h.CreateCluster(fixture.Autoscaler(""))
		h.settle()
		h.awaitOnlyAutoscalerRights()
		assert.False(t, h.accountMay("stranger", scaleSelf))
	})
}

func TestNamesakeAccountIsUsedOnlyIfTheTemplateNamesIt(t *testing.T) {
	h := start(t)
	h.Create(&corev1.ServiceAccount{ObjectMeta: h.Meta("c")})
	h.CreateCluster(fixture.Autoscaler(""), fixture.Recreate)
	h.settle()
	require.NotEqual(t, "c", h.headAccount())
	h.awaitOnlyAutoscalerRights()
	assert.False(t, h.accountMay("c", scaleSelf))
	h.AwaitCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, "ServiceAccount c", "serviceAccountName")

	old := h.Pods(head)[0]
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.Template.Spec.ServiceAccountName = "c" })
	assert.Equal(t, "c", h.AwaitPods(head, 1, old)[0].Spec.ServiceAccountName)
	h.awaitOnlyAutoscalerRights()
	h.awaitNoCondition(rayv1.ConditionSpecWarning)
}

// KubeRay, like earlier releases, bound the Role and ran the head as the account that had the cluster's name.
func TestRunningClusterKeepsANamesakeAccountAndLosesANamesakeRole(t *testing.T) {
	h := startReady(t, fixture.Autoscaler(""))
	pods := h.Pods(all)
	h.stop()
	account, role := &corev1.ServiceAccount{}, &rbacv1.Role{}
	h.Update("c", account, func() { account.OwnerReferences, account.Labels = nil, nil })
	h.Update("c", role, func() { role.OwnerReferences, role.Labels, role.Rules = nil, nil, ruleFor(getSecrets) })
	h.Delete(h.bindingOf("c", "c"))
	binding := h.bindingOf("c", "c")
	binding.ObjectMeta = h.ownedByCluster(binding.ObjectMeta)
	delete(binding.Labels, rayv1.LabelCreatedBy)
	h.Create(binding)

	h.startOperator()
	h.awaitOnlyAutoscalerRights()
	h.assertUntouched(pods)
	h.AwaitCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, "ServiceAccount c", "Role c")

	old := h.Pods(head)[0]
	h.Delete(&old)
	assert.Equal(t, "c", h.AwaitPods(head, 1, old)[0].Spec.ServiceAccountName)
}

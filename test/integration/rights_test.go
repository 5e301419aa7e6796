package integration

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/migrate"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/internal/plugin"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// editRules replaces each right of the operator's Role by what edit returns. It gives a function that undoes that.
func (h *harness) editRules(edit func(verb, resource string) (verbs []string)) (undo func()) {
	role := &rbacv1.Role{}
	var before []rbacv1.PolicyRule
	h.Update("operator-rules", role, func() {
		before = role.Rules
		role.Rules = nil
		for _, rule := range before {
			for _, right := range validation.BreakdownRule(rule) {
				right.Verbs = edit(right.Verbs[0], right.Resources[0])
				if len(right.Verbs) > 0 {
					role.Rules = append(role.Rules, right)
				}
			}
		}
	})
	return func() { h.Update(role.Name, role, func() { role.Rules = before }) }
}

func without(resources ...string) func(verb, resource string) []string {
	return func(verb, resource string) []string {
		if slices.Contains(resources, resource) {
			return nil
		}
		return []string{verb}
	}
}

// likeKubeRay has nothing on budgets or ConfigMaps, and no patch on Secrets, accounts, RBAC, policies or other
// projects' kinds. It lets most of those be updated.
func likeKubeRay(verb, resource string) []string {
	switch resource {
	case "poddisruptionbudgets", "configmaps":
		return nil
	case "serviceaccounts", "rolebindings":
		if verb == "patch" {
			return nil
		}
	case "secrets", "roles", "networkpolicies", "certificates", "issuers", "gateways", "httproutes", "routes", "podgroups":
		if verb == "patch" {
			return []string{"update"}
		}
	}
	return []string{verb}
}

func withBudget(cluster *rayv1.RayCluster) { cluster.Spec.DisruptionBudget = &rayv1.DisruptionBudget{} }

func TestOperatorRunsUnderRulesLikeKubeRays(t *testing.T) {
	h := newHarness(t)
	grantTheRest := h.editRules(likeKubeRay)
	h.startOperator()
	h.CreateCluster(fixture.TLS, fixture.Token, fixture.DenyAll, fixture.Autoscaler(rayv1.AutoscalerV2))
	h.settle()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
	assert.Contains(t, h.logged(), "get, list, watch, create, patch, delete poddisruptionbudgets.policy in namespace "+h.Namespace)
	assert.Contains(t, h.logged(), "get, create, update configmaps")
	assert.NotContains(t, h.logged(), "networkpolicies")

	t.Log("a policy follows the spec by an update, which keeps what the cache leaves out")
	policy := &networkingv1.NetworkPolicy{}
	h.Update("c-head", policy, func() { policy.Annotations[corev1.LastAppliedConfigAnnotation] = "{}" })
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.NetworkPolicy.Mode = rayv1.NetworkPolicyDenyAllIngress })
	h.Eventually(func(t *assert.CollectT) {
		require.NoError(t, h.Get("c-head", policy))
		assert.Equal(t, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}, policy.Spec.PolicyTypes)
	})
	assert.Contains(t, policy.Annotations, corev1.LastAppliedConfigAnnotation)
	h.quiet()

	t.Log("a budget is reported, and made once the right is granted")
	h.Edit(withBudget)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "FailedToCreatePodDisruptionBudget", `cannot get resource "poddisruptionbudgets"`)
	grantTheRest()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")

	t.Log("its cache fills too, without which it would not be pruned")
	budgets := func(t assert.TestingT) []policyv1.PodDisruptionBudget {
		var list policyv1.PodDisruptionBudgetList
		assert.NoError(t, admin.List(h.T.Context(), &list, client.InNamespace(h.Namespace)))
		return list.Items
	}
	require.NotEmpty(t, budgets(t))
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.DisruptionBudget = nil })
	h.Patience = 2 * time.Minute // an informer backs off for up to a minute
	h.Eventually(func(t *assert.CollectT) { assert.Empty(t, budgets(t)) })
}

func TestJobSaysThatItsResultCouldNotBeSaved(t *testing.T) {
	h := newHarness(t)
	h.editRules(likeKubeRay)
	h.startOperator()
	jobs := &fake.Jobs{Session: "first", Duration: time.Hour}
	h.Create(fixture.Job(rayv1.HTTPMode, "true", fixture.Token, fixture.Replicas(0)))
	h.AwaitStage("j", rayv1.JobInitializing)
	h.startTokenHead(jobs)
	jobs.Exit(h.AwaitRayStatus("j", "RUNNING").Status.JobID, 0)

	h.AwaitStage("j", rayv1.JobComplete)
	h.quiet()
	notSaved := meta.FindStatusCondition(h.AwaitStage("j", rayv1.JobComplete).Status.Conditions, rayv1.ConditionResultNotSaved)
	require.NotNil(t, notSaved)
	assert.Contains(t, notSaved.Message, `cannot create resource "configmaps"`)
}

func TestSecurityFailsClosedWithoutItsRights(t *testing.T) {
	h := newHarness(t)
	h.editRules(without("secrets", "networkpolicies", "roles", "rolebindings", "serviceaccounts", "ingresses", "raycronjobs"))
	h.startOperator()
	for name, needs := range map[string]struct {
		edit     fixture.Edit
		resource string
	}{
		"tls":    {edit: fixture.TLS, resource: "secrets"},
		"token":  {edit: fixture.Token, resource: "secrets"},
		"policy": {edit: fixture.DenyAll, resource: "networkpolicies"},
		"scaled": {edit: fixture.Autoscaler(rayv1.AutoscalerV2), resource: "roles"},
	} {
		h.CreateCluster(fixture.Named(name), needs.edit)
		h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, `cannot get resource "`+needs.resource+`"`)
		assert.Empty(t, h.Pods(all), name)
	}

	h.CreateCluster()
	h.settle()
}

func TestOperatorNamesTheRequiredRightsThatItLacks(t *testing.T) {
	h := newHarness(t)
	h.editRules(without("endpointslices", "pods", "configmaps"))
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate.UserName = h.Namespace

	err := operator.Run(t.Context(), connection, h.config)
	require.ErrorContains(t, err, "get, list, watch, create, delete pods in namespace "+h.Namespace+"; list, watch endpointslices")
	assert.NotContains(t, err.Error(), "configmaps")
}

// kubeconfig is the path of a file with which a program is the API server's administrator.
func kubeconfig(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, apiServer.KubeConfig, 0o600))
	return path
}

func TestMigrateCheckLooksAtTheOperatorsRights(t *testing.T) {
	h := newHarness(t)
	h.editRules(likeKubeRay)
	h.grant("lease-rules")
	for _, name := range []string{"operator-rules", "operator-lease-rules"} {
		binding := &rbacv1.RoleBinding{}
		h.Update(name, binding, func() {
			binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: h.Namespace, Name: "kuberay"}}
		})
	}
	h.Create(parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: o, labels: {app.kubernetes.io/name: kuberay}}, spec: {
		selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {serviceAccountName: kuberay, containers: [{name: o, image: o}]}}}}`))

	// The other tests' objects are listed too.
	check := func(args ...string) (lines []string, code int) {
		var out bytes.Buffer
		args = append([]string{"migrate", "check", "--output=json", "--kubeconfig", kubeconfig(t)}, args...)
		code = plugin.Run(t.Context(), args, genericiooptions.IOStreams{Out: &out, ErrOut: t.Output()})
		var items []migrate.Item
		require.NoError(t, json.Unmarshal(out.Bytes(), &items), out.String())
		for _, item := range items {
			if item.Namespace == h.Namespace {
				right, _, _ := strings.Cut(item.Message, ":")
				right = strings.TrimSuffix(right, " in namespace "+h.Namespace)
				lines = append(lines, item.Action+" "+item.Object+" "+right)
			}
		}
		return lines, code
	}

	lines, _ := check()
	assert.Equal(t, []string{
		"warn ServiceAccount/kuberay it may not get, create, update configmaps",
		"warn ServiceAccount/kuberay it may not patch serviceaccounts",
		"warn ServiceAccount/kuberay it may not patch rolebindings.rbac.authorization.k8s.io",
		"warn ServiceAccount/kuberay it may not get, list, watch, create, patch, delete poddisruptionbudgets.policy",
		"warn ServiceAccount/kuberay it may not get nodes",
	}, lines)

	lines, code := check("--namespace", h.Namespace, "--operator-account", h.Namespace+"/nobody")
	assert.Contains(t, lines, "refuse ServiceAccount/nobody it may not get, list, watch, create, delete pods")
	assert.Equal(t, 1, code)
}

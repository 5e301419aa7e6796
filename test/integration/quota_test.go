package integration

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func requesting(cpu string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Limits: corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(cpu),
		corev1.ResourceMemory: resource.MustParse("1Gi"),
	}}
}

func headCPU(cpu string) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Resources = requesting(cpu) }
}

func workerCPU(cpu string) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Resources = requesting(cpu) }
}

// limit makes a ResourceQuota, and plays the controller that counts its use. The API server enforces it.
func (h *harness) limit(name corev1.ResourceName, hard string) {
	quota := &corev1.ResourceQuota{ObjectMeta: h.Meta(string(name))}
	quota.Spec.Hard = corev1.ResourceList{name: resource.MustParse(hard)}
	h.Create(quota)

	recount := func(ctx context.Context) {
		var pods corev1.PodList
		err := errors.Join(
			admin.Get(ctx, client.ObjectKeyFromObject(quota), quota),
			admin.List(ctx, &pods, client.InNamespace(h.Namespace)),
		)
		if err != nil {
			return
		}
		used := corev1.ResourceList{name: *resource.NewQuantity(int64(len(pods.Items)), resource.DecimalSI)}
		if name == corev1.ResourceRequestsCPU {
			used[name] = requestedCPU(pods.Items)
		}
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: used}
		_ = admin.Status().Update(ctx, quota) // after a conflict, the next round counts again
	}
	recount(h.T.Context())
	go wait.UntilWithContext(h.T.Context(), recount, 300*time.Millisecond)
}

func requestedCPU(pods []corev1.Pod) resource.Quantity {
	var total resource.Quantity
	for _, pod := range pods {
		total.Add(*pod.Spec.Containers[0].Resources.Requests.Cpu())
	}
	return total
}

// startWithFullQuota gives a head and two workers of one CPU each, with no room for another pod.
func startWithFullQuota(h *harness, edits ...fixture.Edit) {
	h.startOperator()
	h.CreateCluster(append(edits, fixture.Replicas(2), headCPU("1"), workerCPU("1"))...)
	h.settle()
	h.limit(corev1.ResourceRequestsCPU, "3")
	h.quiet()
}

func (h *harness) hideQuotas() {
	role := &rbacv1.Role{}
	h.Update("operator-rules", role, func() {
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Resources, "resourcequotas")
		})
	})
}

// withAndWithoutTheRight runs a test under the chart's rules, and under rules that do not allow listing quotas.
func withAndWithoutTheRight(t *testing.T, name string, test func(h *harness)) {
	t.Run(name, func(t *testing.T) { test(newHarness(t)) })
	t.Run(name+", quotas hidden", func(t *testing.T) {
		h := newHarness(t)
		h.hideQuotas()
		test(h)
	})
}

func TestEditThatCannotFitTheQuotaCostsNoPod(t *testing.T) {
	t.Parallel()
	rolling := fixture.Rolling("1", "0")
	for name, test := range map[string]struct {
		strategy, edit fixture.Edit
		reason         string
	}{
		"Recreate, a worker":     {strategy: fixture.Recreate, edit: workerCPU("100"), reason: "RecreateBlocked"},
		"Recreate, the head":     {strategy: fixture.Recreate, edit: headCPU("100"), reason: "RecreateBlocked"},
		"Recreate, all together": {strategy: fixture.Recreate, edit: workerCPU("1500m"), reason: "RecreateBlocked"},
		"Recreate, more hosts":   {strategy: fixture.Recreate, edit: fixture.Hosts(2), reason: "RecreateBlocked"},
		"rolling, a worker":      {strategy: rolling, edit: workerCPU("100"), reason: "RollingUpdateHalted"},
		"rolling, the head":      {strategy: rolling, edit: headCPU("2"), reason: "RollingUpdateHalted"},
	} {
		withAndWithoutTheRight(t, name, func(h *harness) {
			startWithFullQuota(h, test.strategy, fixture.Redis("redis:6379"))
			old := h.Pods(all)
			h.Edit(test.edit)
			h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, test.reason, "ResourceQuota requests.cpu")
			h.assertUntouched(old)
		})
	}
}

func TestEditThatFitsOnceTheOldPodsAreGoneGoesAhead(t *testing.T) {
	t.Parallel()
	rolling := fixture.Rolling("1", "0")
	newHead := func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "other" }
	newWorkers := func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" }
	for name, test := range map[string]struct {
		strategy fixture.Edit
		edits    []fixture.Edit
		replaced string
	}{
		"Recreate":          {strategy: fixture.Recreate, edits: []fixture.Edit{headCPU("2"), workerCPU("500m")}, replaced: all},
		"rolling, workers":  {strategy: rolling, edits: []fixture.Edit{newWorkers}, replaced: worker},
		"rolling, the head": {strategy: rolling, edits: []fixture.Edit{newHead}, replaced: head},
	} {
		withAndWithoutTheRight(t, name, func(h *harness) {
			startWithFullQuota(h, test.strategy, fixture.Redis("redis:6379"))
			old := h.Pods(test.replaced)
			h.Edit(test.edits...)
			h.settle()
			h.AwaitPods(test.replaced, len(old), old...)
		})
	}
}

// The API server judges one pod at a time, so it does not refuse any of these.
func TestEditWhosePodsFitOnlySinglyWaitsForRoom(t *testing.T) {
	h := startReady(t, fixture.Recreate, fixture.Replicas(3), headCPU("1"), workerCPU("1"))
	h.limit(corev1.ResourceRequestsCPU, "9")
	old := h.Pods(all)
	h.Edit(workerCPU("3"))
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RecreateBlocked", "need 10", "room for 9")
	h.assertUntouched(old)

	h.Delete(&corev1.ResourceQuota{ObjectMeta: h.Meta("requests.cpu")})
	h.AwaitPods(all, 4, old...)
}

// The API server names only the first quota that a pod exceeds.
func TestAFullQuotaOfPodsDoesNotHideAnother(t *testing.T) {
	h := newHarness(t)
	h.limit(corev1.ResourcePods, "3")
	startWithFullQuota(h, fixture.Recreate)
	old := h.Pods(all)
	h.Edit(workerCPU("100"))
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RecreateBlocked", "ResourceQuota requests.cpu")
	h.assertUntouched(old)
}

func TestOldPodsStayWhileQuotasCannotBeListed(t *testing.T) {
	h := startReady(t, fixture.Recreate)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/resourcequotas") {
			return nil, errors.New("the request was lost")
		}
		return next.RoundTrip(request)
	})
	old := h.Pods(all)
	h.Edit(workerCPU("2"))
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RecreateBlocked", "the request was lost")
	require.Len(t, h.Pods(all), 2)

	h.inject(nil)
	assert.Len(t, h.AwaitPods(all, 2, old...), 2)
}

package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

var resizeLimits = map[string]string{
	"ray.io/ippr": `{"groups": {"small": {"max-cpu": "2", "max-memory": "4Gi", "resize-timeout": 30}}}`,
}

func resizing(cluster *rayv1.RayCluster) { cluster.Annotations = resizeLimits }

// awaitResizeRights waits until the API server lets the head's account resize pods, or until it no longer does.
func (h *harness) awaitResizeRights(granted metav1.ConditionStatus) {
	h.T.Helper()
	account := h.AwaitPods(head, 1)[0].Spec.ServiceAccountName
	for _, subresource := range []string{"", "resize"} {
		h.Eventually(func(t *assert.CollectT) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + h.Namespace + ":" + account,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace:   h.Namespace,
					Verb:        "patch",
					Resource:    "pods",
					Subresource: subresource,
				},
			}}
			require.NoError(t, admin.Create(h.T.Context(), review))
			assert.Equal(t, granted == metav1.ConditionTrue, review.Status.Allowed)
		})
	}
}

func TestAutoscalerMayResizePodsWhileTheAnnotationAsks(t *testing.T) {
	autoscaler := fixture.Autoscaler(rayv1.AutoscalerV2)
	h := startReady(t, autoscaler, fixture.Recreate)
	pods := h.Pods(all)
	h.awaitResizeRights(metav1.ConditionFalse)
	h.Edit(resizing)
	h.awaitResizeRights(metav1.ConditionTrue)
	h.Edit(func(c *rayv1.RayCluster) { c.Annotations = nil })
	h.awaitResizeRights(metav1.ConditionFalse)
	h.assertUntouched(pods)

	job := fixture.Job(rayv1.InteractiveMode, "", autoscaler)
	job.Annotations = resizeLimits
	h.Create(job)
	h.AwaitStage("j", rayv1.JobInitializing)
	h.awaitResizeRights(metav1.ConditionTrue)

	service := fixture.Service(fixture.OnCluster(autoscaler))
	h.Create(service)
	status := h.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.PendingServiceStatus.RayClusterName != "" })
	h.Name = status.PendingServiceStatus.RayClusterName
	h.awaitResizeRights(metav1.ConditionFalse)
	h.Update(service.Name, service, func() { service.Annotations = resizeLimits })
	h.awaitResizeRights(metav1.ConditionTrue)
}

func TestClusterRunsAndSaysSoIfTheOperatorMayNotResizePods(t *testing.T) {
	h := newHarness(t)
	grant := h.editRules(without("pods/resize"))
	h.startOperator()
	h.CreateCluster(fixture.Autoscaler(rayv1.AutoscalerV2), resizing)
	h.settle()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "the autoscaler cannot resize pods", "pods/resize")
	h.awaitResizeRights(metav1.ConditionFalse)

	grant()
	h.awaitResizeRights(metav1.ConditionTrue)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
}

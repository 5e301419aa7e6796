package integration

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

const ownDump = "testdata/kuberay.yaml"

var dump = flag.String("dump", ownDump, "A List of the objects of one namespace that KubeRay manages, owners first.")

// restore creates dumped objects anew, with their owners' new UIDs and loopback addresses.
func (h *harness) restore(path string) {
	text, err := os.ReadFile(path)
	require.NoError(h.T, err)
	var list struct{ Items []*unstructured.Unstructured }
	require.NoError(h.T, yaml.Unmarshal(text, &list))
	created := map[types.UID]*unstructured.Unstructured{}
	for _, object := range list.Items {
		owners, status, uid := object.GetOwnerReferences(), object.Object["status"], object.GetUID()
		for i, owner := range owners {
			now := created[owner.UID]
			owners[i].APIVersion, owners[i].Kind, owners[i].Name, owners[i].UID = now.GetAPIVersion(), now.GetKind(), now.GetName(), now.GetUID()
		}
		object.SetOwnerReferences(owners)
		object.SetUID("")
		if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); address != corev1.ClusterIPNone {
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
		}
		if object.GetKind() == "Job" {
			require.NoError(h.T, unstructured.SetNestedField(object.Object, true, "spec", "manualSelector"))
		}
		h.Create(object)
		created[uid] = object
		if fields, _ := status.(map[string]any); fields != nil && (object.GetKind() == "Pod" || strings.HasPrefix(object.GetKind(), "Ray")) {
			if object.GetKind() == "Pod" {
				fields = map[string]any{"phase": fields["phase"], "conditions": fields["conditions"], "podIP": readyStatus().PodIP}
			} else {
				fields["observedGeneration"] = object.GetGeneration()
			}
			object.Object["status"] = fields
			require.NoError(h.T, admin.Status().Update(h.T.Context(), object))
		}
	}
}

// inventory has what a takeover must not change: each pod and cluster, and each Service's address and endpoints.
func (h *harness) inventory() map[string]any {
	var pods corev1.PodList
	var services corev1.ServiceList
	var clusters rayv1.RayClusterList
	for _, list := range []client.ObjectList{&pods, &services, &clusters} {
		require.NoError(h.T, admin.List(h.T.Context(), list, client.InNamespace(h.Namespace)))
	}
	found := map[string]any{"pods": len(pods.Items), "clusters": len(clusters.Items)}
	for _, pod := range pods.Items {
		found["pod "+pod.Name] = []any{pod.UID, pod.DeletionTimestamp}
	}
	for _, cluster := range clusters.Items {
		found["cluster "+cluster.Name] = cluster.Generation
	}
	for _, service := range services.Items {
		facts := []any{service.UID, service.Spec.ClusterIP, service.Spec.Type, service.Spec.Ports}
		for _, pod := range pods.Items {
			if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				facts = append(facts, pod.Name)
			}
		}
		found["service "+service.Name] = facts
	}
	return found
}

func TestTakeoverChangesNothingThatRuns(t *testing.T) {
	h := newHarness(t)
	h.restore(*dump)
	var services rayv1.RayServiceList
	var jobs rayv1.RayJobList
	var heads corev1.PodList
	require.NoError(t, admin.List(t.Context(), &services, client.InNamespace(h.Namespace)))
	require.NoError(t, admin.List(t.Context(), &jobs, client.InNamespace(h.Namespace)))
	require.NoError(t, admin.List(t.Context(), &heads, client.InNamespace(h.Namespace), client.MatchingLabels{rayv1.LabelNodeType: head}))
	service, job := &services.Items[0], &jobs.Items[0]
	serveConfig, err := rayspec.ServeConfig(&service.Spec)
	require.NoError(t, err)
	serve, running := &fake.Serve{}, &fake.Jobs{Session: "kuberay's", Duration: time.Hour}
	serve.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, "/api/serve/applications/", strings.NewReader(serveConfig)))
	running.Submit(job.Status.JobID)
	for _, pod := range heads.Items {
		h.listen(pod.Status.PodIP, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			assert.Equal(t, http.MethodGet, request.Method, "nothing is submitted or deployed again")
			fake.Head(running, serve).ServeHTTP(w, request)
		}), "8265", "8000")
	}
	(&serveWorld{harness: h}).runPods(t.Context())

	before := h.inventory()
	h.startOperator()
	h.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, h.Get(service.Name, service))
		assert.NotEmpty(t, service.Status.ActiveServiceStatus.ApplicationStatuses)
		assert.Equal(t, "Serving", service.Status.Reason)
	})
	h.AwaitJob(job.Name, func(status *rayv1.RayJobStatus) bool {
		complete := meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete)
		return complete != nil && strings.Contains(complete.Message, "RUNNING")
	})
	h.quiet()
	h.stop()
	h.startOperator()
	h.quiet()
	assert.Subset(t, h.inventory(), before)
	var events corev1.EventList
	require.NoError(t, admin.List(t.Context(), &events, client.InNamespace(h.Namespace)))
	for _, event := range events.Items {
		t.Log(event.Type, event.InvolvedObject.Name, event.Reason, event.Message)
		assert.NotContains(t, event.Reason, "FailedTo")
	}
	if *dump != ownDump {
		return
	}

	t.Log("drift is reported, and left until that part of the spec is edited")
	h.Name = "c"
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.HeadServiceAnnotations = map[string]string{"a": "b"} })
	h.AwaitCondition(rayv1.ConditionDrifted, metav1.ConditionTrue, "c-head-svc", "spec.type", "c-head-ingress", "c-removed-worker-1")
	assert.Subset(t, h.inventory(), map[string]any{"pods": before["pods"], "service c-head-svc": before["service c-head-svc"]})
	h.Delete(&networkingv1.Ingress{ObjectMeta: h.Meta("c-head-ingress")})
	h.Edit(func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.ServiceType, c.Spec.WorkerGroupSpecs = corev1.ServiceTypeNodePort, []rayv1.WorkerGroupSpec{fixture.Group("new", 0)}
	})
	h.AwaitPods(worker, 0)
	h.Eventually(func(t *assert.CollectT) {
		assert.Equal(t, corev1.ServiceTypeNodePort, h.service("c-head-svc").Spec.Type)
		assert.False(t, slices.ContainsFunc(h.Cluster().Status.Conditions, func(c metav1.Condition) bool { return c.Type == rayv1.ConditionDrifted }))
	})
}

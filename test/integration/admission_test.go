package integration

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

const changedByAdmission = "ChangedByAdmission"

func droppingLabel(key string) mutation { return dropping("metadata", "labels", key) }

func droppingAnnotation(key string) mutation { return dropping("metadata", "annotations", key) }

var droppingOwner = dropping("metadata", "ownerReferences")

func (h *harness) awaitPodCount(count int) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) { assert.Len(t, h.namesOf("v1", "Pod"), count) })
}

func TestPodThatAdmissionChangesIsNotKept(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change mutation
		field  string
		// soundPods are those that the policy leaves alone.
		soundPods int
	}{
		"no cluster label": {change: droppingLabel(rayv1.LabelCluster), field: "metadata.labels[ray.io/cluster]"},
		"no node type":     {change: droppingLabel(rayv1.LabelNodeType), field: "metadata.labels[ray.io/node-type]"},
		"no owner":         {change: droppingOwner, field: "metadata.ownerReferences"},
		"no posture":       {change: droppingAnnotation(rayv1.AnnotationPosture), field: rayv1.AnnotationPosture},
		"a worker's group": {
			change:    setting("other", "metadata", "labels", rayv1.LabelGroup).named("worker"),
			field:     "metadata.labels[ray.io/group]",
			soundPods: 1,
		},
		"a worker's hash": {
			change:    setting("other", "metadata", "annotations", rayv1.AnnotationSpecHash).named("worker"),
			field:     rayv1.AnnotationSpecHash,
			soundPods: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			policy := h.mutate("pods", test.change)
			h.CreateCluster(fixture.Recreate, fixture.Replicas(3))
			h.assertBacksOff("pods")

			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, changedByAdmission, test.field, "make it leave")
			h.awaitPodCount(test.soundPods)
			assert.EqualValues(t, test.soundPods+1, policy.stored.Load(), "the retries are dry runs")

			policy.mend()
			h.settle()
			h.awaitPodCount(4)
		})
	}
}

func TestChangedPodIsDeletedThoughTheAnswerWasLost(t *testing.T) {
	h := newHarness(t)
	var lost atomic.Bool
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && onPods(request, http.MethodPost) && !lost.Swap(true) {
			_ = response.Body.Close()
			return nil, errors.New("the answer was lost")
		}
		return response, err
	})
	h.startOperator()
	h.mutate("pods", droppingLabel(rayv1.LabelCluster).and(droppingOwner))
	h.CreateCluster()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, changedByAdmission)
	h.awaitPodCount(0)
}

func TestEditCostsNoPodWhileAdmissionWouldChangeTheNewOnes(t *testing.T) {
	h := startReady(t, fixture.Recreate)
	old := h.Pods(all)
	h.mutate("pods", droppingLabel(rayv1.LabelCluster))
	h.Edit(workerCPU("2"))
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RecreateBlocked", rayv1.LabelCluster)
	assert.ElementsMatch(t, driver.Names(old), driver.Names(h.Pods(all)))
}

func TestRunningPodIsNotPatchedIfItWouldLoseItsMarks(t *testing.T) {
	t.Parallel()
	for field, change := range map[string]mutation{
		rayv1.LabelCluster:          droppingLabel(rayv1.LabelCluster),
		rayv1.AnnotationHashVersion: droppingAnnotation(rayv1.AnnotationHashVersion).and(stamping),
	} {
		t.Run(field, func(t *testing.T) {
			h := startReady(t)
			h.stop()
			old := h.Pods(all)
			pod := &corev1.Pod{}
			h.Update(h.Pods(head)[0].Name, pod, func() { delete(pod.Annotations, rayv1.AnnotationHashVersion) })

			policy := h.mutate("pods", change.on(admissionv1.Update))
			h.startOperator()
			h.assertBacksOff("pods")
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, changedByAdmission, field)
			assert.ElementsMatch(t, driver.Names(old), driver.Names(h.Pods(all)))

			policy.mend()
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
			assert.Contains(t, h.Pods(head)[0].Annotations, rayv1.AnnotationHashVersion)
		})
	}
}

// Kueue's update, which lifts its gate, passes through admission too.
func TestPodsThatLoseALabelInAnotherControllersUpdateDoNotPileUp(t *testing.T) {
	h := start(t)
	policy := h.mutate("pods", droppingLabel(rayv1.LabelCluster).named("worker").on(admissionv1.Update))
	h.CreateCluster()

	var touched []corev1.Pod
	for range 3 {
		pod := h.AwaitPods(worker, 1, touched...)[0]
		h.Update(pod.Name, &pod, func() { pod.Annotations["example.com/admitted"] = "true" })
		touched = append(touched, pod)
	}
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, changedByAdmission, rayv1.LabelCluster)

	policy.mend()
	h.settle()
	h.awaitPodCount(2)
}

func TestHarmlessMutationsGoOnWorking(t *testing.T) {
	h := start(t)
	labelled := setting("ml", "metadata", "labels", "example.com/team").and(stamping)
	sidecar := appending(map[string]any{"name": "proxy", "image": "proxy"}, "spec", "containers")
	gate := appending(map[string]any{"name": "kueue.x-k8s.io/admission"}, "spec", "schedulingGates")
	creator := setting("someone", "metadata", "labels", rayv1.LabelCreatedBy)
	h.mutate("pods", labelled.and(sidecar).and(gate).and(creator).on(admissionv1.Create))
	h.mutate("services", labelled)
	h.mutate("secrets", labelled)
	monitoring := map[string]any{"ports": []any{map[string]any{"port": int64(9100), "protocol": "TCP"}}}
	h.mutate("networkpolicies", labelled.and(appending(monitoring, "spec", "ingress")))

	h.CreateCluster(fixture.TLS, fixture.Token, fixture.DenyAll)
	pods := h.AwaitPods(all, 2)
	for _, pod := range pods {
		assert.Len(t, pod.Spec.SchedulingGates, 1)
		h.Update(pod.Name, &pod, func() { pod.Spec.SchedulingGates = nil })
	}
	h.settle()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
	h.assertUntouched(pods)
}

func TestOverriddenServiceFieldIsReportedAndStopsNoPod(t *testing.T) {
	t.Parallel()
	for field, change := range map[string]mutation{
		"spec.publishNotReadyAddresses": setting(false, "spec", "publishNotReadyAddresses"),
		rayv1.LabelCreatedBy:            setting("someone", "metadata", "labels", rayv1.LabelCreatedBy),
		rayv1.AnnotationApplied:         droppingAnnotation(rayv1.AnnotationApplied),
	} {
		t.Run(field, func(t *testing.T) {
			h := start(t)
			policy := h.mutate("services", change.and(stamping))
			h.CreateCluster()
			h.settle()
			h.assertBacksOff("services")
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, changedByAdmission, "c-head-svc", field)

			policy.mend()
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
			h.quiet()
			service := h.service("c-head-svc")
			assert.True(t, service.Spec.PublishNotReadyAddresses)
			assert.Equal(t, rayv1.CreatedBy, service.Labels[rayv1.LabelCreatedBy])
		})
	}
}

func TestNoPodStartsWhileAdmissionSpoilsAChildThatItNeeds(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		resource string
		change   mutation
		field    string
	}{
		"a Service's owner":    {resource: "services", change: droppingOwner, field: "metadata.ownerReferences"},
		"a Service's selector": {resource: "services", change: dropping("spec", "selector"), field: "spec.selector"},
		"a Secret's label":     {resource: "secrets", change: droppingLabel(rayv1.LabelCreatedBy), field: rayv1.LabelCreatedBy},
		"a policy's types": {
			resource: "networkpolicies",
			change:   setting([]any{"Egress"}, "spec", "policyTypes").and(stamping).named("head"),
			field:    "spec.policyTypes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			policy := h.mutate(test.resource, test.change)
			h.CreateCluster(fixture.Token, fixture.DenyAll, fixture.Replicas(0))
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, changedByAdmission, test.field)
			h.assertBacksOff(test.resource)
			assert.Empty(t, h.namesOf("v1", "Pod"))

			policy.mend()
			h.settle()
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
		})
	}
}

func TestPodsThatAreDeletedAtOnceGetAGrowingBackOff(t *testing.T) {
	t.Parallel()
	for _, nodeType := range []string{head, worker} {
		t.Run(nodeType, func(t *testing.T) {
			h := start(t)
			stop := h.deleteAtOnce("v1", "Pod", nodeType)
			h.CreateCluster()
			h.assertBacksOff("pods")
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "DeletedAtOnce", "audit log")

			stop()
			h.settle()
		})
	}
}

func TestPodsThatAreLostOnceAreReplacedWithNoBackOff(t *testing.T) {
	h := startReady(t, fixture.Replicas(3))
	for _, pod := range h.Pods(all) {
		h.Delete(&pod)
		h.settle()
	}

	var events corev1.EventList
	assert.NoError(t, admin.List(t.Context(), &events, client.InNamespace(h.Namespace)))
	assert.NotEmpty(t, events.Items)
	for _, event := range events.Items {
		assert.NotEqual(t, "DeletedAtOnce", event.Reason)
	}
}

func TestChildThatIsDeletedAtOnceGetsABackOff(t *testing.T) {
	h := startReady(t)
	stop := h.deleteAtOnce("v1", "Service", "head")
	h.assertBacksOff("services")
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "DeletedAtOnce", "c-head-svc")

	stop()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady")
}

package integration

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// mutation is what a webhook does to an object. An error refuses the request.
type mutation func(request admissionv1.AdmissionRequest, object *unstructured.Unstructured) error

// mutator is a mutating webhook on loopback, for one resource in the harness's namespace.
type mutator struct {
	mended atomic.Bool
	// stored counts the requests that were no dry runs.
	stored atomic.Int32
}

func (m *mutator) mend() { m.mended.Store(true) }

// mutate returns once the API server calls the webhook.
func (h *harness) mutate(resource string, change mutation) *mutator {
	m := &mutator{}
	var called atomic.Bool
	handle := func(_ context.Context, request admission.Request) admission.Response {
		called.Store(true)
		if request.Resource.Resource != resource {
			return admission.Allowed("")
		}
		if !*request.DryRun {
			m.stored.Add(1)
		}
		if m.mended.Load() {
			return admission.Allowed("")
		}

		object := &unstructured.Unstructured{}
		assert.NoError(h.T, object.UnmarshalJSON(request.Object.Raw))
		if err := change(request.AdmissionRequest, object); err != nil {
			return admission.Denied(err.Error())
		}
		changed, err := json.Marshal(object)
		assert.NoError(h.T, err)
		return admission.PatchResponseFromRaw(request.Object.Raw, changed)
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(handle)})
	h.T.Cleanup(server.Close)

	configuration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: h.Namespace + "-"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "mutator.example.com",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules:                   []registrationv1.RuleWithOperations{writesOf(resource, "podtemplates")},
			NamespaceSelector:       h.namespaceSelector(),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	h.createForAll(configuration)
	h.Eventually(func(t *assert.CollectT) {
		_ = admin.Create(h.T.Context(), &corev1.PodTemplate{ObjectMeta: h.Meta("probe")}, client.DryRunAll)
		assert.True(t, called.Load())
	})
	return m
}

// deny has a ValidatingAdmissionPolicy refuse all writes of a resource, until the returned function is called.
func (h *harness) deny(resource, message string) (mend func()) {
	name := metav1.ObjectMeta{Name: h.Namespace}
	policy := &registrationv1.ValidatingAdmissionPolicy{ObjectMeta: name}
	policy.Spec.Validations = []registrationv1.Validation{{Expression: "false", Message: message}}
	policy.Spec.MatchConstraints = &registrationv1.MatchResources{
		NamespaceSelector: h.namespaceSelector(),
		ResourceRules:     []registrationv1.NamedRuleWithOperations{{RuleWithOperations: writesOf(resource, "endpoints")}},
	}
	h.createForAll(policy)

	binding := &registrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name}
	binding.Spec.PolicyName = policy.Name
	binding.Spec.ValidationActions = []registrationv1.ValidationAction{registrationv1.Deny}
	h.createForAll(binding)

	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Endpoints"}}
	probe.SetNamespace(h.Namespace)
	probe.SetName("probe")
	h.Eventually(func(t *assert.CollectT) {
		assert.ErrorContains(t, admin.Create(h.T.Context(), probe.DeepCopy(), client.DryRunAll), message)
	})
	return func() { h.Delete(binding) }
}

func writesOf(resources ...string) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{
		Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
		Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: resources},
	}
}

func (h *harness) namespaceSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: h.Namespace}}
}

// createForAll creates an object that has no namespace, for as long as the test runs.
func (h *harness) createForAll(object client.Object) {
	require.NoError(h.T, admin.Create(h.T.Context(), object))
	h.T.Cleanup(func() { _ = admin.Delete(context.Background(), object) })
}

func dropping(path ...string) mutation {
	return func(_ admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(object.Object, path...)
		return nil
	}
}

func setting(value any, path ...string) mutation {
	return func(_ admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		return unstructured.SetNestedField(object.Object, value, path...)
	}
}

func appending(item any, path ...string) mutation {
	return func(_ admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		list, _, _ := unstructured.NestedSlice(object.Object, path...)
		if slices.ContainsFunc(list, func(other any) bool { return assert.ObjectsAreEqual(item, other) }) {
			return nil
		}
		return unstructured.SetNestedSlice(object.Object, append(list, item), path...)
	}
}

// stamping makes each write a change, and so an event that wakes the operator.
func stamping(request admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
	return setting(string(request.UID), "metadata", "annotations", "example.com/request")(request, object)
}

// refusingInNewWords gives a refusal that changes the status each time.
func refusingInNewWords(request admissionv1.AdmissionRequest, _ *unstructured.Unstructured) error {
	return fmt.Errorf("ticket %s is needed", request.UID)
}

func (m mutation) and(other mutation) mutation {
	return func(request admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		if err := m(request, object); err != nil {
			return err
		}
		return other(request, object)
	}
}

func (m mutation) on(operation admissionv1.Operation) mutation {
	return func(request admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		if request.Operation != operation {
			return nil
		}
		return m(request, object)
	}
}

// named limits a mutation to the objects with some text in their names.
func (m mutation) named(text string) mutation {
	return func(request admissionv1.AdmissionRequest, object *unstructured.Unstructured) error {
		if !strings.Contains(object.GetName(), text) {
			return nil
		}
		return m(request, object)
	}
}

// A runaway makes dozens of writes in runawayWindow. A back-off from half a second makes about four, each with a dry run.
const (
	runawayWindow = 5 * time.Second
	fewWrites     = 12
)

// assertBacksOff counts the operator's writes to a resource for a while, from the next one on.
func (h *harness) assertBacksOff(resource string) {
	h.T.Helper()
	takeCounts := func() (tries, statuses int) {
		for _, write := range h.takeWrites() {
			switch {
			case strings.HasSuffix(write, "/status"):
				statuses++
			case !strings.HasPrefix(write, http.MethodDelete) && strings.Contains(write, "/"+resource):
				tries++
			}
		}
		return tries, statuses
	}

	h.takeWrites()
	h.Eventually(func(t *assert.CollectT) {
		tries, _ := takeCounts()
		assert.Positive(t, tries, "the operator does not try")
	})
	time.Sleep(runawayWindow)
	tries, statuses := takeCounts()
	h.T.Logf("%d writes to %s and %d of status in %s", tries, resource, statuses, runawayWindow)
	assert.LessOrEqual(h.T, tries, fewWrites)
	assert.LessOrEqual(h.T, statuses, 2*fewWrites)
}

// namesOf lists all the namespace's objects of a kind, whatever their labels.
func (h *harness) namesOf(apiVersion, kind string) []string {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(apiVersion)
	list.SetKind(kind + "List")
	assert.NoError(h.T, admin.List(context.Background(), list, client.InNamespace(h.Namespace)))
	var names []string
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	return names
}

// deleteAtOnce plays a controller that deletes each object of a kind with some text in its name.
func (h *harness) deleteAtOnce(apiVersion, kind, text string) (stop func()) {
	ctx, cancel := context.WithCancel(h.T.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			for _, name := range h.namesOf(apiVersion, kind) {
				if !strings.Contains(name, text) {
					continue
				}
				object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
				object.SetNamespace(h.Namespace)
				object.SetName(name)
				_ = admin.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
			}
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	h.T.Cleanup(stop)
	return stop
}

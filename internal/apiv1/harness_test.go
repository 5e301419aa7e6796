package apiv1

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

const (
	own         = "/apis/v1/namespaces/n"
	clusterSpec = `{"headGroupSpec": {"computeTemplate": "small", "rayStartParams": {"num-cpus": "0"},
		"volumes": [{"name": "v", "mountPath": "/v", "volumeType": "SECRET", "source": "s", "items": {"a": "b"}},
			{"name": "data", "mountPath": "/data", "source": "claim"}]},
		"workerGroupSpec": [{"groupName": "g", "computeTemplate": "small", "replicas": 1, "maxReplicas": 2,
			"environment": {"values": {"A": "b"}, "valuesFrom": {"C": {"source": 1, "name": "s", "key": "k"}}}}],
		"enableInTreeAutoscaling": true, "autoscalerOptions": {"cpu": "1"}}`
	identity    = `"name": "x", "namespace": "n", "user": "ann", "version": "2.54.0"`
	clusterBody = `{` + identity + `, "clusterSpec": ` + clusterSpec + `}`
)

// harness is the server in front of a fake Kubernetes, which has the template "small" and the ready cluster "ready".
type harness struct {
	t      testing.TB
	server *Server
	caller *Caller
}

func newHarness(t testing.TB, head http.Handler) harness {
	server, err := New(DefaultTimeout)
	require.NoError(t, err)
	return harness{t: t, server: server, caller: newCaller(t, head)}
}

func newCaller(t testing.TB, head http.Handler) *Caller {
	scheme := runtime.NewScheme()
	require.NoError(t, corev1.AddToScheme(scheme))
	require.NoError(t, rayv1.AddToScheme(scheme))

	small := &computetemplate.Template{Name: "small", Namespace: "n", CPU: 1, Memory: 2}
	ready := &rayv1.RayCluster{
		ObjectMeta: metav1.ObjectMeta{Name: "ready", Namespace: "n", Labels: map[string]string{convert.ManagedByLabel: convert.ManagedBy}},
		Status:     rayv1.RayClusterStatus{State: rayv1.ClusterReady},
	}
	// The default tracker takes too long to set up for a fuzz test.
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	return &Caller{
		Client:  fakeclient.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).WithObjects(small.ConfigMap(), ready).Build(),
		Name:    "ann@example.com",
		Reserve: func(int64) error { return nil },
		Head: func(context.Context, *rayv1.RayCluster) (ray.Client, error) {
			return ray.Client{HTTP: fake.InMemory(head), Dashboard: ray.Dashboard{URL: "http://127.0.0.1"}}, nil
		},
	}
}

func (h harness) send(method, path, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl sends it
	answer := httptest.NewRecorder()
	h.server.Serve(answer, request, new(*h.caller))
	return answer
}

func (h harness) call(want int, method, path, body string) string {
	h.t.Helper()
	answer := h.send(method, path, body)
	require.Equal(h.t, want, answer.Code, "%s %s: %.500s", method, path, answer.Body)
	return answer.Body.String()
}

func answering(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

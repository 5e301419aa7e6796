package apiserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/computetemplate"
)

// post sends a body through the server, to a Kubernetes that has the compute template "big" and accepts any write.
func post(t *testing.T, path, body string) *httptest.ResponseRecorder {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		received, _ := io.ReadAll(request.Body)
		w.Header().Set("Content-Type", "application/json")
		if strings.Contains(request.URL.Path, "/rayclusters") {
			_, _ = w.Write(received)
			return
		}
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"cpu": "4", "memory": "8", "gpu": "1"},
			"metadata": {"name": "big", "labels": {"ray.io/config-type": "compute-template"}}}`)
	}))
	defer upstream.Close()
	connection := &rest.Config{Host: upstream.URL}
	callers, err := OneUser(connection, local, "secret")
	require.NoError(t, err)
	handler, err := New(Options{Kubernetes: connection, Callers: callers})
	require.NoError(t, err)

	request := httptest.NewRequest(http.MethodPost, "http://"+local+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer secret")
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, request)
	return answer
}

func TestUnknownFieldOfATemplateIsIgnoredWithAWarning(t *testing.T) {
	const path = "/apis/v1/namespaces/n/compute_templates"
	answer := post(t, path, `{"name": "big", "cpu": 4, "memory": 8, "memory_unit": "Mi", "gpus": 1}`)

	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	assert.JSONEq(t, `{"name": "big", "namespace": "n", "cpu": 4, "memory": 8, "memoryUnit": "Mi"}`, answer.Body.String())
	require.Len(t, answer.Header().Values("Warning"), 1)
	assert.Contains(t, answer.Header().Get("Warning"), `299 - "\"gpus\" is unknown`)

	assert.Equal(t, http.StatusBadRequest, post(t, path, `{"name": "big", "cpu": -4, "memory": 8}`).Code)
}

func TestTemplateLeavesSidecarsAloneAndSaysSo(t *testing.T) {
	const path = "/apis/ray.io/v1/namespaces/n/rayclusters"
	const cluster = `{spec: {headGroupSpec: {computeTemplate: big, template: {spec: {containers: [{name: ray}, {name: logs}]}}}}}`
	answer := post(t, path, cluster)

	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	assert.Contains(t, answer.Body.String(), `"nvidia.com/gpu":"1"}}},{"name":"logs"}]`)
	assert.Contains(t, answer.Header().Get("Warning"), "sizes only the first container")

	assert.Empty(t, post(t, path, strings.Replace(cluster, ", {name: logs}", "", 1)).Header().Values("Warning"))
}

func TestATemplatesCountOfZeroReplacesTheContainers(t *testing.T) {
	container := map[string]any{"resources": map[string]any{"limits": map[string]any{"example.com/fpga": "1"}}}
	group := map[string]any{"template": map[string]any{"spec": map[string]any{"containers": []any{container}}}}
	template := &computetemplate.Template{ExtendedResources: map[string]uint32{"example.com/fpga": 0}}

	require.NoError(t, applyTemplate(template, group))
	assert.Equal(t, "0", mappingAt(container, "resources", "limits")["example.com/fpga"])
}

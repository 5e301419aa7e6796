package integration

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/test/driver"
)

func TestAPIServerActsAsItsCaller(t *testing.T) {
	t.Parallel()
	d := driver.New(t, admin, time.Minute, nil)
	account := &corev1.ServiceAccount{ObjectMeta: d.Meta("ml")}
	d.Create(account)
	d.Create(&rbacv1.Role{
		ObjectMeta: d.Meta("ml"),
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}},
	})
	d.Create(&rbacv1.RoleBinding{
		ObjectMeta: d.Meta("ml"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "ml"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: "ml"}},
	})
	issued := &authenticationv1.TokenRequest{}
	require.NoError(t, admin.SubResource("token").Create(t.Context(), account, issued))
	token := issued.Status.Token

	// The server is given the administrator's connection, of which it must use only the address.
	callers, err := apiserver.BearerTokens(adminREST)
	require.NoError(t, err)
	handler, err := apiserver.New(apiserver.Options{Kubernetes: adminREST, Callers: callers, Metrics: true})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()

	send := func(token, method, path, body string) (int, io.ReadCloser) {
		request, _ := http.NewRequest(method, server.URL+path, strings.NewReader(body))
		request.Header = http.Header{
			"Authorization":    {"Bearer " + token},
			"Content-Type":     {"application/yaml"},
			"Impersonate-User": {"admin"},
		}
		response, err := server.Client().Do(request)
		require.NoError(t, err)
		return response.StatusCode, response.Body
	}
	call := func(want int, method, path, body string) string {
		t.Helper()
		code, stream := send(token, method, path, body)
		defer stream.Close()
		answer, _ := io.ReadAll(stream)
		assert.Equal(t, want, code, "%s %s: %s", method, path, answer)
		return string(answer)
	}

	own := "/namespaces/" + d.Namespace
	clusters := "/apis/ray.io/v1" + own + "/rayclusters"
	templates := "/apis/v1" + own + "/compute_templates"
	for token, want := range map[string]int{"": 401, "wrong": 401, "two words": 401, token: 200} {
		d.Eventually(func(t *assert.CollectT) {
			code, body := send(token, "GET", clusters, "")
			assert.NoError(t, body.Close())
			assert.Equal(t, want, code)
		})
	}
	call(403, "GET", "/apis/ray.io/v1/namespaces/default/rayclusters", "")
	call(403, "GET", "/apis/v1/compute_templates", "")
	call(404, "GET", "/api/v1"+own+"/secrets", "")
	call(400, "GET", "/apis/ray.io/v1/%2e%2e/%2e%2e/%2e%2e/api/v1"+own+"/secrets", "")
	call(413, "POST", clusters, strings.Repeat(" ", 3<<20+1))

	_, watch := send(token, "GET", clusters+"?watch=true", "")
	defer watch.Close()
	const cluster = `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: c},
		spec: {headGroupSpec: {computeTemplate: big, template: {spec: {containers: [{name: ray, image: ray}]}}}}}`
	assert.Contains(t, call(400, "POST", clusters, cluster), "create it first")
	call(400, "POST", templates, `{"name": "big", "cpus": 4, "memory": 8}`)
	call(200, "POST", templates, `{"name": "big", "cpu": 4, "memory": 8, "gpu": 1,
		"gpu_accelerator": "amd.com/gpu", "tolerations": [{"key": "gpu", "operator": "Exists"}]}`)
	assert.Contains(t, call(200, "GET", templates, ""), `"gpuAccelerator":"amd.com/gpu"`)
	call(201, "POST", clusters, cluster)
	line, _ := bufio.NewReader(watch).ReadString('\n')
	assert.Contains(t, line, `"limits":{"amd.com/gpu":"1","cpu":"4","memory":"8Gi"}`)
	assert.Contains(t, line, `"tolerations":[{"key":"gpu"`)

	pools := "/apis/heliostat.ray.io/v1alpha1" + own + "/rayclusterpools"
	const pool = `{apiVersion: heliostat.ray.io/v1alpha1, kind: RayClusterPool, metadata: {name: p}, spec: {size: 0,
		rayClusterSpec: {headGroupSpec: {computeTemplate: big, template: {spec: {containers: [{name: ray, image: ray}]}}}}}}`
	created := call(201, "POST", pools, pool)
	assert.Contains(t, created, `"memory":"8Gi"`)
	assert.Contains(t, created, `"`+rayv1.AnnotationOwner+`":"system:serviceaccount:`+d.Namespace+`:ml"`)
	call(403, "GET", "/apis/heliostat.ray.io/v1alpha1/namespaces/default/rayclusterpools", "")
	assert.Contains(t, call(200, "GET", "/console/rights?resource=rayclusterpools&namespace=default", ""),
		"You may not list rayclusterpools.heliostat.ray.io in namespace default.")
	assert.Contains(t, call(200, "GET", "/openapi.json", ""), "/apis/heliostat.ray.io/v1alpha1/rayclusterpools")
	call(200, "DELETE", pools+"/p", "")

	call(200, "DELETE", templates+"/big", "")
	call(404, "GET", templates+"/big", "")
	assert.Contains(t, call(200, "GET", "/console"+own+"/rayclusters/c/diagnosis", ""), `"kind":"`+rayv1.KindRayCluster)
	call(200, "GET", "/apis/events.k8s.io/v1"+own+"/events", "")
	assert.Contains(t, call(200, "GET", "/openapi.json", ""), "/raycronjobs/{name}")

	labelled := &corev1.Service{ObjectMeta: d.Meta("database"), Spec: corev1.ServiceSpec{ClusterIP: "None"}}
	labelled.Labels = map[string]string{"app.kubernetes.io/name": "kuberay"}
	d.Create(labelled)
	for name, want := range map[string]int{
		"database":         404,
		"http:database:80": 404,
		"%64atabase":       404,
		"a:b:c:d":          400,
		"x%2Fy":            400,
	} {
		call(want, "GET", "/api/v1"+own+"/services/"+name+"/proxy/", "")
	}
}

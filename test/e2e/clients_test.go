//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

// screenshots is where the browser leaves a picture of each page.
const screenshots = "../../bin/screenshots"

func (l lab) run(stdin, program string, args ...string) string {
	l.T.Helper()
	command := exec.CommandContext(l.T.Context(), program, args...)
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	require.NoError(l.T, err, string(out))
	return strings.TrimSpace(string(out))
}

func (l lab) toolsetPython() string {
	return filepath.Join(l.run("", "../../hack/toolset.sh", "python"), "python")
}

func TestAPIServerAndConsole(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	u.CreateCluster(headRunsNoTasks, fixture.TLS, fixture.Token)
	u.AwaitReady()
	u.createService()
	u.enableInChart("apiServer.enabled")
	server := "https://" + u.must("", "--namespace=heliostat", "get", "service", "kuberay-operator-apiserver", "-o", "jsonpath={.spec.clusterIP}") + ":8888"
	u.must("", "apply", "-f", "../../config/user-role.yaml")
	u.must("", "create", "serviceaccount", "ml")
	u.must("", "create", "rolebinding", "ml", "--role=ray-user", "--serviceaccount="+u.Namespace+":ml")
	token := strings.TrimSpace(u.must("", "create", "token", "ml"))
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	call := func(t require.TestingT, want int, method, path, body string) string {
		request, _ := http.NewRequest(method, server+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/yaml")
		response, err := browser.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		require.Equal(t, want, response.StatusCode, string(answer))
		return string(answer)
	}

	const job = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j}, spec: {submissionMode: HTTPMode, clusterSelector: {ray.io/cluster: c},
  entrypoint: "echo $((6 * 7))nd; until [ -e /tmp/end ]; do sleep 0.2; done"}}`
	own := "/namespaces/" + u.Namespace
	call(t, http.StatusForbidden, http.MethodPost, "/apis/ray.io/v1/namespaces/default/rayjobs", job)
	call(t, http.StatusCreated, http.MethodPost, "/apis/ray.io/v1"+own+"/rayjobs", job)
	u.Eventually(func(t *assert.CollectT) {
		assert.Regexp(t, `42nd.*"live"`, call(t, http.StatusOK, http.MethodGet, "/console"+own+"/rayjobs/j/log", ""))
	})
	assert.Contains(t, call(t, http.StatusOK, http.MethodGet, "/api/v1"+own+"/services/c-head-svc:dashboard/proxy/api/gcs_healthz", ""), "success")
	u.inHead("touch /tmp/end")
	u.requireEnd("j", succeeded)
	assert.Contains(t, call(t, http.StatusOK, http.MethodGet, "/apis/ray.io/v1"+own+"/rayjobs/j", ""), "SUCCEEDED")
	call(t, http.StatusOK, http.MethodDelete, "/apis/ray.io/v1"+own+"/rayjobs/j", "")

	u.AwaitServing()
	u.EditService(fixture.OnCluster(func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Spec.NodeSelector = map[string]string{"gpu": "h100"}
	}))
	u.Create(&rayv1.RayCronJob{ObjectMeta: u.Meta("nightly"), Spec: rayv1.RayCronJobSpec{Schedule: "0 3 1 1 *", JobTemplate: fixture.Job("", "python report.py").Spec}})
	require.NoError(t, os.MkdirAll(screenshots, 0o755))
	u.run(token, u.toolsetPython(), "console.py", server, u.Namespace, screenshots)
	_, says := u.background("ui")
	u.run("", u.toolsetPython(), "console.py", says(`Open (\S+)\n`)[1], u.Namespace, screenshots)

	t.Log("a certificate and an origin of the user's choice")
	authority, err := pki.NewAuthority("test", nil, time.Now())
	require.NoError(t, err)
	files, err := authority.Issue(pki.Names{DNS: []string{"ray.example.test"}}, time.Hour, time.Now())
	require.NoError(t, err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "heliostat", Name: u.Namespace}, Data: files}
	require.NoError(t, u.Client.Create(t.Context(), secret))
	u.setChartValues("apiServer.tlsSecret="+secret.Name+",apiServer.corsAllowOrigin=https://app.example.test", "apiServer.tlsSecret=,apiServer.corsAllowOrigin=")
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority.Bundle())
	strict := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: "ray.example.test"}}}
	u.Eventually(func(t *assert.CollectT) {
		preflight, _ := http.NewRequest(http.MethodOptions, server+"/apis/ray.io/v1"+own+"/rayjobs", nil)
		response, err := strict.Do(preflight)
		require.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, http.StatusNoContent, response.StatusCode)
		assert.Equal(t, "https://app.example.test", response.Header.Get("Access-Control-Allow-Origin"))
	})
}

func TestPythonClient(t *testing.T) {
	l, outside := newLab(t, nil), t.TempDir()
	require.NoError(t, os.CopyFS(outside+"/source", os.DirFS("../../clients/python")))
	l.run("", l.toolsetPython(), "-m", "venv", "--system-site-packages", "--without-pip", outside+"/venv")
	python := outside + "/venv/bin/python"
	l.run("", python, "-m", "pip", "wheel", "--no-index", "--no-deps", "--no-build-isolation", "--wheel-dir", outside, outside+"/source")
	l.run("", python, "-m", "pip", "install", "--no-index", "--no-deps", "--find-links", outside, "heliostat")
	l.run("", python, "python_client_use.py", l.Namespace)
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/test/fixture"
)

// user runs `kubectl ray` in a directory of their own. The plugin is on PATH, where `make e2e` has installed it.
type user struct {
	lab
	home string
}

func (u user) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(u.T.Context(), "kubectl", append([]string{"ray", "--namespace=" + u.Namespace}, args...)...)
	command.Dir = u.home
	return command
}

func (u user) ray(want int, args ...string) string {
	u.T.Helper()
	command := u.command(args...)
	out, _ := command.CombinedOutput()
	u.T.Logf("$ kubectl ray %s\n%s", strings.Join(args, " "), out)
	require.Equal(u.T, want, command.ProcessState.ExitCode())
	return string(out)
}

// background starts a command, and returns a way to wait for a pattern in its output.
func (u user) background(args ...string) (*exec.Cmd, func(pattern string) []string) {
	log, err := os.CreateTemp(u.T.TempDir(), "")
	require.NoError(u.T, err)
	command := u.command(args...)
	command.Stdout, command.Stderr = log, log
	require.NoError(u.T, command.Start())
	return command, func(pattern string) (match []string) {
		u.T.Helper()
		u.Eventually(func(t *assert.CollectT) {
			text, _ := os.ReadFile(log.Name())
			match = regexp.MustCompile(pattern).FindStringSubmatch(string(text))
			assert.NotNil(t, match, string(text))
		})
		return match
	}
}

// relayAPIServer gives another address for the API server, and a way to cut the connections that go through it.
func (u user) relayAPIServer() (address string, cut func()) {
	server := strings.TrimPrefix(u.must("", "config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}"), "https://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(u.T, err)
	u.T.Cleanup(func() { _ = listener.Close() })
	open := make(chan net.Conn, 100)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server); err == nil {
				open <- near
				go func() { _, _ = io.Copy(near, far) }()
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			}
		}
	}()
	return "https://" + listener.Addr().String(), func() {
		for len(open) > 0 {
			_ = (<-open).Close()
		}
	}
}

func TestPlugin(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	for name, text := range map[string]string{
		".gitignore": "*.bin\n", "weights.bin": "", "helper.py": "def square(n): return n * n\n",
		"hello.py": "import ray, helper\nprint('7 squared is', ray.get(ray.remote(helper.square).remote(7)))\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o644))
	}
	const version = "--ray-version=2.54.0"
	assert.Contains(t, u.ray(0, "job", "submit", version, "--working-dir=.", "--ttl-seconds-after-finished=0", "--", "python", "hello.py"), "7 squared is 49")
	u.AwaitClusters()

	u.ray(0, "create", "cluster", "c", version, "--tls", "--auth", "--wait")
	assert.Contains(t, u.ray(0, "doctor", "c"), "Nothing is wrong.")
	listed := u.ray(3, "job", "submit", "-c", "c", "--working-dir=.", "--runtime-env-json", `{"excludes": ["hello.py"]}`, "--", "sh", "-c", "ls; exit 3")
	assert.Contains(t, listed, "\nhelper.py\n")
	assert.NotRegexp(t, `(?m)^(weights.bin|hello.py)$`, listed)

	t.Log("a flag that only the tunnel can honour")
	byTunnel := u.ray(0, "job", "submit", "-c", "c", "--working-dir=.", "--entrypoint-memory=1000000", "--", "python", "hello.py")
	assert.Regexp(t, `(?s)sent from this machine.*7 squared is 49`, byTunnel)

	t.Log("the log's connection is cut in mid-job")
	server, cut := u.relayAPIServer()
	job, says := u.background("job", "submit", "--server="+server, "--tls-server-name=kubernetes.default", "-c", "c", "--name=long", "--", "echo first-line; until [ -e /tmp/end ]; do sleep 0.2; done; echo last-line")
	says(`(?m)^first-line`)
	cut()
	says(`reattaching`)
	u.inHead("touch /tmp/end")
	require.NoError(t, job.Wait())
	assert.Len(t, regexp.MustCompile(`(?m)^(first|last)-line`).FindAllString(says(`(?s).*`)[0], -1), 2)

	_, says = u.background("session", "c")
	request, _ := http.NewRequest(http.MethodGet, says(`Dashboard: (\S+)\n`)[1]+"/api/jobs/", nil)
	token, err := u.command("get", "token", "c").Output()
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	assert.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	u.ray(0, "log", "c", "--out-dir=logs")
	for _, name := range []string{"stdout.log", "gcs_server.out"} {
		assert.FileExists(t, filepath.Join(u.home, "logs", u.Pods(head)[0].Name, name))
	}
	_, says = u.background("get", "workergroups", "--watch")
	u.ray(0, "scale", "cluster", "c", "-w", "default-group", "-r", "2")
	says(`default-group.* 2/2 `)
	u.ray(1, "scale", "cluster", "c", "--min-replicas=3", "--max-replicas=2")
	u.ray(0, "create", "workergroup", "more", "-c", "c", "--worker-replicas=0", "--worker-min-replicas=0")
	assert.Contains(t, u.ray(0, "get", "nodes", "-o", "wide"), "headgroup")
	assert.Contains(t, u.ray(0, "get", "jobs"), "SUCCEEDED")
	assert.Equal(t, "ready", u.ray(0, "get", "cluster", "c", "-o", "jsonpath={.status.state}"))
	assert.Contains(t, u.ray(0, "version"), "operator version: 0.1.0")
	u.ray(0, "migrate", "check")
	u.ray(0, "suspend", "c")
	u.AwaitPods(all, 0)
	assert.Contains(t, u.ray(0, "get", "clusters"), "RayClusterSuspend")
	u.ray(0, "resume", "c")
	u.ray(1, "delete", "c")
	u.ray(0, "delete", "--yes", "rayjob/long", "c")
	u.AwaitClusters()
}

// diagnoses waits until the doctor's first finding has a cause, and the words.
func (u user) diagnoses(target, cause string, words ...string) {
	u.T.Helper()
	require.EventuallyWithT(u.T, func(t *assert.CollectT) {
		out, _ := u.command("doctor", target, "-o", "json").Output()
		var report doctor.Report
		require.NoError(t, json.Unmarshal(out, &report))
		require.NotEmpty(t, report.Findings, string(out))
		assert.Equal(t, cause, report.Findings[0].Cause, string(out))
		for _, word := range words {
			assert.Contains(t, string(out), word)
		}
	}, u.Patience, 2*time.Second)
	u.ray(1, "doctor", target)
}

func TestDoctor(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	u.Patience = 150 * time.Second
	alone := func(name string, edit func(*corev1.Container, *corev1.PodSpec)) {
		u.CreateCluster(fixture.Named(name), fixture.Replicas(0), headRunsNoTasks, func(c *rayv1.RayCluster) {
			edit(fixture.HeadContainer(c), &c.Spec.HeadGroupSpec.Template.Spec)
		})
	}
	alone("nowhere", func(_ *corev1.Container, pod *corev1.PodSpec) { pod.NodeSelector = map[string]string{"gpu": "h100"} })
	alone("imageless", func(ray *corev1.Container, _ *corev1.PodSpec) { ray.Image = "localhost/none:1" })
	alone("greedy", func(ray *corev1.Container, _ *corev1.PodSpec) {
		ray.Command, ray.Resources.Limits["memory"] = []string{"exec tail /dev/zero"}, ray.Resources.Requests["memory"]
	})
	alone("crashing", func(ray *corev1.Container, _ *corev1.PodSpec) { ray.Command = []string{"echo no licence file; exit 9"} })
	alone("volumeless", func(ray *corev1.Container, pod *corev1.PodSpec) {
		pod.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "absent"}}}}
		ray.VolumeMounts = []corev1.VolumeMount{{Name: "v", MountPath: "/v"}}
	})
	u.diagnoses("nowhere", "Unschedulable", "selector")
	u.diagnoses("imageless", "ImagePull")
	u.diagnoses("greedy", "OOMKilled")
	u.diagnoses("crashing", "Crash", "no licence file", "exit code 9")
	u.diagnoses("volumeless", "FailedMount", "absent")
	u.must("", "delete", "rayclusters", "--all")

	// The worker's copy of Ray claims another version. The certificate starts to expire after 80 s.
	u.CreateCluster(headRunsNoTasks, fixture.TLS, func(c *rayv1.RayCluster) {
		c.Spec.TLSOptions.Duration = &metav1.Duration{Duration: 2 * time.Minute}
		fixture.WorkerContainer(c).Command = []string{`sed -i 's/^version = .*/version = "2.53.0"/' ~/anaconda3/lib/python3.11/site-packages/ray/_version.py`}
	})
	u.diagnoses("c", "VersionMismatch", "Ray 2.53.0")
	u.Edit(func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs[0] = fixture.Group("lost", 1)
		fixture.Workers(c).RayStartParams = map[string]string{"address": "old-head-svc." + u.Namespace + ".svc.cluster.local:6379"}
	})
	u.diagnoses("c", "MissingDNSRecord", "old-head-svc")
	u.Edit(fixture.Replicas(0))
	u.createService(fixture.Application("nowhere:app"), fixture.OnCluster(fixture.Replicas(0)))
	u.diagnoses("rayservice/s", "ServeImportError", "No module named 'nowhere'")
	u.diagnoses("c", "CertificateExpiring")
	u.must("", "delete", "rayservices,rayclusters", "--all")

	u.apply("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: shut}, spec: {podSelector: {}, policyTypes: [Egress]}}")
	u.startAddon("netpol")
	u.CreateCluster(fixture.Named("shut-in"), headRunsNoTasks)
	u.diagnoses("shut-in", "DNSBlocked", "shut")
	u.must("", "delete", "rayclusters,networkpolicies", "--all")

	u.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}")
	u.Create(fixture.Job("", "true"))
	u.diagnoses("rayjob/j", "QuotaExceeded")

	u.must("", "--namespace=heliostat", "scale", "deployment/kuberay-operator", "--replicas=0")
	defer u.must("", "--namespace=heliostat", "scale", "deployment/kuberay-operator", "--replicas=1")
	u.diagnoses("rayjob/j", "NoOperator")
}

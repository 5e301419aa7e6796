//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// greeter answers with its config's word and its cluster's VERSION.
const greeter = `import asyncio, os
from ray import serve

@serve.deployment(ray_actor_options={"num_cpus": 0.1})
class Greeter:
    def reconfigure(self, config):
        self.word = config["word"]

    async def __call__(self, request):
        await asyncio.sleep(float(request.query_params.get("sleep", 0)))
        return self.word + os.environ["VERSION"]

app = Greeter.bind()
`

func says(word string, more ...string) fixture.ServiceEdit {
	return func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = strings.Join(more, "\n") + fmt.Sprintf(`
applications:
- name: greeter
  import_path: greeter:app
  deployments: [{name: Greeter, num_replicas: 2, user_config: {word: %s}}]`, word)
	}
}

func (l lab) createService(edits ...fixture.ServiceEdit) {
	l.Create(&corev1.ConfigMap{ObjectMeta: l.Meta("app"), Data: map[string]string{"greeter.py": greeter}})
	mounted := fixture.OnCluster(headRunsNoTasks, func(c *rayv1.RayCluster) {
		for _, group := range rayspec.Groups(&c.Spec) {
			group.Template.Spec.Volumes = []corev1.Volume{{Name: "app", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "app"}},
			}}}
			ray := group.RayContainer()
			ray.VolumeMounts, ray.Command = []corev1.VolumeMount{{Name: "app", MountPath: "/app"}}, []string{"export PYTHONPATH=/app"}
		}
	})
	l.Create(fixture.Service(append([]fixture.ServiceEdit{mounted, says("a"), fixture.Version("1"), fixture.DeletionDelay(15)}, edits...)...))
}

func (l lab) serveURL() string {
	return "http://" + l.serveIP() + ":8000/"
}

// awaitOnlyCluster waits until one cluster serves, and the pods of all others are gone.
func (l lab) awaitOnlyCluster() string {
	l.T.Helper()
	active := l.AwaitServing()
	l.Eventually(func(t *assert.CollectT) {
		assert.Empty(t, l.must("", "get", "pods", "-o", "name", "--selector=ray.io/cluster,ray.io/cluster!="+active))
	})
	return active
}

func (l lab) killOperator() {
	l.must("", "--namespace=heliostat", "delete", "pods", "--all", "--force", "--grace-period=0")
}

func hasPending(status *rayv1.RayServiceStatus) bool {
	return status.PendingServiceStatus.RayClusterName != ""
}

func TestServiceChangesDropNoRequest(t *testing.T) {
	l := newLab(t, nil)
	l.createService()
	first := l.AwaitServing()
	url := l.serveURL()

	fresh := l.startLoad(url, newConnections)
	l.EditService(says("b"))
	fresh.requireNoFailure("config change", "b1")
	assert.Equal(t, first, l.AwaitServing())

	fresh, kept := l.startLoad(url, newConnections), l.startLoad(url, keptConnections)
	l.EditService(says("c"), fixture.Version("2"), fixture.DeletionDelay(45))
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return len(status.PendingServiceStatus.ApplicationStatuses) > 0
	})
	slow, err := post(http.DefaultClient, url+"?sleep=25")
	require.NoError(t, err)
	assert.Equal(t, "b1", slow, "a request in flight ends on the old cluster")
	second := l.awaitOnlyCluster()
	fresh.requireNoFailure("new cluster", "c2")
	kept.requireNoFailure("new cluster, keep-alive", "c2")
	_, answers := fresh.counts()
	assert.NotContains(t, answers, "c1")

	fresh = l.startLoad(url, newConnections)
	l.EditService(says("d"), fixture.Version("3"), fixture.DeletionDelay(10))
	l.AwaitService(hasPending)
	l.killOperator()
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return len(status.PendingServiceStatus.ApplicationStatuses) > 0
	})
	l.killOperator()
	third := l.awaitOnlyCluster()
	fresh.requireNoFailure("new cluster, operator killed twice", "d3")
	_, answers = fresh.counts()
	assert.NotContains(t, answers, "d2")
	assert.NotEqual(t, second, third)

	fresh = l.startLoad(url, newConnections)
	l.EditService(fixture.Version("4"), fixture.Application("nowhere:app"))
	status := l.AwaitServiceReason("ApplicationDeployFailed")
	assert.Contains(t, status.Message, "ModuleNotFoundError: No module named 'nowhere'")
	t.Log(l.must("", "get", "rayservice"))
	l.EditService(fixture.Deadline(5))
	assert.Contains(t, l.AwaitServiceReason("ProgressDeadlineExceeded").Message, "No module named 'nowhere'")
	l.EditService(fixture.Version("3"), func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = "applications: [{name: a}]" })
	assert.Contains(t, l.AwaitServiceReason("ServeConfigRejected").Message, "import_path")
	fresh.requireNoFailure("failed upgrade, then a rejected config", "d3")

	t.Log("a lost head gets the last config that was accepted")
	l.AwaitClusters(third)
	lost := l.Pods(head)[0]
	l.Delete(&lost)
	l.AwaitPods(head, 1, lost)
	l.startLoad(url, newConnections).stop()
}

func TestSecuredServiceUpgradesAndRenews(t *testing.T) {
	l := newLab(t, restrictedNamespace)
	l.startAddon("netpol")
	l.createService(says("a", "proxy_location: HeadOnly"), fixture.OnCluster(restricted, fixture.TLS, fixture.Token))
	first := l.AwaitServing()
	l.AwaitReady()
	assert.Equal(t, "false", l.Pods(worker)[0].Labels[rayv1.LabelServe])

	fresh, kept := l.startLoad(l.serveURL(), newConnections), l.startLoad(l.serveURL(), keptConnections)
	l.EditService(says("b"), fixture.Version("2"), fixture.DeletionDelay(45), fixture.OnCluster(func(c *rayv1.RayCluster) {
		c.Spec.TLSOptions.Duration, c.Spec.TLSOptions.RestartBeforeExpiry = &metav1.Duration{Duration: 5 * time.Minute}, true
		c.Spec.NetworkPolicy = &rayv1.NetworkPolicyConfig{Mode: rayv1.NetworkPolicyDenyAll} // it admits the node, where the clients are
	}))
	second := l.awaitOnlyCluster()
	fresh.requireNoFailure("new cluster with TLS and a token", "b2")
	kept.requireNoFailure("the same, keep-alive", "b2")
	assert.NotEqual(t, first, second)

	fresh = l.startLoad(l.serveURL(), newConnections)
	assert.Contains(t, l.AwaitService(hasPending).Upgrade.Cause, "certificate")
	assert.NotEqual(t, second, l.awaitOnlyCluster())
	fresh.requireNoFailure("certificate renewal", "b2")
}

func TestServiceThroughTheKubernetesProxy(t *testing.T) {
	l := newLab(t, nil)
	l.enableInChart("useKubernetesProxy")
	l.createService(fixture.OnCluster(fixture.Token))
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.Reason == "Serving" && status.NumServeEndpoints == 2
	})
}

// rayCapacity asks Serve itself. It is 0 before Serve has a config.
func (l lab) rayCapacity(cluster rayv1.ServeClusterStatus) (capacity float64) {
	client := &http.Client{Timeout: 3 * time.Second}
	if address := cluster.RayClusterStatus.Head.PodIP; len(cluster.ApplicationStatuses) > 0 {
		if response, err := client.Get("http://" + address + ":8265/api/serve/applications/"); err == nil {
			defer response.Body.Close()
			_ = json.NewDecoder(response.Body).Decode(&struct {
				Capacity *float64 `json:"target_capacity"`
			}{&capacity})
		}
	}
	return capacity
}

func TestIncrementalUpgradeThroughTraefik(t *testing.T) {
	const surge = 50
	l := newLab(t, nil)
	l.Patience *= 2
	l.installCRDs("gateway-crds")
	l.startAddon("traefik", "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--log.level=INFO",
		"--entryPoints.web.address=127.0.0.1:80", "--providers.kubernetesGateway")
	l.apply("{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}")
	l.createService(fixture.Incremental(surge, 25))
	first := l.AwaitServing()

	var steps []string
	until := func(done func(*rayv1.RayServiceStatus) bool) {
		l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
			if a, p := status.ActiveServiceStatus, status.PendingServiceStatus; hasPending(status) {
				assert.LessOrEqual(t, *a.TargetCapacity+*p.TargetCapacity, int32(100+surge))
				assert.LessOrEqual(t, l.rayCapacity(a)+l.rayCapacity(p), float64(100+surge))
				assert.LessOrEqual(t, *a.TrafficRoutedPercent, *a.TargetCapacity)
				assert.LessOrEqual(t, *p.TrafficRoutedPercent, *p.TargetCapacity)
				step := fmt.Sprintf("%d@%d|%d@%d", *a.TrafficRoutedPercent, *a.TargetCapacity, *p.TrafficRoutedPercent, *p.TargetCapacity)
				if len(steps) == 0 || steps[len(steps)-1] != step {
					steps = append(steps, step)
				}
			}
			return done(status)
		})
	}
	serving := func(status *rayv1.RayServiceStatus) bool { return status.Reason == "Serving" }

	kept := l.startLoad("http://127.0.0.1/", keptConnections)
	l.EditService(says("b"), fixture.Version("2"))
	until(func(status *rayv1.RayServiceStatus) bool {
		return ptr.Deref(status.PendingServiceStatus.TrafficRoutedPercent, 0) >= 25
	})
	l.killOperator()
	until(serving)
	second := l.awaitOnlyCluster()
	kept.requireNoFailure("incremental upgrade", "b2")
	_, answers := kept.counts()
	assert.NotContains(t, answers, "b1")
	assert.NotEqual(t, first, second)
	t.Log("traffic@capacity, old|new:", steps)

	steps, kept = nil, l.startLoad("http://127.0.0.1/", keptConnections)
	l.EditService(says("c"), fixture.Version("3"))
	until(func(status *rayv1.RayServiceStatus) bool { return *status.ActiveServiceStatus.TargetCapacity < 100 })
	l.EditService(says("b"), fixture.Version("2"))
	until(func(status *rayv1.RayServiceStatus) bool {
		return driver.ServiceCondition(status, rayv1.ConditionRollbackInProgress) != ""
	})
	until(serving)
	assert.Equal(t, second, l.awaitOnlyCluster())
	kept.requireNoFailure("rollback", "b2")
	_, answers = kept.counts()
	assert.Contains(t, answers, "c3")
	t.Log("traffic@capacity, old|new:", steps)
}

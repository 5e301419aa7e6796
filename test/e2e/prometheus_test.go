//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	prometheusAddress = "127.0.0.1:19090"
	chartFiles        = "../../charts/heliostat-operator/files/"
)

func (l lab) startPrometheus() {
	program := filepath.Join(l.run("", "../../hack/toolset.sh", "prometheus"), "prometheus")
	l.startCommand("prometheus", exec.Command(program,
		"--config.file="+l.writePrometheusConfig(),
		"--storage.tsdb.path="+l.T.TempDir(),
		"--web.listen-address="+prometheusAddress))
}

// askPrometheus reads the data of one of its API's answers.
func askPrometheus(t require.TestingT, path string, data any) {
	response, err := http.Get("http://" + prometheusAddress + "/api/v1/" + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
	require.NoError(t, json.Unmarshal(body, &struct{ Data any }{Data: data}))
}

// labelValues runs a query, and gives one label of each series in the result.
func labelValues(t require.TestingT, query, label string) []string {
	var data struct {
		Result []struct{ Metric map[string]string }
	}
	askPrometheus(t, "query?query="+url.QueryEscape(query), &data)

	var values []string
	for _, series := range data.Result {
		values = append(values, series.Metric[label])
	}
	return values
}

// declareMetricsPorts does what docs/monitoring.md asks of a head.
func declareMetricsPorts(c *rayv1.RayCluster) {
	fixture.HeadContainer(c).Ports = []corev1.ContainerPort{
		{Name: "as-metrics", ContainerPort: 44217},
		{Name: "dash-metrics", ContainerPort: 44227},
	}
}

func unschedulableHead(c *rayv1.RayCluster) {
	c.Spec.HeadGroupSpec.Template.Spec.NodeSelector = map[string]string{"gpu": "h100"}
}

func TestPrometheus(t *testing.T) {
	l := newLab(t, restrictedNamespace)
	l.CreateCluster(fixture.Named("stuck"), restricted, fixture.Replicas(0), unschedulableHead)
	l.CreateCluster(headRunsNoTasks, restricted, fixture.TLS, fixture.Token, fixture.Autoscaler(rayv1.AutoscalerV2),
		declareMetricsPorts, func(c *rayv1.RayCluster) { fixture.Workers(c).MinReplicas = new(int32(1)) })
	l.AwaitReady()
	l.startPrometheus()
	l.requireTaskOnWorker()

	t.Log("every target is up")
	l.Eventually(func(t *assert.CollectT) {
		var data struct {
			ActiveTargets []struct {
				Labels    map[string]string
				Health    string
				LastError string
			}
		}
		askPrometheus(t, "targets?state=active", &data)

		var jobs []string
		for _, target := range data.ActiveTargets {
			if namespace := target.Labels["namespace"]; namespace == l.Namespace || namespace == "heliostat" {
				assert.Equal(t, "up", target.Health, "%v: %s", target.Labels, target.LastError)
				jobs = append(jobs, target.Labels["job"])
			}
		}
		assert.ElementsMatch(t, []string{"http", "metrics", "metrics", "as-metrics", "dash-metrics"}, jobs)
	})

	t.Log("each gives its own series")
	l.Eventually(func(t *assert.CollectT) {
		for job, prefix := range map[string]string{"metrics": "ray_node_", "as-metrics": "autoscaler_", "dash-metrics": "ray_"} {
			query := fmt.Sprintf(`count by (ray_io_cluster) ({namespace=%q, job=%q, __name__=~"%s.+"})`, l.Namespace, job, prefix)
			assert.Equal(t, []string{"c"}, labelValues(t, query, "ray_io_cluster"), query)
		}
		query := fmt.Sprintf(`heliostat_cluster_certificate_expiring{namespace=%q} == 0`, l.Namespace)
		assert.Equal(t, []string{"c"}, labelValues(t, query, "name"))
	})

	l.checkAlerts()
	l.checkDashboardQueries()
}

// checkAlerts expects every rule to be loaded, and only the stuck cluster to raise an alert.
func (l lab) checkAlerts() {
	file, err := os.ReadFile(chartFiles + "alerts.yaml")
	require.NoError(l.T, err)

	l.Eventually(func(t *assert.CollectT) {
		var data struct {
			Groups []struct {
				Rules []struct {
					Name      string
					Health    string
					LastError string
					Alerts    []struct{ Annotations struct{ Summary string } }
				}
			}
		}
		askPrometheus(t, "rules", &data)
		require.Len(t, data.Groups, 1)
		assert.Len(t, data.Groups[0].Rules, strings.Count(string(file), "- alert:"))

		var summaries []string
		for _, rule := range data.Groups[0].Rules {
			assert.Equal(t, "ok", rule.Health, "%s: %s", rule.Name, rule.LastError)
			for _, alert := range rule.Alerts {
				summaries = append(summaries, alert.Annotations.Summary)
			}
		}
		want := "RayCluster " + l.Namespace + "/stuck is not ready: `kubectl get -o wide` says why."
		assert.Equal(t, []string{want}, summaries)
	})
}

// checkDashboardQueries expects Prometheus to accept each query of the Grafana dashboard, and checks some results.
func (l lab) checkDashboardQueries() {
	file, err := os.ReadFile(chartFiles + "dashboard.json")
	require.NoError(l.T, err)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(l.T, json.Unmarshal(file, &dashboard))

	queries := map[string]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = strings.ReplaceAll(target.Expr, "$namespace", l.Namespace)
			labelValues(l.T, queries[panel.Title], "")
		}
	}
	assert.Len(l.T, labelValues(l.T, "("+queries["Clusters"]+") == 2", ""), 1)

	// The stuck cluster's head is on no node, so it holds nothing.
	assert.Equal(l.T, []string{l.Namespace}, labelValues(l.T, queries["Memory held, by namespace"]+" > 0", "namespace"))
	assert.Equal(l.T, []string{"(none)"}, labelValues(l.T, queries["CPUs held, by owner"]+" > 0", "owner"))
	assert.Equal(l.T, []string{"c"}, labelValues(l.T, queries["CPUs held, top objects"], "name"))
}

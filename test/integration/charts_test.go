package integration

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

func helmTemplate(t *testing.T, chart, values string) (string, error) {
	tools, err := exec.Command("../../hack/toolset.sh", "helm").Output()
	require.NoError(t, err)
	command := exec.Command(filepath.Join(strings.TrimSpace(string(tools)), "helm"), "template", "r", "../../charts/"+chart, "--namespace=default", "--values=-")
	command.Stdin = strings.NewReader(values)
	out, err := command.CombinedOutput()
	return string(out), err
}

// rendered gives a chart's objects by kind, once the API server has checked those that it knows.
func rendered(t *testing.T, chart, values string) map[string]string {
	out, err := helmTemplate(t, chart, values)
	require.NoError(t, err, out)
	byKind := map[string]string{}
	for document := range strings.SplitSeq(out, "\n---\n") {
		object := parse(t, document)
		byKind[object.GetKind()] = document
		if object.GroupVersionKind().Group != "monitoring.coreos.com" {
			err := admin.Create(t.Context(), object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
			assert.NoError(t, client.IgnoreAlreadyExists(err))
		}
	}
	return byKind
}

func TestCharts(t *testing.T) {
	t.Parallel()
	const kubeRays = `
image: {repository: quay.io/kuberay/operator, tag: v1.7.0}
resources: {limits: {cpu: 50m, memory: 512Mi}}
livenessProbe: {initialDelaySeconds: 10, periodSeconds: 5, failureThreshold: 5}
logging: {stdoutEncoder: console, baseDir: /var/log, fileName: operator.log, sizeLimit: 1Gi}
batchScheduler: {enabled: false, name: volcano}
featureGates: [{name: RayCronJob, enabled: false}, {name: RayMultiHostIndexing, enabled: true}]
reconcileConcurrency: 1
kubeClient: {qps: 100.0, burst: 200}
watchNamespace: [default]
requireTLS: true
env:
`
	load := func(objects map[string]string) *config.Config {
		var deployment appsv1.Deployment
		var file struct{ Data map[string]string }
		require.NoError(t, yaml.Unmarshal([]byte(objects["Deployment"]), &deployment))
		require.NoError(t, yaml.Unmarshal([]byte(objects["ConfigMap"]), &file))
		container, path := deployment.Spec.Template.Spec.Containers[0], filepath.Join(t.TempDir(), "config.yaml")
		assert.Equal(t, "heliostat.local/operator:0.1.0", container.Image)
		require.NoError(t, os.WriteFile(path, []byte(file.Data["config.yaml"]), 0o600))
		container.Args[0] = strings.Replace(container.Args[0], "/etc/kuberay/config.yaml", path, 1)
		cfg, err := config.Load(flag.NewFlagSet("", flag.ContinueOnError), container.Args, func(string) string { return "" })
		require.NoError(t, err)
		return cfg
	}
	byFlags := load(rendered(t, "heliostat-operator", kubeRays))
	byFile := load(rendered(t, "heliostat-operator", kubeRays+"configuration: {enabled: true, defaultPodLabels: {a: b}}"))
	assert.Equal(t, []any{"volcano", 100.0, "/var/log/operator.log", false}, []any{byFlags.BatchScheduler, byFlags.QPS, byFlags.LogFile, byFlags.Gates.Enabled(config.GateCronJob)})
	byFlags.DefaultPodLabels = map[string]string{"a": "b"}
	assert.Equal(t, byFlags, byFile)

	assert.NotContains(t, rendered(t, "heliostat-operator", "{singleNamespaceInstall: true, crds: {manage: never}}"), "ClusterRole")
	for values, readsNodes := range map[string]bool{
		"{}":                                     true,
		"{readNodes: false}":                     false,
		"{watchNamespace: [a]}":                  false,
		"{watchNamespace: [a], readNodes: true}": true,
	} {
		text, err := helmTemplate(t, "heliostat-operator", values)
		require.NoError(t, err, text)
		assert.Equal(t, readsNodes, strings.Contains(text, "resources: [nodes]"), values)
	}
	everything := rendered(t, "heliostat-operator", `{replicas: 2, webhook: {enabled: true}, metrics: {
		serviceMonitor: {enabled: true}, podMonitor: {enabled: true}, prometheusRule: {enabled: true}, grafanaDashboard: {enabled: true}}}`)
	for _, kind := range []string{"ServiceMonitor", "PodMonitor", "PrometheusRule", "ConfigMap", "PodDisruptionBudget", "ValidatingWebhookConfiguration"} {
		assert.Contains(t, everything, kind)
	}
	assert.Contains(t, everything["CustomResourceDefinition"], "helm.sh/resource-policy: keep")
	assert.Contains(t, rendered(t, "heliostat-operator", "apiServer: {enabled: true, tlsSecret: mine}"), "Service")
	out, err := helmTemplate(t, "heliostat-operator", "kubeClient: {burst: lots}")
	require.Error(t, err)
	assert.Contains(t, out, "burst")

	cluster := &rayv1.RayCluster{}
	require.NoError(t, yaml.Unmarshal([]byte(rendered(t, "ray-cluster", `
image: {repository: mirror.example.test/rayproject/ray, tag: 2.54.0-py311}
tlsOptions: {enabled: true}
authOptions: {}
disruptionBudget: {}
gcsFaultTolerance: {enabled: true, redisAddress: "redis:6379", redisUsername: {}}
common: {containerEnv: [{name: A, value: a}]}
head: {initArgs: {num-cpus: 0}, sidecarContainers: [{name: logs, image: logs}], securityContext: {runAsUser: 1000660000}, envFrom: [], affinity: {}}
worker: {replicas: 0, drainTimeoutSeconds: 60, image: {tag: 2.54.0-gpu}, containerEnv: [{name: B, value: b}], podSpec: {hostNetwork: true}}
additionalWorkerGroups: {big: {replicas: 2, rayResources: {GPU: 1}}}
`)["RayCluster"]), cluster))
	assert.Zero(t, validate.Cluster(cluster, config.Default()))
	spec := cluster.Spec
	workers := spec.WorkerGroupSpecs[0]
	assert.Equal(t, []any{"r-kuberay", "2.54.0", "0", int32(0), "mirror.example.test/rayproject/ray:2.54.0-gpu", 2, true, "big"}, []any{
		cluster.Name, spec.RayVersion, spec.HeadGroupSpec.RayStartParams["num-cpus"], *workers.Replicas, workers.Template.Spec.Containers[0].Image,
		len(workers.Template.Spec.Containers[0].Env), workers.Template.Spec.HostNetwork, spec.WorkerGroupSpecs[1].GroupName,
	})
	assert.NotNil(t, spec.AuthOptions)
	assert.Empty(t, workers.Template.Spec.InitContainers)
	assert.Contains(t, rendered(t, "ray-cluster", "serviceMesh: {}")["RayCluster"], "serviceMesh: {}")
}

//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// The lab has no Prometheus Operator, so this file turns the chart's monitors and rules into Prometheus' own files.

type mapping = map[string]any

// monitorSpec is the spec of a ServiceMonitor or a PodMonitor. A field that it lacks fails the test.
type monitorSpec struct {
	NamespaceSelector struct {
		Any        bool     `json:"any"`
		MatchNames []string `json:"matchNames"`
	} `json:"namespaceSelector"`
	Selector            metav1.LabelSelector `json:"selector"`
	Endpoints           []monitorEndpoint    `json:"endpoints"`
	PodMetricsEndpoints []monitorEndpoint    `json:"podMetricsEndpoints"`
}

type monitorEndpoint struct {
	Port        string `json:"port"`
	Path        string `json:"path"`
	Interval    string `json:"interval"`
	HonorLabels bool   `json:"honorLabels"`
	Relabelings []struct {
		SourceLabels []string `json:"sourceLabels"`
		TargetLabel  string   `json:"targetLabel"`
	} `json:"relabelings"`
}

// writePrometheusConfig gives the path of a config with a job for each endpoint, which is named after its port.
func (l lab) writePrometheusConfig() string {
	manifests := l.run("", "helm", "template", "heliostat", "../../charts/heliostat-operator", "--namespace=heliostat",
		"--show-only=templates/monitoring.yaml", "--set=metrics.prometheusRule.enabled=true",
		"--set=metrics.serviceMonitor.enabled=true,metrics.serviceMonitor.interval=2s",
		"--set=metrics.podMonitor.enabled=true,metrics.podMonitor.interval=5s")

	var jobs []mapping
	var ruleFiles []string
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var object struct {
			Kind string  `json:"kind"`
			Spec mapping `json:"spec"`
		}
		require.NoError(l.T, yaml.Unmarshal([]byte(document), &object))
		if object.Kind == "PrometheusRule" {
			ruleFiles = append(ruleFiles, l.writeYAML(object.Spec))
		} else {
			jobs = append(jobs, l.scrapeJobs(object.Spec)...)
		}
	}
	return l.writeYAML(mapping{
		"global":         mapping{"evaluation_interval": "2s"},
		"rule_files":     ruleFiles,
		"scrape_configs": jobs,
	})
}

func (l lab) scrapeJobs(spec mapping) []mapping {
	text, err := yaml.Marshal(spec)
	require.NoError(l.T, err)
	var monitor monitorSpec
	require.NoError(l.T, yaml.UnmarshalStrict(text, &monitor))
	selector, err := metav1.LabelSelectorAsSelector(&monitor.Selector)
	require.NoError(l.T, err)

	discovery := func(role string) mapping {
		return mapping{
			"role":            role,
			"kubeconfig_file": os.Getenv("KUBECONFIG"),
			"namespaces":      mapping{"names": monitor.NamespaceSelector.MatchNames},
			"selectors":       []mapping{{"role": role, "label": selector.String()}},
		}
	}
	var jobs []mapping
	for _, endpoint := range monitor.Endpoints {
		// Endpoints carry their Service's labels.
		jobs = append(jobs, endpoint.job(discovery("endpoints"), "__meta_kubernetes_endpoint_port_name"))
	}
	for _, endpoint := range monitor.PodMetricsEndpoints {
		jobs = append(jobs, endpoint.job(discovery("pod"), "__meta_kubernetes_pod_container_port_name"))
	}
	return jobs
}

func (e monitorEndpoint) job(discovery mapping, portLabel string) mapping {
	relabelings := []mapping{
		{"source_labels": []string{portLabel}, "action": "keep", "regex": regexp.QuoteMeta(e.Port)},
		{"source_labels": []string{"__meta_kubernetes_namespace"}, "target_label": "namespace"},
		{"source_labels": []string{"__meta_kubernetes_pod_name"}, "target_label": "pod"},
	}
	for _, own := range e.Relabelings {
		relabelings = append(relabelings, mapping{"source_labels": own.SourceLabels, "target_label": own.TargetLabel})
	}

	job := mapping{
		"job_name":              e.Port,
		"scrape_interval":       e.Interval,
		"honor_labels":          e.HonorLabels,
		"kubernetes_sd_configs": []mapping{discovery},
		"relabel_configs":       relabelings,
	}
	if e.Path != "" {
		job["metrics_path"] = e.Path
	}
	return job
}

func (l lab) writeYAML(value any) string {
	text, err := yaml.Marshal(value)
	require.NoError(l.T, err)
	path := filepath.Join(l.T.TempDir(), "file.yaml")
	require.NoError(l.T, os.WriteFile(path, text, 0o600))
	return path
}

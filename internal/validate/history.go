package validate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) history() {
	history, at := c.spec.HistoryServerOptions, specPath.Child("historyServerOptions")
	if history == nil {
		return
	}
	c.gate(at, true, config.GateHistoryServer)
	options, at := ptr.Deref(history.CollectorOptions, rayv1.CollectorOptions{}), at.Child("collectorOptions")
	if ptr.Deref(options.Image, "") == "" {
		c.Faults.add(at.Child("image"), "is missing: name the collector's image")
	}
	for _, group := range rayspec.Groups(c.spec) {
		if slices.ContainsFunc(group.Template.Spec.Containers, func(own corev1.Container) bool { return own.Name == desired.CollectorContainerName }) {
			c.Faults.add(group.Path.Child("template", "spec", "containers"), "%s is the container that historyServerOptions adds: remove one of the two", desired.CollectorContainerName)
		}
	}
	given, values := map[string]bool{}, map[string]string{}
	for _, variable := range options.Env {
		given[variable.Name], values[variable.Name] = variable.Value != "" || variable.ValueFrom != nil, strings.ToLower(variable.Value)
		if slices.Contains(desired.CollectorEnv, variable.Name) {
			c.Faults.add(at.Child("env"), "%s is set by the operator: remove it", variable.Name)
		}
	}
	if values["STORAGE_BACKEND"] == "" {
		c.Faults.add(at.Child("env"), "needs STORAGE_BACKEND with a plain value, such as s3 or gcs")
	}
	for _, name := range backendNeeds(values, given) {
		if !given[name] {
			c.Faults.add(at.Child("env"), "that STORAGE_BACKEND needs %s: add it", name)
		}
	}
}

// backendNeeds names the variables that the collector's storage backend cannot do without.
func backendNeeds(values map[string]string, given map[string]bool) []string {
	const connection, account = "AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_ACCOUNT_URL"
	if values["STORAGE_BACKEND"] != "azureblob" {
		return map[string][]string{"gcs": {"GCS_BUCKET"}, "s3": {"S3_REGION"}, "aliyunoss": {"OSS_BUCKET", "OSS_ENDPOINT", "OSS_REGION"}}[values["STORAGE_BACKEND"]]
	}
	switch mode := values["AZURE_STORAGE_AUTH_MODE"]; {
	case mode == "workload_identity" || mode == "default" || mode != "connection_string" && given[account]:
		return []string{account}
	default:
		return []string{connection}
	}
}

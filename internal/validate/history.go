package validate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) history() {
	history := c.spec.HistoryServerOptions
	if history == nil {
		return
	}
	path := specPath.Child("historyServerOptions")
	c.requireGate(path, config.GateHistoryServer)

	collector := ptr.Deref(history.CollectorOptions, rayv1.CollectorOptions{})
	collectorPath := path.Child("collectorOptions")
	if ptr.Deref(collector.Image, "") == "" {
		c.Faults.add(collectorPath.Child("image"), "is missing: name the collector's image")
	}

	for _, group := range rayspec.Groups(c.spec) {
		if hasContainer(&group.Template.Spec, desired.CollectorContainerName) {
			c.Faults.add(group.Path.Child("template", "spec", "containers"),
				"%s is the container that historyServerOptions adds: remove one of the two", desired.CollectorContainerName)
		}
	}
	c.collectorEnv(collectorPath.Child("env"), collector.Env)
}

func (c *checker) collectorEnv(path *field.Path, env []corev1.EnvVar) {
	byName := map[string]corev1.EnvVar{}
	for _, variable := range env {
		byName[variable.Name] = variable
		if slices.Contains(desired.CollectorEnv, variable.Name) {
			c.Faults.add(path, "%s is set by the operator: remove it", variable.Name)
		}
	}

	if byName["STORAGE_BACKEND"].Value == "" {
		c.Faults.add(path, "needs STORAGE_BACKEND with a plain value, such as s3 or gcs")
	}
	for _, name := range backendNeeds(byName) {
		if !hasValue(byName[name]) {
			c.Faults.add(path, "the chosen STORAGE_BACKEND needs %s: add it", name)
		}
	}
}

func hasValue(variable corev1.EnvVar) bool { return variable.Value != "" || variable.ValueFrom != nil }

// backendNeeds names the variables that the collector's storage backend cannot do without.
func backendNeeds(env map[string]corev1.EnvVar) []string {
	switch strings.ToLower(env["STORAGE_BACKEND"].Value) {
	case "gcs":
		return []string{"GCS_BUCKET"}
	case "s3":
		return []string{"S3_REGION"}
	case "aliyunoss":
		return []string{"OSS_BUCKET", "OSS_ENDPOINT", "OSS_REGION"}
	case "azureblob":
		return []string{azureNeeds(env)}
	}
	return nil
}

func azureNeeds(env map[string]corev1.EnvVar) string {
	const (
		connectionString = "AZURE_STORAGE_CONNECTION_STRING"
		accountURL       = "AZURE_STORAGE_ACCOUNT_URL"
	)
	switch strings.ToLower(env["AZURE_STORAGE_AUTH_MODE"].Value) {
	case "workload_identity", "default":
		return accountURL
	case "connection_string":
		return connectionString
	}

	// With no known mode, either variable will do.
	if hasValue(env[accountURL]) {
		return accountURL
	}
	return connectionString
}

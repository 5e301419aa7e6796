package rayspec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
)

// Serve changes these settings without restarting a replica. A setting that is not listed is taken to restart them.
var (
	liveApplicationSettings = []string{"route_prefix", "logging_config", "external_scaler_enabled"}
	liveDeploymentSettings  = []string{
		"num_replicas", "user_config", "max_ongoing_requests", "max_queued_requests", "logging_config",
		"graceful_shutdown_wait_loop_s", "graceful_shutdown_timeout_s", "health_check_period_s", "health_check_timeout_s",
	}
)

// CodeTakesNewCluster reports whether a service has asked for a new cluster whenever its ServeCode changes.
func CodeTakesNewCluster(service *rayv1.RayService) bool {
	return service.Annotations[rayv1.AnnotationCodeRollout] == rayv1.CodeRolloutNewCluster
}

// ServeCode is the part of a Serve config, in JSON, that Serve cannot change without stopping replicas.
// It is nil for a config without applications, or one that is malformed.
func ServeCode(serveConfig string) map[string]any {
	var config struct {
		Applications []map[string]any `json:"applications"`
	}
	decoder := json.NewDecoder(strings.NewReader(serveConfig))
	decoder.UseNumber()
	if err := decoder.Decode(&config); err != nil || len(config.Applications) == 0 {
		return nil
	}

	code := map[string]any{}
	for _, application := range config.Applications {
		name, _ := application["name"].(string)
		deployments, _ := application["deployments"].([]any)
		kept := without(application, liveApplicationSettings)
		kept["deployments"] = codeOfDeployments(deployments)
		code[name] = kept
	}
	return code
}

func codeOfDeployments(deployments []any) map[string]any {
	code := map[string]any{}
	for _, entry := range deployments {
		deployment, _ := entry.(map[string]any)
		name, _ := deployment["name"].(string)
		kept := without(deployment, liveDeploymentSettings)
		delete(kept, "name")

		// Serve's version of the code covers the policy, and whether there is an autoscaling_config at all.
		delete(kept, "autoscaling_config")
		if autoscaling, ok := deployment["autoscaling_config"].(map[string]any); ok {
			kept["autoscaling_config"] = []any{autoscaling["policy"]}
		}
		if len(kept) > 0 {
			code[name] = kept
		}
	}
	return code
}

func without(settings map[string]any, keys []string) map[string]any {
	kept := map[string]any{}
	maps.Copy(kept, settings)
	maps.DeleteFunc(kept, func(key string, _ any) bool { return slices.Contains(keys, key) })
	return kept
}

// StoredCodeList is the value of a cluster's AnnotationServeCode. It is empty if the config names no stored code.
func StoredCodeList(serveConfig string) string {
	var uris []string
	for _, ref := range codestore.RefsIn(serveConfig) {
		uris = append(uris, ref.URI())
	}
	return strings.Join(uris, " ")
}

package validate

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// A local path in a runtime environment is only warned of, since KubeRay admits it. It works where the submitter's
// container has it, and no spec tells what is in an image.

const (
	nothingUploads = "is a local path, and nothing can upload it"
	useStoredCode  = "use `kubectl ray %s`, which stores your code, or a remote URI"
)

func (c jobChecker) localCodeOfJob() {
	// Whoever submits an interactive job uploads its code.
	if rayspec.SubmissionMode(c.job) != rayv1.InteractiveMode {
		c.localCode("job submit")
	}
}

func (c jobChecker) localCodeOfTemplate() { c.localCode("job submit --schedule") }

func (c jobChecker) localCode(command string) {
	runtimeEnv, _ := rayspec.RuntimeEnv(c.job) // embeddedDocuments reports the error
	places := slices.DeleteFunc(rayspec.CodePlaces(runtimeEnv), func(place rayspec.CodePlace) bool {
		return !place.IsLocal() || c.submitterIsSetUpFor(place.Location)
	})
	if len(places) == 0 {
		return
	}

	problem := nothingUploads + " in " + string(rayspec.SubmissionMode(c.job)) + ":"
	if rayspec.HasStockSubmitter(c.job) {
		problem = "is a path in the submitter's container, and not on your machine. Unless the image has the code,"
	}
	c.Warnings.add(c.path.Child("runtimeEnvYAML"), "%s %s "+useStoredCode, places[0].Field, problem, command)
}

// submitterIsSetUpFor reports whether the submitter's template shows that the user means a path in that container.
func (c jobChecker) submitterIsSetUpFor(location string) bool {
	template := c.job.SubmitterPodTemplate
	if rayspec.SubmissionMode(c.job) != rayv1.K8sJobMode || template == nil || len(template.Spec.Containers) == 0 {
		return false
	}

	container := &template.Spec.Containers[0]
	isVariable := strings.HasPrefix(location, "$")
	isMounted := slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return strings.HasPrefix(path.Clean(location)+"/", path.Clean(mount.MountPath)+"/")
	})
	return rayspec.HasOwnSubmitter(c.job) || container.WorkingDir != "" || isVariable || isMounted
}

// serveEnvs is the part of a Serve config that has runtime environments.
type serveEnvs struct {
	Applications []struct {
		RuntimeEnv  map[string]any `json:"runtime_env"`
		Deployments []struct {
			Options struct {
				RuntimeEnv map[string]any `json:"runtime_env"`
			} `json:"ray_actor_options"`
		} `json:"deployments"`
	} `json:"applications"`
}

// localCodeInService names the first local path in a Serve config, or is empty.
func localCodeInService(spec *rayv1.RayServiceSpec) string {
	text, _ := rayspec.ServeConfig(spec) // serveConfig reports the error
	var config serveEnvs
	_ = json.Unmarshal([]byte(text), &config) // Ray refuses what has another shape

	for i, app := range config.Applications {
		if field := firstLocalField(app.RuntimeEnv); field != "" {
			return fmt.Sprintf("applications[%d].runtime_env.%s", i, field)
		}
		for j, deployment := range app.Deployments {
			if field := firstLocalField(deployment.Options.RuntimeEnv); field != "" {
				return fmt.Sprintf("applications[%d].deployments[%d].ray_actor_options.runtime_env.%s", i, j, field)
			}
		}
	}
	return ""
}

func firstLocalField(runtimeEnv map[string]any) string {
	for _, place := range rayspec.CodePlaces(runtimeEnv) {
		if place.IsLocal() {
			return place.Field
		}
	}
	return ""
}

// LocalCodeOfService warns of a local path in a service's Serve config.
func LocalCodeOfService(spec *rayv1.RayServiceSpec) Findings {
	var warnings Findings
	if field := localCodeInService(spec); field != "" {
		warnings.add(specPath.Child("serveConfigV2"), "%s %s: "+useStoredCode, field, nothingUploads, "serve deploy")
	}
	return warnings
}

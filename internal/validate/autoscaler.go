package validate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var autoscalerPath = specPath.Child("autoscalerOptions")

func (c *checker) autoscaler() {
	options, on := rayspec.AutoscalerOptions(c.spec), rayspec.Autoscaling(c.spec)
	oneOf(c, autoscalerPath.Child("version"), ptr.Deref(options.Version, ""), rayv1.AutoscalerV1, rayv1.AutoscalerV2)
	if ptr.Deref(options.IdleTimeoutSeconds, 0) < 0 {
		c.Faults.add(autoscalerPath.Child("idleTimeoutSeconds"), "is negative: use 0 or more")
	}
	for i, variable := range options.Env {
		if variable.Name == "KUBERAY_GEN_AUTOSCALER_START_CMD" {
			c.Faults.add(autoscalerPath.Child("env").Index(i), "%s is set by the operator: remove it, and use command or args", variable.Name)
		}
	}

	head := rayspec.Head(c.spec)
	switch variable, set := head.Env(rayspec.EnvAutoscalerV2); {
	case !on && rayspec.Truthy(variable.Value):
		c.Faults.add(envPath(head), "%s is set but the autoscaler is off: remove it, or set spec.enableInTreeAutoscaling", variable.Name)
	case on && set && options.Version != nil:
		c.Faults.add(envPath(head), "%s cannot be set together with %s: remove the variable", variable.Name, autoscalerPath.Child("version"))
	}

	for _, group := range rayspec.Workers(c.spec) {
		c.autoscalerV2Fields(group)
	}
	if on {
		c.autoscaledGroups()
	}
}

func (c *checker) autoscalerV2Fields(group rayspec.Group) {
	const needsV2 = "needs autoscaler v2: set spec.autoscalerOptions.version to v2, or remove it"
	v2 := rayspec.AutoscalerVersion(c.spec) == rayv1.AutoscalerV2
	if idle, path := group.Worker.IdleTimeoutSeconds, group.Path.Child("idleTimeoutSeconds"); idle != nil {
		if *idle < 0 {
			c.Faults.add(path, "is negative: use 0 or more")
		}
		if !v2 {
			c.Faults.add(path, needsV2)
		}
	}
	if path := group.Path.Child("priority"); ptr.Deref(group.Worker.Priority, 0) != 0 {
		if !v2 {
			c.Faults.add(path, needsV2)
		}
		if !rayspec.VersionAtLeast(c.spec.RayVersion, "2.56.0") {
			c.Faults.add(path, "needs Ray 2.56.0 or later: set spec.rayVersion, or remove it")
		}
	}
}

// autoscaledGroups finds what Ray's autoscaler cannot work with. Most are only warnings, because the
// cluster runs without it and later versions of Ray may cope.
func (c *checker) autoscaledGroups() {
	if head := rayspec.Head(c.spec); head.Port(rayspec.GCSPort) != rayspec.GCSPort.Default {
		c.Warnings.add(head.Path.Child("rayStartParams").Key("port"), "Ray's autoscaler looks for the GCS on port 6379 only: remove this")
	}
	if c.spec.WorkerGroupSpecs == nil {
		c.Warnings.add(specPath.Child("workerGroupSpecs"), "Ray's autoscaler fails without this field: add a group, or an empty list")
	}
	for _, group := range rayspec.Groups(c.spec) {
		if group.Suspended() {
			c.Faults.add(group.Path.Child("suspend"), "cannot be used with the autoscaler: set minReplicas and maxReplicas to 0 instead")
		}
		c.autoscaledRestartPolicy(group)
		c.autoscaledResources(group)
	}
}

func (c *checker) autoscaledRestartPolicy(group rayspec.Group) {
	policy, path := group.Template.Spec.RestartPolicy, group.Path.Child("template", "spec", "restartPolicy")
	switch {
	case policy == "" || policy == corev1.RestartPolicyNever:
	case ptr.Deref(rayspec.AutoscalerOptions(c.spec).Version, "") == rayv1.AutoscalerV2:
		c.Faults.add(path, "is %s, but autoscaler v2 needs Never: remove it", policy)
	case !group.IsHead():
		c.Warnings.add(path, "is %s, and a worker that restarts in place confuses the autoscaler: use Never", policy)
	}
}

func (c *checker) autoscaledResources(group rayspec.Group) {
	container := group.RayContainer().Resources
	if group.Resources["CPU"] == "" && group.Params["num-cpus"] == "" && container.Limits.Cpu().IsZero() && container.Requests.Cpu().IsZero() {
		c.Warnings.add(group.Path, "Ray's autoscaler fails on a group with no CPU figure: give the Ray container a CPU limit")
	}
	if rayspec.IsBareJSON(group.Params["resources"]) {
		c.Warnings.add(group.Path.Child("rayStartParams").Key("resources"),
			"Ray's autoscaler cannot read JSON that has no quotes around it: use %s", group.Path.Child("resources"))
	}
	for _, name := range slices.Sorted(maps.Keys(group.Resources)) {
		for _, known := range []string{"CPU", "GPU", "memory"} {
			if name != known && (strings.EqualFold(name, known) || known == "GPU" && rayspec.IsGPU(strings.ToLower(name))) {
				c.Warnings.add(group.Path.Child("resources").Key(name), "Ray's autoscaler knows this only as %s: rename it", known)
			}
		}
	}
}

package validate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var autoscalerPath = specPath.Child("autoscalerOptions")

func (c *checker) autoscaler() {
	options := rayspec.AutoscalerOptions(c.spec)
	oneOf(c, autoscalerPath.Child("version"), ptr.Deref(options.Version, ""), rayv1.AutoscalerV1, rayv1.AutoscalerV2)
	if ptr.Deref(options.IdleTimeoutSeconds, 0) < 0 {
		c.Faults.add(autoscalerPath.Child("idleTimeoutSeconds"), isNegative)
	}
	for i, variable := range options.Env {
		if variable.Name == "KUBERAY_GEN_AUTOSCALER_START_CMD" {
			c.Faults.add(autoscalerPath.Child("env").Index(i),
				"%s is set by the operator: remove it, and use command or args", variable.Name)
		}
	}

	c.autoscalerV2Variable()
	for _, group := range rayspec.Workers(c.spec) {
		c.autoscalerV2Fields(group)
	}
	if rayspec.Autoscaling(c.spec) {
		c.autoscaledGroups()
	}
}

func (c *checker) autoscalerV2Variable() {
	head := rayspec.Head(c.spec)
	variable, isSet := head.Env(rayspec.EnvAutoscalerV2)
	autoscaling := rayspec.Autoscaling(c.spec)
	hasVersion := rayspec.AutoscalerOptions(c.spec).Version != nil

	switch {
	case !autoscaling && rayspec.Truthy(variable.Value):
		c.Faults.add(envPath(head),
			"%s is set but the autoscaler is off: remove it, or set spec.enableInTreeAutoscaling", variable.Name)
	case autoscaling && isSet && hasVersion:
		c.Faults.add(envPath(head),
			"%s cannot be set together with %s: remove the variable", variable.Name, autoscalerPath.Child("version"))
	}
}

func (c *checker) autoscalerV2Fields(group rayspec.Group) {
	if idle := group.Worker.IdleTimeoutSeconds; idle != nil {
		path := group.Path.Child("idleTimeoutSeconds")
		if *idle < 0 {
			c.Faults.add(path, isNegative)
		}
		c.needsAutoscalerV2(path)
	}

	if ptr.Deref(group.Worker.Priority, 0) != 0 {
		path := group.Path.Child("priority")
		c.needsAutoscalerV2(path)
		c.needsRay(path, rayspec.GroupPriority)
	}
}

func (c *checker) needsAutoscalerV2(path *field.Path) {
	if rayspec.AutoscalerVersion(c.spec) != rayv1.AutoscalerV2 {
		c.conflictsWithAutoscalerV1().add(path,
			"needs autoscaler v2: set spec.autoscalerOptions.version to v2, or remove this field")
	}
}

// conflictsWithAutoscalerV1 is where such a finding goes. It is only a warning where rayVersion alone suggests v2,
// since such a spec has always been accepted.
func (c *checker) conflictsWithAutoscalerV1() *Findings {
	if rayspec.FormerAutoscalerVersion(c.spec) == rayv1.AutoscalerV2 {
		return &c.Warnings
	}
	return &c.Faults
}

// autoscaledGroups finds what Ray's autoscaler cannot work with. Most findings are only warnings, because the
// cluster runs without its autoscaler, and later versions of Ray may cope.
func (c *checker) autoscaledGroups() {
	head := rayspec.Head(c.spec)
	if head.Port(rayspec.GCSPort) != rayspec.GCSPort.Default {
		c.Warnings.add(head.Path.Child("rayStartParams").Key("port"),
			"Ray's autoscaler looks for the GCS on port 6379 only: remove this parameter")
	}
	// Jobs and services add the field to their clusters.
	if c.spec.WorkerGroupSpecs == nil && !c.isEmbedded {
		c.Warnings.add(specPath.Child("workerGroupSpecs"),
			"Ray's autoscaler fails without this field: add a group, or an empty list")
	}

	for _, group := range rayspec.Groups(c.spec) {
		if group.Suspended() {
			c.Faults.add(group.Path.Child("suspend"),
				"cannot be used with the autoscaler: set minReplicas and maxReplicas to 0 instead")
		}
		c.autoscaledRestartPolicy(group)
		c.autoscaledResources(group)
	}
}

func (c *checker) autoscaledRestartPolicy(group rayspec.Group) {
	policy := group.Template.Spec.RestartPolicy
	if policy == "" || policy == corev1.RestartPolicyNever {
		return
	}

	path := group.Path.Child("template", "spec", "restartPolicy")
	switch {
	case ptr.Deref(rayspec.AutoscalerOptions(c.spec).Version, "") == rayv1.AutoscalerV2:
		c.Faults.add(path, "is %s, but autoscaler v2 needs Never: remove it", policy)
	case !group.IsHead():
		c.Warnings.add(path, "is %s, and a worker that restarts in place confuses the autoscaler: use Never", policy)
	}
}

func (c *checker) autoscaledResources(group rayspec.Group) {
	container := group.RayContainer().Resources
	cpusInGroup := group.Resources["CPU"] != "" || group.Params["num-cpus"] != ""
	cpusInContainer := !container.Limits.Cpu().IsZero() || !container.Requests.Cpu().IsZero()
	if !cpusInGroup && !cpusInContainer {
		c.Warnings.add(group.Path,
			"Ray's autoscaler fails on a group that does not say how many CPUs it has: give the Ray container a CPU limit")
	}

	if rayspec.IsBareJSON(group.Params["resources"]) {
		c.Warnings.add(group.Path.Child("rayStartParams").Key("resources"),
			"Ray's autoscaler cannot read JSON that has no quotes around it: use %s", group.Path.Child("resources"))
	}

	for _, name := range slices.Sorted(maps.Keys(group.Resources)) {
		if known := autoscalerSpelling(name); known != name {
			c.Warnings.add(group.Path.Child("resources").Key(name),
				"Ray's autoscaler knows this resource only as %s: rename it", known)
		}
	}
}

// autoscalerSpelling is the name under which Ray's autoscaler looks for a resource.
func autoscalerSpelling(name string) string {
	switch {
	case strings.EqualFold(name, "CPU"):
		return "CPU"
	case strings.EqualFold(name, "memory"):
		return "memory"
	case strings.EqualFold(name, "GPU") || rayspec.IsGPU(strings.ToLower(name)):
		return "GPU"
	}
	return name
}

package validate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// checker collects the findings about one object.
type checker struct {
	Result
	config *config.Config

	// cluster and spec are set only while a RayCluster is checked.
	cluster *rayv1.RayCluster
	spec    *rayv1.RayClusterSpec
	// isEmbedded tells that the cluster's spec is part of a job or a service.
	isEmbedded bool
	// reportedVersion is the Ray that the cluster's head reports, or empty.
	reportedVersion rayspec.Version
}

var specPath = field.NewPath("spec")

func annotationPath(key string) *field.Path { return field.NewPath("metadata", "annotations").Key(key) }

func envPath(group rayspec.Group) *field.Path {
	return group.Path.Child("template", "spec", "containers").Index(0).Child("env")
}

// Messages that several checks give.
const (
	isNegative   = "is negative: use 0 or more"
	isBelowOne   = "must be 1 or more"
	invalidHost  = "%q is not a valid host name: write it in lower case, with no scheme or port"
	unknownGroup = "%q is not the name of a worker group: correct it, or remove the entry"
)

// unreadable is all that can be said of an object that was not decoded whole.
func unreadable(decodeError string) Result {
	var faults Findings
	faults.add(specPath, "cannot be read (%s): apply the manifest as ray.io/v1 to have it checked", decodeError)
	return Result{Faults: faults}
}

func (c *checker) name(name string, longest int) {
	if len(name) > longest || len(validation.IsDNS1035Label(name)) > 0 {
		c.Faults.add(field.NewPath("metadata", "name"),
			"must be at most %d characters of a-z, 0-9 and '-', and start with a letter: use another name", longest)
	}
}

func (c *checker) labels(path *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		brokenRules := slices.Concat(content.IsLabelKey(key), content.IsLabelValue(labels[key]))
		if len(brokenRules) > 0 {
			c.Faults.add(path.Key(key), "is not a valid label: %s", strings.Join(brokenRules, ", "))
		}
	}
}

func (c *checker) annotations(path *field.Path, annotations map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			c.Faults.add(path.Key(key), "is not a valid annotation key: write it as in example.com/name")
		}
	}
}

// oneOf checks an optional enum.
func oneOf[T ~string](c *checker, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.Faults.add(path, "%q is unknown: use one of %v", value, allowed)
	}
}

func (c *checker) serviceType(path *field.Path, value corev1.ServiceType) {
	oneOf(c, path, value, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
}

// requireGate is for a field that is in use. It reports the field if its feature gate is off.
func (c *checker) requireGate(path *field.Path, gate config.Gate) {
	if !c.config.Gates.Enabled(gate) {
		c.Faults.add(path, "is forbidden by the operator's feature gate %s=false: remove it, or turn the gate on", gate)
	}
}

func isDNSLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func isDNSSubdomain(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func hasContainer(pod *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool { return container.Name == name })
}

// Package validate judges specs. The controllers use it, and it needs no API server.
package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const maxClusterName = 53

// Finding is one thing to say about one field. It never quotes a value that could be a secret.
type Finding struct {
	Field   string
	Message string
}

// Findings is a list of findings in the order of discovery.
type Findings []Finding

func (f *Findings) add(path *field.Path, format string, args ...any) {
	*f = append(*f, Finding{Field: path.String(), Message: fmt.Sprintf(format, args...)})
}

func (f Findings) String() string {
	lines := make([]string, len(f))
	for i, finding := range f {
		lines[i] = finding.Field + ": " + finding.Message
	}
	return strings.Join(lines, "; ")
}

// Under reports whether any finding is at or below a path.
func (f Findings) Under(path *field.Path) bool {
	prefix := path.String()
	return slices.ContainsFunc(f, func(finding Finding) bool { return strings.HasPrefix(finding.Field, prefix) })
}

// OnlyUnder reports whether every finding is at or below a path.
func (f Findings) OnlyUnder(path *field.Path) bool {
	prefix := path.String()
	return !slices.ContainsFunc(f, func(finding Finding) bool { return !strings.HasPrefix(finding.Field, prefix) })
}

// Verdict is everything that there is to say about a spec.
type Verdict struct {
	// Faults make the spec invalid.
	Faults Findings
	// Warnings are about things that are allowed, and unlikely to do what was meant.
	Warnings Findings
}

type checker struct {
	Verdict
	cluster *rayv1.RayCluster
	spec    *rayv1.RayClusterSpec
	config  *config.Config
}

var specPath = field.NewPath("spec")

// Cluster judges a RayCluster. It repeats the schema's rules, which v1alpha1 bypasses.
func Cluster(cluster *rayv1.RayCluster, cfg *config.Config) Verdict {
	c := &checker{cluster: cluster, spec: &cluster.Spec, config: cfg}
	if !c.readable(cluster.DecodeError) {
		return c.Verdict
	}
	c.name(cluster.Name, maxClusterName)
	c.groups()
	c.services()
	c.upgradeStrategy()
	c.autoscaler()
	c.tls()
	c.auth()
	c.networkPolicy()
	c.ingress()
	c.faultTolerance()
	c.history()
	c.disruptionBudget()
	c.idlePolicy()
	c.gang()
	return c.Verdict
}

// embedded judges the cluster spec within a job or a service.
func (c *checker) embedded(at *field.Path, kind string, spec *rayv1.RayClusterSpec, annotations map[string]string) {
	cluster := &rayv1.RayCluster{Spec: *spec}
	cluster.Name, cluster.Annotations, cluster.Labels = "embedded", annotations, map[string]string{rayv1.LabelOriginKind: kind}
	move := func(findings Findings) Findings {
		for i, finding := range findings {
			if rest, inSpec := strings.CutPrefix(finding.Field, "spec"); inSpec {
				findings[i].Field = at.String() + rest
			}
		}
		return findings
	}
	verdict := Cluster(cluster, c.config)
	c.Faults, c.Warnings = append(c.Faults, move(verdict.Faults)...), append(c.Warnings, move(verdict.Warnings)...)
	if auth := spec.AuthOptions; auth != nil && ptr.Deref(auth.EnableK8sTokenAuth, false) {
		c.Faults.add(at.Child("authOptions", "enableK8sTokenAuth"), "cannot be used by a %s: remove it", kind)
	}
}

func (c *checker) services() {
	head, path := &c.spec.HeadGroupSpec, rayspec.Head(c.spec).Path
	types := []corev1.ServiceType{corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer}
	if head.HeadService == nil || head.HeadService.Spec.Type == "" {
		oneOf(c, path.Child("serviceType"), head.ServiceType, types...)
	}
	c.annotations(specPath.Child("headServiceAnnotations"), c.spec.HeadServiceAnnotations)
	if head.HeadService == nil {
		return
	}
	c.annotations(path.Child("headService", "metadata", "annotations"), head.HeadService.Annotations)
	oneOf(c, path.Child("headService", "spec", "type"), head.HeadService.Spec.Type, types...)
	if name := head.HeadService.Name; name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		c.Faults.add(path.Child("headService", "metadata", "name"), "%q is no Service name: use at most 63 characters of a-z, 0-9 and '-'", name)
	} else if name != "" && len(validation.IsDNS1035Label(name)) > 0 {
		c.Warnings.add(path.Child("headService", "metadata", "name"), "%q starts with a digit, which most versions of Kubernetes refuse: start it with a letter", name)
	}
}

func (c *checker) annotations(path *field.Path, annotations map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			c.Faults.add(path.Key(key), "is no annotation's key: write it as in example.com/name")
		}
	}
}

// oneOf checks an optional enum.
func oneOf[T ~string](c *checker, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.Faults.add(path, "%q is unknown: use one of %v", value, allowed)
	}
}

// gate reports a field that its feature gate forbids.
func (c *checker) gate(path *field.Path, used bool, gate config.Gate) {
	if used && !c.config.Gates.Enabled(gate) {
		c.Faults.add(path, "is forbidden by the operator's feature gate %s=false: remove it, or turn the gate on", gate)
	}
}

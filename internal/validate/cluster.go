// Package validate finds the faults in specs. The controllers, the webhook and the plugin use it, and it needs no
// API server.
package validate

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const maxClusterName = 53

// Cluster checks a RayCluster. It repeats the schema's rules, which v1alpha1 bypasses.
func Cluster(cluster *rayv1.RayCluster, cfg *config.Config) Result {
	if cluster.DecodeError != "" {
		return unreadable(cluster.DecodeError)
	}

	c := &checker{config: cfg}
	return c.checkCluster(cluster)
}

func (c *checker) checkCluster(cluster *rayv1.RayCluster) Result {
	c.cluster = cluster
	c.spec = &cluster.Spec
	c.name(cluster.Name, maxClusterName)
	c.groups()
	c.memory()
	c.rayVersion()
	c.headService()
	c.upgradeStrategy()
	c.drains()
	c.autoscaler()
	c.podNames()
	c.tls()
	c.auth()
	c.network()
	c.networkPolicy()
	c.ingress()
	c.faultTolerance()
	c.history()
	c.disruptionBudget()
	c.nodeLossTimeout()
	c.idlePolicy()
	c.gang()
	c.kueue()
	if c.owner() == "" {
		c.erasures(specPath, c.spec, c.spec.ManagedBy, cluster.Annotations)
	}
	return c.Result
}

// embedded checks the cluster spec within a job or a service, whose metadata the cluster inherits.
func (c *checker) embedded(path *field.Path, kind string, spec *rayv1.RayClusterSpec, meta *metav1.ObjectMeta) {
	cluster := &rayv1.RayCluster{Spec: *spec}
	cluster.Name = "embedded"
	cluster.Annotations = meta.Annotations
	cluster.Labels = labels.Merge(meta.Labels, labels.Set{rayv1.LabelOriginKind: kind})

	inner := &checker{config: c.config, isEmbedded: true}
	found := inner.checkCluster(cluster)
	c.Faults = append(c.Faults, movedUnder(path, found.Faults)...)
	c.Warnings = append(c.Warnings, movedUnder(path, found.Warnings)...)

	if auth := spec.AuthOptions; auth != nil && ptr.Deref(auth.EnableK8sTokenAuth, false) {
		c.Faults.add(path.Child("authOptions", "enableK8sTokenAuth"), "cannot be used by a %s: remove it", kind)
	}
}

// movedUnder gives findings about a cluster's spec the path that the spec has within another object.
func movedUnder(path *field.Path, findings Findings) Findings {
	moved := slices.Clone(findings)
	for i, finding := range moved {
		if rest, inSpec := strings.CutPrefix(finding.Field, "spec"); inSpec {
			moved[i].Field = path.String() + rest
		}
	}
	return moved
}

func (c *checker) headService() {
	headPath := rayspec.Head(c.spec).Path
	service := c.spec.HeadGroupSpec.HeadService

	// The type in headService overrides serviceType.
	if service == nil || service.Spec.Type == "" {
		c.serviceType(headPath.Child("serviceType"), c.spec.HeadGroupSpec.ServiceType)
	}
	c.annotations(specPath.Child("headServiceAnnotations"), c.spec.HeadServiceAnnotations)
	if service == nil {
		return
	}

	path := headPath.Child("headService")
	c.annotations(path.Child("metadata", "annotations"), service.Annotations)
	c.serviceType(path.Child("spec", "type"), service.Spec.Type)
	if service.Name != "" {
		c.serviceName(path.Child("metadata", "name"), service.Name)
	}
}

func (c *checker) serviceName(path *field.Path, name string) {
	switch {
	case !isDNSLabel(name):
		c.Faults.add(path, "%q is not a valid Service name: use at most 63 characters of a-z, 0-9 and '-'", name)
	case len(validation.IsDNS1035Label(name)) > 0:
		c.Warnings.add(path, "%q starts with a digit, which most versions of Kubernetes refuse: start it with a letter", name)
	}
}

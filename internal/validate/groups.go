package validate

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// maxHosts bounds a replica, whose pods are all planned at once.
	maxHosts  = 4096
	maxGroups = 256
	// maxPods is a third of what a whole Kubernetes cluster is built for.
	maxPods = 50_000
)

var (
	flagName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	// hugeExponent would make a quantity take minutes and gigabytes to add up.
	hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3,}$`)
)

func (c *checker) groups() {
	if count := len(c.spec.WorkerGroupSpecs); count > maxGroups {
		c.Faults.add(specPath.Child("workerGroupSpecs"), "has %d groups: use at most %d", count, maxGroups)
	}
	c.totalPods()

	usesOfName := map[string]int{}
	for _, group := range rayspec.Workers(c.spec) {
		usesOfName[group.Name]++
	}

	for _, group := range rayspec.Groups(c.spec) {
		c.template(group)
		c.startParams(group)
		c.resources(group)
		c.labels(group.Path.Child("labels"), group.Labels)
		if !group.IsHead() {
			c.groupName(group, usesOfName[group.Name])
			c.replicas(group)
		}
	}
}

// totalPods reports each group that does not fit within maxPods beside the valid groups before it.
func (c *checker) totalPods() {
	pods := 0
	for _, group := range rayspec.Workers(c.spec) {
		if group.Hosts() > maxHosts {
			continue // the fault is in numOfHosts, and is reported there
		}

		withGroup := pods + group.WantedPods()
		if withGroup > maxPods {
			c.Faults.add(group.Path.Child("replicas"),
				"brings the cluster to %d workers, above the limit of %d: lower it", withGroup, maxPods)
			continue
		}
		pods = withGroup
	}
}

func (c *checker) hasWorkerGroup(name string) bool {
	return slices.ContainsFunc(c.spec.WorkerGroupSpecs, func(group rayv1.WorkerGroupSpec) bool {
		return group.GroupName == name
	})
}

func (c *checker) groupName(group rayspec.Group, uses int) {
	path := group.Path.Child("groupName")
	switch {
	case group.Name == rayv1.HeadGroupName:
		c.Faults.add(path, "%q is the head's group name: choose another", group.Name)
	case len(content.IsLabelValue(group.Name)) > 0:
		c.Faults.add(path, "%q is not a valid label value: use at most 63 letters, digits, '-', '_' and '.'", group.Name)
	case uses > 1:
		c.Faults.add(path, "%q is the name of %d groups: give each its own name", group.Name, uses)
	}
}

func (c *checker) replicas(group rayspec.Group) {
	least, most := group.Bounds()
	if least < 0 {
		c.Faults.add(group.Path.Child("minReplicas"), "is %d: use 0 or more", least)
	}
	if most < 0 {
		c.Faults.add(group.Path.Child("maxReplicas"), "is %d: use 0 or more", most)
	} else if least > most {
		c.Faults.add(group.Path.Child("minReplicas"),
			"is %d, above maxReplicas %d: lower it, or raise maxReplicas", least, most)
	}

	if hosts := group.Worker.NumOfHosts; hosts < 1 || hosts > maxHosts {
		c.Faults.add(group.Path.Child("numOfHosts"), "is %d: use 1 to %d", hosts, maxHosts)
	}
	if group.Suspended() {
		c.requireGate(group.Path.Child("suspend"), config.GateJobDeletionPolicy)
	}
}

func (c *checker) template(group rayspec.Group) {
	path := group.Path.Child("template", "spec")
	pod := &group.Template.Spec
	if len(pod.Containers) == 0 {
		c.Faults.add(path.Child("containers"), "is empty: add the container that runs Ray")
	}
	c.labels(group.Path.Child("template", "metadata", "labels"), group.Template.Labels)

	taken := c.addedContainers(group)
	c.containerNames(path.Child("initContainers"), pod.InitContainers, taken)

	// An init container of this name takes the place of the operator's; an ordinary one clashes with it.
	taken[desired.WaitContainerName] = !group.IsHead() && c.config.InjectInitContainer
	c.containerNames(path.Child("containers"), pod.Containers, taken)
}

// addedContainers says, by name, which containers the operator adds to a group's pods.
func (c *checker) addedContainers(group rayspec.Group) map[string]bool {
	added := map[string]bool{
		desired.AutoscalerContainerName:  group.IsHead() && rayspec.Autoscaling(c.spec),
		desired.CertificateContainerName: rayspec.WantsTLS(c.spec, c.config.RequireTLS),
	}

	sidecars := c.config.WorkerSidecarContainers
	if group.IsHead() {
		sidecars = c.config.HeadSidecarContainers
	}
	for i := range sidecars {
		added[sidecars[i].Name] = true
	}
	return added
}

func (c *checker) containerNames(path *field.Path, containers []corev1.Container, taken map[string]bool) {
	for i := range containers {
		if name := containers[i].Name; taken[name] {
			c.Faults.add(path.Index(i).Child("name"), "%q is the name of a container that the operator adds: rename yours", name)
		}
	}
}

func (c *checker) startParams(group rayspec.Group) {
	path := group.Path.Child("rayStartParams")
	for _, key := range slices.Sorted(maps.Keys(group.Params)) {
		if !flagName.MatchString(key) {
			c.Faults.add(path.Key(key),
				"is not a valid flag of `ray start`: write the name alone, without leading dashes, as in num-cpus")
		}
	}
	if _, set := group.Params["labels"]; set {
		c.Faults.add(path.Key("labels"), "is not allowed: use %s", group.Path.Child("labels"))
	}
}

func (c *checker) resources(group rayspec.Group) {
	if len(group.Resources) == 0 {
		return
	}

	path := group.Path.Child("resources")
	for _, param := range []string{"num-cpus", "num-gpus", "memory", "resources"} {
		if group.Params[param] != "" {
			c.Faults.add(group.Path.Child("rayStartParams").Key(param),
				"cannot be used together with %s: move it there", path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(group.Resources)) {
		if text := group.Resources[name]; !IsQuantity(text) {
			c.Faults.add(path.Key(name), "%q is not a valid quantity: write 0 or more, as in 2, 0.5 or 4Gi", text)
		}
	}
}

// IsQuantity reports whether a text is a quantity of 0 or more, and is safe to parse.
func IsQuantity(text string) bool {
	if hugeExponent.MatchString(text) {
		return false
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && quantity.Sign() >= 0
}

package validate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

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
	uses, pods := map[string]int{}, 0
	for _, group := range rayspec.Workers(c.spec) {
		if uses[group.Name]++; group.Hosts() > maxHosts {
			continue
		}
		if pods += group.WantedPods(); pods > maxPods {
			c.Faults.add(group.Path.Child("replicas"), "brings the cluster to %d workers, above the limit of %d: lower it", pods, maxPods)
			pods -= group.WantedPods()
		}
	}
	for _, group := range rayspec.Groups(c.spec) {
		c.template(group)
		c.startParams(group)
		c.resources(group)
		c.labels(group.Path.Child("labels"), group.Labels)
		if !group.IsHead() {
			c.groupName(group, uses[group.Name])
			c.replicas(group)
		}
	}
}

func (c *checker) groupName(group rayspec.Group, uses int) {
	switch path := group.Path.Child("groupName"); {
	case group.Name == rayv1.HeadGroupName:
		c.Faults.add(path, "%q is the head's: choose another", group.Name)
	case len(content.IsLabelValue(group.Name)) > 0:
		c.Faults.add(path, "%q is no label value: use at most 63 letters, digits, '-', '_' and '.'", group.Name)
	case uses > 1:
		c.Faults.add(path, "%q names %d groups: give each its own name", group.Name, uses)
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
		c.Faults.add(group.Path.Child("minReplicas"), "is %d, above maxReplicas %d: lower it, or raise maxReplicas", least, most)
	}
	if hosts := group.Worker.NumOfHosts; hosts < 1 || hosts > maxHosts {
		c.Faults.add(group.Path.Child("numOfHosts"), "is %d: use 1 to %d", hosts, maxHosts)
	}
	c.gate(group.Path.Child("suspend"), group.Suspended(), config.GateJobDeletionPolicy)
}

func (c *checker) template(group rayspec.Group) {
	path, pod := group.Path.Child("template", "spec"), &group.Template.Spec
	if len(pod.Containers) == 0 {
		c.Faults.add(path.Child("containers"), "is empty: add the container that runs Ray")
	}
	c.labels(group.Path.Child("template", "metadata", "labels"), group.Template.Labels)

	added := map[string]bool{}
	sidecars := c.config.WorkerSidecarContainers
	if group.IsHead() {
		sidecars = c.config.HeadSidecarContainers
		added[desired.AutoscalerContainerName] = rayspec.Autoscaling(c.spec)
	}
	added[desired.CertificateContainerName] = rayspec.WantsTLS(c.spec, c.config.RequireTLS)
	for i := range sidecars {
		added[sidecars[i].Name] = true
	}
	check := func(list string, containers []corev1.Container) {
		for i := range containers {
			if name := containers[i].Name; added[name] {
				c.Faults.add(path.Child(list).Index(i).Child("name"), "%q is the name of a container that the operator adds: rename yours", name)
			}
		}
	}
	check("initContainers", pod.InitContainers)
	// An init container of this name takes the place of the operator's; an ordinary one clashes with it.
	added[desired.WaitContainerName] = !group.IsHead() && c.config.InjectInitContainer
	check("containers", pod.Containers)
}

func (c *checker) startParams(group rayspec.Group) {
	path := group.Path.Child("rayStartParams")
	for _, key := range slices.Sorted(maps.Keys(group.Params)) {
		if !flagName.MatchString(key) {
			c.Faults.add(path.Key(key), "is no flag of `ray start`: write the name alone, without leading dashes, as in num-cpus")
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
			c.Faults.add(group.Path.Child("rayStartParams").Key(param), "cannot be used together with %s: move it there", path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(group.Resources)) {
		if text := group.Resources[name]; !isAmount(text) {
			c.Faults.add(path.Key(name), "%q is no amount: write a quantity of 0 or more, such as 2, 0.5 or 4Gi", text)
		}
	}
}

func isAmount(text string) bool {
	if hugeExponent.MatchString(text) {
		return false
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && quantity.Sign() >= 0
}

func (c *checker) labels(path *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if faults := slices.Concat(content.IsLabelKey(key), content.IsLabelValue(labels[key])); len(faults) > 0 {
			c.Faults.add(path.Key(key), "is no valid label: %s", strings.Join(faults, ", "))
		}
	}
}

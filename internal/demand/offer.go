package demand

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// unknown is the amount of a resource that a node may have. Every request fits it, so none is wrongly called impossible.
var unknown = math.Inf(1)

// detectedAccelerators are the resources that Ray finds by itself in a container that has a device.
var detectedAccelerators = []string{"GPU", "TPU", "HPU", "NPU", "RBLN", "neuron_cores"}

// offer is what one node has, or would have.
type offer struct {
	resources ray.Resources
	labels    ray.Labels
	// mayHave tells the resources that the node may have, though they are not listed. It is nil if there are none.
	mayHave func(resource string) bool
	// mayHaveLabel does the same for labels.
	mayHaveLabel func(key string) bool
}

// declaredOffer is what a group's spec tells Ray. Ray's autoscaler goes by that alone.
func declaredOffer(group rayspec.Group) offer {
	resources, _ := desired.DeclaredResources(group)
	return offer{resources: resources, labels: group.Labels}
}

// possibleOffer is all that a node of a group may have, for when there is none to ask Ray about.
func possibleOffer(cluster *rayv1.RayCluster, group rayspec.Group) offer {
	resources, readable := desired.DeclaredResources(group)
	ownCommand := group.KeepsCommand(cluster)

	o := offer{resources: resources, labels: group.Labels}
	o.mayHave = func(name string) bool { return mayBeDetected(name, group, resources) }
	if ownCommand || !readable || setsVariable(group, "RAY_OVERRIDE_RESOURCES") {
		o.resources = nil
		o.mayHave = anyName
	}

	o.mayHaveLabel = func(key string) bool { return strings.HasPrefix(key, "ray.io/") }
	hasLabelFlag := group.Params["labels"] != "" || group.Params["labels-file"] != ""
	if ownCommand || hasLabelFlag || setsVariable(group, "RAY_OVERRIDE_LABELS") {
		o.labels = nil
		o.mayHaveLabel = anyName
	}
	return o
}

func anyName(string) bool { return true }

func setsVariable(group rayspec.Group, name string) bool {
	_, set := group.Env(name)
	return set
}

// mayBeDetected reports whether Ray could give a node a resource that its group does not declare.
func mayBeDetected(name string, group rayspec.Group, declared ray.Resources) bool {
	switch {
	case name == "CPU", name == "memory", strings.HasPrefix(name, "node:"):
		return true
	case strings.HasPrefix(name, "accelerator_type:"):
		return hasDevices(group)
	case slices.Contains(detectedAccelerators, name):
		declaresOne := slices.ContainsFunc(detectedAccelerators, func(name string) bool { return declared[name] > 0 })
		return hasDevices(group) && !declaresOne
	}
	return group.UsesTPUs() // a TPU's node has resources that are named after its slice
}

func hasDevices(group rayspec.Group) bool {
	container := group.RayContainer()
	for name, limit := range container.Resources.Limits {
		if strings.Contains(string(name), "/") && !limit.IsZero() {
			return true
		}
	}
	privileged := ptr.Deref(ptr.Deref(container.SecurityContext, corev1.SecurityContext{}).Privileged, false)
	return privileged || len(container.Resources.Claims) > 0 || setsVariable(group, "NVIDIA_VISIBLE_DEVICES")
}

func (o offer) amount(name string) float64 {
	amount, listed := o.resources[name]
	if !listed && o.mayHave != nil && o.mayHave(name) {
		return unknown
	}
	return amount
}

// room is how many of a bundle's requests the node could hold when empty.
func (o offer) room(bundle ray.Bundle) float64 {
	if !o.matches(bundle.Selector) {
		return 0
	}
	room := unknown
	for name, wanted := range bundle.Resources {
		room = min(room, math.Floor(o.amount(name)/wanted+tolerance))
	}
	return room
}

// tolerance covers the rounding of fractions, as in 0.3 / 0.1.
const tolerance = 1e-9

func (o offer) matches(selector ray.Labels) bool {
	for key, rule := range selector {
		value, labelled := o.labels[key]
		if !labelled && o.mayHaveLabel != nil && o.mayHaveLabel(key) {
			continue
		}

		rule, negated := strings.CutPrefix(rule, "!")
		isAmong := labelled && slices.Contains(valuesOf(rule), value)
		if isAmong == negated {
			return false
		}
	}
	return true
}

// valuesOf reads "a" or "in(a, b)".
func valuesOf(rule string) []string {
	list, isList := strings.CutPrefix(rule, "in(")
	if !isList {
		return []string{rule}
	}
	values := strings.Split(strings.TrimSuffix(list, ")"), ",")
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	return values
}

// Package rayspec answers what a RayCluster's spec means once its defaults are applied, so that the
// validator, the builders and the planner agree.
package rayspec

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Group is what the head and a worker group have in common.
type Group struct {
	Name      string
	Path      *field.Path
	Template  *corev1.PodTemplateSpec
	Params    map[string]string
	Resources map[string]string
	Labels    map[string]string
	// Worker is nil for the head.
	Worker *rayv1.WorkerGroupSpec
}

var (
	headPath    = field.NewPath("spec", "headGroupSpec")
	workersPath = field.NewPath("spec", "workerGroupSpecs")
)

// Head is the head's group.
func Head(spec *rayv1.RayClusterSpec) Group {
	head := &spec.HeadGroupSpec
	return Group{
		Name:      rayv1.HeadGroupName,
		Path:      headPath,
		Template:  &head.Template,
		Params:    head.RayStartParams,
		Resources: head.Resources,
		Labels:    head.Labels,
	}
}

// Workers lists the worker groups in the spec's order.
func Workers(spec *rayv1.RayClusterSpec) []Group { return Groups(spec)[1:] }

// Groups lists the head and then the worker groups.
func Groups(spec *rayv1.RayClusterSpec) []Group {
	groups := make([]Group, 0, 1+len(spec.WorkerGroupSpecs))
	groups = append(groups, Head(spec))
	for i := range spec.WorkerGroupSpecs {
		worker := &spec.WorkerGroupSpecs[i]
		groups = append(groups, Group{
			Name:      worker.GroupName,
			Path:      workersPath.Index(i),
			Template:  &worker.Template,
			Params:    worker.RayStartParams,
			Resources: worker.Resources,
			Labels:    worker.Labels,
			Worker:    worker,
		})
	}
	return groups
}

// IsHead tells the head from a worker group.
func (g Group) IsHead() bool { return g.Worker == nil }

// NodeType is the value of the pods' node-type label.
func (g Group) NodeType() string {
	if g.IsHead() {
		return rayv1.NodeTypeHead
	}
	return rayv1.NodeTypeWorker
}

// RayContainer is the template's first container, or an empty one if an invalid template has none.
func (g Group) RayContainer() *corev1.Container {
	if len(g.Template.Spec.Containers) == 0 {
		return &corev1.Container{}
	}
	return &g.Template.Spec.Containers[0]
}

// Env finds the entry of the Ray container's env that takes effect for a name, which is the last.
func (g Group) Env(name string) (corev1.EnvVar, bool) {
	for _, variable := range slices.Backward(g.RayContainer().Env) {
		if variable.Name == name {
			return variable, true
		}
	}
	return corev1.EnvVar{}, false
}

// Suspended reports whether the group itself is suspended.
func (g Group) Suspended() bool { return !g.IsHead() && ptr.Deref(g.Worker.Suspend, false) }

// GraceSeconds is the template's own time between a pod's deletion and its end.
func (g Group) GraceSeconds() int64 {
	return ptr.Deref(g.Template.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
}

// Hosts is the number of pods in one replica.
func (g Group) Hosts() int {
	if g.IsHead() {
		return 1
	}
	return max(int(g.Worker.NumOfHosts), 0)
}

// Bounds gives a worker group's least and greatest number of replicas.
func (g Group) Bounds() (least, most int) {
	return int(ptr.Deref(g.Worker.MinReplicas, 0)), int(ptr.Deref(g.Worker.MaxReplicas, math.MaxInt32))
}

// WantedReplicas is replicas held between its bounds, or 0 for a suspended group.
func (g Group) WantedReplicas() int {
	switch {
	case g.IsHead():
		return 1
	case g.Suspended():
		return 0
	}
	least, most := g.Bounds()
	replicas := int(ptr.Deref(g.Worker.Replicas, 0))
	replicas = max(replicas, least)
	replicas = min(replicas, most)
	return max(replicas, 0)
}

// WantedPods is the number of pods that the group should have.
func (g Group) WantedPods() int { return g.WantedReplicas() * g.Hosts() }

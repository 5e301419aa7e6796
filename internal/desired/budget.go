package desired

import (
	"math"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// DisruptionBudget builds a group's PodDisruptionBudget, or is nil if it has none. It counts in minAvailable,
// the only form that Kubernetes can work out for an owner without a scale subresource.
func (b Builder) DisruptionBudget(group rayspec.Group) *policyv1.PodDisruptionBudget {
	spec := &b.Cluster.Spec
	if spec.DisruptionBudget == nil || group.IsHead() && group.LeastAvailable(spec) == 0 {
		return nil
	}
	name, selector := b.Cluster.Name+"-head", b.selector(group.NodeType())
	if !group.IsHead() {
		if name, selector[rayv1.LabelGroup] = b.Cluster.Name+"-workers-"+group.Name, group.Name; len(validation.IsDNS1123Subdomain(name)) > 0 {
			name = b.Cluster.Name + "-workers-" + Digest(group.Name)
		}
	}
	return &policyv1.PodDisruptionBudget{ObjectMeta: b.base(name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:     &metav1.LabelSelector{MatchLabels: selector},
		MinAvailable: new(intstr.FromInt32(int32(min(group.LeastAvailable(spec), math.MaxInt32)))),
		// A pod that does no work should not hold up a node's drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
}

// Package children lists the objects, other than pods, that a RayCluster should have. It is pure. The controller
// provides what is listed and prunes what is not, and `kubectl ray render` prints the same list.
package children

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// Facts is all that the list depends on.
type Facts struct {
	// Builder has the cluster, and the posture that its new pods take.
	Builder desired.Builder
	// Faults may only lie within worker groups. Such a group gets no children.
	Faults    validate.Findings
	Suspended bool

	// Pods are the cluster's own, terminating ones included.
	Pods []*corev1.Pod
	// PodsFromEarlierSpec tells that some of them may have been made from another spec than today's.
	PodsFromEarlierSpec bool
	// Existing are the children that the cluster has now.
	Existing map[ID]client.Object
	// HasHeadService tells that the head Service exists, or a user's own that stands in for it.
	HasHeadService bool
	Namesakes      Namesakes

	// UsesRoutes tells that the dashboard is exposed by OpenShift's Routes, and not by an Ingress.
	UsesRoutes bool
	// APIServers are the addresses that a network policy opens for the pods that call Kubernetes.
	APIServers []netip.AddrPort
}

// OfNewCluster gives the facts of a valid cluster that has nothing yet, on a plain Kubernetes.
func OfNewCluster(cluster *rayv1.RayCluster, cfg *config.Config) Facts {
	const onCertManager = false
	b := desired.Builder{Cluster: cluster, Config: cfg}
	b.Posture = b.WantedPosture(b.HeadService(), onCertManager)
	return Facts{Builder: b, Suspended: ptr.Deref(cluster.Spec.Suspend, false)}
}

// ID names a child within its cluster.
type ID struct {
	Kind string
	Name string
}

// IDOf gives an object's ID.
func IDOf(object client.Object) ID {
	return ID{Kind: apply.KindOf(object), Name: object.GetName()}
}

// Upkeep says how the controller looks after a child.
type Upkeep int

// The kinds of upkeep.
const (
	// Applied children are merged with what exists.
	Applied Upkeep = iota
	// HeadService is applied first, because the head's DNS name depends on what is stored.
	HeadService
	// Access is the autoscaler's RBAC. It is applied in order, so that nothing is bound that is not safe to use.
	Access
	// Exposure is applied once there is a head Service to lead to, and gives the dashboard its address.
	Exposure
	// Gang objects are applied in order, and some can only be replaced.
	Gang
	// Claim holds data, so it is never replaced or pruned.
	Claim
	// Token is a Secret that is filled once.
	Token
	// Authority is the CA's Secret, or one of the objects that make a CA under cert-manager.
	Authority
	// Certificate is a certificate's Secret, or the Certificate that asks cert-manager for it.
	Certificate
	// Kept children exist already, and are left as they are.
	Kept
)

// Child is one object that a cluster should have. A Secret is listed without its contents.
type Child struct {
	Object client.Object
	Upkeep Upkeep
	// Essential children must exist before a pod is created.
	Essential bool
	// StandsIn tells a namesake that the user means to be used as it is from one that is in the way. It may be nil.
	StandsIn func(namesake client.Object) bool
	// Leaf is set for a Certificate.
	Leaf *Leaf
	// Fallback may be nil.
	Fallback *Fallback
}

// Fallback is what to apply in place of a Role that is wider than the operator's own rights.
type Fallback struct {
	Object client.Object
	// Loss says what the cluster then goes without.
	Loss string
}

// List gives every child that the cluster should have. Whatever else it owns is surplus.
func List(f Facts) []Child {
	asked := slices.Concat(
		f.services(),
		f.autoscalerAccess(),
		f.networkPolicies(),
		f.token(),
		f.exposure(),
		f.claim(),
		f.gang(),
		f.disruptionBudgets(),
		Certificates(f),
	)
	return append(asked, f.stillInUse(asked)...)
}

// validGroups are the head and the worker groups that have no fault.
func (f Facts) validGroups() []rayspec.Group {
	return slices.DeleteFunc(rayspec.Groups(&f.Builder.Cluster.Spec), func(group rayspec.Group) bool {
		return f.Faults.Under(group.Path)
	})
}

func (f Facts) networkPolicies() []Child {
	spec := &f.Builder.Cluster.Spec
	if spec.NetworkPolicy == nil {
		return nil
	}
	var policies []Child
	for _, group := range f.validGroups() {
		var apiServers []netip.AddrPort
		if NeedsAPIServerRule(f.Builder, group) {
			apiServers = f.APIServers
		}
		policies = append(policies, Child{Object: f.Builder.NetworkPolicy(group, apiServers), Essential: true})
	}
	return policies
}

// NeedsAPIServerRule reports whether a group's network policy would otherwise cut it off from Kubernetes.
func NeedsAPIServerRule(b desired.Builder, group rayspec.Group) bool {
	if b.Cluster.Spec.NetworkPolicy == nil {
		return false
	}
	_, egress := rayspec.Restricts(&b.Cluster.Spec)
	return egress && b.NeedsAPIServer(group)
}

// token is the generated token's Secret. For a Secret that the user names, the kubelet holds Ray back.
func (f Facts) token() []Child {
	spec := &f.Builder.Cluster.Spec
	name := f.Builder.TokenSecretName()
	namedByUser := rayspec.TokenAuth(spec) && ptr.Deref(spec.AuthOptions.SecretName, "") == name
	if f.Builder.Posture.TokenSecret != name || namedByUser {
		return nil
	}
	secret := f.Builder.Secret(name, corev1.SecretTypeOpaque, nil)
	return []Child{{Object: secret, Upkeep: Token, Essential: true}}
}

// exposure leads to the dashboard in one of three ways.
func (f Facts) exposure() []Child {
	spec := &f.Builder.Cluster.Spec
	switch {
	case !rayspec.IngressEnabled(spec):
		return nil
	case rayspec.IngressOptions(spec).Gateway != nil:
		return []Child{{Object: f.Builder.HTTPRoute(), Upkeep: Exposure}}
	case f.UsesRoutes:
		return []Child{{Object: f.Builder.Route(), Upkeep: Exposure}}
	}
	return []Child{{Object: f.Builder.Ingress(), Upkeep: Exposure}}
}

// claim is the volume of the rocksdb backend, unless the user brings their own.
func (f Facts) claim() []Child {
	if !rayspec.UsesRocksDB(&f.Builder.Cluster.Spec) {
		return nil
	}
	claim := f.Builder.Claim()
	if claim == nil {
		return nil
	}
	return []Child{{Object: claim, Upkeep: Claim, Essential: true}}
}

// gang is the scheduler's objects. A suspended cluster has none, so that it holds no room in a queue.
func (f Facts) gang() []Child {
	if f.Suspended {
		return nil
	}
	var gang []Child
	for _, object := range f.Builder.Gang() {
		gang = append(gang, Child{Object: object, Upkeep: Gang, Essential: true})
	}
	return gang
}

func (f Facts) disruptionBudgets() []Child {
	var budgets []Child
	for _, group := range f.validGroups() {
		if budget := f.Builder.DisruptionBudget(group); budget != nil {
			budgets = append(budgets, Child{Object: budget})
		}
	}
	return budgets
}

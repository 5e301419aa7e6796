package raycluster

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/validate"
)

// claimPlan is what to do to the volume of the rocksdb backend. It holds data, so an edit never deletes or replaces it.
type claimPlan struct {
	create *corev1.PersistentVolumeClaim
	// edits are patched one by one, so that a refusal to grow cannot keep a claim from being retained.
	existing *corev1.PersistentVolumeClaim
	edits    []func(*corev1.PersistentVolumeClaim)
}

func claimFailure(name string, err error) childFailure {
	return childFailure{
		task: task{verb: apply.Create, kind: "PVC", subject: name},
		err:  fmt.Errorf("spec.gcsFaultToleranceOptions.storage: claim %s: %w", name, err),
	}
}

// blocking gives a copy that stops pods from being created.
func (f childFailure) blocking() childFailure {
	f.blocks = true
	return f
}

func (p childPlanner) planClaim() {
	name := p.builder.ClaimName()
	existing, err := p.foundClaim.object, p.foundClaim.err
	listed := p.wantedWith(children.Claim)
	if len(listed) == 0 {
		// The user's own claim blocks nothing: the scheduler holds the head back until it exists.
		if err != nil {
			p.failures = append(p.failures, claimFailure(name, err))
		}
		return
	}

	wanted := listed[0].Object.(*corev1.PersistentVolumeClaim)
	switch {
	case apierrors.IsNotFound(err):
		p.claim = &claimPlan{create: wanted}
	case err != nil:
		p.failures = append(p.failures, claimFailure(name, err).blocking())
	case !p.mayUseClaim(existing):
		p.failures = append(p.failures, claimFailure(name, apply.ErrForeign).blocking())
	case p.madeForCluster(existing):
		p.planClaimEdits(wanted, existing)
	}
}

func (s *snapshot) mayUseClaim(claim *corev1.PersistentVolumeClaim) bool {
	oursOrFree := s.owns(claim) || children.Ownerless(claim)
	return oursOrFree && claim.DeletionTimestamp == nil
}

// madeForCluster reports whether a claim is the cluster's, or was retained from a namesake. Any other is used as it
// is: adopting it would let a user delete a claim by naming a cluster after it.
func (s *snapshot) madeForCluster(claim *corev1.PersistentVolumeClaim) bool {
	return s.owns(claim) || claim.Labels[rayv1.LabelCluster] == s.cluster.Name
}

func (s *snapshot) claimWarnings() validate.Findings {
	claim := s.foundClaim.object
	asksForOwn := len(s.wantedWith(children.Claim)) > 0
	if !asksForOwn || claim == nil || !s.mayUseClaim(claim) || s.madeForCluster(claim) {
		return nil
	}
	const format = "claim %s was not made for this cluster, so it is neither grown nor deleted: name it in claimName, " +
		"or label it %s=%s to hand it over"
	return validate.Findings{{
		Field:   "spec.gcsFaultToleranceOptions.storage",
		Message: fmt.Sprintf(format, claim.Name, rayv1.LabelCluster, s.cluster.Name),
	}}
}

// planClaimEdits adopts a claim, releases it or grows it.
func (p childPlanner) planClaimEdits(wanted, existing *corev1.PersistentVolumeClaim) {
	p.claim = &claimPlan{existing: existing}
	goesWithCluster := len(wanted.OwnerReferences) > 0
	if p.owns(existing) != goesWithCluster {
		isCluster := func(owner metav1.OwnerReference) bool { return owner.UID == p.cluster.UID }
		p.claim.edits = append(p.claim.edits, func(claim *corev1.PersistentVolumeClaim) {
			others := slices.DeleteFunc(claim.OwnerReferences, isCluster)
			claim.OwnerReferences = append(others, wanted.OwnerReferences...)
		})
	}

	class := wanted.Spec.StorageClassName
	classChanged := class != nil && !ptr.Equal(class, existing.Spec.StorageClassName)
	if classChanged || !slices.Equal(wanted.Spec.AccessModes, existing.Spec.AccessModes) {
		err := errors.New("its storage class and access modes cannot be changed: undo the edit, or name another claim")
		p.failures = append(p.failures, claimFailure(existing.Name, err))
		return
	}

	if wanted.Spec.Resources.Requests.Storage().Cmp(*existing.Spec.Resources.Requests.Storage()) > 0 {
		p.claim.edits = append(p.claim.edits, func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.Resources.Requests = wanted.Spec.Resources.Requests
		})
	}
}

package raycluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// syncClaim keeps the volume of the rocksdb backend. It holds data, so an edit never deletes or replaces it.
func (p *pass) syncClaim(ctx context.Context) {
	if !rayspec.UsesRocksDB(&p.cluster.Spec) {
		return
	}
	wanted, live, name := p.build.Claim(), &corev1.PersistentVolumeClaim{}, p.build.ClaimName()
	err, blocks := p.Live.Get(ctx, p.key(name), live), wanted != nil
	switch {
	case wanted == nil:
	case apierrors.IsNotFound(err):
		if err = p.Client.Create(ctx, wanted); err == nil {
			p.announce(ctx, "CreatedPVC", "Created PersistentVolumeClaim "+name)
		}
	case err != nil:
	case live.DeletionTimestamp != nil || !ownerless(live) && !p.owns(live):
		err = apply.ErrForeign
	default:
		err, blocks = p.updateClaim(ctx, wanted, live), false
	}
	if err != nil {
		p.childFailed(ctx, task{apply.Create, "PVC", name}, fmt.Errorf("spec.gcsFaultToleranceOptions.storage: claim %s: %w", name, err), blocks)
	}
}

// updateClaim adopts a claim, releases it or grows it.
func (p *pass) updateClaim(ctx context.Context, wanted, live *corev1.PersistentVolumeClaim) error {
	patch := func(edit func(*corev1.PersistentVolumeClaim)) error {
		before := live.DeepCopy()
		if edit(live); equality.Semantic.DeepEqual(before, live) {
			return nil
		}
		return p.Client.Patch(ctx, live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	// Two patches, so that a refusal to grow cannot keep a claim from being retained.
	if err := patch(func(claim *corev1.PersistentVolumeClaim) {
		if p.owns(claim) != (len(wanted.OwnerReferences) > 0) {
			others := slices.DeleteFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == p.cluster.UID })
			claim.OwnerReferences = append(others, wanted.OwnerReferences...)
		}
	}); err != nil {
		return err
	}
	if class := wanted.Spec.StorageClassName; class != nil && !ptr.Equal(class, live.Spec.StorageClassName) || !slices.Equal(wanted.Spec.AccessModes, live.Spec.AccessModes) {
		return errors.New("its storage class and access modes cannot be changed: undo the edit, or name another claim")
	}
	return patch(func(claim *corev1.PersistentVolumeClaim) {
		if size := wanted.Spec.Resources.Requests.Storage(); size.Cmp(*claim.Spec.Resources.Requests.Storage()) > 0 {
			claim.Spec.Resources.Requests = wanted.Spec.Resources.Requests
		}
	})
}

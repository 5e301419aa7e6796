// Package finalizer adds and removes finalizers. It writes nothing else back, so it works on an object
// that was trimmed or could not be decoded.
package finalizer

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
)

const field = "metadata.finalizers"

// Has reports whether an object carries a finalizer.
func Has(object client.Object, name string) bool {
	return slices.Contains(object.GetFinalizers(), name)
}

// Add fails with a conflict if the object has changed since it was read. It leaves an object that has an owner as it
// is if admission would take from it what that owner finds it by.
func Add(ctx context.Context, c client.Client, object client.Object, name string) error {
	finalizers := append(slices.Clone(object.GetFinalizers()), name)
	if metav1.GetControllerOfNoCopy(object) != nil {
		answer, err := set(ctx, c, object, finalizers, client.DryRunAll)
		if err != nil {
			return err
		}
		if err := admission.CheckMetadata(object, answer); err != nil {
			return err
		}
	}
	answer, err := set(ctx, c, object, finalizers)
	if err == nil && !Has(answer, name) {
		return admission.ChangedError(apply.KindOf(object), []string{field})
	}
	return err
}

// Remove fails with a conflict if the object has changed since it was read.
func Remove(ctx context.Context, c client.Client, object client.Object, name string) error {
	others := slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(other string) bool { return other == name })
	answer, err := set(ctx, c, object, others)
	if err == nil && Has(answer, name) {
		return admission.ChangedError(apply.KindOf(object), []string{field})
	}
	return err
}

func set(
	ctx context.Context, c client.Client, object client.Object, finalizers []string, options ...client.PatchOption,
) (client.Object, error) {
	target, patch, err := apply.LockedPatch(c, object, "/metadata/finalizers", finalizers)
	if err != nil {
		return nil, err
	}
	return target, c.Patch(ctx, target, patch, options...)
}

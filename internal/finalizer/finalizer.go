// Package finalizer adds and removes finalizers. It writes nothing else back, so it works on an object
// that was trimmed or could not be decoded.
package finalizer

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
)

// Has reports whether an object carries a finalizer.
func Has(object client.Object, name string) bool {
	return slices.Contains(object.GetFinalizers(), name)
}

// Add fails with a conflict if the object has changed since it was read.
func Add(ctx context.Context, c client.Client, object client.Object, name string) error {
	return set(ctx, c, object, append(slices.Clone(object.GetFinalizers()), name))
}

// Remove fails with a conflict if the object has changed since it was read.
func Remove(ctx context.Context, c client.Client, object client.Object, name string) error {
	others := slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(other string) bool { return other == name })
	return set(ctx, c, object, others)
}

func set(ctx context.Context, c client.Client, object client.Object, finalizers []string) error {
	target, patch, err := apply.LockedPatch(c, object, "/metadata/finalizers", finalizers)
	if err != nil {
		return err
	}
	return c.Patch(ctx, target, patch)
}

package kube

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PatchStatus replaces an object's status, provided that the object has not changed since it was read.
// It returns the new resource version.
func PatchStatus(ctx context.Context, c client.Client, object client.Object, status any) (string, error) {
	return patchLocked(c, object, "/status", status, func(target client.Object, patch client.Patch) error {
		return c.Status().Patch(ctx, target, patch)
	})
}

// PatchFinalizers replaces an object's finalizers, and writes nothing else back.
func PatchFinalizers(ctx context.Context, c client.Client, object client.Object, finalizers []string) error {
	_, err := patchLocked(c, object, "/metadata/finalizers", finalizers, func(target client.Object, patch client.Patch) error {
		return c.Patch(ctx, target, patch)
	})
	return err
}

func patchLocked(c client.Client, object client.Object, path string, value any, send func(client.Object, client.Patch) error) (string, error) {
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": object.GetResourceVersion()},
		{"op": "add", "path": path, "value": value},
	})
	if err != nil {
		return "", err
	}
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return "", err
	}
	// Asking for the metadata alone spares decoding the spec in the answer.
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	target.SetGroupVersionKind(kind)
	err = send(target, client.RawPatch(types.JSONPatchType, patch))
	return target.ResourceVersion, err
}

// IgnoreStale passes over the errors after which a newer object is on its way.
func IgnoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// Written has the resource version of each object's last status write, until the cache shows it.
type Written struct{ versions sync.Map }

// Note records a write.
func (w *Written) Note(object client.Object, version string) {
	w.versions.Store(client.ObjectKeyFromObject(object), version)
}

// Forget drops the record of an object that is gone.
func (w *Written) Forget(key client.ObjectKey) { w.versions.Delete(key) }

// Stale reports whether a cached object is from before the last write. The newer one will wake it.
func (w *Written) Stale(object client.Object) bool {
	key := client.ObjectKeyFromObject(object)
	if version, ok := w.versions.Load(key); ok {
		if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), version.(string)); err == nil && order < 0 {
			return true
		}
		w.Forget(key)
	}
	return false
}

// Truncate cuts text to at most limit bytes, on a character boundary.
func Truncate(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

package kube

import (
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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

// Truncate cuts text to at most limit bytes, on a character boundary.
func Truncate(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

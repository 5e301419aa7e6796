package apply

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/leanread"
	"github.com/heliostat/heliostat/internal/protoprune"
)

var unreadOfMetadata = func() *protoprune.Rules {
	rules := protoprune.For[metav1.PartialObjectMetadata]()
	rules.In("ObjectMeta").Drop("ManagedFields")
	return rules
}()

// WithoutManagedFields gives a context in which to send a locked patch, whose answer is mostly those.
func WithoutManagedFields(ctx context.Context) context.Context {
	return leanread.Pruning(ctx, unreadOfMetadata)
}

// LockedPatch replaces one field of an object, provided that the object has not changed since it was read.
// It also returns the target to send it to, which asks for the metadata alone and so spares decoding the spec.
func LockedPatch(c client.Client, object client.Object, path string, value any) (client.Object, client.Patch, error) {
	return LockedPatchOf(c, object, map[string]any{path: value})
}

// LockedPatchOf is LockedPatch for several fields, of which none lies within another.
func LockedPatchOf(c client.Client, object client.Object, byPath map[string]any) (client.Object, client.Patch, error) {
	steps := []map[string]any{{"op": "replace", "path": "/metadata/resourceVersion", "value": object.GetResourceVersion()}}
	for path, value := range byPath {
		steps = append(steps, map[string]any{"op": "add", "path": path, "value": value})
	}
	patch, err := json.Marshal(steps)
	if err != nil {
		return nil, nil, err
	}
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return nil, nil, err
	}

	target := &metav1.PartialObjectMetadata{}
	target.SetGroupVersionKind(kind)
	target.SetNamespace(object.GetNamespace())
	target.SetName(object.GetName())
	return target, client.RawPatch(types.JSONPatchType, patch), nil
}

package apply

import (
	"context"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MergePatch sends a merge patch. KubeRay's rules allow update but not patch on several kinds, so without the
// right to patch it makes the same change by an update.
func (a Applier) MergePatch(ctx context.Context, object client.Object, patch client.Patch) error {
	patchErr := a.Client.Patch(ctx, object, patch)
	if !lacksRight(patchErr, "patch") {
		return patchErr
	}
	err := a.patchByUpdate(ctx, object, patch)
	if lacksRight(err, "get") || lacksRight(err, "update") {
		return patchErr
	}
	return err
}

// patchByUpdate starts from the stored object, because the cache and our Go types both leave fields out.
func (a Applier) patchByUpdate(ctx context.Context, object client.Object, patch client.Patch) error {
	kind, err := a.Client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(kind)
	if err := a.Live.Get(ctx, client.ObjectKeyFromObject(object), stored); err != nil {
		return err
	}

	change, err := patch.Data(object)
	if err != nil {
		return err
	}
	if err := mergeInto(stored, change); err != nil {
		return err
	}
	if err := a.Client.Update(ctx, stored); err != nil {
		return err
	}
	return a.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
}

// mergeInto also copies a locked patch's resource version, which locks the update.
func mergeInto(object *unstructured.Unstructured, change []byte) error {
	before, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	after, err := jsonpatch.MergePatch(before, change)
	if err != nil {
		return err
	}
	return object.UnmarshalJSON(after)
}

package gitops

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Manager is the field manager of Sync.
const Manager = "gitops-tool"

// Sync does what Flux does, and Argo CD with ServerSideApply and ServerSideDiff: it tries a forced server-side apply
// as a dry run, and carries it out only if that would change the spec.
func Sync(ctx context.Context, c client.Client, manifest *unstructured.Unstructured) (drifted bool, err error) {
	apply := func(object *unstructured.Unstructured, options ...client.ApplyOption) error {
		options = append(options, client.FieldOwner(Manager), client.ForceOwnership)
		return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), options...)
	}

	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(manifest.GroupVersionKind())
	if err := c.Get(ctx, client.ObjectKeyFromObject(manifest), live); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	predicted := manifest.DeepCopy()
	if err := apply(predicted, client.DryRunAll); err != nil {
		return false, err
	}

	if equality.Semantic.DeepEqual(live.Object["spec"], predicted.Object["spec"]) {
		return false, nil
	}
	return true, apply(manifest.DeepCopy())
}

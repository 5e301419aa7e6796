package admission

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Update has a dry run first: an object that is in use cannot be deleted if it loses its marks.
func (g *Guard) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	id := g.idOf(object)
	marks := MarksOf(object)
	return g.paced(id, contentOf(object), func() error {
		trial := copyOf(object)
		dryRun := append(slices.Clone(options), client.DryRunAll)
		if err := g.checked(id, marks, trial, func() error { return g.Client.Update(ctx, trial, dryRun...) }); err != nil {
			return err
		}
		return g.checked(id, marks, object, func() error { return g.Client.Update(ctx, object, options...) })
	})
}

// Patch has a dry run first, as Update does. Only merge patches are checked: the operator's other patches must go
// through whatever happens, since they remove finalizers.
func (g *Guard) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if patch.Type() != types.MergePatchType {
		return g.Client.Patch(ctx, object, patch, options...)
	}
	change, err := patch.Data(object)
	if err != nil {
		return err
	}

	id := g.idOf(object)
	return g.paced(id, string(change), func() error {
		trial := copyOf(object)
		dryRun := append(slices.Clone(options), client.DryRunAll)
		if err := g.Client.Patch(ctx, trial, client.RawPatch(types.MergePatchType, change), dryRun...); err != nil {
			return err
		}
		marks, err := g.marksToExpect(ctx, object, change, trial)
		if err != nil {
			return err
		}
		if err := g.check(id, marks, trial); err != nil {
			return err
		}
		return g.Client.Patch(ctx, object, patch, options...)
	})
}

// marksToExpect gives the marks that a patch should leave. Of a target that is only a name, it reads the rest.
func (g *Guard) marksToExpect(ctx context.Context, target client.Object, change []byte, answer client.Object) (Marks, error) {
	if target.GetUID() != "" {
		return marksAfter(target, change)
	}

	before := emptyLike(target)
	if err := g.Get(ctx, client.ObjectKeyFromObject(target), before); err == nil {
		marks, err := marksAfter(before, change)
		if err != nil || len(marks.ChangedIn(answer)) == 0 {
			return marks, err
		}
	}
	// A cache that is behind must not get admission blamed for someone's edit.
	before = emptyLike(target)
	if err := g.live.Get(ctx, client.ObjectKeyFromObject(target), before); err != nil {
		return nil, err
	}
	return marksAfter(before, change)
}

func marksAfter(before client.Object, change []byte) (Marks, error) {
	text, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	text, err = jsonpatch.MergePatch(text, change)
	if err != nil {
		return nil, err
	}
	after := emptyLike(before)
	if err := json.Unmarshal(text, after); err != nil {
		return nil, err
	}
	return MarksOf(after), nil
}

func emptyLike(object client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return empty
}

// Package keepdrain puts drainTimeoutSeconds back after Kueue has erased it.
//
// Kueue rewrites workerGroupSpecs from KubeRay's types at each admission and eviction. That can happen before an
// object's first reconcile, so the values are taken from the watch, which delivers every version.
package keepdrain

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Keeper remembers the drains of one kind's objects. Its zero value is ready for use.
type Keeper struct {
	mutex sync.Mutex
	seen  map[types.NamespacedName]sighting
}

// sighting is what one version of an object says of its drains.
type sighting struct {
	uid            types.UID
	admitted       bool
	secondsByGroup map[string]int32
	// erased tells that a later version has lost the drains.
	erased bool
}

func sightingOf(object client.Object) sighting {
	spec, _ := clusterSpecOf(object)
	found := sighting{uid: object.GetUID(), secondsByGroup: map[string]int32{}}
	if spec == nil {
		return found
	}

	found.admitted = rayspec.AdmittedByKueue(spec)
	for _, group := range spec.WorkerGroupSpecs {
		if group.DrainTimeoutSeconds != nil {
			found.secondsByGroup[group.GroupName] = *group.DrainTimeoutSeconds
		}
	}
	return found
}

// lostIn tells Kueue's erasure from a user's edit, which neither admits nor evicts.
func (s sighting) lostIn(later sighting) bool {
	byKueue := s.erased || s.admitted != later.admitted
	return s.uid == later.uid && len(later.secondsByGroup) == 0 && byKueue
}

// clusterSpecOf also gives the spec's path, as a JSON patch writes it.
func clusterSpecOf(object client.Object) (spec *rayv1.RayClusterSpec, path string) {
	switch typed := object.(type) {
	case *rayv1.RayCluster:
		return &typed.Spec, "/spec"
	case *rayv1.RayJob:
		return typed.Spec.RayClusterSpec, "/spec/rayClusterSpec"
	case *rayv1.RayService:
		return &typed.Spec.RayClusterConfig, "/spec/rayClusterConfig"
	}
	return nil, ""
}

// Watch is the option that shows the Keeper each version of a controller's objects.
func (k *Keeper) Watch() builder.Predicates {
	return builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
		k.note(object)
		return true
	}))
}

func (k *Keeper) note(object client.Object) {
	key := client.ObjectKeyFromObject(object)
	now := sightingOf(object)

	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.seen == nil {
		k.seen = map[types.NamespacedName]sighting{}
	}

	before, known := k.seen[key]
	switch {
	case known && before.lostIn(now):
		before.erased = true
		k.seen[key] = before
	case len(now.secondsByGroup) > 0:
		k.seen[key] = now
	default:
		delete(k.seen, key)
	}
}

// Erased gives the values that the object has lost, by their paths.
func (k *Keeper) Erased(object client.Object) map[string]any {
	k.mutex.Lock()
	before, known := k.seen[client.ObjectKeyFromObject(object)]
	k.mutex.Unlock()

	spec, path := clusterSpecOf(object)
	if !known || spec == nil || !before.lostIn(sightingOf(object)) {
		return nil
	}

	values := map[string]any{}
	for i, group := range spec.WorkerGroupSpecs {
		if seconds, had := before.secondsByGroup[group.GroupName]; had {
			values[fmt.Sprintf("%s/workerGroupSpecs/%d/drainTimeoutSeconds", path, i)] = seconds
		}
	}
	return values
}

// PutBack writes the erased values. If that is refused, the object goes on without them, since it must still run.
func (k *Keeper) PutBack(ctx context.Context, writer client.Client, object client.Object, erased map[string]any) error {
	target, patch, err := apply.LockedPatchOf(writer, object, erased)
	if err != nil {
		return err
	}

	err = writer.Patch(ctx, target, patch)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		k.Forget(client.ObjectKeyFromObject(object))
	}
	return apply.IgnoreStale(err)
}

// Forget drops what is known of an object.
func (k *Keeper) Forget(key types.NamespacedName) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	delete(k.seen, key)
}

// Package statuspatch writes a controller's status, and guards the controller against a cache that does not show it yet.
package statuspatch

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
)

// Writer remembers the resource version of each object's last status write. The zero value is ready.
type Writer struct{ versions sync.Map }

// Write replaces an object's status. It fails with a conflict if the object has changed since it was read.
// The object gets the new resource version, so that a second write can follow.
func (w *Writer) Write(ctx context.Context, c client.Client, object client.Object, status any) error {
	target, patch, err := apply.LockedPatch(c, object, "/status", status)
	if err != nil {
		return err
	}
	if err := c.Status().Patch(apply.WithoutManagedFields(ctx), target, patch); err != nil {
		return err
	}
	object.SetResourceVersion(target.GetResourceVersion())
	w.versions.Store(client.ObjectKeyFromObject(object), target.GetResourceVersion())
	return nil
}

// Stale reports whether a cached object is from before the last write. A controller must not act on it: it could
// make again what it has just deleted. The newer object is on its way, and wakes the controller.
func (w *Writer) Stale(object client.Object) bool {
	written, known := w.versions.Load(client.ObjectKeyFromObject(object))
	if !known {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), written.(string))
	return err == nil && order < 0
}

// Forget drops the record of an object that is gone, or that the cache has caught up with. A record that stayed
// would make the object look stale for good once etcd is restored from a backup, which lowers resource versions.
func (w *Writer) Forget(key types.NamespacedName) { w.versions.Delete(key) }

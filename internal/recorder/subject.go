package recorder

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/usage"
)

// subject is the RayJob or RayCluster that a record is about.
type subject struct {
	kind      string
	namespace string
	name      string
	uid       types.UID
}

// subjectOf takes a RayJob or a RayCluster. A job's own cluster is part of the job's record.
func subjectOf(object client.Object) subject {
	if job := usage.Parent(object, rayv1.KindRayJob); job != nil && apply.KindOf(object) == rayv1.KindRayCluster {
		return subject{kind: rayv1.KindRayJob, namespace: object.GetNamespace(), name: job.Name, uid: job.UID}
	}
	return subject{kind: apply.KindOf(object), namespace: object.GetNamespace(), name: object.GetName(), uid: object.GetUID()}
}

func (s subject) key() history.Key {
	return history.Key{Namespace: s.namespace, ID: history.IDOf(s.name, s.uid)}
}

// find gives the cache's own copy, which must not be changed. It is nil if the object is gone.
func (s subject) find(ctx context.Context, cached client.Reader) (client.Object, error) {
	var object client.Object = &rayv1.RayCluster{}
	if s.kind == rayv1.KindRayJob {
		object = &rayv1.RayJob{}
	}
	name := types.NamespacedName{Namespace: s.namespace, Name: s.name}
	err := cached.Get(ctx, name, object, client.UnsafeDisableDeepCopy)
	if err != nil || subjectOf(object) != s {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

package apply

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Get reads from the cache, and on a miss from the API server: the cache may lag, and it lacks
// adopted objects that do not have our labels yet.
func (a Applier) Get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	err := a.Client.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		return a.Live.Get(ctx, key, object)
	}
	return err
}

// GetCached is Get without the question to the API server.
func (a Applier) GetCached(ctx context.Context, key client.ObjectKey, object client.Object) error {
	return a.Client.Get(ctx, key, object)
}

// Getter is Get or GetCached.
type Getter = func(context.Context, client.ObjectKey, client.Object) error

// pointerTo is *T, for a T that is a Kubernetes object.
type pointerTo[T any] interface {
	*T
	client.Object
}

// Find reads an object by a name that a user may have written. It is nil if there is none.
func Find[T any, Object pointerTo[T]](ctx context.Context, get Getter, namespace, name string) (*T, error) {
	// The client answers these names with an error of its own, and not with "not found".
	if name == "" || strings.ContainsAny(name, "/%") {
		return nil, nil
	}
	object := new(T)
	if err := get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, Object(object)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// Package gentype stands in for client-go's package of that name in the generated clientset.
// It has the same calls, and adds the reports of objects that cannot be decoded.
package gentype

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/pkg/client/decoding"
)

type apiObject interface {
	runtime.Object
	metav1.Object
}

type applyConfiguration interface {
	comparable
	GetName() *string
}

// checked adds the error for an undecodable object to a call's result.
// The object stays, so that the caller can read its metadata.
func checked[T apiObject](object T, err error) (T, error) {
	if err != nil {
		return object, err
	}
	return object, decoding.Check(object)
}

// ClientWithListAndApply is the client of one kind in one namespace.
type ClientWithListAndApply[T apiObject, L runtime.Object, C applyConfiguration] struct {
	*gentype.ClientWithListAndApply[T, L, C]
}

func NewClientWithListAndApply[T apiObject, L runtime.Object, C applyConfiguration](
	resource string, client rest.Interface, codec runtime.ParameterCodec, namespace string,
	newObject func() T, newList func() L,
) *ClientWithListAndApply[T, L, C] {
	inner := gentype.NewClientWithListAndApply[T, L, C](resource, client, codec, namespace, newObject, newList)
	return &ClientWithListAndApply[T, L, C]{ClientWithListAndApply: inner}
}

func (c *ClientWithListAndApply[T, L, C]) Get(ctx context.Context, name string, options metav1.GetOptions) (T, error) {
	return checked(c.ClientWithListAndApply.Get(ctx, name, options))
}

func (c *ClientWithListAndApply[T, L, C]) Create(
	ctx context.Context, object T, options metav1.CreateOptions,
) (T, error) {
	return checked(c.ClientWithListAndApply.Create(ctx, object, options))
}

func (c *ClientWithListAndApply[T, L, C]) Update(
	ctx context.Context, object T, options metav1.UpdateOptions,
) (T, error) {
	return checked(c.ClientWithListAndApply.Update(ctx, object, options))
}

func (c *ClientWithListAndApply[T, L, C]) UpdateStatus(
	ctx context.Context, object T, options metav1.UpdateOptions,
) (T, error) {
	return checked(c.ClientWithListAndApply.UpdateStatus(ctx, object, options))
}

func (c *ClientWithListAndApply[T, L, C]) Apply(ctx context.Context, object C, options metav1.ApplyOptions) (T, error) {
	return checked(c.ClientWithListAndApply.Apply(ctx, object, options))
}

func (c *ClientWithListAndApply[T, L, C]) ApplyStatus(
	ctx context.Context, object C, options metav1.ApplyOptions,
) (T, error) {
	return checked(c.ClientWithListAndApply.ApplyStatus(ctx, object, options))
}

func (c *ClientWithListAndApply[T, L, C]) Patch(
	ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions,
	subresources ...string,
) (T, error) {
	return checked(c.ClientWithListAndApply.Patch(ctx, name, patchType, data, options, subresources...))
}

// List logs each undecodable item and keeps it. An error would stop an informer for all the others, and a caller
// would take a missing item for a deleted one.
func (c *ClientWithListAndApply[T, L, C]) List(ctx context.Context, options metav1.ListOptions) (L, error) {
	list, err := c.ClientWithListAndApply.List(ctx, options)
	if err != nil {
		return list, err
	}
	return list, meta.EachListItem(list, func(item runtime.Object) error {
		logIfUndecodable(ctx, item)
		return nil
	})
}

// Watch logs each undecodable object and passes its event on.
func (c *ClientWithListAndApply[T, L, C]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	source, err := c.ClientWithListAndApply.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	return newLoggingWatch(ctx, source), nil
}

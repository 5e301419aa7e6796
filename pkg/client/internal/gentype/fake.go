package gentype

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/testing"
)

// FakeClientWithListAndApply returns the same errors as the real client, so that callers can test their handling.
type FakeClientWithListAndApply[T apiObject, L runtime.Object, C applyConfiguration] struct {
	*gentype.FakeClientWithListAndApply[T, L, C]
}

func NewFakeClientWithListAndApply[T apiObject, L runtime.Object, C applyConfiguration](
	fake *testing.Fake, namespace string, resource schema.GroupVersionResource, kind schema.GroupVersionKind,
	newObject func() T, newList func() L, copyListMeta func(L, L), getItems func(L) []T, setItems func(L, []T),
) *FakeClientWithListAndApply[T, L, C] {
	inner := gentype.NewFakeClientWithListAndApply[T, L, C](
		fake, namespace, resource, kind, newObject, newList, copyListMeta, getItems, setItems)
	return &FakeClientWithListAndApply[T, L, C]{FakeClientWithListAndApply: inner}
}

func (c *FakeClientWithListAndApply[T, L, C]) Get(
	ctx context.Context, name string, options metav1.GetOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.Get(ctx, name, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) Create(
	ctx context.Context, object T, options metav1.CreateOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.Create(ctx, object, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) Update(
	ctx context.Context, object T, options metav1.UpdateOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.Update(ctx, object, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) UpdateStatus(
	ctx context.Context, object T, options metav1.UpdateOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.UpdateStatus(ctx, object, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) Apply(
	ctx context.Context, object C, options metav1.ApplyOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.Apply(ctx, object, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) ApplyStatus(
	ctx context.Context, object C, options metav1.ApplyOptions,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.ApplyStatus(ctx, object, options))
}

func (c *FakeClientWithListAndApply[T, L, C]) Patch(
	ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions,
	subresources ...string,
) (T, error) {
	return checked(c.FakeClientWithListAndApply.Patch(ctx, name, patchType, data, options, subresources...))
}

func ToPointerSlice[T any](items []T) []*T { return gentype.ToPointerSlice(items) }

func FromPointerSlice[T any](items []*T) []T { return gentype.FromPointerSlice(items) }

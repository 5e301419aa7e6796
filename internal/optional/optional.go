// Package optional handles the kinds of other projects, whose CRDs may not be installed.
package optional

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/recent"
)

// Recheck is how long a kind that was found missing is taken to be missing.
const Recheck = 10 * time.Second

// Kinds notices the kinds of other projects when their CRDs appear, and then has them watched.
type Kinds struct {
	Live client.Reader
	// Watch is called once for each kind that turns out to be usable.
	Watch func(context.Context, client.Object) error

	// seen has a *recent.Answer[availability] for each kind.
	seen sync.Map
}

// availability says why a kind cannot be used, if it cannot.
type availability struct{ err error }

// ErrNotInstalled is wrapped by the error for a kind that the API server does not serve.
var ErrNotInstalled = errors.New("is not installed")

// Require returns nil once a kind can be read from the cache. namespace is one that the operator manages.
// While one caller checks a missing kind again, the others take it to be missing still.
func (o *Kinds) Require(ctx context.Context, kind schema.GroupVersionKind, namespace string) error {
	answer, _ := o.seen.LoadOrStore(kind, &recent.Answer[availability]{})
	latest, err := answer.(*recent.Answer[availability]).Get(ctx, func(availability) (availability, time.Duration) {
		if err := o.startWatching(ctx, kind, namespace); err != nil {
			return availability{err: err}, Recheck
		}
		return availability{}, recent.Forever
	})
	return cmp.Or(err, latest.err)
}

func (o *Kinds) startWatching(ctx context.Context, kind schema.GroupVersionKind, namespace string) error {
	// An informer that may not list would never fill, and would make the operator unready.
	err := o.Live.List(ctx, ListOf(kind), client.InNamespace(namespace), client.Limit(1))
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the API %s %s %w", kind.GroupVersion(), kind.Kind, ErrNotInstalled)
	}
	if err != nil {
		return err
	}
	return o.Watch(ctx, ObjectOf(kind))
}

// ObjectOf is an empty object of a kind that the operator has no Go type for.
func ObjectOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// ListOf is an empty list of such a kind.
func ListOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// ConditionOf reads a condition from a list at a path in such an object. Its status is empty if there is none,
// or if it is about an earlier generation than the given one.
func ConditionOf(object map[string]any, kind string, generation int64, path ...string) (status, message string) {
	conditions, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := conditions.([]any)
	for _, item := range list {
		condition, _ := item.(map[string]any)
		if condition["type"] != kind {
			continue
		}
		if seen, ok := condition["observedGeneration"].(int64); ok && seen < generation {
			continue
		}
		status, _ = condition["status"].(string)
		message, _ = condition["message"].(string)
	}
	return status, message
}

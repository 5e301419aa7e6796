// Package listers stands in for client-go's package of that name in the generated listers.
// It has the same calls, and its Get reports an object that cannot be decoded.
package listers

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/listers"
	"k8s.io/client-go/tools/cache"

	"github.com/heliostat/heliostat/pkg/client/decoding"
)

// ResourceIndexer reads one kind from an informer's cache.
type ResourceIndexer[T runtime.Object] struct {
	listers.ResourceIndexer[T]
}

func New[T runtime.Object](indexer cache.Indexer, resource schema.GroupResource) ResourceIndexer[T] {
	return ResourceIndexer[T]{ResourceIndexer: listers.New[T](indexer, resource)}
}

func NewNamespaced[T runtime.Object](parent ResourceIndexer[T], namespace string) ResourceIndexer[T] {
	return ResourceIndexer[T]{ResourceIndexer: listers.NewNamespaced(parent.ResourceIndexer, namespace)}
}

func (r ResourceIndexer[T]) Get(name string) (T, error) {
	object, err := r.ResourceIndexer.Get(name)
	if err != nil {
		return object, err
	}
	return object, decoding.Check(object)
}

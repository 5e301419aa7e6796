package simulation

import (
	"encoding/json"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

type fields = map[string]any

// object is one version of an object. It never changes once it is stored, so versions share the fields that they have
// in common, and each is converted only once.
type object struct {
	unstructured.Unstructured
	labels func() labels.Set
	text   func() []byte
	typed  atomic.Value
}

func newObject(content fields) *object {
	o := &object{Unstructured: unstructured.Unstructured{Object: content}}
	o.labels = sync.OnceValue(func() labels.Set { return o.GetLabels() })
	o.text = sync.OnceValue(func() []byte { return must(json.Marshal(content)) })
	return o
}

// successor is a copy whose top-level fields and metadata may be set.
func successor(content fields) *object {
	content = maps.Clone(content)
	content["metadata"] = maps.Clone(content["metadata"].(fields))
	return newObject(content)
}

// typed gives a stored object as its kind's Go type. The value is shared: do not change it.
func typed[T any](o *object) *T { return o.as(reflect.TypeFor[T]()).(*T) }

// as gives a pointer to a value of the Go type, which must be the same at every call.
func (o *object) as(goType reflect.Type) any {
	if o.typed.Load() == nil {
		value := reflect.New(goType).Interface()
		o.convertInto(value)
		o.typed.Store(value)
	}
	return o.typed.Load()
}

// statusOf converts only the status, which is much less work than typed.
func statusOf[T any](o *object) *T {
	var part struct {
		Status T `json:"status"`
	}
	o.convertInto(&part)
	return &part.Status
}

func (o *object) convertInto(pointer any) {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, pointer); err != nil {
		panic(err)
	}
}

func fieldsOf(pointer any) fields {
	return must(runtime.DefaultUnstructuredConverter.ToUnstructured(pointer))
}

// merged applies a JSON merge patch, and changes neither argument. A library would parse and print the whole object.
func merged(target, patch fields) fields {
	result := make(fields, len(target))
	maps.Copy(result, target)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, key)
		case fields:
			inner, _ := result[key].(fields)
			result[key] = merged(inner, value)
		default:
			result[key] = value
		}
	}
	return result
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

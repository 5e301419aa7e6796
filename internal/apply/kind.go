package apply

import (
	"cmp"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// KindOf names an object's kind, which a typed object does not carry.
func KindOf(object client.Object) string {
	return cmp.Or(object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(object).Elem().Name())
}

// emptyLike is an empty object of the same kind.
func emptyLike(object client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return empty
}

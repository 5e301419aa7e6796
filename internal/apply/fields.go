package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields is an object, or a part of one, as decoded JSON.
type fields = map[string]any

// The fields that have rules of their own.
const (
	fieldType        = "spec.type"
	fieldClusterIP   = "spec.clusterIP"
	fieldSelector    = "spec.selector"
	fieldPodSelector = "spec.podSelector"
	fieldPorts       = "spec.ports"
	fieldListeners   = "spec.listeners"
)

// pathOf splits a field's name. The key of a label or an annotation has dots of its own.
func pathOf(name string) []string { return strings.SplitN(name, ".", 3) }

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func valueAt(object fields, name string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, pathOf(name)...)
	return value
}

// asFields is nil for a value that is not an object.
func asFields(value any) fields {
	object, _ := value.(fields)
	return object
}

func child(parent fields, key string) fields { return asFields(parent[key]) }

// items gives the objects in a list.
func items(value any) []fields {
	list, _ := value.([]any)
	var objects []fields
	for _, item := range list {
		if object, ok := item.(fields); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

package apply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// KubeRay never repaired these kinds, so what they look like now may be what their users rely on.
var keptAsFound = []string{"Service", "Ingress", "Route", "Role"}

// kubeRaySelector has the labels by which KubeRay narrows a selector to no effect.
var kubeRaySelector = []string{rayv1.LabelAppName, rayv1.LabelCreatedBy, rayv1.LabelIdentifier}

// Drift lists the fields of an adopted object that differ from the spec, and are left so.
func Drift(object client.Object) []string {
	// KubeRay's Role is always wider than ours, and a later Ray may need that, so it is not worth a report.
	text := object.GetAnnotations()[rayv1.AnnotationDrift]
	if text == "" || KindOf(object) == "Role" {
		return nil
	}
	return strings.Split(text, ",")
}

// DriftAtAdoption lists the fields that Drift would, if live were adopted now.
func DriftAtAdoption(wanted, live client.Object) []string {
	wantedFields, _, _ := ownFields(wanted) // both were decoded from JSON
	liveFields, _, _ := ownFields(live)
	return driftingFields(live, wantedFields, wantedFields, liveFields)
}

// LeftBehind reports whether an object is of a kind that is kept as found, and this operator has never applied it.
func LeftBehind(object client.Object) bool {
	return slices.Contains(keptAsFound, KindOf(object)) && object.GetAnnotations()[rayv1.AnnotationApplied] == ""
}

// driftingFields lists the fields to leave as they are: those that differ at adoption, until the spec changes them.
func driftingFields(object client.Object, applied, wanted, live fields) []string {
	candidates := strings.FieldsFunc(object.GetAnnotations()[rayv1.AnnotationDrift], func(r rune) bool { return r == ',' })
	if LeftBehind(object) {
		candidates = fieldNames(wanted)
		applied = wanted // no edit has been made yet
	}
	edited := func(name string) bool {
		value := valueAt(wanted, name)
		recorded := valueAt(applied, name)
		return !reflect.DeepEqual(value, recorded) && !reflect.DeepEqual(abridged(name, value), recorded)
	}
	differs := func(name string) bool { return !agrees(name, valueAt(wanted, name), valueAt(live, name)) }
	typeDrifts := slices.Contains(candidates, fieldType) && differs(fieldType) && !edited(fieldType)

	var drifting []string
	for _, name := range candidates {
		if edited(name) {
			continue
		}
		// Our usual ports must not be added to a Service that someone has turned outwards.
		followsType := name == fieldPorts && typeDrifts
		if differs(name) || followsType {
			drifting = append(drifting, name)
		}
	}
	return drifting
}

// fieldNames lists the fields of an object that can drift.
func fieldNames(object fields) []string {
	var names []string
	for _, parent := range []string{"metadata.labels", "metadata.annotations", "spec"} {
		for key := range asFields(valueAt(object, parent)) {
			names = append(names, parent+"."+key)
		}
	}
	if object["rules"] != nil {
		names = append(names, "rules")
	}
	slices.Sort(names)

	// An address has a rule of its own, and without the created-by label an object would stay out of the cache.
	return slices.DeleteFunc(names, func(name string) bool {
		return name == fieldClusterIP || name == "metadata.labels."+rayv1.LabelCreatedBy
	})
}

// agrees reports whether making a field what is wanted would change nothing that anyone relies on.
func agrees(name string, want, have any) bool {
	switch {
	case name == fieldSelector:
		widened := maps.Clone(asFields(have))
		maps.DeleteFunc(widened, func(key string, _ any) bool { return slices.Contains(kubeRaySelector, key) })
		return reflect.DeepEqual(asFields(want), widened)
	case name == fieldPorts:
		return portsAgree(items(want), items(have))
	case strings.HasPrefix(name, "metadata.labels."):
		return have == nil || want == have
	}
	return reflect.DeepEqual(want, have)
}

func portsAgree(wanted, live []fields) bool {
	for _, want := range wanted {
		for _, have := range live {
			if disturbs(want, have) {
				return false
			}
		}
	}
	return true
}

// disturbs reports whether applying a wanted port would rename, move or redirect an existing one.
func disturbs(want, have fields) bool {
	sameNumber := want["port"] == have["port"]
	if want["name"] != have["name"] {
		return sameNumber
	}
	otherTarget := want["targetPort"] != have["targetPort"]
	otherNodePort := want["nodePort"] != nil && want["nodePort"] != have["nodePort"]
	return !sameNumber || otherTarget || otherNodePort
}

// DescribeDrift words the drift of some objects for a condition, or is empty.
func DescribeDrift[Object client.Object](objects ...Object) []string {
	const format = "%s %s differs from the spec in %s: edit that part of the spec, or remove the object's annotation %s"
	var messages []string
	for _, object := range objects {
		drift := strings.Join(Drift(object), ", ")
		if drift != "" {
			messages = append(messages, fmt.Sprintf(format, KindOf(object), object.GetName(), drift, rayv1.AnnotationDrift))
		}
	}
	slices.Sort(messages)
	return messages
}

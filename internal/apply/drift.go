package apply

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// KubeRay never repaired these kinds, so what they look like now may be what their users rely on.
var keptAsFound = []string{"Service", "Ingress", "Route", "Role"}

// kubeRaySelector has the labels by which KubeRay narrows a selector to no effect.
var kubeRaySelector = []string{rayv1.LabelAppName, rayv1.LabelCreatedBy, rayv1.LabelIdentifier}

// Drift lists the fields of an adopted object that differ from the spec, and are left so.
func Drift(object client.Object) []string {
	// KubeRay's Role is always wider than ours, and a later Ray may need that.
	if text := object.GetAnnotations()[rayv1.AnnotationDrift]; text != "" && KindOf(object) != "Role" {
		return strings.Split(text, ",")
	}
	return nil
}

// DriftAtAdoption lists the fields that Drift would, if live were adopted now.
func DriftAtAdoption(wanted, live client.Object) []string {
	wantedFields, _, _ := ownFields(wanted) // both were decoded from JSON
	liveFields, _, _ := ownFields(live)
	return heldFields(live, wantedFields, wantedFields, liveFields)
}

// LeftBehind reports whether an object of those kinds is another operator's work that this one has never applied.
func LeftBehind(object client.Object) bool {
	return slices.Contains(keptAsFound, KindOf(object)) && object.GetAnnotations()[rayv1.AnnotationApplied] == ""
}

// pathOf splits a field's name. The key of a label or an annotation has dots of its own.
func pathOf(name string) []string { return strings.SplitN(name, ".", 3) }

func valueAt(object fields, name string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, pathOf(name)...)
	return value
}

// heldFields lists the fields to leave as they are: those that differ at adoption, until the spec changes them.
func heldFields(object client.Object, applied, wanted, live fields) []string {
	held := strings.FieldsFunc(object.GetAnnotations()[rayv1.AnnotationDrift], func(r rune) bool { return r == ',' })
	if LeftBehind(object) {
		held, applied = fieldNames(wanted), wanted
	}
	typeHeld := slices.Contains(held, "spec.type") && valueAt(wanted, "spec.type") != valueAt(live, "spec.type") && valueAt(wanted, "spec.type") == valueAt(applied, "spec.type")
	return slices.DeleteFunc(held, func(name string) bool {
		want, have := valueAt(wanted, name), valueAt(live, name)
		// Our usual ports must not be added to a Service that someone has turned outwards.
		return !reflect.DeepEqual(want, valueAt(applied, name)) || agrees(name, want, have) && (name != "spec.ports" || !typeHeld)
	})
}

func fieldNames(object fields) (names []string) {
	for _, parent := range []string{"metadata.labels", "metadata.annotations", "spec"} {
		for key := range maps.Keys(asFields(valueAt(object, parent))) {
			names = append(names, parent+"."+key)
		}
	}
	if object["rules"] != nil {
		names = append(names, "rules")
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "spec.clusterIP" || name == "metadata.labels."+rayv1.LabelCreatedBy
	})
}

func asFields(value any) fields {
	object, _ := value.(fields)
	return object
}

// agrees reports whether making a field what is wanted would change nothing that anyone relies on.
func agrees(name string, want, have any) bool {
	switch {
	case name == "spec.selector":
		narrowed := maps.Clone(asFields(have))
		maps.DeleteFunc(narrowed, func(key string, _ any) bool { return slices.Contains(kubeRaySelector, key) })
		return reflect.DeepEqual(asFields(want), narrowed)
	case name == "spec.ports":
		return !slices.ContainsFunc(items(want), func(port fields) bool {
			return slices.ContainsFunc(items(have), func(other fields) bool {
				sameName, sameNumber := other["name"] == port["name"], other["port"] == port["port"]
				return sameName != sameNumber || sameName && (other["targetPort"] != port["targetPort"] || port["nodePort"] != nil && other["nodePort"] != port["nodePort"])
			})
		})
	case strings.HasPrefix(name, "metadata.labels."):
		return have == nil || want == have
	}
	return reflect.DeepEqual(want, have)
}

// DescribeDrift words the drift of some objects for a condition, or is empty.
func DescribeDrift[Object client.Object](objects ...Object) (findings []string) {
	for _, object := range objects {
		if fields := Drift(object); len(fields) > 0 {
			findings = append(findings, KindOf(object)+" "+object.GetName()+" differs from the spec in "+strings.Join(fields, ", ")+
				": edit that part of the spec, or remove the object's annotation "+rayv1.AnnotationDrift)
		}
	}
	slices.Sort(findings)
	return findings
}

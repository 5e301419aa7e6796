package apply

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// comparison has the three versions of an existing object that a merge needs.
type comparison struct {
	// applied is what the operator wanted last time. It is nil at adoption.
	applied fields
	wanted  fields
	live    fields
	// drift names the fields to leave as they are.
	drift []string
}

func compare(wanted fields, live client.Object) (comparison, error) {
	liveFields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return comparison{}, err
	}
	c := comparison{
		applied: recordedFields(live),
		wanted:  wanted,
		live:    liveFields,
	}
	c.drift = driftingFields(live, c.applied, c.wanted, c.live)
	return c, nil
}

// needsReplacement reports whether an edit asks for a cluster IP that a Service can only get by being
// made anew. An adopted Service keeps the address that it has wherever it can.
func (c comparison) needsReplacement(wanted, live client.Object) bool {
	service, isService := wanted.(*corev1.Service)
	if !isService || slices.Contains(c.drift, fieldType) {
		return false
	}

	want := service.Spec.ClusterIP
	have := live.(*corev1.Service).Spec.ClusterIP
	anyAddressWillDo := want == "" && have != corev1.ClusterIPNone
	if want == have || anyAddressWillDo {
		return false
	}

	wantedBefore, _ := valueAt(c.applied, fieldClusterIP).(string)
	edited := c.applied != nil && wantedBefore != want
	return edited || service.Spec.Type != corev1.ServiceTypeClusterIP
}

// merged is the object as it should be stored, with its record and its list of drift.
func (c comparison) merged(live client.Object, record string) (fields, error) {
	leftAlone := slices.Clone(c.drift)
	if _, isService := live.(*corev1.Service); isService {
		leftAlone = append(leftAlone, fieldClusterIP) // Kubernetes lets no update change it
	}
	wanted := without(c.wanted, leftAlone)
	applied := without(c.applied, leftAlone)
	if err := unstructured.SetNestedField(wanted, record, "metadata", "annotations", rayv1.AnnotationApplied); err != nil {
		return nil, err
	}

	merged := merge("", applied, wanted, c.live)
	annotations := child(child(merged, "metadata"), "annotations")
	delete(annotations, rayv1.AnnotationDrift)
	if len(c.drift) > 0 {
		annotations[rayv1.AnnotationDrift] = strings.Join(c.drift, ",")
	}
	return merged, nil
}

// without copies an object, and leaves out the named fields.
func without(object fields, names []string) fields {
	object = runtime.DeepCopyJSON(object)
	for _, name := range names {
		unstructured.RemoveNestedField(object, pathOf(name)...)
	}
	return object
}

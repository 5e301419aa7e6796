package admission

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/podstate"
)

const fieldOwners = "metadata.ownerReferences"

// Marks are the values by which the operator finds and judges an object. Admission may change anything else.
type Marks map[mark]string

// mark is one entry of a map or a list.
type mark struct {
	field string
	key   string
}

func (m mark) String() string {
	if m.field == fieldOwners {
		return m.field
	}
	return m.field + "[" + m.key + "]"
}

// MarksOf reads an object's marks. A child that package apply keeps can do without its labels, since it is found by name.
func MarksOf(object client.Object) Marks {
	marks := Marks{}
	for _, owner := range object.GetOwnerReferences() {
		marks[mark{field: fieldOwners, key: string(owner.UID)}] = strconv.FormatBool(ptr.Deref(owner.Controller, false))
	}

	switch object := object.(type) {
	case *corev1.Pod:
		marks.add("metadata.labels", object.Labels, oneOf(podstate.LabelsRead))
		marks.add("metadata.annotations", object.Annotations, oneOf(podstate.AnnotationsRead))
		for entry, value := range marks {
			marks[entry] = clip.Text(value, podstate.MaxValue) // as the cache does
		}
	case *rayv1.RayCluster, *rayv1.RayJob:
		marks.add("metadata.labels", object.GetLabels(), isOurs)
		marks.add("metadata.annotations", object.GetAnnotations(), isOurs)
	case *batchv1.Job:
		marks.add("metadata.labels", object.Labels, findsChild)
		marks.add("spec.template.metadata.labels", object.Spec.Template.Labels, isOurs)
	case *corev1.Secret:
		marks.add("metadata.labels", object.Labels, findsChild)
		marks.add("metadata.annotations", object.Annotations, isOurs)
		for key, value := range object.Data {
			marks[mark{field: "data", key: key}] = string(value)
		}
	case *corev1.Service:
		marks.add("spec.selector", object.Spec.Selector, isOurs)
	}
	return marks
}

func (m Marks) add(field string, entries map[string]string, counts func(key string) bool) {
	for key, value := range entries {
		if counts(key) {
			m[mark{field: field, key: key}] = value
		}
	}
}

// Forget leaves out the labels and annotations with these keys.
func (m Marks) Forget(keys ...string) {
	for entry := range m {
		if slices.Contains(keys, entry.key) {
			delete(m, entry)
		}
	}
}

// ChangedIn names, in order, the marks that an object lacks or has another value for.
func (m Marks) ChangedIn(stored client.Object) []string {
	found := MarksOf(stored)
	var changed []string
	for entry, value := range m {
		if found[entry] != value {
			changed = append(changed, entry.String())
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// CheckMetadata is for a write whose answer has only the metadata. It fails if that lacks any of the object's marks.
func CheckMetadata(object, answer client.Object) error {
	after := copyOf(object)
	after.SetLabels(answer.GetLabels())
	after.SetAnnotations(answer.GetAnnotations())
	after.SetOwnerReferences(answer.GetOwnerReferences())
	if changed := MarksOf(object).ChangedIn(after); len(changed) > 0 {
		return ChangedError(reflect.TypeOf(object).Elem().Name(), changed)
	}
	return nil
}

func oneOf(keys []string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

// isOurs leaves out who made the object, which a policy may well know better.
func isOurs(key string) bool {
	ours := strings.HasPrefix(key, "ray.io/") || strings.HasPrefix(key, "heliostat.ray.io/")
	return ours && key != rayv1.AnnotationOwner
}

func findsChild(key string) bool { return key == rayv1.LabelCreatedBy || key == rayv1.LabelCluster }

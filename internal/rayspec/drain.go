package rayspec

import (
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// DrainSeconds is how long a worker may drain, or 0. The template's annotation overrides drainTimeoutSeconds, so
// that nothing changes when Kueue erases that field.
func (g Group) DrainSeconds() int32 {
	if g.IsHead() {
		return 0
	}
	if seconds, valid := g.AnnotatedDrain(); valid {
		return seconds
	}
	return max(ptr.Deref(g.Worker.DrainTimeoutSeconds, 0), 0)
}

// AnnotatedDrain reads the template's drain annotation. It is not valid if it is missing.
func (g Group) AnnotatedDrain() (seconds int32, valid bool) {
	number, err := strconv.ParseInt(g.Template.Annotations[rayv1.AnnotationDrainTimeout], 10, 32)
	if err != nil || number < 0 {
		return 0, false
	}
	return int32(number), true
}

// TemplateWithoutDrain is a shallow copy of the template without its drain annotation. Comparisons use it beside
// DrainSeconds, so that the field and the annotation count as the same.
func (g Group) TemplateWithoutDrain() corev1.PodTemplateSpec {
	template := *g.Template
	template.Annotations = maps.Clone(template.Annotations)
	delete(template.Annotations, rayv1.AnnotationDrainTimeout)
	return template
}

// MoveDrainsToAnnotations rewrites each drainTimeoutSeconds in the form that survives Kueue's admission.
func MoveDrainsToAnnotations(spec *rayv1.RayClusterSpec) {
	for _, group := range Workers(spec) {
		if group.Worker.DrainTimeoutSeconds == nil {
			continue
		}
		seconds := strconv.Itoa(int(group.DrainSeconds()))
		metav1.SetMetaDataAnnotation(&group.Template.ObjectMeta, rayv1.AnnotationDrainTimeout, seconds)
		group.Worker.DrainTimeoutSeconds = nil
	}
}

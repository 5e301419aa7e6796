package desired

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// AbridgedKey is the annotation in which an abridged template has the digest of what it lacks. It is stored.
const AbridgedKey = "heliostat.ray.io/abridged"

// longAnnotation is longer than any that the operator or Kueue reads on a template.
const longAnnotation = 256

// Abridged is a copy of a spec in which a digest stands for the bulk of each template. That is enough to tell whether
// a template has changed in a way that needs new pods.
func Abridged(whole *rayv1.RayClusterSpec) *rayv1.RayClusterSpec {
	spec := whole.DeepCopy()
	if IsAbridged(spec) {
		return spec
	}

	isLong := func(_, value string) bool { return len(value) > longAnnotation }
	isShort := func(_, value string) bool { return len(value) <= longAnnotation }
	for _, group := range rayspec.Groups(spec) {
		template := group.Template
		bulk := &corev1.PodTemplateSpec{Spec: template.Spec}
		bulk.Spec.Tolerations = nil
		bulk.Spec.SchedulingGates = nil
		bulk.Annotations = maps.Clone(template.Annotations)
		maps.DeleteFunc(bulk.Annotations, isShort)

		template.Spec = corev1.PodSpec{}
		maps.DeleteFunc(template.Annotations, isLong)
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, AbridgedKey, digestOfTemplate(bulk))
	}
	return spec
}

func digestOfTemplate(template *corev1.PodTemplateSpec) string {
	alone := &rayv1.RayClusterSpec{HeadGroupSpec: rayv1.HeadGroupSpec{Template: *template}}
	return Digest([]any{Meaning(template), EmptyFields(alone)})
}

// IsAbridged reports whether Abridged made a spec. No valid spec looks like one, since it lacks containers.
func IsAbridged(spec *rayv1.RayClusterSpec) bool {
	head := &spec.HeadGroupSpec.Template
	return len(head.Spec.Containers) == 0 && head.Annotations[AbridgedKey] != ""
}

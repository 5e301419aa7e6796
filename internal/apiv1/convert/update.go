package convert

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// UpdatedService gives a stored service what ServiceObject has made of an update, and keeps whatever no message can express.
func UpdatedService(stored, wanted *rayv1.RayService) (*rayv1.RayService, error) {
	var specs [3]map[string]any
	for i, spec := range []*rayv1.RayServiceSpec{&stored.Spec, expressiblePart(stored), &wanted.Spec} {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
		if err != nil {
			return nil, err
		}
		specs[i] = fields
	}

	updated := &rayv1.RayService{ObjectMeta: *stored.ObjectMeta.DeepCopy()}
	merged := mergeMaps(specs[0], specs[1], specs[2])
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(merged, &updated.Spec); err != nil {
		return nil, err
	}

	updated.Labels = labels.Merge(stored.Labels, wanted.Labels)
	updated.Annotations = labels.Merge(stored.Annotations, labels.Set{
		templatesAnnotation: wanted.Annotations[templatesAnnotation],
		updatedAnnotation:   wanted.Annotations[createdAnnotation],
	})
	delete(updated.Annotations, createdAnnotation)
	return updated, nil
}

// expressiblePart is what is left of a service's spec after a round trip through its message.
func expressiblePart(stored *rayv1.RayService) *rayv1.RayServiceSpec {
	var taken Templates
	if json.Unmarshal([]byte(stored.Annotations[templatesAnnotation]), &taken) != nil {
		taken = nil
	}

	// Faults do not matter here: the stored spec may well have what a request may not.
	part, _ := ServiceObject(ServiceMessage(stored, nil), Inputs{Templates: taken})

	storedGroups := rayspec.Groups(&stored.Spec.RayClusterConfig)
	for i, group := range rayspec.Groups(&part.Spec.RayClusterConfig) {
		actual := storedGroups[i]
		templateIsKnown := taken[actual.Template.Annotations[computetemplate.NameKey]] != nil
		copyIndirectFields(group, actual, templateIsKnown)
	}
	return &part.Spec
}

// copyIndirectFields copies what a message takes from annotations and templates, which may be out of date.
func copyIndirectFields(to, actual rayspec.Group, templateIsKnown bool) {
	ray := to.RayContainer()
	actualRay := actual.RayContainer()
	ray.Image = actualRay.Image

	// Without a record of the template, it counts as the source of them all.
	if !templateIsKnown {
		ray.Resources.Requests = actualRay.Resources.Requests
		ray.Resources.Limits = actualRay.Resources.Limits
		to.Template.Spec.Tolerations = actual.Template.Spec.Tolerations
		return
	}
	ray.Resources.Requests = narrowedTo(actualRay.Resources.Requests, ray.Resources.Requests)
	ray.Resources.Limits = narrowedTo(actualRay.Resources.Limits, ray.Resources.Limits)
}

// narrowedTo gives the amounts of those resources that another list has too.
func narrowedTo(amounts, other corev1.ResourceList) corev1.ResourceList {
	narrowed := maps.Clone(amounts)
	for name := range amounts {
		if _, isShared := other[name]; !isShared {
			delete(narrowed, name)
		}
	}
	return narrowed
}

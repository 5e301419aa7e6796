package rayservice

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/packed"
)

// A cluster's annotations hold its blueprint and its Serve config, in 256 KiB together. A user can write them too.

// fitAnnotations abridges a cluster's blueprint if the API server would otherwise refuse the annotations.
func fitAnnotations(cluster *rayv1.RayCluster) {
	if validation.ValidateAnnotationsSize(cluster.Annotations) == nil {
		return
	}
	stored := storedBlueprint(cluster)
	if stored == nil {
		return
	}
	stored.Spec = *desired.Abridged(&stored.Spec)
	text, _ := json.Marshal(stored) // the spec was decoded from JSON
	setPacked(cluster, rayv1.AnnotationBlueprint, string(text))
}

// blueprintText is empty if the annotation has far more elements than the cluster that it is said to describe.
// Three bytes of JSON can decode to a container of 400.
func blueprintText(cluster *rayv1.RayCluster) string {
	const fewElements = 10_000
	text := packed.Unpack(cluster.Annotations[rayv1.AnnotationBlueprint])
	size := countElements(text)
	if size <= fewElements {
		return text
	}

	actual, _ := json.Marshal(cluster) // the cluster was decoded from JSON
	if size > fewElements+2*countElements(string(actual)) {
		return ""
	}
	return text
}

// countElements is at least the number of elements in a JSON text, whatever their type.
func countElements(text string) int { return strings.Count(text, ",") + strings.Count(text, "{") }

// acceptedConfig is the last Serve config that a member accepted. It is empty if the annotation has far more values
// than a config may.
func (m *member) acceptedConfig() string {
	text := packed.Unpack(m.Annotations[rayv1.AnnotationServeConfig])
	if jsonstream.Exceeds(text, 2*boundedyaml.MaxValues) {
		return ""
	}
	return text
}

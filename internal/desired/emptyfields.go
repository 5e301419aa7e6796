package desired

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// meaningfulWhenEmpty are the ends of the paths at which {} means something else than no value.
var meaningfulWhenEmpty = []string{
	// An empty selector matches everything.
	".labelSelector", ".namespaceSelector", ".podSelector", ".selector",
	// An empty value here replaces the operator's default.
	".headService", ".autoscalerOptions.resources", ".autoscalerOptions.securityContext", ".collectorOptions.resources",
}

// EmptyFields lists, in order, the paths within a spec that Meaning drops although they have a meaning.
func EmptyFields(spec *rayv1.RayClusterSpec) []string {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec) // it was decoded from JSON
	paths := emptyFieldsIn("", tree)
	slices.Sort(paths)
	return paths
}

func emptyFieldsIn(path string, value any) []string {
	var paths []string
	switch value := value.(type) {
	case map[string]any:
		endsPath := func(end string) bool { return strings.HasSuffix(path, end) }
		if slices.ContainsFunc(meaningfulWhenEmpty, endsPath) && withoutEmpties(value) == nil {
			return []string{path}
		}
		for key, item := range value {
			paths = append(paths, emptyFieldsIn(path+"."+key, item)...)
		}
	case []any:
		for i, item := range value {
			paths = append(paths, emptyFieldsIn(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	}
	return paths
}

// EmptyFieldsDigest is the value of AnnotationEmptyFields. It is empty for a group that can gain no such field
// without a change of its spec hash, which spares most pods the annotation.
func (b Builder) EmptyFieldsDigest(group rayspec.Group) string {
	spec := &b.Cluster.Spec
	inputs := &rayv1.RayClusterSpec{
		HeadGroupSpec:        rayv1.HeadGroupSpec{Template: *group.Template},
		AutoscalerOptions:    autoscalerInputs(spec, group),
		HistoryServerOptions: spec.HistoryServerOptions,
	}

	runsAutoscaler := group.IsHead() && rayspec.Autoscaling(spec)
	if !runsAutoscaler && spec.HistoryServerOptions == nil && !hasRoomForSelectors(&group.Template.Spec) {
		return ""
	}
	return Digest(EmptyFields(inputs))
}

func hasRoomForSelectors(pod *corev1.PodSpec) bool {
	volumeHasRoom := func(volume corev1.Volume) bool { return volume.Projected != nil || volume.Ephemeral != nil }
	return pod.Affinity != nil || len(pod.TopologySpreadConstraints) > 0 || slices.ContainsFunc(pod.Volumes, volumeHasRoom)
}

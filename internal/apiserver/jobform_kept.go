package apiserver

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
)

// keptFields names what a job has besides the form's fields. Those of its own cluster start with rayClusterSpec.
func keptFields(job *rayv1.RayJob) ([]string, error) {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&job.Spec)
	if err != nil {
		return nil, err
	}

	var kept []string
	metadata := job.ObjectMeta.DeepCopy()
	owner.Remove(metadata)
	if len(metadata.Labels) > 0 {
		kept = append(kept, "labels")
	}
	if len(metadata.Annotations) > 0 {
		kept = append(kept, "annotations")
	}
	kept = append(kept, keysBut(spec, "entrypoint", "runtimeEnvYAML", "clusterSelector", "rayClusterSpec", "jobId")...)

	cluster := ownCluster(job)
	if cluster == nil {
		return kept, nil
	}
	for _, key := range keysBut(mappingAt(spec, "rayClusterSpec"), "headGroupSpec", "workerGroupSpecs") {
		kept = append(kept, "rayClusterSpec."+key)
	}
	for i, group := range cluster.WorkerGroupSpecs {
		if i > 0 {
			kept = append(kept, "rayClusterSpec.workerGroupSpecs["+group.GroupName+"]")
		}
	}
	return kept, nil
}

func keysBut(mapping map[string]any, leftOut ...string) []string {
	keys := slices.Sorted(maps.Keys(mapping))
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(leftOut, key) })
}

package rayspec

import (
	"cmp"
	"encoding/json"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// SubmissionMode is the job's, or the default.
func SubmissionMode(spec *rayv1.RayJobSpec) rayv1.JobSubmissionMode {
	return cmp.Or(spec.SubmissionMode, rayv1.K8sJobMode)
}

// SharesCluster reports whether the job runs on a cluster that is not its own.
func SharesCluster(spec *rayv1.RayJobSpec) bool { return len(spec.ClusterSelector) > 0 }

// HasOwnSubmitter reports whether the user's own command submits the job.
func HasOwnSubmitter(spec *rayv1.RayJobSpec) bool {
	template := spec.SubmitterPodTemplate
	return template != nil && len(template.Spec.Containers) > 0 && len(template.Spec.Containers[0].Command) > 0
}

// RuntimeEnv reads runtimeEnvYAML. Integers stay integers.
func RuntimeEnv(spec *rayv1.RayJobSpec) (env map[string]any, err error) {
	text, err := yaml.YAMLToJSON([]byte(spec.RuntimeEnvYAML))
	if err == nil {
		err = kjson.Unmarshal(text, &env)
	}
	return env, err
}

// EntrypointResources reads the field of that name.
func EntrypointResources(spec *rayv1.RayJobSpec) (resources map[string]float64, err error) {
	if spec.EntrypointResources != "" {
		err = json.Unmarshal([]byte(spec.EntrypointResources), &resources)
	}
	return resources, err
}

// Strength orders deletion policies by how much they delete.
func Strength(policy rayv1.DeletionPolicyType) int {
	return map[rayv1.DeletionPolicyType]int{rayv1.DeleteWorkers: 1, rayv1.DeleteCluster: 2, rayv1.DeleteSelf: 3}[policy]
}

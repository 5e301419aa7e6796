package rayspec

import (
	"cmp"
	"encoding/json"

	kjson "k8s.io/apimachinery/pkg/util/json"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
)

// SubmissionMode is the job's, or the default.
func SubmissionMode(spec *rayv1.RayJobSpec) rayv1.JobSubmissionMode {
	return cmp.Or(spec.SubmissionMode, rayv1.K8sJobMode)
}

// SharesCluster reports whether the job runs on a cluster that is not its own.
func SharesCluster(spec *rayv1.RayJobSpec) bool {
	return len(spec.ClusterSelector) > 0 && !UsesPool(spec)
}

// PoolOf names the RayClusterPool that the job takes its clusters from, or is empty.
func PoolOf(spec *rayv1.RayJobSpec) string {
	if spec.ClusterSelector[rayv1.LabelCluster] != "" {
		return ""
	}
	return spec.ClusterSelector[rayv1.LabelPool]
}

// UsesPool reports whether the job takes its clusters from a pool. It then has no rayClusterSpec.
func UsesPool(spec *rayv1.RayJobSpec) bool { return PoolOf(spec) != "" }

// MakesCluster reports whether the job's clusters are made from its own rayClusterSpec.
func MakesCluster(spec *rayv1.RayJobSpec) bool { return len(spec.ClusterSelector) == 0 }

// ShutsDown reports whether the job's cluster is deleted at its end, unless a deletionStrategy says otherwise.
func ShutsDown(spec *rayv1.RayJobSpec) bool { return spec.ShutdownAfterJobFinishes || UsesPool(spec) }

// HasOwnSubmitter reports whether the user's own command submits the job.
func HasOwnSubmitter(spec *rayv1.RayJobSpec) bool {
	template := spec.SubmitterPodTemplate
	return template != nil && len(template.Spec.Containers) > 0 && len(template.Spec.Containers[0].Command) > 0
}

// HasStockSubmitter reports whether the operator's own submitter sends the job, from a Job or from a sidecar.
func HasStockSubmitter(spec *rayv1.RayJobSpec) bool {
	mode := SubmissionMode(spec)
	inJob := mode == rayv1.K8sJobMode && !HasOwnSubmitter(spec)
	return inJob || mode == rayv1.SidecarMode
}

// RuntimeEnv reads runtimeEnvYAML. Integers stay integers.
func RuntimeEnv(spec *rayv1.RayJobSpec) (map[string]any, error) {
	text, err := boundedyaml.ToJSON(spec.RuntimeEnvYAML)
	if err != nil {
		return nil, err
	}
	var env map[string]any
	err = kjson.Unmarshal([]byte(text), &env)
	return env, err
}

// EntrypointResources reads entrypointResources. It is nil if the field is empty.
func EntrypointResources(spec *rayv1.RayJobSpec) (map[string]float64, error) {
	if spec.EntrypointResources == "" {
		return nil, nil
	}
	var resources map[string]float64
	err := json.Unmarshal([]byte(spec.EntrypointResources), &resources)
	return resources, err
}

// Strength orders deletion policies by how much they delete.
func Strength(policy rayv1.DeletionPolicyType) int {
	switch policy {
	case rayv1.DeleteWorkers:
		return 1
	case rayv1.DeleteCluster:
		return 2
	case rayv1.DeleteSelf:
		return 3
	default:
		return 0
	}
}

// WasStopped reports whether spec.stop has ended a job. Its stage is then Failed, although nothing is broken.
func WasStopped(status *rayv1.RayJobStatus) bool {
	return status.JobDeploymentStatus == rayv1.JobFailed && status.Reason == rayv1.ReasonStopped
}

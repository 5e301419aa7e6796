package convert

import "strings"

// fieldNames turns the parts of an object's paths into those of its message. The first match counts.
var fieldNames = strings.NewReplacer(
	"metadata.name", "name",
	"metadata.annotations", "annotations",
	"spec.rayClusterSpec.rayVersion", "version",
	"spec.rayClusterConfig.rayVersion", "version",
	"spec.rayVersion", "version",
	"spec.rayClusterSpec", "cluster_spec",
	"spec.rayClusterConfig", "cluster_spec",
	"spec.submitterPodTemplate", "jobSubmitter",
	"spec.runtimeEnvYAML", "runtime_env",
	"spec.serveConfigV2", "serve_config_V2",
	"spec.clusterSelector", "cluster_selector",
	"spec.jobId", "job_id",
	"spec.shutdownAfterJobFinishes", "shutdown_after_job_finishes",
	"spec.ttlSecondsAfterFinished", "ttl_seconds_after_finished",
	"spec.headGroupSpec", "cluster_spec.head_group_spec",
	"spec.workerGroupSpecs", "cluster_spec.worker_group_spec",
	"spec.autoscalerOptions", "cluster_spec.autoscalerOptions",
	"spec.enableInTreeAutoscaling", "cluster_spec.enableInTreeAutoscaling",
	"spec.headServiceAnnotations", "cluster_spec.headServiceAnnotations",
	"spec.", "",
	".headGroupSpec", ".head_group_spec",
	".workerGroupSpecs", ".worker_group_spec",
	".groupName", ".group_name",
	".minReplicas", ".min_replicas",
	".maxReplicas", ".max_replicas",
	".rayStartParams", ".ray_start_params",
	".serviceType", ".service_type",
	".template.metadata", "",
	".template.spec.containers[0].env", ".environment",
	".template.spec.containers[0].resources", ".compute_template",
	".template.spec.containers[0].volumeMounts", ".volumes",
	".template.spec.containers[0]", "",
	".template.spec.serviceAccountName", ".service_account",
	".template.spec", "",
)

// FieldName gives the path in a request for a path in the object that was made from it. root is the request's field
// that has the message.
func FieldName(root, objectPath string) string {
	return root + "." + fieldNames.Replace(objectPath)
}

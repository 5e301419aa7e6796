package desired

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// JobBuilder builds the objects of a RayJob's present attempt, whose names are in its status.
type JobBuilder struct {
	Job    *rayv1.RayJob
	Config *config.Config
}

func (j JobBuilder) origin() map[string]string {
	return map[string]string{rayv1.LabelOriginName: j.Job.Name, rayv1.LabelOriginKind: rayv1.KindRayJob}
}

func (j JobBuilder) owned(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: j.Job.Namespace,
		Labels:          overlay(j.origin(), map[string]string{rayv1.LabelCreatedBy: rayv1.CreatedBy}),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(j.Job, rayv1.GroupVersion.WithKind(rayv1.KindRayJob))},
	}
}

// CronRun builds one of a RayCronJob's jobs.
func CronRun(cron *rayv1.RayCronJob, name string) *rayv1.RayJob {
	return &rayv1.RayJob{Spec: *cron.Spec.JobTemplate.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Name: name, Namespace: cron.Namespace,
		Labels: overlay(cron.Spec.JobMetadata.Labels, map[string]string{rayv1.LabelCronJob: cron.Name}), Annotations: overlay(cron.Spec.JobMetadata.Annotations),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cron, rayv1.GroupVersion.WithKind(rayv1.KindRayCronJob))},
	}}
}

// Cluster builds the attempt's RayCluster from rayClusterSpec.
func (j JobBuilder) Cluster() *rayv1.RayCluster {
	mode := rayspec.SubmissionMode(&j.Job.Spec)
	cluster := &rayv1.RayCluster{ObjectMeta: j.owned(j.Job.Status.RayClusterName), Spec: *j.Job.Spec.RayClusterSpec.DeepCopy()}
	cluster.Labels = overlay(j.Job.Labels, j.origin(), map[string]string{rayv1.LabelSubmissionMode: string(mode)})
	cluster.Annotations = overlay(j.Job.Annotations)
	if head := &cluster.Spec.HeadGroupSpec.Template.Spec; mode == rayv1.SidecarMode && len(head.Containers) > 0 {
		cluster.Annotations[rayv1.AnnotationDisableHeadRestart] = "true"
		head.RestartPolicy = corev1.RestartPolicyNever
		j.addSidecar(cluster)
	}
	return cluster
}

// Service builds the job's stable name for the head of whichever cluster is its present one.
func (j JobBuilder) Service(cluster *rayv1.RayCluster) *corev1.Service {
	return Builder{Cluster: cluster, Config: j.Config}.stableHeadService(j.owned(j.Job.Name + "-head-svc"))
}

// Result builds the ConfigMap that outlives the cluster with the end of the driver's log.
func (j JobBuilder) Result(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: j.owned(ResultName(j.Job.Name)), Data: data}
}

// Request is the body of the call that submits the job.
func (j JobBuilder) Request() string {
	spec := &j.Job.Spec
	runtimeEnv, _ := rayspec.RuntimeEnv(spec) // the validator has read both
	resources, _ := rayspec.EntrypointResources(spec)
	text, _ := json.Marshal(struct {
		Entrypoint string             `json:"entrypoint"`
		ID         string             `json:"submission_id"`
		RuntimeEnv map[string]any     `json:"runtime_env,omitempty"`
		Metadata   map[string]string  `json:"metadata,omitempty"`
		CPUs       float64            `json:"entrypoint_num_cpus,omitempty"`
		GPUs       float64            `json:"entrypoint_num_gpus,omitempty"`
		Resources  map[string]float64 `json:"entrypoint_resources,omitempty"`
	}{strings.TrimSpace(spec.Entrypoint), j.Job.Status.JobID, runtimeEnv, spec.Metadata, spec.EntrypointNumCpus, spec.EntrypointNumGpus, resources})
	return string(text)
}

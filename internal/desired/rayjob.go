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

func (j JobBuilder) owned(name string) metav1.ObjectMeta {
	return childOf(j.Job, rayv1.KindRayJob, name)
}

// Cluster builds the attempt's RayCluster from rayClusterSpec.
func (j JobBuilder) Cluster() *rayv1.RayCluster {
	mode := rayspec.SubmissionMode(&j.Job.Spec)
	cluster := &rayv1.RayCluster{
		ObjectMeta: j.owned(j.Job.Status.RayClusterName),
		Spec:       *j.Job.Spec.RayClusterSpec.DeepCopy(),
	}
	cluster.Labels = overlay(j.Job.Labels, originLabels(rayv1.KindRayJob, j.Job.Name))
	cluster.Labels[rayv1.LabelSubmissionMode] = string(mode)
	delete(cluster.Labels, rayv1.LabelPool) // only a pool's own clusters may bear it
	cluster.Annotations = overlay(j.Job.Annotations)
	completeForAutoscaler(&cluster.Spec)
	j.addAttemptEnvToPods(&cluster.Spec)

	head := &cluster.Spec.HeadGroupSpec.Template.Spec
	if mode == rayv1.SidecarMode && len(head.Containers) > 0 {
		cluster.Annotations[rayv1.AnnotationDisableHeadRestart] = "true"
		head.RestartPolicy = corev1.RestartPolicyNever
		j.addSidecar(cluster)
	}
	j.holdRoomForSubmitter(cluster)
	return cluster
}

// Service builds the job's stable name for the head of whichever cluster is its present one.
func (j JobBuilder) Service(cluster *rayv1.RayCluster) *corev1.Service {
	return Builder{Cluster: cluster, Config: j.Config}.stableHeadService(j.owned(HeadServiceNameOf(j.Job.Name)))
}

// Result builds the ConfigMap that outlives the cluster with the end of the driver's log.
func (j JobBuilder) Result(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: j.owned(ResultName(j.Job.Name)), Data: data}
}

// Request is the body of the call that submits the job.
func (j JobBuilder) Request() string {
	spec := &j.Job.Spec
	// Validation has read both of these.
	runtimeEnv, _ := rayspec.RuntimeEnv(spec)
	resources, _ := rayspec.EntrypointResources(spec)
	if !rayspec.MakesCluster(spec) {
		runtimeEnv = j.withAttemptEnv(runtimeEnv)
	}

	text, _ := json.Marshal(rayspec.Submission{
		Entrypoint: j.withOutputDir(strings.TrimSpace(spec.Entrypoint)),
		ID:         &j.Job.Status.JobID,
		RuntimeEnv: runtimeEnv,
		Metadata:   spec.Metadata,
		CPUs:       spec.EntrypointNumCpus,
		GPUs:       spec.EntrypointNumGpus,
		Resources:  resources,
	})
	return string(text)
}

package desired

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed submit.py
var submitSource string

const (
	// SubmitterContainerName is the submitter's, in its own pod or the head's.
	SubmitterContainerName = "ray-job-submitter"
	// SubmitterGaveUp is the exit code with which submit.py says that another try is pointless.
	SubmitterGaveUp = 42
)

// Submitter builds the Job that submits to a cluster and shows the driver's output. posture is that of the cluster's pods.
func (j JobBuilder) Submitter(cluster *rayv1.RayCluster, posture rayspec.Posture) *batchv1.Job {
	spec, head := &j.Job.Spec, cluster.Spec.HeadGroupSpec.Template.Spec.DeepCopy()
	job := &batchv1.Job{ObjectMeta: j.owned(j.Job.Name)}
	template := cmp.Or(spec.SubmitterPodTemplate.DeepCopy(), &corev1.PodTemplateSpec{})
	template.Labels = overlay(template.Labels, job.Labels)
	pod := &corev1.Pod{Spec: template.Spec}
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{}}
	}
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
	pod.Spec.SecurityContext = cmp.Or(pod.Spec.SecurityContext, head.SecurityContext)
	for _, secret := range head.ImagePullSecrets {
		if !slices.Contains(pod.Spec.ImagePullSecrets, secret) {
			pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, secret)
		}
	}
	container := &pod.Spec.Containers[0]
	j.equipSubmitter(container, cluster, j.Job.Status.DashboardURL)
	Builder{Posture: posture}.authenticate(pod, container)

	// The user's own command cannot be trusted not to submit twice, so it is not run again unless they ask.
	job.Spec.BackoffLimit = new(int32(0))
	if !rayspec.HasOwnSubmitter(spec) {
		job.Spec.BackoffLimit = new(int32(2))
		forceEnv(container, env("HELIOSTAT_SESSION", literal(j.Job.Status.RaySession)))
		if j.Job.Status.JobStatus != "" {
			forceEnv(container, env("HELIOSTAT_FOLLOW_ONLY", "1"))
		}
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			job.Spec.PodFailurePolicy = submitterFailurePolicy()
		}
	}
	if spec.SubmitterConfig != nil {
		job.Spec.BackoffLimit = cmp.Or(spec.SubmitterConfig.BackoffLimit, job.Spec.BackoffLimit)
	}
	template.Spec = pod.Spec
	Builder{Cluster: cluster, Config: j.Config}.scheduleBeside(template)
	job.Spec.Template = *template
	return job
}

func submitterFailurePolicy() *batchv1.PodFailurePolicy {
	return &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{
		{
			Action:          batchv1.PodFailurePolicyActionIgnore,
			OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
		},
		{
			Action:      batchv1.PodFailurePolicyActionFailJob,
			OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{SubmitterGaveUp}},
		},
	}}
}

func (j JobBuilder) addSidecar(cluster *rayv1.RayCluster) {
	b := Builder{Cluster: cluster, Config: j.Config}
	b.Posture = b.WantedPosture(nil, false)
	var sidecar corev1.Container
	j.equipSubmitter(&sidecar, cluster, fmt.Sprintf("127.0.0.1:%d", rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort)))
	forceEnv(&sidecar, env("HELIOSTAT_SIDECAR", "1"))
	if j.Config.Gates.Enabled(config.GateSubmitterRestart) {
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyOnFailure)
	}
	pod := &corev1.Pod{Spec: cluster.Spec.HeadGroupSpec.Template.Spec}
	b.authenticate(pod, &sidecar)
	pod.Spec.Containers = append(pod.Spec.Containers, sidecar)
	cluster.Spec.HeadGroupSpec.Template.Spec = pod.Spec
}

// equipSubmitter fills in whatever the user's container leaves out.
func (j JobBuilder) equipSubmitter(container *corev1.Container, cluster *rayv1.RayCluster, dashboard string) {
	ray := rayspec.Head(&cluster.Spec).RayContainer()
	container.Name = cmp.Or(container.Name, SubmitterContainerName)
	if container.Image == "" {
		container.Image, container.ImagePullPolicy = ray.Image, cmp.Or(container.ImagePullPolicy, ray.ImagePullPolicy)
	}
	container.SecurityContext = cmp.Or(container.SecurityContext, restrictionsOf(ray.SecurityContext))
	if len(container.Resources.Requests)+len(container.Resources.Limits) == 0 {
		container.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("200Mi")}
		container.Resources.Limits = fixedResources("1", "1Gi").Limits
	}
	forceEnv(container, env("PYTHONUNBUFFERED", "1"), env("RAY_DASHBOARD_ADDRESS", dashboard), env("RAY_JOB_SUBMISSION_ID", literal(j.Job.Status.JobID)))
	if len(container.Command) > 0 {
		return
	}
	var variables []string
	for _, variable := range container.Env {
		variables = append(variables, variable.Name)
	}
	for _, source := range container.EnvFrom {
		variables = append(variables, source.Prefix+"*")
	}
	forceEnv(container, env("HELIOSTAT_REQUEST", literal(j.Request())), env("HELIOSTAT_VARIABLES", strings.Join(variables, " ")))
	container.Command = Builder{Config: j.Config}.shell()
	container.Args = []string{"exec " + runScript, "bash", literal(withoutComments(submitSource))}
}

// literal keeps the kubelet from expanding $(NAME) in a value.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

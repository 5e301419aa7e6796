package desired

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed submit.py
var submitSource string

// SubmitterGaveUp is the exit code with which submit.py says that another try is pointless.
const SubmitterGaveUp = 42

// Submitter builds the Job that submits to a cluster and shows the driver's output. posture is the cluster's.
func (j JobBuilder) Submitter(cluster *rayv1.RayCluster, posture rayspec.Posture) *batchv1.Job {
	spec := &j.Job.Spec
	job := &batchv1.Job{ObjectMeta: j.owned(j.Job.Name)}
	template := cmp.Or(spec.SubmitterPodTemplate.DeepCopy(), &corev1.PodTemplateSpec{})
	template.Labels = overlay(template.Labels, job.Labels)
	if FromPool(cluster) {
		template.Labels[rayv1.LabelSubmitsTo] = cluster.Name
	}
	template.Spec = j.submitterPodSpec(template.Spec, cluster, posture)
	Builder{Cluster: cluster, Config: j.Config}.scheduleBeside(template)

	job.Spec.Template = *template
	job.Spec.BackoffLimit = new(submitterRetries(spec))
	if !rayspec.HasOwnSubmitter(spec) && template.Spec.RestartPolicy == corev1.RestartPolicyNever {
		job.Spec.PodFailurePolicy = submitterFailurePolicy()
	}
	return job
}

// submitterPodSpec completes the user's pod spec, which may be empty.
func (j JobBuilder) submitterPodSpec(own corev1.PodSpec, cluster *rayv1.RayCluster, posture rayspec.Posture) corev1.PodSpec {
	pod := &corev1.Pod{Spec: own}
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{}}
	}
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
	resolveClusterNames(&pod.Spec)

	head := &cluster.Spec.HeadGroupSpec.Template.Spec
	pod.Spec.SecurityContext = cmp.Or(pod.Spec.SecurityContext, head.SecurityContext.DeepCopy())
	for _, secret := range head.ImagePullSecrets {
		if !slices.Contains(pod.Spec.ImagePullSecrets, secret) {
			pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, secret)
		}
	}

	container := &pod.Spec.Containers[0]
	j.equipSubmitter(container, cluster, j.Job.Status.DashboardURL)
	b := Builder{Cluster: cluster, Config: j.Config, Posture: posture}
	b.authenticate(pod, container)
	if rayspec.HasOwnSubmitter(&j.Job.Spec) {
		b.runOwnCommandOpen(container)
		return pod.Spec
	}

	// Without a session, as when KubeRay began the attempt, the operator sends nothing.
	if j.Job.Status.RaySession != "" && !j.addsToRequest(container) {
		forceEnv(container, env(envAwaitJob, "1"))
	}
	forceEnv(container, env("HELIOSTAT_SESSION", literal(j.Job.Status.RaySession)))
	if j.Job.Status.JobStatus != "" {
		forceEnv(container, env("HELIOSTAT_FOLLOW_ONLY", "1"))
	}
	return pod.Spec
}

func submitterRetries(spec *rayv1.RayJobSpec) int32 {
	if spec.SubmitterConfig != nil && spec.SubmitterConfig.BackoffLimit != nil {
		return *spec.SubmitterConfig.BackoffLimit
	}
	// The user's own command cannot be trusted not to submit twice, so it is not run again unless they ask.
	if rayspec.HasOwnSubmitter(spec) {
		return 0
	}
	return 2
}

// submitterFailurePolicy does not count an eviction as a try, and makes no more tries once submit.py has given up.
func submitterFailurePolicy() *batchv1.PodFailurePolicy {
	disrupted := batchv1.PodFailurePolicyRule{
		Action: batchv1.PodFailurePolicyActionIgnore,
		OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
		},
	}
	gaveUp := batchv1.PodFailurePolicyRule{
		Action: batchv1.PodFailurePolicyActionFailJob,
		OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
			Operator: batchv1.PodFailurePolicyOnExitCodesOpIn,
			Values:   []int32{SubmitterGaveUp},
		},
	}
	return &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{disrupted, gaveUp}}
}

// addSidecar puts the submitter in the head's template.
func (j JobBuilder) addSidecar(cluster *rayv1.RayCluster) {
	dashboard := fmt.Sprintf("127.0.0.1:%d", rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort))
	var sidecar corev1.Container
	j.equipSubmitter(&sidecar, cluster, dashboard)
	forceEnv(&sidecar, env("HELIOSTAT_SIDECAR", "1"))
	if j.Config.Gates.Enabled(config.GateSubmitterRestart) {
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyOnFailure)
	}

	b := Builder{Cluster: cluster, Config: j.Config}
	b.Posture = b.SpecPosture()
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
		container.Image = ray.Image
		container.ImagePullPolicy = cmp.Or(container.ImagePullPolicy, ray.ImagePullPolicy)
	}
	container.SecurityContext = cmp.Or(container.SecurityContext, restrictionsOf(ray.SecurityContext))
	if len(container.Resources.Requests) == 0 && len(container.Resources.Limits) == 0 {
		usual := submitterResources()
		container.Resources.Requests = usual.Requests
		container.Resources.Limits = usual.Limits
	}
	j.addAttemptEnv(container)
	forceEnv(container,
		env("PYTHONUNBUFFERED", "1"),
		env("RAY_DASHBOARD_ADDRESS", dashboard),
		env("RAY_JOB_SUBMISSION_ID", literal(j.Job.Status.JobID)),
	)
	if len(container.Command) > 0 {
		return
	}

	forceEnv(container,
		env("HELIOSTAT_REQUEST", literal(j.Request())),
		env("HELIOSTAT_VARIABLES", variablePatterns(container)),
		env("HELIOSTAT_RECEIPT", j.Receipt()),
	)
	container.Command = Builder{Config: j.Config}.shell()
	container.Args = []string{"exec " + runScript, "bash", literal(withoutComments(submitSource))}
}

// variablePatterns lists the names of a container's variables for submit.py. Each envFrom is a prefix and a star.
func variablePatterns(container *corev1.Container) string {
	var patterns []string
	for _, variable := range container.Env {
		patterns = append(patterns, variable.Name)
	}
	for _, source := range container.EnvFrom {
		patterns = append(patterns, source.Prefix+"*")
	}
	return strings.Join(patterns, " ")
}

// literal keeps the kubelet from expanding $(NAME) in a value.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

package validate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/schedule"
)

const (
	maxJobName     = 47
	maxCronJobName = 36
	// maxRequest is below the 128 KiB that Linux allows one environment variable.
	maxRequest = 120 << 10
)

type jobChecker struct {
	checker
	job *rayv1.RayJobSpec
	at  *field.Path
}

// Job lists the faults of a RayJob.
func Job(job *rayv1.RayJob, cfg *config.Config) Findings { return judgeJob(job, cfg).Faults }

func judgeJob(job *rayv1.RayJob, cfg *config.Config) Verdict {
	c := &jobChecker{checker: checker{config: cfg}, job: &job.Spec, at: specPath}
	if c.readable(job.DecodeError) {
		c.name(job.Name, maxJobName)
		c.jobSpec(job.Annotations)
	}
	return c.Verdict
}

// CronJob lists the faults of a RayCronJob.
func CronJob(cron *rayv1.RayCronJob, cfg *config.Config) Findings {
	return judgeCronJob(cron, cfg).Faults
}

func judgeCronJob(cron *rayv1.RayCronJob, cfg *config.Config) Verdict {
	c := &jobChecker{checker: checker{config: cfg}, job: &cron.Spec.JobTemplate, at: specPath.Child("jobTemplate")}
	if !c.readable(cron.DecodeError) {
		return c.Verdict
	}
	c.name(cron.Name, maxCronJobName)
	c.gate(specPath, true, config.GateCronJob)
	zone, err := schedule.Zone(cron.Spec.TimeZone)
	if err != nil {
		c.Faults.add(specPath.Child("timeZone"), "%v: use an IANA name, such as Europe/Berlin", err)
	} else if _, err := schedule.Parse(cron.Spec.Schedule, zone); err != nil {
		c.Faults.add(specPath.Child("schedule"), "%v", err)
	}
	c.labels(specPath.Child("jobMetadata", "labels"), cron.Spec.JobMetadata.Labels)
	c.jobSpec(cron.Spec.JobMetadata.Annotations)
	return c.Verdict
}

func (c *checker) readable(decodeError string) bool {
	if decodeError != "" {
		c.Faults.add(specPath, "cannot be read (%s): apply the manifest as ray.io/v1 to have it checked", decodeError)
	}
	return decodeError == ""
}

func (c *checker) name(name string, longest int) {
	if len(name) > longest || len(validation.IsDNS1035Label(name)) > 0 {
		c.Faults.add(field.NewPath("metadata", "name"), "must be at most %d characters of a-z, 0-9 and '-', and start with a letter: use another name", longest)
	}
}

// refuse reports a field of the job if a rule is broken.
func (c *jobChecker) refuse(broken bool, name, message string) {
	if broken {
		c.Faults.add(c.at.Child(name), "%s", message)
	}
}

func (c *jobChecker) jobSpec(annotations map[string]string) {
	job, mode, shared := c.job, rayspec.SubmissionMode(c.job), rayspec.SharesCluster(c.job)
	retries := ptr.Deref(job.BackoffLimit, 0)
	oneOf(&c.checker, c.at.Child("submissionMode"), mode, rayv1.K8sJobMode, rayv1.HTTPMode, rayv1.SidecarMode, rayv1.InteractiveMode)
	c.refuse(!shared && job.RayClusterSpec == nil, "rayClusterSpec", "is missing: add it, or a clusterSelector")
	c.refuse(shared && job.ClusterSelector[rayv1.LabelCluster] == "", "clusterSelector", "needs the key ray.io/cluster, with a RayCluster's name")
	c.refuse(shared && mode == rayv1.SidecarMode, "submissionMode", "SidecarMode needs a cluster of the job's own: use another mode, or remove clusterSelector")
	c.refuse(shared && job.Suspend, "suspend", "cannot be used with clusterSelector: delete the job instead")
	c.refuse(job.Suspend && !job.ShutdownAfterJobFinishes, "suspend", "needs shutdownAfterJobFinishes: set it to true")
	c.refuse(retries < 0, "backoffLimit", "is negative: use 0 or more")
	c.refuse(retries > 0 && (shared || mode == rayv1.InteractiveMode), "backoffLimit", "a job with clusterSelector or in InteractiveMode cannot be retried: use 0")
	c.refuse(ptr.Deref(job.ActiveDeadlineSeconds, 1) < 1, "activeDeadlineSeconds", "must be 1 or more")
	c.refuse(ptr.Deref(job.PreRunningDeadlineSeconds, 1) < 1, "preRunningDeadlineSeconds", "must be 1 or more")
	c.refuse(job.TTLSecondsAfterFinished < 0, "ttlSecondsAfterFinished", "is negative: use 0 or more")
	c.refuse(job.TTLSecondsAfterFinished > 0 && !job.ShutdownAfterJobFinishes, "ttlSecondsAfterFinished", "needs shutdownAfterJobFinishes: set it to true")
	// The parsers' errors can quote a value, which may be a secret.
	_, err := rayspec.RuntimeEnv(job)
	c.refuse(err != nil, "runtimeEnvYAML", "is no YAML mapping: write it as in `pip: [requests]`")
	_, err = rayspec.EntrypointResources(job)
	c.refuse(err != nil, "entrypointResources", `is no JSON object of numbers: write it as in {"TPU": 1}`)
	if mode == rayv1.SidecarMode {
		c.refuse(job.SubmitterPodTemplate != nil, "submitterPodTemplate", "has no use in SidecarMode: remove it")
		c.refuse(job.SubmitterConfig != nil, "submitterConfig", "has no use in SidecarMode: remove it")
	}
	if mode == rayv1.K8sJobMode && !rayspec.HasOwnSubmitter(job) || mode == rayv1.SidecarMode {
		c.refuse(len(desired.JobBuilder{Job: &rayv1.RayJob{Spec: *job}}.Request()) > maxRequest, "entrypoint",
			"takes more than 120 KiB together with runtimeEnvYAML and metadata, which a submitter cannot be given: shorten them, or use HTTPMode")
	}
	c.deletionStrategy()
	if job.RayClusterSpec != nil {
		c.clusterSpec(annotations)
	}
}

func (c *jobChecker) clusterSpec(annotations map[string]string) {
	c.embedded(c.at.Child("rayClusterSpec"), rayv1.KindRayJob, c.job.RayClusterSpec, annotations)
	head := &c.job.RayClusterSpec.HeadGroupSpec.Template.Spec
	if rayspec.SubmissionMode(c.job) == rayv1.SidecarMode {
		const pod = "rayClusterSpec.headGroupSpec.template.spec."
		c.refuse(head.RestartPolicy != "" && head.RestartPolicy != corev1.RestartPolicyNever, pod+"restartPolicy", "must be Never in SidecarMode: remove it")
		c.refuse(slices.ContainsFunc(head.Containers, func(own corev1.Container) bool { return own.Name == desired.SubmitterContainerName }),
			pod+"containers", desired.SubmitterContainerName+" is the container that SidecarMode adds: rename yours")
	}
}

func (c *jobChecker) deletionStrategy() {
	strategy := c.job.DeletionStrategy
	if strategy == nil {
		return
	}
	c.gate(c.at.Child("deletionStrategy"), true, config.GateJobDeletionPolicy)
	policy := func(name string, policy rayv1.DeletionPolicyType) {
		c.refuse(rayspec.SharesCluster(c.job) && (policy == rayv1.DeleteCluster || policy == rayv1.DeleteWorkers), name,
			"the cluster of a clusterSelector is not the job's to change: use DeleteSelf or DeleteNone")
		c.refuse(policy == rayv1.DeleteWorkers && c.job.RayClusterSpec != nil && rayspec.Autoscaling(c.job.RayClusterSpec), name,
			"DeleteWorkers cannot be used with the autoscaler, which removes idle workers itself: use another policy")
	}
	if len(strategy.DeletionRules) == 0 {
		for i, legacy := range []*rayv1.DeletionPolicy{strategy.OnSuccess, strategy.OnFailure} {
			name := "deletionStrategy." + []string{"onSuccess", "onFailure"}[i] + ".policy"
			given := ptr.Deref(ptr.Deref(legacy, rayv1.DeletionPolicy{}).Policy, "")
			c.refuse(given == "", name, "is missing: set it, or use deletionRules")
			c.refuse(given == rayv1.DeleteNone && c.job.ShutdownAfterJobFinishes, name, "DeleteNone contradicts shutdownAfterJobFinishes: remove one of the two")
			policy(name, given)
		}
	}
	c.refuse(len(strategy.DeletionRules) > 0 && c.job.ShutdownAfterJobFinishes, "shutdownAfterJobFinishes", "cannot be used with deletionRules: remove it")
	for i, rule := range strategy.DeletionRules {
		name := field.NewPath("deletionStrategy", "deletionRules").Index(i).String()
		policy(name, rule.Policy)
		c.refuse(slices.ContainsFunc(strategy.DeletionRules[:i], func(other rayv1.DeletionRule) bool { return clash(rule, other) }), name,
			"clashes with an earlier rule for the same status: use each policy once, with ttlSeconds in the order DeleteWorkers, DeleteCluster, DeleteSelf")
	}
}

func clash(a, b rayv1.DeletionRule) bool {
	if !ptr.Equal(a.Condition.JobStatus, b.Condition.JobStatus) || !ptr.Equal(a.Condition.JobDeploymentStatus, b.Condition.JobDeploymentStatus) {
		return false
	}
	if rayspec.Strength(a.Policy) > rayspec.Strength(b.Policy) {
		a, b = b, a
	}
	return a.Policy == b.Policy || a.Policy != rayv1.DeleteNone && a.Condition.TTLSeconds > b.Condition.TTLSeconds
}

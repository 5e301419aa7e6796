package validate

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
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

// jobChecker checks a RayJob's spec, or a RayCronJob's template of one.
type jobChecker struct {
	*checker
	job  *rayv1.RayJobSpec
	path *field.Path
}

// Job lists the faults of a RayJob.
func Job(job *rayv1.RayJob, cfg *config.Config) Findings { return checkJob(job, cfg).Faults }

func checkJob(job *rayv1.RayJob, cfg *config.Config) Result {
	if job.DecodeError != "" {
		return unreadable(job.DecodeError)
	}

	c := jobChecker{checker: &checker{config: cfg}, job: &job.Spec, path: specPath}
	c.name(job.Name, maxJobName)
	c.jobSpec(&job.ObjectMeta)
	c.stopOfJob()
	c.localCodeOfJob()
	return c.Result
}

// CronJob lists the faults of a RayCronJob.
func CronJob(cron *rayv1.RayCronJob, cfg *config.Config) Findings {
	return checkCronJob(cron, cfg).Faults
}

func checkCronJob(cron *rayv1.RayCronJob, cfg *config.Config) Result {
	if cron.DecodeError != "" {
		return unreadable(cron.DecodeError)
	}

	c := jobChecker{checker: &checker{config: cfg}, job: &cron.Spec.JobTemplate, path: specPath.Child("jobTemplate")}
	c.name(cron.Name, maxCronJobName)
	c.requireGate(specPath, config.GateCronJob)
	c.cronSchedule(&cron.Spec)
	c.labels(specPath.Child("jobMetadata", "labels"), cron.Spec.JobMetadata.Labels)
	c.jobSpec(&desired.CronRun(cron, cron.Name).ObjectMeta)
	c.stopOfTemplate()
	c.localCodeOfTemplate()
	c.fixedHeadService(c.path.Child("rayClusterSpec"), c.job.RayClusterSpec)
	return c.Result
}

func (c *checker) cronSchedule(spec *rayv1.RayCronJobSpec) {
	zone, err := schedule.Zone(spec.TimeZone)
	if err != nil {
		c.Faults.add(specPath.Child("timeZone"), "%v: use an IANA name, such as Europe/Berlin", err)
		return
	}
	if _, err := schedule.Parse(spec.Schedule, zone); err != nil {
		c.Faults.add(specPath.Child("schedule"), "%v", err)
	}
}

// fault reports one of the job's own fields.
func (c jobChecker) fault(name, message string) {
	c.Faults.add(c.path.Child(name), "%s", message)
}

func (c jobChecker) jobSpec(meta *metav1.ObjectMeta) {
	oneOf(c.checker, c.path.Child("submissionMode"), rayspec.SubmissionMode(c.job),
		rayv1.K8sJobMode, rayv1.HTTPMode, rayv1.SidecarMode, rayv1.InteractiveMode)
	c.choiceOfCluster()
	c.queueOfPooledJob(meta)
	c.suspension()
	c.retries()
	c.failurePolicy()
	c.timeLimits()
	c.output()
	c.embeddedDocuments()
	c.storedCode()
	c.envSecret()
	c.copiedJob()
	c.copiedNames()
	c.submitter()
	c.submitterMemory()
	c.deletionStrategy()

	if c.job.RayClusterSpec == nil {
		return
	}
	clusterPath := c.path.Child("rayClusterSpec")
	c.embedded(clusterPath, rayv1.KindRayJob, c.job.RayClusterSpec, meta)
	c.erasures(clusterPath, c.job.RayClusterSpec, c.job.ManagedBy, meta.Annotations)
	if rayspec.SubmissionMode(c.job) == rayv1.SidecarMode {
		c.headWithSidecar()
	}
}

func (c jobChecker) choiceOfCluster() {
	if rayspec.UsesPool(c.job) {
		c.pooledJob()
		return
	}
	if !rayspec.SharesCluster(c.job) {
		if c.job.RayClusterSpec == nil {
			c.fault("rayClusterSpec", "is missing: add it, or a clusterSelector")
		}
		return
	}

	if c.job.ClusterSelector[rayv1.LabelCluster] == "" {
		c.fault("clusterSelector", "needs the key ray.io/cluster, with a RayCluster's name, or "+
			rayv1.LabelPool+", with a RayClusterPool's")
	} else if c.job.ClusterSelector[rayv1.LabelPool] != "" {
		c.fault("clusterSelector", "names both a RayCluster and a pool: remove one of the two")
	}
	if rayspec.SubmissionMode(c.job) == rayv1.SidecarMode {
		c.fault("submissionMode", "SidecarMode needs a cluster of the job's own: use another mode, or remove clusterSelector")
	}
}

const needsShutdown = "needs shutdownAfterJobFinishes: set that field to true"

func (c jobChecker) suspension() {
	if !c.job.Suspend {
		return
	}

	if rayspec.SharesCluster(c.job) {
		c.fault("suspend", "cannot be used with clusterSelector: delete the job instead")
	}
	if !rayspec.ShutsDown(c.job) {
		c.fault("suspend", needsShutdown)
	}
}

func (c jobChecker) retries() {
	retries := ptr.Deref(c.job.BackoffLimit, 0)
	if retries < 0 {
		c.fault("backoffLimit", isNegative)
	}

	if retries > 0 && c.cannotRetry() {
		c.fault("backoffLimit", notRetried)
	}
}

const notRetried = "a job with clusterSelector or in InteractiveMode cannot be retried: use 0"

func (c jobChecker) cannotRetry() bool {
	return rayspec.SharesCluster(c.job) || rayspec.SubmissionMode(c.job) == rayv1.InteractiveMode
}

func (c jobChecker) timeLimits() {
	if ptr.Deref(c.job.ActiveDeadlineSeconds, 1) < 1 {
		c.fault("activeDeadlineSeconds", isBelowOne)
	}
	if ptr.Deref(c.job.PreRunningDeadlineSeconds, 1) < 1 {
		c.fault("preRunningDeadlineSeconds", isBelowOne)
	}
	if c.job.TTLSecondsAfterFinished < 0 {
		c.fault("ttlSecondsAfterFinished", isNegative)
	}
	if c.job.TTLSecondsAfterFinished > 0 && !rayspec.ShutsDown(c.job) {
		c.fault("ttlSecondsAfterFinished", needsShutdown)
	}
}

// embeddedDocuments does not pass the parsers' errors on, because they can quote a value, which may be a secret.
func (c jobChecker) embeddedDocuments() {
	_, err := rayspec.RuntimeEnv(c.job)
	if errors.Is(err, boundedyaml.ErrTooLarge) {
		c.fault("runtimeEnvYAML", err.Error()+": "+moveDataOut)
	} else if err != nil {
		c.fault("runtimeEnvYAML", "is not a YAML mapping: write it as in `pip: [requests]`")
	}
	if _, err := rayspec.EntrypointResources(c.job); err != nil {
		c.fault("entrypointResources", `is not a JSON object of numbers: write it as in {"TPU": 1}`)
	}
}

func (c jobChecker) submitter() {
	mode := rayspec.SubmissionMode(c.job)
	if mode == rayv1.SidecarMode {
		const unused = "is not used in SidecarMode: remove it"
		if c.job.SubmitterPodTemplate != nil {
			c.fault("submitterPodTemplate", unused)
		}
		if c.job.SubmitterConfig != nil {
			c.fault("submitterConfig", unused)
		}
	}

	// The operator's own submitter gets the whole request in one environment variable.
	usesDefaultJob := mode == rayv1.K8sJobMode && !rayspec.HasOwnSubmitter(c.job)
	if !usesDefaultJob && mode != rayv1.SidecarMode {
		return
	}
	request := desired.JobBuilder{Job: &rayv1.RayJob{Spec: *c.job}}.Request()
	if len(request) > maxRequest {
		c.fault("entrypoint", "takes more than 120 KiB together with runtimeEnvYAML and metadata, "+
			"which is more than a submitter can be given: shorten them, or use HTTPMode")
	}
}

func (c jobChecker) headWithSidecar() {
	head := &c.job.RayClusterSpec.HeadGroupSpec.Template.Spec
	path := c.path.Child("rayClusterSpec", "headGroupSpec", "template", "spec")

	if head.RestartPolicy != "" && head.RestartPolicy != corev1.RestartPolicyNever {
		c.Faults.add(path.Child("restartPolicy"), "must be Never in SidecarMode: remove it")
	}
	if hasContainer(head, desired.SubmitterContainerName) {
		c.Faults.add(path.Child("containers"),
			"%s is the container that SidecarMode adds: rename yours", desired.SubmitterContainerName)
	}
}

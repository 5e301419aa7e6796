package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func minimumOfTwo(c *cluster) { fixture.Workers(c).MinReplicas = new(int32(2)) }

func TestDrainAnnotation(t *testing.T) {
	const annotation = ".template.metadata.annotations[heliostat.ray.io/drain-timeout-seconds]"
	checkResults(t, map[string]checkCase{
		"seconds":    {edit: fixture.DrainAnnotation("60")},
		"a duration": {edit: fixture.DrainAnnotation("10m"), faults: []string{group + annotation}},
		"negative":   {edit: fixture.DrainAnnotation("-1"), faults: []string{group + annotation}},
		"both agree": {edit: both(fixture.Drain(60), fixture.DrainAnnotation("60"))},
		"both differ": {
			edit:     both(fixture.Drain(5), fixture.DrainAnnotation("60")),
			warnings: []string{group + ".drainTimeoutSeconds"},
		},
		"on the head": {
			edit:     func(c *cluster) { c.Spec.HeadGroupSpec.Template.Annotations = texts{rayv1.AnnotationDrainTimeout: "5"} },
			warnings: []string{head + annotation},
		},
	})
}

func TestClusterInAQueue(t *testing.T) {
	checkResults(t, map[string]checkCase{
		"the drain field":      {edit: fixture.Drain(60), warnings: []string{group + ".drainTimeoutSeconds"}},
		"the drain annotation": {edit: fixture.DrainAnnotation("60")},
		"a surge":              {edit: fixture.Rolling("0", "1"), warnings: []string{"spec.upgradeStrategy.maxSurge"}},
		"unreserved pods":      {edit: minimumOfTwo, warnings: []string{group + ".replicas"}},
	}, fixture.Label(rayspec.KueueQueueLabel, "queue"))
}

func TestJobAndServiceInAQueueAreWarnedOfTheDrainField(t *testing.T) {
	queue := texts{rayspec.KueueQueueLabel: "queue"}

	job := fixture.Job("", "true", fixture.Drain(60))
	job.Labels = queue
	assert.Equal(t, `spec.rayClusterSpec.workerGroupSpecs[0].drainTimeoutSeconds: `+
		`is lost if Kueue admits or evicts the object while the operator is down: `+
		`give the group's template the annotation heliostat.ray.io/drain-timeout-seconds: "60" instead`,
		Object(job, config.Default()).Warnings.String())

	service := fixture.Service(fixture.OnCluster(fixture.Drain(60)))
	service.Labels = queue
	assert.Equal(t, []string{"spec.rayClusterConfig.workerGroupSpecs[0].drainTimeoutSeconds"},
		fieldsOf(Object(service, config.Default()).Warnings))

	cron := &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}}
	cron.Name = "cron"
	cron.Spec.JobMetadata.Labels = queue
	assert.Equal(t, Result{}, Object(cron, config.Default()), "its jobs are made with the annotation")
}

func TestWhatMultiKueueLeavesOut(t *testing.T) {
	required := fixture.Annotate(rayv1.AnnotationRequiredFields, "tlsOptions, networkPolicy")
	checkResults(t, map[string]checkCase{
		"KubeRay's fields": {edit: both(fixture.Token, fixture.Redis("redis:6379"))},
		"a field of ours": {
			edit:     func(c *cluster) { c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{} },
			warnings: []string{"spec.disruptionBudget"},
		},
		"security": {edit: both(fixture.TLS, fixture.DenyAll), warnings: []string{"spec.tlsOptions", "spec.networkPolicy"}},
		"required": {edit: both(both(fixture.TLS, fixture.DenyAll), required)},
	}, func(c *cluster) { c.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue) })

	service := fixture.Service(fixture.Deadline(60))
	service.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue)
	assert.Equal(t, []string{"spec.upgradeStrategy.progressDeadlineSeconds"},
		fieldsOf(Object(service, config.Default()).Warnings))
}

func TestRequiredFields(t *testing.T) {
	const annotation = "metadata.annotations[heliostat.ray.io/required-fields]"
	required := func(list string) fixture.Edit { return fixture.Annotate(rayv1.AnnotationRequiredFields, list) }
	checkResults(t, map[string]checkCase{
		"present":       {edit: both(fixture.TLS, required("tlsOptions"))},
		"an empty one":  {edit: both(fixture.Token, required("authOptions"))},
		"erased":        {edit: required("tlsOptions,networkPolicy"), faults: []string{annotation, annotation}},
		"partly erased": {edit: both(fixture.TLS, required("tlsOptions.issuerRef")), faults: []string{annotation}},
		"not a path":    {edit: required("rayVersion.x"), faults: []string{annotation}},
	})

	job := fixture.Job("", "true")
	job.Annotations = texts{rayv1.AnnotationRequiredFields: "tlsOptions"}
	assert.Equal(t, []string{annotation}, fieldsOf(Job(job, config.Default())))

	service := fixture.Service()
	service.Annotations = job.Annotations
	assert.Equal(t, []string{annotation}, fieldsOf(Service(service, config.Default())))
}

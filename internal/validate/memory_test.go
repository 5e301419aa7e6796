package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestMemoryWithoutAUnitIsWarnedOf(t *testing.T) {
	limit := func(amount string) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			fixture.WorkerContainer(c).Resources.Limits["memory"] = resource.MustParse(amount)
		}
	}
	const path = "workerGroupSpecs[0].template.spec.containers[0].resources.limits.memory: "

	for _, amount := range []string{"4", "4096", "512m"} {
		result := Cluster(fixture.Cluster(limit(amount)), config.Default())
		assert.Empty(t, result.Faults, "KubeRay accepts it")
		assert.Contains(t, result.Warnings.String(), "spec."+path+amount+" is less than 1Mi")
	}
	for _, amount := range []string{"0", "16Mi", "4G", "4000000000"} {
		assert.Empty(t, Cluster(fixture.Cluster(limit(amount)), config.Default()).Warnings, amount)
	}

	request := func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Resources.Requests["memory"] = resource.MustParse("2")
	}
	assert.Contains(t, Cluster(fixture.Cluster(request), config.Default()).Warnings.String(), "requests.memory: 2 is less")

	job := fixture.Job(rayv1.K8sJobMode, "true")
	job.Spec.SubmitterPodTemplate = &fixture.Workers(fixture.Cluster(limit("4"))).Template
	assert.Contains(t, checkJob(job, config.Default()).Warnings.String(), "spec.submitterPodTemplate.spec.containers[0].resources")
}

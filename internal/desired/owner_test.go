package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func ownedBy(name string) map[string]string { return map[string]string{rayv1.AnnotationOwner: name} }

func TestTheOwnerPassesFromACronJobToItsClusters(t *testing.T) {
	cron := &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{JobTemplate: fixture.Job("", "true").Spec}}
	cron.Spec.JobMetadata.Annotations = ownedBy("somebody else")
	assert.NotContains(t, CronRun(cron, "run").Annotations, rayv1.AnnotationOwner)

	cron.Annotations = ownedBy("ann")
	job := CronRun(cron, "run")
	assert.Equal(t, "ann", job.Annotations[rayv1.AnnotationOwner])
	assert.Equal(t, "ann", JobBuilder{Job: job, Config: config.Default()}.Cluster().Annotations[rayv1.AnnotationOwner])
}

func TestAServicesOwnerReachesItsClusterAndOutdatesNoPod(t *testing.T) {
	service := fixture.Service()
	builder := ServiceBuilder{Service: service, Config: config.Default()}
	before := Builder{Cluster: builder.NewCluster("c"), Config: builder.Config}
	service.Annotations = ownedBy("ann")
	after := Builder{Cluster: builder.NewCluster("c"), Config: builder.Config}

	assert.Equal(t, "ann", after.Cluster.Annotations[rayv1.AnnotationOwner])
	assert.Equal(t, before.Cluster.Spec, after.Cluster.Spec)
	for _, group := range rayspec.Groups(&after.Cluster.Spec) {
		assert.Equal(t, before.SpecHash(group), after.SpecHash(group), group.Name)
	}
}

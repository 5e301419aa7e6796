package desired

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// CronRun builds one of a RayCronJob's jobs.
func CronRun(cron *rayv1.RayCronJob, name string) *rayv1.RayJob {
	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Namespace:       cron.Namespace,
			Labels:          overlay(cron.Spec.JobMetadata.Labels, map[string]string{rayv1.LabelCronJob: cron.Name}),
			Annotations:     overlay(cron.Spec.JobMetadata.Annotations),
			OwnerReferences: controlledBy(cron, rayv1.KindRayCronJob),
		},
		Spec: *cron.Spec.JobTemplate.DeepCopy(),
	}
	creditTo(cron, job.Annotations)

	if cluster := job.Spec.RayClusterSpec; cluster != nil {
		rayspec.MoveDrainsToAnnotations(cluster) // Kueue may admit the job
	}
	return job
}

package simulation

import (
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// cronsWithPolicies runs jobs that wait for a cluster that never comes, so that each is active at the next tick.
func cronsWithPolicies(r *run) func() {
	policies := map[string]rayv1.ConcurrencyPolicy{"forbid": rayv1.ForbidConcurrent, "replace": rayv1.ReplaceConcurrent}
	for name, policy := range policies {
		r.Create(&rayv1.RayCronJob{ObjectMeta: r.Meta(name), Spec: rayv1.RayCronJobSpec{
			Schedule:          "* * * * *",
			ConcurrencyPolicy: policy,
			JobTemplate:       rayv1.RayJobSpec{ClusterSelector: map[string]string{rayv1.LabelCluster: "absent"}},
		}})
	}
	time.Sleep(3 * time.Minute)

	for name := range policies {
		cron := &rayv1.RayCronJob{}
		r.Eventually(func(t *assert.CollectT) {
			assert.NoError(t, r.Get(name, cron))
			assert.NotNil(t, cron.Status.LastScheduleTime)
		})
		r.Update(name, cron, func() { cron.Spec.Suspend = true })
	}
	return func() {
		for name := range policies {
			cron := &rayv1.RayCronJob{}
			assert.NoError(r.T, r.Get(name, cron))
			assert.Empty(r.T, cron.Status.StartingJob)
			assert.LessOrEqual(r.T, len(cron.Status.Active), 1)
		}
	}
}

// checkConcurrency holds a new job against its cron job's policy. The store is locked.
func (r *run) checkConcurrency(job *object) {
	name := job.GetLabels()[rayv1.LabelCronJob]
	cron := r.store.find(rayv1.KindRayCronJob, name)
	if cron == nil {
		return
	}
	policy := typed[rayv1.RayCronJob](cron).Spec.ConcurrencyPolicy
	if policy != rayv1.ForbidConcurrent && policy != rayv1.ReplaceConcurrent {
		return
	}

	ofCron := labels.SelectorFromSet(labels.Set{rayv1.LabelCronJob: name})
	for _, other := range r.store.matching(rayv1.KindRayJob, ofCron) {
		ended := statusOf[rayv1.RayJobStatus](other).EndTime != nil
		if other.GetName() != job.GetName() && other.GetDeletionTimestamp() == nil && !ended {
			r.broke("RayJob %s was made beside %s, under the policy %s", job.GetName(), other.GetName(), policy)
		}
	}
}

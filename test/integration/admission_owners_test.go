package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// hindrance keeps the operator from making a resource, until the returned function is called.
type hindrance struct {
	begin func(h *harness, resource string) (mend func())
	// words are what the status must then say.
	words []string
}

func changing(change mutation, field string) hindrance {
	return hindrance{
		begin: func(h *harness, resource string) func() { return h.mutate(resource, change).mend },
		words: []string{changedByAdmission, field, "make it leave"},
	}
}

// hindrancesTo lists what can happen to a child that is found by a label.
func hindrancesTo(group, label string) map[string]hindrance {
	return map[string]hindrance{
		"no owner": changing(droppingOwner, "metadata.ownerReferences"),
		"no label": changing(droppingLabel(label), label),
		"quota": {
			begin: func(h *harness, resource string) func() { return h.allowNone("count/" + resource + "." + group) },
			words: []string{"exceeded quota", "count/"},
		},
		"policy": {
			begin: func(h *harness, resource string) func() { return h.deny(resource, "this team may have none") },
			words: []string{"ValidatingAdmissionPolicy", "this team may have none"},
		},
		"webhook": {
			begin: func(h *harness, resource string) func() { return h.mutate(resource, refusingInNewWords).mend },
			words: []string{"is needed"},
		},
	}
}

// allowNone makes a ResourceQuota of zero, with the status that its controller would give it.
func (h *harness) allowNone(name string) (mend func()) {
	none := corev1.ResourceList{corev1.ResourceName(name): resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: h.Meta("none"), Spec: corev1.ResourceQuotaSpec{Hard: none}}
	h.Create(quota)
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	require.NoError(h.T, admin.Status().Update(h.T.Context(), quota))
	return func() { h.Delete(quota) }
}

// awaitSaying waits until a condition has each of words in its reason or message. With no words, it waits until
// the condition is absent.
func (h *harness) awaitSaying(conditions func() []metav1.Condition, kind string, words ...string) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		condition := meta.FindStatusCondition(conditions(), kind)
		require.Equal(t, len(words) > 0, condition != nil, "%v", condition)
		for _, word := range words {
			assert.Contains(t, condition.Reason+": "+condition.Message, word)
		}
	})
}

func (h *harness) jobConditions() []metav1.Condition {
	job := &rayv1.RayJob{}
	assert.NoError(h.T, h.Get("j", job))
	return job.Status.Conditions
}

func (h *harness) serviceConditions() []metav1.Condition {
	service := &rayv1.RayService{}
	assert.NoError(h.T, h.Get("s", service))
	return service.Status.Conditions
}

func (h *harness) cronConditions() []metav1.Condition {
	cron := &rayv1.RayCronJob{}
	assert.NoError(h.T, h.Get("tick", cron))
	return cron.Status.Conditions
}

// createCron makes a cron job that has one run at most.
func (h *harness) createCron() {
	h.Create(&rayv1.RayCronJob{ObjectMeta: h.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule:          "@every 1s",
		ConcurrencyPolicy: rayv1.ForbidConcurrent,
		JobTemplate:       fixture.Job(rayv1.HTTPMode, "true", fixture.Replicas(0)).Spec,
	}})
}

func TestJobWhoseClusterCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, hindrance := range hindrancesTo("ray.io", rayv1.LabelSubmissionMode) {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			mend := hindrance.begin(h, "rayclusters")
			h.Create(fixture.Job(rayv1.HTTPMode, "true"))
			h.assertBacksOff("rayclusters")
			h.awaitSaying(h.jobConditions, rayv1.ConditionComplete, hindrance.words...)
			assert.Empty(t, h.namesOf("ray.io/v1", "RayCluster"))

			mend()
			h.awaitPodCount(2)
		})
	}
}

func TestJobWhoseSubmitterCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, hindrance := range hindrancesTo("batch", rayv1.LabelCreatedBy) {
		t.Run(name, func(t *testing.T) {
			r := newJobRun(t, rayv1.K8sJobMode)
			mend := hindrance.begin(r.harness, "jobs")
			r.AwaitStage("j", rayv1.JobInitializing)
			r.startRay()
			r.assertBacksOff("jobs")
			r.awaitSaying(r.jobConditions, rayv1.ConditionComplete, hindrance.words...)
			assert.Empty(t, r.namesOf("batch/v1", "Job"))

			mend()
			r.AwaitStage("j", rayv1.JobRunning)
			r.awaitExists("j", &batchv1.Job{})
		})
	}
}

func TestJobWhosePodsCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	hindrances := hindrancesTo("", rayv1.LabelCluster)
	hindrances["quota"] = hindrance{
		begin: func(h *harness, _ string) func() { return h.allowNone("pods") },
		words: []string{"QuotaExceeded"},
	}
	hindrances["no posture"] = changing(droppingAnnotation(rayv1.AnnotationPosture), rayv1.AnnotationPosture)
	for name, hindrance := range hindrances {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			mend := hindrance.begin(h, "pods")
			h.Create(fixture.Job(rayv1.SidecarMode, "true"))
			h.assertBacksOff("pods")
			h.awaitSaying(h.jobConditions, rayv1.ConditionComplete, hindrance.words...)

			mend()
			h.awaitPodCount(2)
			h.AwaitStage("j", rayv1.JobInitializing)
		})
	}
}

// No Job controller runs here, so the submitter has no pod either way. The quota is what the status must name.
// The job needs its submitter, which has a variable to expand.
func TestJobNamesTheQuotaThatLeavesItsSubmitterWithoutAPod(t *testing.T) {
	r := newJobRun(t, rayv1.K8sJobMode, func(job *rayv1.RayJob) { job.Spec.Entrypoint = "echo $RAY_JOB_SUBMISSION_ID" })
	r.AwaitStage("j", rayv1.JobInitializing)
	r.startRay()
	r.allowNone("pods")
	r.awaitSaying(r.jobConditions, rayv1.ConditionComplete, "SubmitterHasNoPod", "exceeded quota: none")
	r.assertBacksOff("pods")
}

func TestJobWhoseSubmitterIsDeletedAtOnceBacksOff(t *testing.T) {
	r := newJobRun(t, rayv1.K8sJobMode)
	stop := r.deleteAtOnce("batch/v1", "Job", "j")
	r.AwaitStage("j", rayv1.JobInitializing)
	r.startRay()
	r.assertBacksOff("jobs")
	r.awaitSaying(r.jobConditions, rayv1.ConditionComplete, "DeletedAtOnce")

	stop()
	r.awaitExists("j", &batchv1.Job{})
}

func TestJobRunsThoughAdmissionOverridesItsService(t *testing.T) {
	r := newJobRun(t, rayv1.HTTPMode)
	policy := r.mutate("services", droppingLabel(rayv1.LabelOriginName).and(stamping).named("j-head-svc"))
	r.runAttempt()
	r.assertBacksOff("services")
	r.awaitSaying(r.jobConditions, "Overridden", changedByAdmission, "j-head-svc", rayv1.LabelOriginName)

	policy.mend()
	r.awaitSaying(r.jobConditions, "Overridden")
}

func TestServiceWhoseClusterCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, hindrance := range hindrancesTo("ray.io", rayv1.LabelOriginName) {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			mend := hindrance.begin(h, "rayclusters")
			h.Create(fixture.Service())
			h.assertBacksOff("rayclusters")
			h.awaitSaying(h.serviceConditions, rayv1.ConditionDegraded, hindrance.words...)
			assert.Empty(t, h.namesOf("ray.io/v1", "RayCluster"))

			mend()
			h.awaitPodCount(2)
		})
	}
}

func TestServiceWhosePodsCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for reason, hinder := range map[string]func(*harness) func(){
		"QuotaExceeded":    func(h *harness) func() { return h.allowNone("pods") },
		changedByAdmission: func(h *harness) func() { return h.mutate("pods", droppingOwner).mend },
	} {
		t.Run(reason, func(t *testing.T) {
			h := start(t)
			mend := hinder(h)
			h.Create(fixture.Service())
			h.assertBacksOff("pods")
			h.AwaitServiceReason(reason)

			mend()
			h.awaitPodCount(2)
		})
	}
}

func TestServiceServesThoughAdmissionOverridesItsService(t *testing.T) {
	w := startService(t)
	w.frozen.Store(true)
	policy := w.mutate("services", setting("NodePort", "spec", "type").and(stamping).named("s-serve-svc"))
	w.frozen.Store(false)
	w.AwaitServing()
	w.EditService(func(service *rayv1.RayService) {
		service.Spec.ServeService = &corev1.Service{}
		service.Spec.ServeService.Labels = map[string]string{"edited": "true"}
	})
	w.assertBacksOff("services")
	w.awaitSaying(w.serviceConditions, "Overridden", changedByAdmission, "s-serve-svc", "spec.type")

	policy.mend()
	w.awaitSaying(w.serviceConditions, "Overridden")
	assert.Equal(t, corev1.ServiceTypeClusterIP, w.service("s-serve-svc").Spec.Type)
}

func TestServicesHeadIsNotLostToThePatchOfItsLabel(t *testing.T) {
	w := startService(t)
	w.frozen.Store(true)
	policy := w.mutate("pods", droppingLabel(rayv1.LabelCluster).on(admissionv1.Update))
	w.frozen.Store(false)
	w.assertBacksOff("pods")
	w.awaitSaying(w.serviceConditions, rayv1.ConditionDegraded, changedByAdmission, rayv1.LabelCluster)
	w.awaitPodCount(2)

	policy.mend()
	w.AwaitServing()
	w.awaitPodCount(2)
}

func TestCronJobWhoseJobCannotBeMadeBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, hindrance := range hindrancesTo("ray.io", rayv1.LabelCronJob) {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			mend := hindrance.begin(h, "rayjobs")
			h.createCron()
			h.assertBacksOff("rayjobs")
			h.awaitSaying(h.cronConditions, rayv1.ConditionReady, hindrance.words...)
			assert.Empty(t, h.namesOf("ray.io/v1", "RayJob"))

			mend()
			h.awaitPodCount(1)
		})
	}
}

func TestCronJobSaysWhatHoldsItsJobUp(t *testing.T) {
	h := start(t)
	mend := h.allowNone("pods")
	h.createCron()
	h.awaitSaying(h.cronConditions, "JobHeldUp", "QuotaExceeded", "RayJob tick-")

	mend()
	h.awaitSaying(h.cronConditions, "JobHeldUp")
}

func TestCronJobsJobIsNotLostToThePatchOfItsFinalizer(t *testing.T) {
	h := start(t)
	policy := h.mutate("rayjobs", droppingLabel(rayv1.LabelCronJob).on(admissionv1.Update))
	h.createCron()
	h.awaitSaying(h.cronConditions, "JobHeldUp", changedByAdmission, rayv1.LabelCronJob)
	assert.EqualValues(t, 1, policy.stored.Load(), "the job was created, and has not been patched")

	policy.mend()
	h.awaitPodCount(1)
	h.awaitSaying(h.cronConditions, "JobHeldUp")
}

func TestServicesClusterIsNotLostToThePatchOfItsFinalizer(t *testing.T) {
	h := start(t)
	policy := h.mutate("rayclusters", droppingOwner.on(admissionv1.Update))
	h.Create(fixture.Service(fixture.OnCluster(fixture.Redis("redis:6379"))))
	status := h.AwaitServiceReason(changedByAdmission)
	assert.Contains(t, status.Message, "metadata.ownerReferences")

	policy.mend()
	h.awaitPodCount(2)
	assert.Len(t, h.namesOf("ray.io/v1", "RayCluster"), 1)
}

func TestCleanupJobThatAdmissionChangesIsNotKept(t *testing.T) {
	h := startReady(t, fixture.Redis("redis:6379"))
	policy := h.mutate("jobs", droppingOwner)
	h.Delete(h.Cluster())
	h.assertBacksOff("jobs")
	h.AwaitCondition("JobHeldUp", metav1.ConditionTrue, changedByAdmission, "metadata.ownerReferences")
	assert.Empty(t, h.namesOf("batch/v1", "Job"))

	policy.mend()
	h.Eventually(func(t *assert.CollectT) { assert.Len(t, h.namesOf("batch/v1", "Job"), 1) })
}

package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// job is "j", on the cluster "c".
func job(stage rayv1.JobDeploymentStatus, awaited string) *rayv1.RayJob {
	j := &rayv1.RayJob{ObjectMeta: named("j")}
	j.Status.JobDeploymentStatus = stage
	j.Status.RayClusterName = "c"
	j.Status.Conditions = []metav1.Condition{fails("Complete", awaited, "details")}
	return j
}

func TestJobWithNothingWrong(t *testing.T) {
	for want, j := range map[string]*rayv1.RayJob{
		"ok RayJob j: Running":           job("Running", "Running"),
		"waiting RayJob j: Initializing": job("Initializing", "Starting"),
		"waiting RayJob j: Waiting":      job("Waiting", "WaitingForJobID"),
		"waiting RayJob j: Retrying":     job("Retrying", "Retrying"),
		"off RayJob j: Suspended":        job("Suspended", "Suspended"),
	} {
		report := with().examine(t, j)

		assert.Equal(t, []string{want}, tree(report.Tree))
		assert.Empty(t, report.Findings, want)
	}
}

func TestStoppedJobIsNoFinding(t *testing.T) {
	stopped := job("Failed", "Stopped")
	stopped.Status.Reason = "Stopped"

	report := with().examine(t, stopped)

	assert.Equal(t, []string{"off RayJob j: Stopped"}, tree(report.Tree))
	assert.Empty(t, report.Findings)
}

func TestJobThatIsHeldUp(t *testing.T) {
	for reason, cause := range map[string]string{
		"RayClusterNotFound":       "RayClusterNotFound",
		"RayUnreachable":           "RayUnreachable",
		"SubmitterHasNoPod":        "SubmitterHasNoPod",
		"FailedToCreateRayCluster": "FailedToCreateRayCluster",
		"ImagePullBackOff":         "ImagePull",
	} {
		report := with().examine(t, job("Initializing", reason))

		assert.Equal(t, []string{cause + " in RayJob j: details"}, found(report))
		assert.Equal(t, Broken, report.Tree.Health)
	}
}

func TestJobsClusterMattersUntilItIsComplete(t *testing.T) {
	w := with(cluster(fails("Ready", "QuotaExceeded", "no room")))

	assert.Equal(t, []string{"QuotaExceeded in RayCluster c: no room"}, found(w.examine(t, job("Initializing", "QuotaExceeded"))))
	assert.Empty(t, w.examine(t, job("Complete", "Complete")).Findings)
}

func TestFailedJobShowsItsSavedLog(t *testing.T) {
	failed := job("Failed", "AppFailed")
	failed.Status.JobStatus = "FAILED"
	failed.Status.Reason = "AppFailed"
	failed.Status.Message = "exit code 3, last available logs (truncated):\nboom"
	result := &corev1.ConfigMap{ObjectMeta: named("j-result"), Data: map[string]string{"log": "one\nboom\n"}}

	report := with(result).examine(t, failed)

	assert.Equal(t, []string{"broken RayJob j: Failed, and Ray says FAILED"}, tree(report.Tree))
	assert.Equal(t, []string{"AppFailed in RayJob j: exit code 3 | one | boom"}, found(report))
}

func TestBrokenSubmitter(t *testing.T) {
	submitter := &corev1.Pod{ObjectMeta: named("s"), Status: waiting("ErrImagePull", "gone")}
	submitter.Labels = map[string]string{rayv1.LabelOriginKind: "RayJob", rayv1.LabelOriginName: "j"}

	report := with(submitter).examine(t, job("Running", "ErrImagePull"))

	assert.Equal(t, []string{"ImagePull in the submitter of RayJob j: pod s: container ray cannot start: gone"}, found(report))
}

func TestSubmitterThatOnlyASidecarOutlivesIsNotBroken(t *testing.T) {
	submitter := &corev1.Pod{ObjectMeta: named("s")}
	submitter.Labels = map[string]string{rayv1.LabelOriginKind: "RayJob", rayv1.LabelOriginName: "j"}
	submitter.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
		{Name: "istio-proxy", Ready: true},
		{Name: "ray-job-submitter", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}},
	}}

	assert.Empty(t, with(submitter).examine(t, job("Running", "Running")).Findings)
}

func cronJob(ready metav1.Condition) *rayv1.RayCronJob {
	cron := &rayv1.RayCronJob{ObjectMeta: named("nightly")}
	cron.Status.Conditions = []metav1.Condition{ready}
	return cron
}

func TestCronJobShowsItsLatestJob(t *testing.T) {
	latest := job("Running", "Running")
	latest.Labels = map[string]string{rayv1.LabelCronJob: "nightly"}
	older := job("Failed", "AppFailed")
	older.Name = "older"
	older.Labels = latest.Labels
	older.CreationTimestamp = ago(2 * time.Hour)

	report := with(latest, older).examine(t, cronJob(holds("Ready", "Scheduled", "")))

	assert.Equal(t, []string{"ok RayCronJob nightly: Scheduled", "  ok RayJob j: Running"}, tree(report.Tree))
	assert.Empty(t, report.Findings)
}

func TestInvalidCronJob(t *testing.T) {
	report := with().examine(t, cronJob(fails("Ready", "InvalidRayCronJobSpec", "bad schedule")))

	assert.Equal(t, []string{"InvalidRayCronJobSpec in RayCronJob nightly: bad schedule"}, found(report))
}

func TestSuspendedCronJob(t *testing.T) {
	cron := cronJob(fails("Ready", "SuspendedRayCronJob", ""))
	cron.Spec.Suspend = true

	report := with().examine(t, cron)

	assert.Equal(t, []string{"off RayCronJob nightly: SuspendedRayCronJob"}, tree(report.Tree))
	assert.Empty(t, report.Findings)
}

func TestDisruptedJobIsNotToldToCorrectItself(t *testing.T) {
	failed := job("Failed", "AppFailed")
	failed.Status.Reason = "AppFailed"
	failed.Status.Message = "The attempt was disrupted: pod h: its node n has stopped answering. The head was lost"
	own := with().examine(t, failed).Findings[0]

	failed.Status.Disruption = &rayv1.JobDisruption{Reason: "NodeLost"}
	failed.Status.Attempt = 3
	failed.Status.Disrupted = 2
	report := with().examine(t, failed)

	assert.Equal(t, []string{"broken RayJob j: Failed (attempt 3, 2 disrupted)"}, tree(report.Tree))
	assert.Equal(t, []string{"Disrupted in RayJob j: " + failed.Status.Message}, found(report))
	assert.Contains(t, report.Findings[0].Cure, "spec.failurePolicy.disruptionLimit")
	assert.Equal(t, HeadFailed, own.Cause)
}

package integration

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// warmUp plays the kubelet for the pool's one idle cluster, and has the driver work on that.
func (h *harness) warmUp() {
	h.T.Helper()
	h.Name = h.AwaitIdleClusters(1)[0].Name
	h.settle()
	h.AwaitPool("Filled")
}

// queueJob creates a job that needs no Ray, and waits until it has begun.
func (h *harness) queueJob(name string) {
	h.T.Helper()
	job := fixture.PooledJob(rayv1.InteractiveMode, "")
	job.Name = name
	h.Create(job)
	h.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.Pool != nil })
}

func (h *harness) awaitJobDelay(name, reason, words string) {
	h.T.Helper()
	h.AwaitJob(name, func(status *rayv1.RayJobStatus) bool {
		delay := meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete)
		return delay != nil && delay.Reason == reason && strings.Contains(delay.Message, words)
	})
}

func (h *harness) awaitTake(name string) *rayv1.RayJob {
	h.T.Helper()
	return h.AwaitJob(name, func(status *rayv1.RayJobStatus) bool { return status.RayClusterName != "" })
}

func TestJobTakesAWarmClusterAndChangesNothingInIt(t *testing.T) {
	h := start(t)
	h.Create(fixture.Pool(1, fixture.Token, fixture.DenyAll, fixture.Replicas(0)))
	warm := h.AwaitIdleClusters(1)[0].Name
	h.Name = warm
	jobs := &fake.Jobs{Session: "first", Duration: time.Hour}
	h.startTokenHead(jobs)
	h.AwaitPool("Filled")
	h.quiet()
	pods := h.Pods(all)
	policies := &networkingv1.NetworkPolicyList{}
	ofCluster := []client.ListOption{client.InNamespace(h.Namespace), client.MatchingLabels{rayv1.LabelCluster: warm}}
	require.NoError(t, admin.List(t.Context(), policies, ofCluster...))

	h.Create(fixture.PooledJob("", "echo training"))
	job := h.AwaitStage("j", rayv1.JobRunning)
	assert.Equal(t, warm, job.Status.RayClusterName)
	assert.True(t, job.Status.Pool.Warm)
	assert.True(t, metav1.IsControlledBy(h.Cluster(), job))
	assert.Len(t, h.Cluster().OwnerReferences, 1)
	assert.NotEqual(t, warm, h.AwaitIdleClusters(1)[0].Name)
	h.AwaitEvent("TookRayCluster")

	submitter := &batchv1.Job{}
	h.awaitExists("j", submitter)
	assert.Equal(t, warm, submitter.Spec.Template.Labels[rayv1.LabelSubmitsTo])
	assert.Contains(t, fmt.Sprint(policies.Items), rayv1.LabelSubmitsTo+": "+warm)
	assert.Equal(t, pods, h.Pods(all))
	after := &networkingv1.NetworkPolicyList{}
	require.NoError(t, admin.List(t.Context(), after, ofCluster...))
	assert.Equal(t, policies.Items, after.Items)

	h.Update("j", job, func() { job.Spec.Stop = true })
	h.AwaitGone(warm, &rayv1.RayCluster{})
}

func TestJobsWaitInOrderAtAPoolsMaximum(t *testing.T) {
	h := start(t)
	pool := fixture.Pool(0)
	pool.Spec.MaxClusters = new(int32(1))
	h.Create(pool)
	for _, name := range []string{"first", "z", "a"} {
		h.queueJob(name)
	}

	first := h.awaitTake("first")
	assert.False(t, first.Status.Pool.Warm)
	h.awaitJobDelay("z", "PoolFull", "maximum of 1 cluster, and the job is next")
	h.awaitJobDelay("a", "PoolFull", "waits behind 1 other")
	h.Eventually(func(t *assert.CollectT) { assert.EqualValues(t, 2, h.AwaitPool("AtMaximum").Status.WaitingJobs) })
	h.quiet()

	// An edit that was made in the queue is checked before the job gets a cluster.
	h.queueJob("edited")
	edited := &rayv1.RayJob{}
	h.Update("edited", edited, func() { edited.Spec.SubmissionMode = rayv1.SidecarMode })

	h.Update("first", first, func() { first.Spec.Suspend = true })
	assert.Nil(t, h.AwaitStage("first", rayv1.JobSuspended).Status.Pool)
	h.awaitTake("z")
	h.awaitJobDelay("a", "PoolFull", "the job is next")
	assert.Len(t, h.namesOf("ray.io/v1", "RayCluster"), 1)

	h.Update("p", pool, func() { pool.Spec.MaxClusters = nil })
	h.awaitTake("a")
	h.AwaitStage("edited", rayv1.JobValidationFailed)
}

func TestPoolReplacesOnlyIdleClustersAndShrinks(t *testing.T) {
	h := start(t)
	pool := fixture.Pool(1)
	h.Create(pool)
	h.warmUp()
	h.queueJob("j")
	job := h.awaitTake("j")
	outdated := h.AwaitIdleClusters(1)[0].Name

	h.Update("p", pool, func() { pool.Spec.RayClusterSpec.Suspend = new(true) })
	assert.Contains(t, fmt.Sprint(h.AwaitPool("InvalidRayClusterPoolSpec").Status), "spec.rayClusterSpec.suspend")
	assert.Equal(t, outdated, h.AwaitIdleClusters(1)[0].Name)

	h.Update("p", pool, func() {
		pool.Spec.RayClusterSpec = fixture.Cluster(fixture.Replicas(0)).Spec
		pool.Spec.ShrinkAfterSeconds = new(int32(1))
	})
	h.AwaitGone(outdated, &rayv1.RayCluster{})
	h.warmUp()
	assert.Len(t, h.Pods(all), 1)
	assert.NoError(t, h.Get(job.Status.RayClusterName, &rayv1.RayCluster{}))

	h.Update("j", job, func() { job.Spec.Stop = true })
	h.AwaitPool("Shrunk")
	h.AwaitIdleClusters(0)
	h.queueJob("later")
	h.awaitTake("later")
	h.AwaitIdleClusters(1)
}

func TestNoJobGetsASickClusterOrSharesAPoolsOne(t *testing.T) {
	h := start(t)
	h.Create(fixture.Pool(1))
	h.warmUp()
	sick := h.Name
	pod := h.Pods(worker)[0]

	sharer := fixture.PooledJob(rayv1.InteractiveMode, "")
	sharer.Name = "sharer"
	sharer.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: sick}
	h.Create(sharer)
	h.awaitJobDelay("sharer", "RayClusterNotFound", "is kept for the jobs of a pool")

	h.setStatus(pod, corev1.PodStatus{Phase: corev1.PodRunning})
	h.AwaitPool("Filling")
	h.queueJob("j")
	taken := h.awaitTake("j").Status.RayClusterName
	assert.NotEqual(t, sick, taken)

	h.settle()
	sharer = fixture.PooledJob(rayv1.InteractiveMode, "")
	sharer.Name = "later"
	sharer.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: taken}
	h.Create(sharer)
	h.awaitJobDelay("later", "RayClusterNotFound", "is kept for the jobs of a pool")
}

func TestJobSaysWhyItsPoolCanMakeNoCluster(t *testing.T) {
	h := start(t)
	mend := h.deny("rayclusters", "not in this namespace")
	h.queueJob("j")
	h.awaitJobDelay("j", "PoolNotFound", "RayClusterPool p does not exist")

	h.Create(fixture.Pool(0))
	h.awaitJobDelay("j", "FailedToCreateRayCluster", "not in this namespace")
	h.assertBacksOff("rayclusters")
	mend()
	h.awaitTake("j")
}

func TestPoolSlowsDownIfItsClustersAreDeletedAtOnce(t *testing.T) {
	h := start(t)
	h.deleteAtOnce("ray.io/v1", "RayCluster", "p-")
	h.Create(fixture.Pool(1))
	h.AwaitPool("DeletedAtOnce")
	h.assertBacksOff("rayclusters")
}

func TestOperatorRunsWithoutThePoolsCRDAndNoticesIt(t *testing.T) {
	h := newHarness(t)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !strings.HasPrefix(request.URL.Path, "/apis/"+poolv1.GroupVersion.Group) {
			return next.RoundTrip(request)
		}
		return &http.Response{StatusCode: http.StatusNotFound, Body: io.NopCloser(strings.NewReader("404 page not found"))}, nil
	})
	h.startOperator()
	h.CreateCluster()
	h.settle()
	h.Create(fixture.Pool(0))
	h.queueJob("j")
	h.awaitJobDelay("j", "PoolNotFound", "is not installed")

	h.inject(nil)
	h.awaitTake("j")
}

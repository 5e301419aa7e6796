//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// urgentWorkload outranks the tests' Ray objects, and needs all of the queue's CPUs. It has no pods.
const urgentWorkload = `
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: urgent}
spec:
  queueName: queue
  priority: 100
  podSets:
  - name: main
    count: 1
    template: {spec: {containers: [{name: main, image: none, resources: {requests: {cpu: 8}}}]}}
`

// takeAllQuota returns once Kueue has admitted the urgent workload, and so has preempted every other.
func (l lab) takeAllQuota() {
	l.apply(urgentWorkload)
	l.must("", "wait", "--for=condition=Admitted", "--timeout=3m", "workload/urgent")
}

func (l lab) giveQuotaBack() { l.must("", "delete", "workload", "urgent") }

// awaitWorkload waits for the reason in a condition of the one Workload that Kueue has made.
func (l lab) awaitWorkload(condition, reason string) {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) {
		out, _ := l.kubectl("", "get", "workloads", "--selector=kueue.x-k8s.io/job-uid",
			"-o", `jsonpath={.items[*].status.conditions[?(@.type=="`+condition+`")].reason}`)
		assert.Equal(t, reason, out)
	})
}

func (l lab) awaitNoRayPods() {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) {
		assert.Empty(t, l.must("", "get", "pods", "-o", "name", "--selector=ray.io/cluster"))
	})
}

// requireAdmittedWorkerDrains checks that the worker has the flavor's node selector, and a drain of 60 seconds.
func (l lab) requireAdmittedWorkerDrains() {
	l.T.Helper()
	pod := l.AwaitPods(worker, 1)[0].Spec
	assert.Equal(l.T, "lab", pod.NodeSelector["kubernetes.io/hostname"])
	assert.EqualValues(l.T, 2+60, *pod.TerminationGracePeriodSeconds)
	require.NotNil(l.T, pod.Containers[0].Lifecycle)
	assert.Contains(l.T, strings.Join(pod.Containers[0].Lifecycle.PreStop.Exec.Command, " "), "drain")
}

func TestKueueJobKeepsItsDrainAndIsPreemptedAndResumed(t *testing.T) {
	l := newLab(t, nil)
	l.startKueue()
	l.takeAllQuota()

	job := fixture.Job("", "until [ -e /tmp/end ]; do sleep 1; done", headRunsNoTasks, fixture.Drain(60))
	job.Spec.ShutdownAfterJobFinishes = true
	job.Labels = map[string]string{rayspec.KueueQueueLabel: "queue"}
	l.asRayUser().Create(job)
	require.True(t, job.Spec.Suspend, "Kueue's webhook suspends the job")
	l.awaitWorkload("QuotaReserved", "Pending")
	l.AwaitStage("j", rayv1.JobSuspended)

	t.Log("admission")
	l.giveQuotaBack()
	first := l.AwaitRayStatus("j", "RUNNING")
	assert.Equal(t, new(int32(60)), first.Spec.RayClusterSpec.WorkerGroupSpecs[0].DrainTimeoutSeconds)
	l.requireAdmittedWorkerDrains()

	t.Log("preemption")
	l.takeAllQuota()
	l.AwaitStage("j", rayv1.JobSuspended)
	l.awaitNoRayPods()

	t.Log("second admission")
	l.giveQuotaBack()
	second := l.AwaitRayStatus("j", "RUNNING")
	assert.NotEqual(t, first.Status.RayClusterName, second.Status.RayClusterName)
	l.requireAdmittedWorkerDrains()

	out, err := l.exec(l.Pods(head)[0], "", "touch", "/tmp/end")
	require.NoError(t, err, out)
	l.requireEnd("j", succeeded)
	l.awaitWorkload("Finished", "Succeeded")
}

// awaitGreeting waits until the service answers so, from a cluster that is its only one with pods.
func (l lab) awaitGreeting(want string) {
	l.T.Helper()
	l.awaitOnlyCluster()
	l.Eventually(func(t *assert.CollectT) {
		answer, err := post(http.DefaultClient, l.serveURL())
		assert.NoError(t, err)
		assert.Equal(t, want, answer)
	})
}

func TestKueueServiceServesAfterAnEditAndAPreemption(t *testing.T) {
	l := newLab(t, nil)
	l.startKueue()
	ml := l.asRayUser()
	l.must("", "create", "role", "app", "--verb=create", "--resource=configmaps")
	l.must("", "create", "rolebinding", "app", "--role=app", "--user=ml")
	ml.createService(fixture.OnCluster(fixture.DrainAnnotation("60")), func(s *rayv1.RayService) {
		s.Labels = map[string]string{rayspec.KueueQueueLabel: "queue"}
	})
	l.awaitGreeting("a1")
	url := l.serveURL()

	t.Log("edit")
	ml.EditService(fixture.Version("2"))
	l.AwaitEvent("DeletedWorkload")
	l.awaitGreeting("a2")
	l.awaitWorkload("Admitted", "Admitted")

	t.Log("preemption")
	l.takeAllQuota()
	l.awaitNoRayPods()
	l.giveQuotaBack()
	l.awaitGreeting("a2")
	l.requireAdmittedWorkerDrains()

	t.Log("an edit that Kueue does not notice, and the cure that the warning names")
	before := l.AwaitServing()
	ml.EditService(fixture.OnCluster(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.RayStartParams["num-gpus"] = "0" }))
	second := l.AwaitService(hasPending).PendingServiceStatus.RayClusterName
	l.Eventually(func(t *assert.CollectT) {
		warnings := l.must("", "get", "events", "--field-selector=reason="+reasons.UpgradeBeyondQuota)
		assert.Contains(t, warnings, second)
	})
	l.must("", "delete", "workloads", "--all")
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return !slices.Contains([]string{"", before, second}, status.ActiveServiceStatus.RayClusterName)
	})
	l.awaitGreeting("a2")
	l.awaitWorkload("Admitted", "Admitted")
	assert.Equal(t, url, l.serveURL())
}

package rayjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fixture"
)

// verdict is a plan's outcome, with the disruption that it blames or the fact that it waits for one.
func verdict(p *plan) string {
	if p.status.Disruption != nil {
		return outcome(p) + " by " + p.status.Disruption.Reason
	}
	if p.delay.Reason == "CheckingForDisruption" {
		return outcome(p) + " checking"
	}
	return outcome(p)
}

type verdicts = map[string]struct {
	edits edits
	want  string
}

func checkVerdicts(t *testing.T, tests verdicts) {
	for name, test := range tests {
		changes := append(edits{withPods}, test.edits...)
		s := running(changes)
		assert.Equal(t, test.want, verdict(planJob(s)), name)
		assert.Equal(t, running(changes), s, "%s: the snapshot was written to", name)
	}
}

func rayPod(name, address string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: *hourAgo},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "ray"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, PodIP: address},
	}
}

// withPods gives the job the head "h", and the workers "w" and "other".
func withPods(s *snapshot) {
	s.head = rayPod("h", "127.0.0.2")
	s.attemptsHead = s.head
	s.workers = []*corev1.Pod{rayPod("w", "127.0.0.3"), rayPod("other", "127.0.0.4")}
	s.job.Status.HeadPodName = "h"
	s.cluster.Status.Head.PodName = "h"
}

func markLost(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: "False", LastTransitionTime: *ago(time.Minute)},
		{Type: corev1.ContainersReady, Status: "True"},
	}
}

func markExited(pod *corev1.Pod, reason string, since time.Duration) {
	exit := &corev1.ContainerStateTerminated{Reason: reason, ExitCode: 137, FinishedAt: *ago(since)}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "ray", LastTerminationState: corev1.ContainerState{Terminated: exit}},
	}
}

// What has become of the head.

func headOnLostNode(s *snapshot) { markLost(s.head) }

func headTerminating(s *snapshot) { s.head.DeletionTimestamp = ago(0) }

func headExited(reason string) edit {
	return func(s *snapshot) { markExited(s.head, reason, time.Second) }
}

func headReplaced(since time.Duration) edit {
	return func(s *snapshot) {
		s.attemptsHead = nil
		s.head = rayPod("next", "127.0.0.9")
		s.head.CreationTimestamp = *ago(since)
		s.cluster.Status.Head.PodName = "next"
	}
}

func headRecord(pod, reason string, since time.Duration) edit {
	return func(s *snapshot) {
		s.cluster.Status.Head.LastDisruption = &rayv1.PodDisruption{PodName: pod, Reason: reason, Time: *ago(since)}
	}
}

func headFailure(pod string) edit {
	return func(s *snapshot) {
		s.cluster.Status.Head.LastFailure = &rayv1.PodFailure{Message: "pod " + pod + ": OOMKilled", Time: *ago(0), Count: 1}
	}
}

func faultTolerant(s *snapshot) { fixture.Redis("redis:6379")(s.cluster) }

func TestHeadsDisruptionIsToldFromItsFailure(t *testing.T) {
	gone := headReplaced(0)
	failed := says("FAILED")
	clusterTerminating := func(s *snapshot) { s.cluster.DeletionTimestamp = ago(0) }
	twoHeads := func(s *snapshot) { s.cluster.Status.Head.PodName = "" }
	namesake := func(s *snapshot) { s.head.CreationTimestamp = *ago(0) }
	statusLags := func(s *snapshot) { s.attemptsHead = nil }
	sidecarLost := func(s *snapshot) {
		mode(rayv1.SidecarMode)(s)
		s.cluster.Status.Head.Lost = true
	}
	slowStart := func(s *snapshot) { s.job.Spec.PreRunningDeadlineSeconds = new(int32(60)) }
	starting := func(s *snapshot) {
		initializing(s)
		noAddress(s)
		noSubmitter(s)
		s.job.Status.HeadPodName = ""
	}

	checkVerdicts(t, verdicts{
		"a lost node may return":        {edits{down, headOnLostNode}, "Running"},
		"but not for ever":              {edits{down, longDown, headOnLostNode, retries}, "Retrying JobStatusCheckTimeoutExceeded by NodeLost"},
		"nor if only the cluster knows": {edits{down, longDown, headRecord("h", "NodeLost", 59*time.Minute)}, "Failed JobStatusCheckTimeoutExceeded by NodeLost"},
		"a loss that is long past":      {edits{down, longDown, headRecord("h", "NodeLost", 2*time.Hour)}, "Failed JobStatusCheckTimeoutExceeded"},
		"a silent Ray is no disruption": {edits{down, longDown, retries}, "Failed JobStatusCheckTimeoutExceeded"},
		"replaced for a lost node":      {edits{down, gone, headRecord("h", "NodeLost", time.Minute), retries}, "Retrying AppFailed by NodeLost"},
		"replaced under the same name":  {edits{lacks("new"), namesake, headRecord("h", "NodeLost", time.Minute)}, "Failed AppFailed by NodeLost"},
		"a namesake's own failure":      {edits{failed, namesake, headRecord("h", "NodeLost", 30*time.Minute)}, "Failed AppFailed"},
		"preempted":                     {edits{down, gone, headRecord("h", "Preempted", 0)}, "Failed AppFailed by Preempted"},
		"deleted":                       {edits{down, gone}, "Failed AppFailed by PodDeleted"},
		"deleted, and Ray says so":      {edits{failed, headTerminating, headExited("Error")}, "Failed AppFailed by PodDeleted"},
		"success stands":                {edits{says("SUCCEEDED"), headTerminating}, "Complete"},
		"crashed and replaced":          {edits{down, gone, headFailure("h")}, "Failed AppFailed"},
		"crashed in place":              {edits{lacks("next"), headExited("OOMKilled")}, "Failed AppFailed"},
		"its node was restarted":        {edits{lacks("next"), headExited("Unknown")}, "Failed AppFailed by NodeLost"},
		"an earlier head's eviction":    {edits{down, gone, headFailure("h"), headRecord("first", "Evicted", time.Minute)}, "Failed AppFailed"},
		"an earlier head's crash":       {edits{down, gone, headFailure("first")}, "Failed AppFailed by PodDeleted"},
		"the cluster has yet to tell":   {edits{down, statusLags}, "Running"},
		"a second head is no loss":      {edits{down, twoHeads}, "Running"},

		"cluster deleted":       {edits{noCluster, retries}, "Retrying AppFailed by ClusterDeleted"},
		"cluster being deleted": {edits{clusterTerminating}, "Failed AppFailed by ClusterDeleted"},
		"under a waiting job":   {edits{stage(rayv1.JobWaiting, ""), noCluster}, "Failed AppFailed by ClusterDeleted"},

		"fault tolerance keeps the record": {edits{faultTolerant, down, gone}, "Running"},
		"but not the driver":               {edits{faultTolerant, failed, gone, headRecord("h", "Evicted", time.Minute)}, "Failed AppFailed by Evicted"},
		"a bug long after":                 {edits{faultTolerant, failed, headReplaced(20 * time.Minute), headRecord("h", "Evicted", 20*time.Minute)}, "Failed AppFailed"},

		"a sidecar's head is evicted": {edits{sidecarLost, down, gone, headRecord("h", "Evicted", 0)}, "Failed AppFailed by Evicted"},
		"a sidecar's head crashes":    {edits{sidecarLost, down, headExited("OOMKilled")}, "Failed AppFailed"},

		"a starting cluster heals":      {edits{starting, down, gone, headRecord("h", "NodeLost", 0)}, "Initializing"},
		"unless its head stays away":    {edits{starting, down, longDown, headRecord("first", "NodeLost", time.Minute), retries}, "Retrying JobStatusCheckTimeoutExceeded by NodeLost"},
		"or it is too late":             {edits{starting, slowStart, headRecord("first", "Evicted", time.Minute)}, "Failed PreRunningDeadlineExceeded by Evicted"},
		"the active deadline is no one": {edits{deadline, headOnLostNode, down, retries}, "Failed DeadlineExceeded"},
	})
}

// What has become of the worker "w".

func deathsUnknown(s *snapshot) { s.report.DeadNodesUnknown = true }

func died(unexpected bool, since time.Duration) edit {
	return func(s *snapshot) {
		death := ray.DeadNode{Address: "127.0.0.3", Unexpected: unexpected, Time: now.Add(-since)}
		s.report.DeadNodes = append(s.report.DeadNodes, death)
	}
}

func vanished(since time.Duration) edit { return died(true, since) }

func stopped(since time.Duration) edit { return died(false, since) }

func workerRecord(reason string, since time.Duration) edit {
	return func(s *snapshot) {
		s.cluster.Status.LastWorkerDisruption = &rayv1.PodDisruption{PodName: "w", Reason: reason, Time: *ago(since)}
	}
}

func workerExited(index int, reason string) edit {
	return func(s *snapshot) { markExited(s.workers[index], reason, 20*time.Second) }
}

func TestWorkersDisruptionIsToldFromABug(t *testing.T) {
	failed := says("FAILED")
	failedEarlier := func(s *snapshot) {
		failed(s)
		s.report.Job.EndTime = ago(5 * time.Minute).UnixMilli()
	}
	marked := func(s *snapshot) { markLost(s.workers[0]) }
	replaced := func(s *snapshot) {
		s.workers = nil
		s.cluster.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{LastFailure: &rayv1.PodFailure{Time: *ago(20 * time.Second)}}}
	}
	unavailable := func(s *snapshot) { s.report.Job.Message = "ray.exceptions.ActorUnavailableError: ..." }
	longDrain := func(s *snapshot) { s.cluster.Spec.WorkerGroupSpecs[0].DrainTimeoutSeconds = new(int32(1800)) }
	checking := func(s *snapshot) {
		stage(rayv1.JobRunning, "FAILED")(s)
		s.job.Status.RayJobInfo.EndTime = ago(10 * time.Second)
	}

	checkVerdicts(t, verdicts{
		"a bug fails at once":            {edits{failed}, "Failed AppFailed"},
		"a silent node is looked into":   {edits{failed, vanished(time.Second)}, "Running checking"},
		"until Kubernetes says why":      {edits{failed, vanished(20 * time.Second), workerRecord("NodeLost", 0)}, "Failed AppFailed by NodeLost"},
		"on the pod itself":              {edits{failed, vanished(80 * time.Second), marked}, "Failed AppFailed by NodeLost"},
		"or fails to":                    {edits{failed, vanished(markPatience)}, "Failed AppFailed"},
		"a driver may know before Ray":   {edits{failed, unavailable}, "Running checking"},
		"Ray may not say":                {edits{failed, deathsUnknown}, "Running checking"},
		"and Kubernetes still can":       {edits{failed, deathsUnknown, workerRecord("NodeLost", 0)}, "Failed AppFailed by NodeLost"},
		"a new operator asks Ray first":  {edits{checking, silent}, "Running checking"},
		"and again":                      {edits{checking, down}, "Running checking"},
		"a suspension ends the wait":     {edits{failed, vanished(time.Second), suspend}, "Suspending"},
		"the operator was away":          {edits{failedEarlier, vanished(5 * time.Minute), workerRecord("NodeLost", 280*time.Second)}, "Failed AppFailed by NodeLost"},
		"a node that died afterwards":    {edits{failedEarlier, vanished(time.Minute), workerRecord("NodeLost", 40*time.Second)}, "Failed AppFailed"},
		"evicted":                        {edits{failed, stopped(time.Second), workerRecord("Evicted", 2*time.Second)}, "Failed AppFailed by Evicted"},
		"evicted, and Ray is slow":       {edits{failed, workerRecord("Evicted", 2*time.Second)}, "Failed AppFailed by Evicted"},
		"evicted after a long drain":     {edits{failed, longDrain, stopped(0), workerRecord("Evicted", 30*time.Minute)}, "Failed AppFailed by Evicted"},
		"a pod that Ray never had":       {edits{failed, workerRecord("Preempted", 5*time.Minute)}, "Failed AppFailed"},
		"a loss that the job survived":   {edits{failed, vanished(20 * time.Minute), workerRecord("NodeLost", 20*time.Minute)}, "Failed AppFailed"},
		"a scale-down":                   {edits{failed, stopped(time.Second)}, "Failed AppFailed"},
		"out of memory":                  {edits{failed, vanished(time.Second), workerExited(0, "OOMKilled")}, "Failed AppFailed"},
		"out of memory, and replaced":    {edits{failed, vanished(time.Second), replaced}, "Failed AppFailed"},
		"out of memory after a survival": {edits{failed, vanished(0), workerExited(0, "OOMKilled"), workerRecord("Evicted", 5*time.Minute)}, "Failed AppFailed"},
		"another worker's crash":         {edits{failed, vanished(time.Second), workerExited(1, "OOMKilled")}, "Running checking"},
		"its node was restarted":         {edits{failed, vanished(time.Second), workerExited(0, "Unknown")}, "Failed AppFailed by NodeLost"},
	})
}

func TestLostSubmitterNeitherFailsNorHangsTheJob(t *testing.T) {
	pods := func(changes ...func(*corev1.Pod)) edit {
		return func(s *snapshot) {
			s.submitterPods = &corev1.PodList{}
			for _, change := range changes {
				pod := rayPod("s", "")
				change(pod)
				s.submitterPods.Items = append(s.submitterPods.Items, *pod)
			}
		}
	}
	healthy := func(*corev1.Pod) {}
	leaving := func(pod *corev1.Pod) { pod.DeletionTimestamp = ago(0) }
	stuck := func(pod *corev1.Pod) { pod.DeletionTimestamp = ago(silenceAfterGrace) }
	ended := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }
	jobFailed := func(s *snapshot) {
		submitterFailed(time.Minute)(s)
		s.submitter.Status.Failed = 1
		s.submitter.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	}

	checkVerdicts(t, verdicts{
		"while it follows":          {edits{pods(markLost)}, "Running -submitter"},
		"before it submits":         {edits{unsent, lacks("s"), pods(ended, markLost)}, "Running -submitter"},
		"evicted":                   {edits{pods(leaving)}, "Running"},
		"evicted from a dead node":  {edits{pods(stuck)}, "Running -submitter"},
		"already replaced":          {edits{pods(markLost, healthy)}, "Running"},
		"the user's own is left":    {edits{own, pods(markLost)}, "Running"},
		"and is not waited for":     {edits{own, pods(markLost), says("SUCCEEDED")}, "Complete"},
		"lost before it submitted":  {edits{own, unsent, lacks("s"), pods(markLost), retries}, "Retrying SubmissionFailed by NodeLost"},
		"evicted before submitting": {edits{own, unsent, lacks("s"), pods(), jobFailed}, "Failed SubmissionFailed by PodDeleted"},
		"failed by itself":          {edits{own, unsent, lacks("s"), pods(ended), jobFailed}, "Failed SubmissionFailed"},
	})
	assert.Equal(t, now.Add(silenceAfterGrace), planJob(running(edits{pods(leaving)})).alarm.Next)
}

func TestFailurePolicy(t *testing.T) {
	limit := func(limit int32) edit {
		return func(s *snapshot) { s.job.Spec.FailurePolicy = &rayv1.FailurePolicy{DisruptionLimit: &limit} }
	}
	earlier := func(failed, disrupted int32) edit {
		return func(s *snapshot) {
			s.job.Status.Failed = &failed
			s.job.Status.Disrupted = disrupted
		}
	}
	exits := func(code int32) edit {
		return func(s *snapshot) {
			says("FAILED")(s)
			s.report.Job.ExitCode = &code
		}
	}
	// Exit code 75 is retried, and of the rest only 1 and 2.
	rules := func(s *snapshot) {
		retries(s)
		s.job.Spec.FailurePolicy = &rayv1.FailurePolicy{Rules: []rayv1.FailureRule{
			{Action: "Count", OnExitCodes: rayv1.ExitCodes{Operator: "In", Values: []int32{75}}},
			{Action: "FailJob", OnExitCodes: rayv1.ExitCodes{Operator: "NotIn", Values: []int32{1, 2}}},
		}}
	}

	checkVerdicts(t, verdicts{
		"disruptions use backoffLimit":   {edits{noCluster, retries, earlier(1, 1)}, "Failed AppFailed by ClusterDeleted"},
		"or a limit of their own":        {edits{noCluster, limit(2), earlier(1, 1)}, "Retrying AppFailed by ClusterDeleted"},
		"which runs out":                 {edits{noCluster, limit(2), earlier(2, 2)}, "Failed AppFailed by ClusterDeleted"},
		"and is not for bugs":            {edits{exits(1), limit(2)}, "Failed AppFailed"},
		"whose retries are all left":     {edits{exits(1), limit(9), retries, earlier(5, 5)}, "Retrying AppFailed"},
		"and which use none of it":       {edits{noCluster, limit(1), retries, earlier(1, 0)}, "Retrying AppFailed by ClusterDeleted"},
		"a fatal exit code":              {edits{exits(3), rules}, "Failed AppFailed"},
		"another":                        {edits{exits(2), rules}, "Retrying AppFailed"},
		"the first rule decides":         {edits{exits(75), rules}, "Retrying AppFailed"},
		"no exit code":                   {edits{says("FAILED"), rules}, "Retrying AppFailed"},
		"a disruption comes before them": {edits{exits(3), rules, workerRecord("Evicted", 0)}, "Retrying AppFailed by Evicted"},
	})
	assert.Contains(t, planJob(running(edits{exits(3), rules})).status.Message, "no retry after exit code 3")
}

func TestNextAttemptKeepsTheRecordOfADisruption(t *testing.T) {
	s := running(edits{withPods, retries, down, headReplaced(0), headRecord("h", "NodeLost", 0)})
	s.job.Status.Attempt = 4
	s.report.LogSettled = true
	failed := planJob(s).status
	require.Len(t, failed.FailedAttempts, 1)
	assert.Equal(t, &rayv1.JobDisruption{Reason: "NodeLost", PodName: "h"}, failed.FailedAttempts[0].Disruption)
	assert.EqualValues(t, 4, failed.FailedAttempts[0].Attempt)

	s = running(edits{retries, noCluster, noSubmitter})
	s.job.Status = *failed
	s.job.Status.SavingResult = false
	s.now = now.Add(firstAttemptDelay)
	next := planJob(s).status
	assert.Equal(t, rayv1.JobInitializing, next.JobDeploymentStatus)
	assert.EqualValues(t, 5, next.Attempt)
	assert.EqualValues(t, 1, next.Disrupted)
	assert.Nil(t, next.Disruption)
	assert.Empty(t, next.HeadPodName)
	assert.Equal(t, failed.FailedAttempts, next.FailedAttempts)
}

func TestRetryWaitsForALostHeadThatSharesItsStorage(t *testing.T) {
	retrying := func(s *snapshot) {
		stage(rayv1.JobRetrying, "RUNNING")(s)
		noSubmitter(s)
		faultTolerant(s)
		headOnLostNode(s)
		down(s)
		s.cluster.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionReady, Status: "False", Reason: "NodeLost"}}
	}
	named := func(s *snapshot) { s.cluster.Spec.GcsFaultToleranceOptions.ExternalStorageNamespace = "mine" }
	nodeIsOff := func(s *snapshot) { s.cluster.Status.Conditions[0].Reason = "Starting" }

	checkVerdicts(t, verdicts{
		"storage of its own": {edits{retrying}, "Retrying DeleteCluster"},
		"shared storage":     {edits{retrying, named}, "Retrying"},
		"the node is off":    {edits{retrying, named, nodeIsOff}, "Retrying DeleteCluster"},
		"suspended":          {edits{retrying, named, suspend}, "Retrying DeleteCluster"},
	})
}

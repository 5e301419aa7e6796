package historydraft

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/usage"
	"github.com/heliostat/heliostat/test/fixture"
)

func at(seconds int) time.Time { return time.Date(2026, 1, 1, 0, 0, seconds, 0, time.UTC) }

func stamp(seconds int) *metav1.Time { return &metav1.Time{Time: at(seconds)} }

func runningJob() (*Draft, *rayv1.RayJob) {
	job := fixture.Job(rayv1.HTTPMode, "python a.py")
	job.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobRunning, Attempt: 1, RayClusterName: "j-1", StartTime: stamp(0)}
	d := New(rayv1.KindRayJob, job)
	d.NoteJob(job, at(1))
	return d, job
}

func verdict(d *Draft) string { return strings.TrimSpace(fmt.Sprint(d.Outcome, " ", d.Cause)) }

func TestAJobThatWaitsForAPoolHasACauseAndNoAttempt(t *testing.T) {
	job := fixture.PooledJob(rayv1.HTTPMode, "python a.py")
	job.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobInitializing, Attempt: 1, StartTime: stamp(0)}
	job.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionComplete, Reason: "PoolNotFound"}}
	d := New(rayv1.KindRayJob, job)
	d.NoteJob(job, at(1))
	assert.Equal(t, "Running PoolNotFound", verdict(d))
	assert.Empty(t, d.Attempts)

	job.Status.Conditions = nil
	job.Status.RayClusterName = "p-1"
	job.Status.Pool = &rayv1.JobPoolStatus{Name: "p", TakenTime: stamp(30)}
	d.NoteJob(job, at(31))
	assert.Equal(t, "Running", verdict(d))
	assert.Equal(t, at(30), d.Latest().Start)
}

func TestOutcomesOfAJob(t *testing.T) {
	type status = rayv1.RayJobStatus
	for _, c := range []struct {
		want      string
		edit      func(*status)
		isDeleted bool
	}{
		{"Succeeded", func(s *status) { s.JobDeploymentStatus, s.JobStatus = rayv1.JobComplete, rayv1.RayJobSucceeded }, true},
		{"Stopped Stopped", func(s *status) { s.JobDeploymentStatus, s.JobStatus = rayv1.JobComplete, "STOPPED" }, false},
		{"Stopped Stopped", func(s *status) { s.JobDeploymentStatus, s.Reason = rayv1.JobFailed, rayv1.ReasonStopped }, false},
		{"Stopped Deleted", func(*status) {}, true},
		{"Suspended", func(s *status) { s.JobDeploymentStatus = rayv1.JobSuspending }, false},
		{"Running AppFailed", func(s *status) { s.JobDeploymentStatus, s.Reason = rayv1.JobRetrying, "AppFailed" }, false},
		{"Failed AppFailed", func(s *status) { s.JobDeploymentStatus, s.Reason = rayv1.JobRetrying, "AppFailed" }, true},
		{"Failed NodeLost", func(s *status) {
			s.JobDeploymentStatus, s.Reason, s.Disruption = rayv1.JobFailed, "AppFailed", &rayv1.JobDisruption{Reason: "NodeLost"}
		}, false},
	} {
		d, job := runningJob()
		c.edit(&job.Status)
		if c.isDeleted {
			job.DeletionTimestamp = stamp(5)
		}
		d.NoteJob(job, at(5))
		d.NoteJob(job, at(9))
		assert.Equal(t, c.want, verdict(d))
		assert.Equal(t, at(5), d.Attempts[0].End, c.want)
	}
}

func TestAttemptsThatWereNotSeenComeFromTheStatus(t *testing.T) {
	d, job := runningJob()
	job.Status.Attempt = 3
	job.Status.RayClusterName = "j-3"
	job.Status.FailedAttempts = []rayv1.FailedAttempt{
		{Attempt: 1, RayClusterName: "j-1", Reason: "AppFailed", Time: *stamp(10)},
		{Attempt: 2, RayClusterName: "j-2", Reason: "AppFailed", Time: *stamp(20), Disruption: &rayv1.JobDisruption{Reason: "Evicted"}},
	}
	d.NoteJob(job, at(30))

	require.Len(t, d.Attempts, 3)
	assert.Equal(t, []string{"AppFailed", "Evicted", ""}, []string{d.Attempts[0].Cause, d.Attempts[1].Cause, d.Attempts[2].Cause})
	assert.Equal(t, []string{"j-1", "j-2", "j-3"}, d.Clusters)
	assert.Equal(t, "Running", verdict(d))
}

func TestAJobThatRanOutOfTimeKeepsWhatHeldItUp(t *testing.T) {
	d, job := runningJob()
	d.NoteDiagnosis(1, doctor.Report{Findings: []doctor.Finding{{Cause: doctor.ImagePull, Problem: "no such image"}}}, job)
	job.Status.JobDeploymentStatus = rayv1.JobFailed
	job.Status.Reason = rayv1.ReasonPreRunningDeadlineExceeded
	d.NoteJob(job, at(60))
	d.NoteDiagnosis(1, doctor.Report{Findings: []doctor.Finding{{Cause: job.Status.Reason}}}, job)
	d.NoteJob(job, at(61))

	assert.Equal(t, "Failed ImagePull", verdict(d))
	assert.Len(t, d.Diagnosis.Findings, 2)
}

func withReason(cluster *rayv1.RayCluster, reason string) *rayv1.RayCluster {
	cluster.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionReady, Reason: reason}}
	return cluster
}

func TestEachLifeOfAClusterIsAnAttempt(t *testing.T) {
	cluster := withReason(fixture.Cluster(), "AllPodsReady")
	d := New(rayv1.KindRayCluster, cluster)
	d.NoteCluster(cluster, at(0))
	d.NoteCluster(withReason(cluster, "Suspended"), at(10))
	assert.Equal(t, "Suspended", verdict(d))

	d.NoteCluster(withReason(cluster, "AllPodsReady"), at(20))
	d.Latest().Ray = &history.RayState{Pulled: at(30)}
	head := pod("head", rayv1.NodeTypeHead)
	d.NotePod(dead(head, "OOMKilled", 35), at(36))
	d.NoteNewSession(at(50))
	assert.Equal(t, history.Failed, d.Attempt(2).Outcome)
	assert.Equal(t, "OOMKilled", d.Attempt(2).Cause)
	assert.Equal(t, at(35), d.Attempt(3).Start)

	d.NoteCluster(withReason(cluster, "Unschedulable"), at(60))
	cluster.DeletionTimestamp = stamp(70)
	d.NoteCluster(withReason(cluster, "Starting"), at(71))
	assert.Equal(t, "Failed Unschedulable", verdict(d))
	assert.Equal(t, at(70), d.End)
}

func pod(name, role string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{rayv1.LabelNodeType: role}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "ray"}}},
	}
}

func dead(pod *corev1.Pod, reason string, seconds int) *corev1.Pod {
	exit := &corev1.ContainerStateTerminated{Reason: reason, ExitCode: 137, FinishedAt: *stamp(seconds)}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "ray", State: corev1.ContainerState{Terminated: exit}}}
	return pod
}

func TestADeathIsNotedOnceAndADeletionIsNone(t *testing.T) {
	d, _ := runningJob()
	worker := pod("w", rayv1.NodeTypeWorker)
	for seconds := range 8 {
		assert.Len(t, d.NotePod(dead(worker, "Error", seconds), at(10)), 1)
		assert.Empty(t, d.NotePod(worker, at(10)))
	}
	worker.DeletionTimestamp = stamp(50)
	worker.DeletionGracePeriodSeconds = new(int64(30))
	assert.Empty(t, d.NotePod(dead(worker, "Error", 22), at(23)))
	worker.DeletionTimestamp = stamp(24)
	worker.DeletionGracePeriodSeconds = new(int64(0))
	assert.Empty(t, d.NotePod(worker, at(24)))

	deaths := d.Pods[0].Deaths
	require.Len(t, deaths, deathsPerPod)
	assert.Equal(t, []time.Time{at(0), at(7)}, []time.Time{deaths[0].Time, deaths[4].Time})
}

func TestAFullRecordKeepsWhatWentWrongAndSaysWhatItCut(t *testing.T) {
	d, _ := runningJob()
	d.NoteEvent(history.Event{UID: "first", Type: corev1.EventTypeWarning, Time: at(0)})
	for i := range 1200 {
		name := fmt.Sprint("w", i)
		d.NotePod(pod(name, rayv1.NodeTypeWorker), at(i))
		d.NoteEvent(history.Event{UID: types.UID(name), Type: corev1.EventTypeNormal, Time: at(i + 1)})
	}
	for i := range 60 {
		deaths := d.NotePod(dead(pod(fmt.Sprint("dead", i), rayv1.NodeTypeWorker), "OOMKilled", i), at(2000))
		d.NoteLastLines(deaths[0], strings.Repeat("line\n", 100))
	}

	assert.Len(t, d.Pods, maxPods)
	assert.Len(t, d.Pods[maxPods-1].Deaths[0].LastLines, linesKept)
	assert.Empty(t, d.Pods[maxPods-45].Deaths[0].LastLines)
	assert.Len(t, d.Events, maxEvents)
	assert.Equal(t, types.UID("first"), d.Events[0].UID)
	assert.Len(t, d.Cuts, 3)
}

func TestALongRunKeepsItsTotalInFewSamples(t *testing.T) {
	d, _ := runningJob()
	want := 0.0
	for i := range 5000 {
		cpus := float64(1 + i%7)
		d.NoteHeld(usage.Amounts{CPU: cpus}, at(i*15))
		want += cpus * 15
	}
	d.NoteHeld(usage.Amounts{}, at(5000*15))

	got := 0.0
	for i, sample := range d.Usage[:len(d.Usage)-1] {
		span := d.Usage[i+1].Time.Sub(sample.Time)
		assert.Less(t, span, 10*time.Minute)
		got += sample.Held.CPU * span.Seconds()
	}
	assert.Len(t, d.Usage, maxSamples)
	assert.InEpsilon(t, want, got, 0.001)
}

func TestASecretIsHiddenWhereAMessageWasShortened(t *testing.T) {
	d, job := runningJob()
	job.Status.JobDeploymentStatus = rayv1.JobFailed
	job.Status.Message = strings.Repeat("a", maxMessage-15) + "hunter2hunter2hunter2"
	d.NoteJob(job, at(5))
	d.HideSecrets(mask.NewStream([]mask.Variable{{Name: "KEY", Value: "hunter2hunter2hunter2"}}))
	assert.NotContains(t, d.Message+d.Attempts[0].Message, "hunter2")
}

func TestAnEndThatWasMissedIsSaidToBe(t *testing.T) {
	d, _ := runningJob()
	d.Updated = at(40)
	d.Latest().Ray = &history.RayState{Pulled: at(25)}
	d.NoteMissedEnd(at(900))
	d.NoteMissedPulls()

	assert.Equal(t, "Unknown", verdict(d))
	assert.Equal(t, at(40), d.End)
	require.Len(t, d.Cuts, 2)
	assert.Contains(t, d.Cuts[1].Why, "15s before its end")
}

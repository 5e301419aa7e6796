package integration

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/recorder"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// recording is a harness with a recorder, which has the chart's rules for it and nothing else.
type recording struct {
	*jobRun
	directory    string
	store        *historystore.Store
	stopRecorder func()

	lock sync.Mutex
	// head is what the recorder is told of any cluster.
	head *fake.Cluster
}

func startRecording(t *testing.T) *recording {
	r := &recording{jobRun: &jobRun{harness: newHarness(t)}, directory: t.TempDir()}
	r.config.History = true
	r.startOperator()
	r.grantTo("recorder-rules", "recorder-"+r.Namespace)
	r.showInRay("first", "", "")
	r.startRecorder()
	return r
}

func (r *recording) startRecorder() {
	var err error
	r.store, err = historystore.OpenURL(r.T.Context(), "file://"+r.directory)
	require.NoError(r.T, err)
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate.UserName = "recorder-" + r.Namespace
	options := recorder.Options{Store: r.store, Namespaces: []string{r.Namespace}, ToPods: fake.InMemory(r).Transport}

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- recorder.Run(ctx, connection, options) }()
	r.stopRecorder = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.T, <-done)
	})
	r.T.Cleanup(r.stopRecorder)
}

func (r *recording) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.lock.Lock()
	head := r.head
	r.lock.Unlock()
	head.Head().ServeHTTP(w, request)
}

// showInRay gives the head a session with one job and its log.
func (r *recording) showInRay(session, submission, log string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.head = &fake.Cluster{
		Session: session,
		Logs:    fake.LogDirs{"aa": fstest.MapFS{"job-driver-" + submission + ".log": {Data: []byte(log)}}},
		Records: map[string][]fake.Record{
			"jobs":  {{"submission_id": submission, "job_id": "02000000", "status": "RUNNING", "driver_node_id": "aa"}},
			"nodes": {{"node_id": "aa", "node_ip": "127.0.0.1", "state": "ALIVE"}},
		},
	}
}

func (r *recording) awaitRecord(name string, check func(history.Record) bool) (record history.Record) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) {
		runs := r.store.List(r.Namespace, history.Query{Name: name}).Items
		runs = slices.DeleteFunc(runs, func(run history.Summary) bool { return run.Name != name })
		require.Len(t, runs, 1)
		var err error
		record, err = r.store.Get(r.T.Context(), runs[0].Key)
		require.NoError(t, err)
		assert.True(t, check(record), "%+v", record)
	})
	return record
}

func isClosed(record history.Record) bool { return record.Closed }

func (r *recording) driverLog(record history.Record, attempt int) string {
	at := historystore.Attempt{Key: record.Key, Number: attempt}
	files, err := historystore.GetList[history.File](r.T.Context(), r.store, at, history.Files)
	require.NoError(r.T, err)
	var log strings.Builder
	for _, file := range files.Items {
		require.NoError(r.T, r.store.CopyFile(r.T.Context(), &log, at, file, 0, file.Size))
	}
	return log.String()
}

func TestEachAttemptIsRecordedBeforeItsClusterGoes(t *testing.T) {
	r := startRecording(t)
	r.Create(&corev1.Secret{ObjectMeta: r.Meta("keys"), StringData: map[string]string{"KEY": "hunter2secret"}})
	job := fixture.Job(rayv1.HTTPMode, "echo training --token=hunter2token", fixture.Replicas(0), fixture.EnvFromSecret("keys"))
	job.Spec.ShutdownAfterJobFinishes = true
	job.Spec.BackoffLimit = new(int32(1))
	r.Create(job)

	r.runAttempt()
	r.showInRay("first", r.id, "first try with hunter2secret\n")
	r.ray.Print(r.id, "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'hunter2secret'\n")
	r.ray.Exit(r.id, 1)
	r.awaitClusterGone()
	r.showInRay("second", "", "")
	r.runAttempt()
	r.stopRecorder()
	r.showInRay("second", r.id, "second try\n")
	r.ray.Exit(r.id, 0)
	r.AwaitEnd("j")
	r.startRecorder()
	r.awaitClusterGone()
	r.Delete(job)

	record := r.awaitRecord("j", func(record history.Record) bool { return !record.Deleted.IsZero() })
	assert.Equal(t, history.Succeeded, record.Outcome)
	require.Len(t, record.Attempts, 2)
	assert.Equal(t, history.Failed, record.Attempts[0].Outcome)
	assert.Contains(t, record.Attempts[0].Message, "KeyError: '***'")
	assert.Equal(t, "first try with ***\n", r.driverLog(record, 1))
	assert.Equal(t, "second try\n", r.driverLog(record, 2))
	assert.Len(t, record.Pods, 2)
	assert.NotEmpty(t, record.Events)

	objects, err := r.store.Objects(t.Context(), record.Key)
	require.NoError(t, err)
	assert.Len(t, objects.Items, 3)
	r.assertNoDocumentHas("hunter2")
}

func (r *recording) assertNoDocumentHas(text string) {
	documents, _ := filepath.Glob(r.directory + "/*/*/*/*.json")
	require.NotEmpty(r.T, documents)
	for _, path := range documents {
		contents, _ := os.ReadFile(path)
		assert.NotContains(r.T, string(contents), text, path)
	}
}

func TestAJobIsRecordedOnAHeadThatWasReplacedWhileItWaited(t *testing.T) {
	r := startRecording(t)
	job := fixture.Job(rayv1.HTTPMode, "echo training", fixture.EnvFromSecret("late"))
	job.Spec.ShutdownAfterJobFinishes = true
	r.Create(job)
	r.id = r.AwaitStage("j", rayv1.JobInitializing).Status.JobID
	r.startRay()
	first := r.AwaitPods(head, 1)[0]
	r.awaitRecord("j", func(record history.Record) bool { return len(record.Attempts) > 0 && record.Attempts[0].Ray != nil })

	r.Create(&corev1.Secret{ObjectMeta: r.Meta("late"), StringData: map[string]string{"KEY": "hunter2secret"}})
	r.Delete(&first)
	r.startRay(first)
	r.settle()
	r.showInRay(r.AwaitRayStatus("j", "RUNNING").Status.RaySession, r.id, "it ran with hunter2secret\n")
	r.ray.Exit(r.id, 0)
	r.awaitClusterGone()

	record := r.awaitRecord("j", func(record history.Record) bool { return record.Outcome == history.Succeeded })
	assert.Equal(t, "it ran with ***\n", r.driverLog(record, 1))
}

func TestAClusterThatNeverStartedIsRecordedWithItsCause(t *testing.T) {
	r := startRecording(t)
	r.CreateCluster(fixture.Replicas(0))
	pod := r.AwaitPods(head, 1)[0]
	waiting := &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "no such image"}
	r.setStatus(pod, corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Waiting: waiting}},
	}})
	r.AwaitCondition(rayv1.ConditionReady, "False", "no such image")
	r.awaitRecord(r.Name, func(record history.Record) bool { return record.Cause != "" })
	r.Delete(r.Cluster())
	r.awaitClusterGone()
	r.Delete(&pod)

	record := r.awaitRecord(r.Name, isClosed)
	assert.Equal(t, "Failed ImagePull", fmt.Sprint(record.Outcome, " ", record.Cause))
	assert.Contains(t, record.Diagnosis.Findings[0].Problem, "no such image")
	assert.Equal(t, "ImagePullBackOff", record.Pods[0].Reason)
	assert.Empty(t, record.Cuts)
}

func TestASharedClustersLastSnapshotCoversTheJobsOnIt(t *testing.T) {
	r := startRecording(t)
	r.CreateCluster(fixture.Replicas(0))
	r.startRay()
	job := fixture.Job(rayv1.HTTPMode, "echo training")
	job.Spec.RayClusterSpec = nil
	job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: r.Name}
	r.Create(job)
	id := r.AwaitRayStatus("j", "RUNNING").Status.JobID
	host := r.awaitRecord(r.Name, func(record history.Record) bool { return record.Attempts[0].Ray != nil })

	r.showInRay("first", id, "last words\n")
	r.Edit(fixture.Suspend(true))
	r.AwaitPods(head, 0)

	guest := r.awaitRecord("j", func(history.Record) bool { return true })
	assert.Equal(t, host.ID, guest.Attempts[0].ClusterRecord)
	assert.Equal(t, "last words\n", r.driverLog(guest, 1))
	r.awaitRecord(r.Name, func(record history.Record) bool { return record.Outcome == history.Suspended })
}

func TestARestartedHeadBeginsAnAttemptAndAMissedEndIsUnknown(t *testing.T) {
	r := startRecording(t)
	r.CreateCluster(fixture.Replicas(0))
	r.startRay()
	first := r.AwaitPods(head, 1)[0]
	r.awaitRecord(r.Name, func(record history.Record) bool { return record.Attempts[0].Ray != nil })

	r.showInRay("second", "", "")
	r.kill(first, "OOMKilled", 137)
	r.startRay(first)
	record := r.awaitRecord(r.Name, func(record history.Record) bool { return record.AttemptCount == 2 })
	assert.Equal(t, "OOMKilled", record.Attempts[0].Cause)
	assert.Equal(t, int32(137), record.Pods[0].Deaths[0].ExitCode)

	r.stopRecorder()
	r.stop()
	r.Edit(func(c *rayv1.RayCluster) { c.Finalizers = nil })
	r.Delete(r.Cluster())
	r.startRecorder()
	assert.Equal(t, history.Unknown, r.awaitRecord(r.Name, isClosed).Outcome)
}

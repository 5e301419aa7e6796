package plugin

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	sampleLogs   = "job/train:/tmp/ray/session_latest/logs"
	sampleOutput = sampleLogs + "/heliostat-output/3f9a1c2e-7b41-4c55-9d0e-5a6b7c8d9e0f"
	sampleHead   = "train-m4q9z-head-b8n5c"
	sampleWorker = "train-m4q9z-cpu-worker-t2w6d"
)

var sampleOutputFiles = map[string]string{
	"metrics.json":            "{\"attempt\": 2, \"loss\": 0.0165}\n",
	"checkpoints/epoch-3.bin": "\x00\x01\xfe\xffweights",
}

// endedJob is the job of recordOf("j", "uid"). Its cluster has gone, and its output with it.
func endedJob() *rayv1.RayJob {
	job := failWith(1, jobWithOutput(rayv1.JobOutputStatus{State: rayv1.OutputLost, Message: "it was too large"}))
	job.Status.JobID = "id1"
	return job
}

func numberedLines(first, last int) string {
	var text strings.Builder
	for number := first; number <= last; number++ {
		fmt.Fprintf(&text, "line %d\n", number)
	}
	return text.String()
}

func TestTheLogOfADeletedJobIsWhole(t *testing.T) {
	p := newPast(t)
	p.token = fakehistory.Viewer

	for line, want := range map[string]string{
		"train":             fakehistory.FailedLog(2),
		"-f rayjob/train":   fakehistory.FailedLog(2),
		"train --attempt=1": fakehistory.FailedLog(1),
		"train --tail=2":    lastLines(fakehistory.FailedLog(2), 2),
		p.Succeeded.ID:      fakehistory.SucceededLog,
	} {
		result := p.must("job logs " + line)
		assert.Equal(t, want, result.out, line)
		assert.Regexp(t, `^From the history: the driver's log.* of run \S+\n$`, result.said, line)
	}

	assert.Empty(t, p.must("job logs train --tail=0").out)
	assert.ErrorContains(t, p.run("job logs train --attempt=3").err, "--attempt 3 is not an attempt of run train-3f9a1c2e")
	assert.ErrorContains(t, p.run("job logs train --attempt=-1").err, "--attempt is negative")
	assert.ErrorContains(t, p.run("job logs notebook").err, `"notebook" not found`)

	p.Put(recordOf("train", "again"))
	assert.ErrorContains(t, p.run("job logs train").err, "no driver's log of run train-again, the latest of 2 named train")
}

func TestTheRecordedLogComesBeforeTheSavedOne(t *testing.T) {
	for name, test := range map[string]struct {
		recorded int
		isBehind bool
		want     string
		said     string
	}{
		"whole":        {recorded: 2000, want: numberedLines(1, 2000)},
		"a bit behind": {recorded: 1900, isBehind: true, want: numberedLines(1, 2000)},
		"far behind":   {recorded: 9, isBehind: true, want: numberedLines(1, 9) + numberedLines(1501, 2000), said: "Lines may be missing"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPast(t, endedJob(), savedResult(numberedLines(1501, 2000)))
			record := recordOf("j", "uid")
			if test.isBehind {
				record.Attempts[0].Ray.Pulled = record.Start
			}
			p.putWithLog(record, numberedLines(1, test.recorded))

			for _, line := range []string{"job logs j", "job logs -f j"} {
				result := p.must(line)
				assert.Equal(t, test.want, result.out, line)
				assert.Contains(t, result.said, "From the history: the driver's log of run j-uid.\n"+test.said, line)
			}
			assert.Equal(t, "line 2000\n", p.must("job logs j --tail=1").out)
		})
	}
}

func TestALogThatWasNotReadToItsEndSaysSo(t *testing.T) {
	p := newPast(t)
	record := recordOf("j", "uid")
	record.Attempts[0].Ray.Pulled = record.Start
	long := strings.Repeat("x", 200<<10)
	p.putWithLog(record, "10%\r20%\r\n"+long)

	result := p.must("job logs j")
	assert.Equal(t, "10%\n20%\n"+long, result.out)
	assert.Contains(t, result.said, "may lack its end: the head was last read at "+localTime(record.Start))
}

func TestAStreamThatBrokeOffGoesOnFromTheHistory(t *testing.T) {
	p := newPast(t, endedJob(), savedResult(numberedLines(1501, 2000)))
	p.putWithLog(recordOf("j", "uid"), "token ***\n"+numberedLines(2, 2000))
	streams, _, out, _ := genericiooptions.NewTestIOStreams()
	a := &app{IOStreams: streams, client: p.api, history: p.reader()}
	log := &attemptLog{app: a, source: rayLog{}, out: &resumingWriter{out: out}, job: endedJob()}
	_, _ = log.out.Write([]byte("token a-long-secret\nline 2\nli"))

	log.finishFromSaved(t.Context())

	assert.Equal(t, "token a-long-secret\nline 2\nli\n"+numberedLines(3, 2000), out.String())
}

func TestANamesakesRecordIsNotTakenForALiveObjects(t *testing.T) {
	p := newPast(t, endedJob())
	earlier := recordOf("j", "earlier")
	p.putWithLog(earlier, "another job's\n")
	p.AddFile(earlier.Key, 1, history.File{Role: history.Output, Pod: "head", Name: "a"}, "a")

	for line, want := range map[string]string{
		"job logs j":             "has no saved log",
		"job logs j --attempt=1": "has no record of rayjob/j",
		"job output j":           "is gone: it was too large",
		"log job/j":              "has no cluster now",
		"doctor j":               "did you mean rayjob/j?",
		"log j":                  "did you mean rayjob/j?",
		"cp job/j:/tmp/ray/session_latest/logs .": "has no cluster now",
	} {
		result := p.run(line)
		assert.ErrorContains(t, result.err, want, line)
		assert.Empty(t, result.out+result.said, line)
	}
}

func TestWithoutHistoryNothingChanges(t *testing.T) {
	lines := []string{
		"job logs j", "job logs gone", "log job/j", "log gone", "doctor job/j", "doctor gone",
		"job output j", "job output gone", "cp job/j:/tmp/a .", "cp gone:/tmp/a .",
	}
	p := newPast(t, endedJob(), savedResult("saved\n"))
	off := &past{History: fakehistory.New(t), t: t, api: p.api}
	p.putWithLog(recordOf("j", "uid"), "recorded\n")
	p.token = fakehistory.Outsider

	for _, line := range lines {
		want := runWith(t, p.api, "", line)
		assert.Equal(t, want, off.run(line), "off: %s", line)
		assert.Equal(t, want, p.run(line), "refused: %s", line)
	}

	p.token = ""
	p.Stop()
	result := p.must("job logs j")
	assert.Equal(t, "saved\n", result.out)
	assert.Contains(t, result.said, "Warning: the history cannot be read: the recorder")
}

func TestACommandStraightAfterADeletionWaitsForTheRecorder(t *testing.T) {
	p := newPast(t)
	record := recordOf("j", "uid")
	record.Closed = false
	p.Put(record)
	record.Closed = true
	var recorder sync.WaitGroup
	defer recorder.Wait()
	recorder.Go(func() {
		time.Sleep(100 * time.Millisecond)
		p.AddFile(record.Key, 1, history.File{Role: history.Output, Name: "late"}, "late")
		p.Put(record)
	})

	p.must("job output j")

	assert.Equal(t, map[string]string{"late": "late"}, filesBelow(t, "j"))
}

func TestDoctorGivesTheRecordedDiagnosis(t *testing.T) {
	p := newPast(t)
	result := p.run("doctor job/train")
	assert.Equal(t, exitFailed, result.err)
	assert.Regexp(t, `(?s)^✗ RayJob train: Failed \(OutOfMemory\).*OutOfMemory, in Pod .*Cure: Raise`, result.out)
	assert.Equal(t, "From the history: the last diagnosis of run train-3f9a1c2e.\n", result.said)

	assert.Contains(t, p.run("doctor notebook").out, "ImagePull, in Pod")
	assert.Contains(t, p.must("doctor "+p.Succeeded.ID).out, "Succeeded\n\nNothing is wrong.")

	undiagnosed := recordOf("j", "uid")
	undiagnosed.Cause = "DeadlineExceeded"
	p.Put(undiagnosed)
	assert.Contains(t, p.run("doctor job/j").out, "DeadlineExceeded, in rayjob/j")
}

func TestDoctorAddsWhatWasFoundWhileThereWasAHead(t *testing.T) {
	record := recordOf("j", "uid")
	record.Diagnosis = &doctor.Report{Findings: []doctor.Finding{{Cause: doctor.TaskFailed, Where: "task f"}}}
	causes := func(objects ...client.Object) (causes []string, said string) {
		p := newPast(t, objects...)
		p.Put(record)
		result := p.run("doctor job/j -o json")
		var report doctor.Report
		require.NoError(t, json.Unmarshal([]byte(result.out), &report))
		for _, finding := range report.Findings {
			causes = append(causes, finding.Cause)
		}
		return causes, result.said
	}

	found, said := causes(endedJob())
	require.Greater(t, len(found), 1)
	assert.Equal(t, doctor.TaskFailed, found[0])
	assert.Contains(t, said, "From the history")

	cluster := fixture.Cluster()
	head := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       "ns",
			Name:            "head",
			Labels:          map[string]string{rayv1.LabelCluster: "c", rayv1.LabelNodeType: rayv1.NodeTypeHead},
			OwnerReferences: []metav1.OwnerReference{{UID: cluster.UID, Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "ray"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	p := newPast(t, endedJob(), cluster, head)
	a := &app{client: p.api, flags: genericclioptions.NewConfigFlags(true)}
	a.flags.Namespace = new("ns")
	assert.False(t, a.lacksHead(t.Context(), "job/j"))
	require.NoError(t, p.api.Delete(t.Context(), head))
	assert.True(t, a.lacksHead(t.Context(), "job/j"))
}

func TestLogDownloadsEveryAttemptFromTheHistory(t *testing.T) {
	p := newPast(t)
	p.token = fakehistory.Viewer

	result := p.must("log job/train")
	files := filesBelow(t, "train")
	assert.Len(t, files, 10)
	assert.Equal(t, fakehistory.FailedLog(2), files["driver.log"])
	assert.Equal(t, fakehistory.FailedLog(1), files["attempt-1/driver.log"])
	assert.Contains(t, files[sampleHead+"/gcs_server.out"], "health check failed")
	assert.Contains(t, files[sampleWorker+"/ray.last-lines.log"], "Ray runtime started.")
	assert.Contains(t, result.out, "train/"+sampleWorker+"\n")
	assert.Contains(t, result.said, "From the history: the logs of run train-3f9a1c2e.\nThe record is not complete")

	result = p.must("log train-x7k2p --node-type=worker --out-dir=workers")
	assert.Equal(t, "workers/train-x7k2p-cpu-worker-t2w6d\n", result.out)
	assert.Len(t, filesBelow(t, "workers"), 3)
}

func TestASuspendedClusterGivesItsRecordedLogs(t *testing.T) {
	cluster := fixture.Cluster()
	cluster.UID = "uid"
	cluster.Spec.Suspend = new(true)
	p := newPast(t, cluster)
	record := recordOf("c", "uid")
	record.Kind = rayv1.KindRayCluster
	p.putWithLog(record, "hello\n")

	p.must("log c")
	p.must("cp c:/tmp/ray/session_latest/logs/job-driver-id1.log copy")

	assert.Equal(t, map[string]string{"c/head/job-driver-id1.log": "hello\n", "copy": "hello\n"}, filesBelow(t, "."))
	assert.Contains(t, p.must("history c").out, "| hello\n\nDownload all logs: kubectl ray log c-uid -n ns")
	assert.ErrorContains(t, p.run("cp copy c:/tmp/").err, "is suspended")
}

func TestCopyTakesRecordedFilesByTheirPathsInThePod(t *testing.T) {
	p := newPast(t)

	assert.Equal(t, "From the history: /tmp/ray/session_latest/logs/gcs_server.out of run train-3f9a1c2e.\n",
		p.must("cp "+sampleLogs+"/gcs_server.out one/").said)
	assert.Contains(t, filesBelow(t, "one"), "gcs_server.out")
	p.must("cp " + sampleOutput + " output")
	assert.Equal(t, sampleOutputFiles, filesBelow(t, "output"))
	p.must("cp --worker=cpu " + sampleLogs + " .")
	assert.Contains(t, filesBelow(t, "logs"), "raylet.out")
	assert.Len(t, filesBelow(t, "logs"), 2)

	assert.ErrorContains(t, p.run("cp job/train:/tmp/model.bin .").err, "The history has only what was in Ray's directory of logs")
	assert.ErrorContains(t, p.run("cp "+sampleLogs+"/gcs .").err, "Nor does the history have")
	assert.ErrorContains(t, p.run("cp --container=sidecar "+sampleLogs+" .").err, "not found")
}

func TestOutputComesFromTheHistoryOnceItIsGone(t *testing.T) {
	p := newPast(t, endedJob())
	record := recordOf("j", "uid")
	record.Attempts[0].Ray.Cuts = []history.Cut{{What: "output", Why: "It lacks model.bin."}}
	p.Put(record)
	p.AddFile(record.Key, 1, history.File{Role: history.Output, Name: "a"}, "a")

	p.must("job output train")
	assert.Equal(t, sampleOutputFiles, filesBelow(t, "train"))
	assert.Equal(t, "From the history: the output of run j-uid.\nThe job's output is in j (1 file, 1 byte)\nWarning: It lacks model.bin.\n",
		p.must("job output j").said)

	p.Put(recordOf("silent", "uid"))
	assert.ErrorContains(t, p.run("job output silent").err, "the history has no output of run silent-uid")
	p.token = fakehistory.Viewer
	assert.ErrorContains(t, p.run("job output train viewed").err, "you may not read the output files")
	assert.Empty(t, filesBelow(t, "viewed"))
}

func TestRecordedNamesStayInTheDirectory(t *testing.T) {
	p := newPast(t)
	outside := t.TempDir()
	record := recordOf("j", "uid")
	record.Pods[0].Deaths = []history.Death{{Container: "../../../death", LastLines: []string{"x"}}}
	p.Put(record)
	for _, role := range []history.FileRole{history.Output, history.SystemLog} {
		for _, name := range []string{"../up", "../../up", outside + "/absolute", "a/../../up", `..\up`, ".", "", "link/through", "kept"} {
			p.AddFile(record.Key, 1, history.File{Role: role, Pod: "head", Name: name}, "x")
		}
	}
	p.AddFile(record.Key, 1, history.File{Role: history.SystemLog, Pod: "..", Name: "up"}, "x")

	for line, dir := range map[string]string{
		"job output j in/out":                            "in/out",
		"log job/j --out-dir=in/out":                     "in/out/head",
		"cp job/j:/tmp/ray/session_latest/logs/. in/out": "in/out",
	} {
		require.NoError(t, os.RemoveAll("in"))
		plantFiles(t, dir, map[string]string{"link": "->" + outside})

		result := p.run(line)

		assert.ErrorContains(t, result.err, "link/through", line)
		assert.Contains(t, result.said, "is not a safe name", line)
		assert.Empty(t, filesBelow(t, outside), line)
		files := filesBelow(t, ".")
		assert.Contains(t, files, dir+"/kept", line)
		for name := range files {
			assert.True(t, strings.HasPrefix(name, dir+"/"), "%s wrote %s", line, name)
		}
	}
}

func TestDoctorSaysThatAnEndWasNotRecorded(t *testing.T) {
	p := newPast(t)
	record := recordOf("j", "uid")
	record.Outcome = history.Unknown
	p.Put(record)

	result := p.run("doctor job/j")

	assert.Equal(t, exitFailed, result.err)
	assert.Contains(t, result.out, "Its end was not recorded")
	assert.NotContains(t, result.out, "Nothing is wrong")
}

func TestLogAddsTheSavedLogToARecordThatMayLackIt(t *testing.T) {
	p := newPast(t, endedJob(), savedResult("saved\n"))
	record := recordOf("j", "uid")
	record.Attempts[0].Ray.Pulled = record.Start
	p.Put(record)
	p.AddFile(record.Key, 1, history.File{Role: history.SystemLog, Pod: "head", Name: "a"}, "a")
	p.must("log job/j --out-dir=absent")
	assert.Equal(t, map[string]string{"head/a": "a", "driver.log": "saved\n"}, filesBelow(t, "absent"))

	p.putWithLog(record, "recorded\n")
	assert.Contains(t, p.must("log job/j --out-dir=behind").out, "behind/driver.saved.log\n")
	assert.Equal(t, map[string]string{"head/a": "a", "driver.log": "recorded\n", "driver.saved.log": "saved\n"}, filesBelow(t, "behind"))

	p.Put(recordOf("j", "uid"))
	p.must("log job/j --out-dir=whole")
	assert.Equal(t, map[string]string{"head/a": "a", "driver.log": "recorded\n"}, filesBelow(t, "whole"))
}

func TestAnEarlierAttemptsFilesDoNotPassForTheLatest(t *testing.T) {
	p := newPast(t)
	record := recordOf("j", "uid")
	record.Attempts = append(record.Attempts, history.Attempt{Number: 3, Cluster: "c3", Submission: "id3"})
	record.AttemptCount = 3
	p.putWithLog(record, "first\n")

	for _, line := range []string{"log job/j", "cp job/j:/tmp/ray/session_latest/logs copy", "job logs j"} {
		assert.Contains(t, p.must(line).said, " (attempt 1 of 3) of run j-uid.", line)
	}
	assert.Equal(t, map[string]string{"attempt-1/driver.log": "first\n"}, filesBelow(t, "j"))
}

func TestARecordedTailCountsCarriageReturnsAsLineEnds(t *testing.T) {
	p := newPast(t)
	p.putWithLog(recordOf("j", "uid"), "start\n"+strings.Repeat("10%\r", 50000)+"20%\r\ndone")

	assert.Equal(t, "10%\n20%\ndone", p.must("job logs j --tail=3").out)
}

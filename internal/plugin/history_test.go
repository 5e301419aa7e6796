package plugin

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// past is a Kubernetes with a history, in a working directory of its own.
type past struct {
	*fakehistory.History
	fakehistory.Samples
	t   *testing.T
	api client.WithWatch
	// token is the user's.
	token string
}

func newPast(t *testing.T, objects ...client.Object) *past {
	t.Chdir(t.TempDir())
	recorded := fakehistory.New(t)
	return &past{History: recorded, Samples: recorded.AddSamples("ns", time.Now()), t: t, api: kubernetes(t, objects...)}
}

func (p *past) reader() *historyclient.Client {
	connection := p.Start()
	connection.BearerToken = p.token
	reader, err := historyclient.New(connection)
	require.NoError(p.t, err)
	return reader
}

func (p *past) run(line string) outcome {
	return runWithHistory(p.t, p.api, p.reader(), "", line)
}

func (p *past) must(line string) outcome {
	p.t.Helper()
	result := p.run(line)
	require.NoError(p.t, result.err, line)
	return result
}

// recordOf is of a job that failed an hour ago, in one attempt on the cluster "c", whose head was read to the end.
func recordOf(name string, uid types.UID) history.Record {
	end := time.Now().Add(-time.Hour).Truncate(time.Second)
	start := end.Add(-time.Minute)
	return history.Record{
		Summary: history.Summary{
			Key:  history.Key{Namespace: "ns", ID: history.IDOf(name, uid)},
			Kind: rayv1.KindRayJob, Name: name, UID: uid, Clusters: []string{"c"},
			Outcome: history.Failed, AttemptCount: 1, Start: start, End: end, Closed: true,
		},
		Attempts: []history.Attempt{{
			Number: 1, Cluster: "c", Submission: "id1", Outcome: history.Failed, Start: start, End: end,
			Ray: &history.RayState{Pulled: end},
		}},
		Pods: []history.Pod{{Name: "head", Role: rayv1.NodeTypeHead, Attempt: 1}},
	}
}

func (p *past) putWithLog(record history.Record, log string) {
	p.Put(record)
	p.AddFile(record.Key, 1, history.File{Role: history.DriverLog, Pod: "head", Name: "job-driver-id1.log", Submission: "id1"}, log)
}

func firstColumn(table string) []string {
	var cells []string
	for line := range strings.Lines(table) {
		cells = append(cells, strings.Fields(line)[0])
	}
	return cells[min(1, len(cells)):]
}

func TestHistoryListsTheRunsThatTheFlagsChoose(t *testing.T) {
	p := newPast(t)
	ownerless := recordOf("j", "uid")
	p.Put(ownerless)
	train, report, notebook := p.Failed.ID, p.Succeeded.ID, p.NeverStarted.ID

	for flags, want := range map[string][]string{
		"":                                 {"j-uid", notebook, report, train},
		"--search=OUTOFMEMORY":             {train},
		"--outcome=succeeded,Stopped":      {report},
		"--outcome=failed --kind=clusters": {notebook},
		"--owner=alice --limit=1":          {notebook},
		"--owner= --outcome=failed":        {"j-uid"},
		"--name=report":                    {report},
		"--since=6h --until=3h":            {report},
		"--since=1d --limit=0":             {"j-uid", notebook, report, train},
		"--until=2020-01-01":               nil,
	} {
		assert.Equal(t, want, firstColumn(p.must("history "+flags).out), flags)
	}

	result := p.must("history --name=train")
	assert.Regexp(t, `(?m)^train-3f9a1c2e +RayJob +Failed +OutOfMemory +9h ago +41m +2 +alice$`, result.out)
	assert.Equal(t, "These are the latest 1 of 4 runs: --limit 0 lists all.\n", p.must("history --limit=1").said)
	assert.JSONEq(t, `{"items": [], "total": 0}`, p.must("history --search=absent -o json").out)
}

func TestHistoryMergesAllNamespacesByTime(t *testing.T) {
	p := newPast(t)
	p.AddSamples("other", time.Now().Add(-time.Hour))

	result := p.must("history -A --limit=3")
	assert.Equal(t, []string{"ns", "other", "ns"}, firstColumn(result.out))
	assert.Contains(t, result.said, "3 of 6 runs")

	assert.Equal(t, "you may not list secrets/ray-history, get secrets/ray-history in all namespaces: choose one with --namespace, and leave out -A",
		refusal(t, nil, "history -A"))
}

func TestHistoryNamesTheCureForBadInput(t *testing.T) {
	p := newPast(t)
	for line, want := range map[string]string{
		"--outcome=lost":        `--outcome "lost" is unknown: use running, suspended`,
		"--kind=service":        "use job or cluster, or --name",
		"--since=yesterday":     `--since "yesterday" is not a time: write it as in 12h`,
		"--until=-1h":           `--until "-1h" is not a time`,
		"--since=1h --until=2h": "swap them",
		"--limit=-1":            "--limit is negative",
		"-o wide":               "use json or yaml",
		"-A train":              "-A cannot be used with a name",
		"pod/train":             "is not a valid [TYPE/]NAME",
		"cluster/train":         "no run of \"cluster/train\" was found in namespace ns: `kubectl ray history -n ns` lists",
		"-n empty":              "there is no history in namespace empty: nothing has run there, or the chart's value history.enabled",
	} {
		assert.ErrorContains(t, p.run("history "+line).err, want, line)
	}

	p.Stop()
	assert.ErrorContains(t, p.run("history").err, "is not answering")
}

func TestARunLeadsWithItsCauseAndEndsWithTheCommandForItsLog(t *testing.T) {
	p := newPast(t)
	p.token = fakehistory.Viewer
	result := p.must("history train")

	rest := result.out
	require.True(t, strings.HasPrefix(rest, "rayjob/train: Failed (OutOfMemory)\n  The container ray of"), rest)
	for _, want := range []string{
		"Cure:       Raise the memory limit",
		"Attempts:\n  1. Failed (OutOfMemory), exit code 1, 20m from",
		"train-m4q9z-cpu-worker-t2w6d (worker, attempt 2) on node node-2: OOMKilled",
		"exit code 137",
		"    | Ray runtime started.\n",
		"Failed tasks of attempt 2:\n  train_shard: NODE_DIED",
		"    | Task failed because the node",
		"What the record lacks:\n  events: The 12 oldest events were left out.",
		"  | (train_shard pid=412, ip=127.0.1.2) step 1200",
		"  | ray.exceptions.NodeDiedError",
		"Print all of it: kubectl ray job logs train-3f9a1c2e --attempt 2 -n ns\n",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		require.True(t, found, "%q is not in its place in:\n%s", want, result.out)
	}
	assert.Empty(t, result.said)
	assert.Equal(t, fakehistory.FailedLog(2), p.must("job logs train-3f9a1c2e --attempt 2").out)

	var report runReport
	require.NoError(t, yaml.UnmarshalStrict([]byte(p.must("history train -o yaml").out), &report))
	assert.Equal(t, doctor.OutOfMemory, report.Cause)
	assert.Equal(t, 2, report.FailedTasks.Total)
	assert.Len(t, report.LogEnd.Lines, logLinesShown)

	assert.Regexp(t, `(?s)^raycluster/notebook: Failed \(ImagePull\).*ImagePullBackOff.*No driver's log`, p.must("history notebook").out)
}

func TestANameStandsForItsLatestRun(t *testing.T) {
	p := newPast(t)
	again := recordOf("train", "again")
	again.Outcome = history.Succeeded
	p.Put(again)

	result := p.must("history train")
	assert.Contains(t, result.out, again.ID)
	assert.Equal(t, "This is the latest of 2 runs named train: `kubectl ray history --name train -n ns` lists them.\n", result.said)

	// A job that ran on a cluster later does not stand in for the cluster itself.
	guest := recordOf("guest", "uid")
	guest.Clusters = []string{"notebook"}
	p.Put(guest)
	for line, want := range map[string]history.Key{
		p.Failed.ID:              p.Failed,
		"train --outcome=failed": p.Failed,
		"train-x7k2p":            p.Failed,
		"cronjob/report":         p.Succeeded,
		"notebook":               p.NeverStarted,
	} {
		result := p.must("history " + line)
		assert.Contains(t, result.out, "ID:         "+want.ID, line)
		assert.Empty(t, result.said, line)
	}
}

func TestRecordedTextCannotCommandTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J\u009b1m\x7f\u202e\r\b\nforged"
	p := newPast(t)
	record := recordOf("j", "uid")
	record.Owner, record.Entrypoint, record.Cause, record.Message = hostile, hostile, hostile, hostile
	record.Cuts = []history.Cut{{What: hostile, Why: hostile}}
	record.Attempts[0].Cause = hostile
	record.Pods[0].Message = hostile
	record.Pods[0].Deaths = []history.Death{{Container: hostile, Reason: hostile, LastLines: []string{hostile}}}
	record.Diagnosis = &doctor.Report{Findings: []doctor.Finding{{Problem: hostile, Log: []string{hostile}, Cure: hostile}}}
	p.putWithLog(record, hostile+"\xff\x9b")
	fakehistory.PutItems(p.History, record.Key, 1, history.FailedTasks, history.Task{Name: hostile, Error: hostile})
	p.AddFile(record.Key, 1, history.File{Role: history.Output, Name: hostile}, "")

	showing := []string{"history", "history j", "history j -o json", "history j -o yaml"}
	for _, line := range slices.Concat(showing, []string{"doctor job/j", "doctor job/j -o yaml", "log job/j", "job output j"}) {
		result := p.run(line)
		printed := result.out + result.said
		assert.Contains(t, printed, "title", line)
		assert.False(t, strings.ContainsAny(printed, "\x1b\a\u009b\x7f\u202e\r\b"), "%s: %q", line, printed)
		assert.True(t, utf8.ValidString(printed), line)
		if slices.Contains(showing, line) {
			assert.NotContains(t, printed, "\nforged", line)
		}
	}

	var report runReport
	require.NoError(t, json.Unmarshal([]byte(p.must("history j -o json").out), &report))
	assert.Equal(t, hostile, report.Message)
}

func TestHarmlessTextKeepsWhatCanBeRead(t *testing.T) {
	assert.Equal(t, "(f) é\t日本\n10%\n20%\n\\x1b[2J\\u202e", harmless("\x1b[36m(f)\x1b[0m é\t日本\r\n10%\r20%\n\x1b[2J\u202e"))
}

func TestALongErrorKeepsBothEnds(t *testing.T) {
	assert.Equal(t, numberedLines(1, 2)+"...\n"+numberedLines(26, 30), withoutMiddle(numberedLines(1, 30))+"\n")
	assert.Equal(t, numberedLines(1, 8), withoutMiddle(numberedLines(1, 8))+"\n")
}

func TestALogIsMadeHarmlessOnlyForATerminal(t *testing.T) {
	var pipe strings.Builder
	assert.Same(t, &pipe, guardTerminal(&pipe))

	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("this needs Linux's pseudo-terminals")
	}
	defer terminal.Close()
	assert.Equal(t, harmlessWriter{terminal}, guardTerminal(terminal))
}

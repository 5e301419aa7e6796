package historypull

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

const (
	headIP    = "127.0.0.2"
	workerIP  = "127.0.0.3"
	dashboard = headIP + ":8265"
	driverLog = "job-driver-train.log"
)

// rig is a cluster with a token, a head and a worker, on which the job "train" runs. Its clock is virtual.
type rig struct {
	t            *testing.T
	cluster      *fake.Cluster
	head, worker fstest.MapFS
	job          fake.Record
	source       Source
	budgets      Budgets

	directory string
	store     *historystore.Store
	at        historystore.Attempt
	attempt   *Attempt
	state     *history.RayState

	// intercept, if set, reports whether it has answered a request.
	intercept func(http.ResponseWriter, *http.Request) bool
	lock      sync.Mutex
	asked     []string
}

func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t)) })
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, head: fstest.MapFS{}, worker: fstest.MapFS{}, directory: t.TempDir()}
	r.job = jobRecord("train", "02000000")
	r.cluster = &fake.Cluster{
		Session: "session_1",
		Logs:    fake.LogDirs{"aa": r.head, "bb": r.worker},
		Records: map[string][]fake.Record{
			"jobs": {r.job},
			"nodes": {
				{"node_id": "aa", "node_ip": headIP, "state": "ALIVE", "is_head_node": true},
				{"node_id": "bb", "node_ip": workerIP, "state": "ALIVE"},
			},
		},
	}
	r.source = Source{
		Head: ray.Client{
			HTTP:      fake.InMemory(fake.RequireToken("token", r)),
			Dashboard: ray.Dashboard{URL: "http://" + dashboard, Token: "token"},
		},
		Pods: []Pod{
			{Name: "head", Head: true, IP: headIP, AgentPort: 52365},
			{Name: "worker", IP: workerIP, AgentPort: 52365},
		},
		Submission: "train",
	}

	var err error
	r.store, err = historystore.OpenURL(t.Context(), "file://"+r.directory)
	require.NoError(t, err)
	r.at = historystore.Attempt{Key: history.Key{Namespace: "team", ID: "train-1"}, Number: 1}
	require.NoError(t, r.store.Put(t.Context(), history.Record{Summary: history.Summary{Key: r.at.Key}}))
	return r
}

func jobRecord(submission, id string) fake.Record {
	return fake.Record{"submission_id": submission, "job_id": id, "status": "RUNNING", "driver_node_id": "aa"}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.lock.Lock()
	r.asked = append(r.asked, request.Host+request.URL.RequestURI())
	r.lock.Unlock()

	if r.intercept != nil && r.intercept(w, request) {
		return
	}
	if request.Host == dashboard {
		r.cluster.Head().ServeHTTP(w, request)
		return
	}
	r.cluster.Agents().ServeHTTP(w, request)
}

// refuse fails the requests whose addresses contain some words.
func (r *rig) refuse(words string) {
	r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
		matches := strings.Contains(request.Host+request.URL.RequestURI(), words)
		if matches {
			http.Error(w, "broken", http.StatusInternalServerError)
		}
		return matches
	}
}

func (r *rig) timesAsked(words string) int {
	return strings.Count(strings.Join(r.asked, "\n")+"\n", words)
}

// restart forgets all but what a recorder stores.
func (r *rig) restart() { r.attempt = nil }

func (r *rig) try(depth Depth) (Result, error) {
	if r.attempt == nil {
		r.attempt = New(r.store, r.budgets).Attempt(r.at, r.state)
	}
	r.asked = nil
	ctx, cancel := context.WithTimeout(r.t.Context(), 25*time.Second)
	defer cancel()

	result, err := r.attempt.Pull(ctx, r.source, depth)
	r.state = result.State
	return result, err
}

func (r *rig) pull(depth Depth) Result {
	r.t.Helper()
	result, err := r.try(depth)
	require.NoError(r.t, err)
	return result
}

func write(dir fstest.MapFS, name, text string) { dir[name] = &fstest.MapFile{Data: []byte(text)} }

func add(dir fstest.MapFS, name, text string) {
	before, _ := fs.ReadFile(dir, name)
	write(dir, name, string(before)+text)
}

func numberedLines(from, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %026d\n", from+i)
	}
	return text.String()
}

func stored[T any](r *rig, name history.ListName) history.List[T] {
	list, err := historystore.GetList[T](r.t.Context(), r.store, r.at, name)
	require.NoError(r.t, err)
	return list
}

// files has the stored files of a role, by their pods and names.
func (r *rig) files(role history.FileRole) map[string]string {
	texts := map[string]string{}
	for _, file := range stored[history.File](r, history.Files).Items {
		if file.Role != role {
			continue
		}
		var text strings.Builder
		require.NoError(r.t, r.store.CopyFile(r.t.Context(), &text, r.at, file, 0, file.Size))
		require.NotContains(r.t, texts, file.Pod+":"+file.Name)
		texts[file.Pod+":"+file.Name] = text.String()
	}
	return texts
}

func (r *rig) driverLog() string { return r.files(history.DriverLog)["head:"+driverLog] }

func (r *rig) cut(what string) string {
	for _, cut := range r.state.Cuts {
		if cut.What == what {
			return cut.Why
		}
	}
	return ""
}

// onDisk has the attempt's objects whose names match a pattern.
func (r *rig) onDisk(pattern string) map[string]os.FileInfo {
	paths, err := filepath.Glob(filepath.Join(r.directory, "records/team/train-1/1", pattern))
	require.NoError(r.t, err)
	objects := map[string]os.FileInfo{}
	for _, path := range paths {
		objects[path], err = os.Stat(path)
		require.NoError(r.t, err)
	}
	return objects
}

func (r *rig) fileBytes() (bytes int64) {
	for _, info := range r.onDisk("file-*") {
		bytes += info.Size()
	}
	return bytes
}

func (r *rig) assertNowhere(secret string) {
	for path := range r.onDisk("*") {
		data, err := os.ReadFile(path)
		require.NoError(r.t, err)
		require.False(r.t, strings.Contains(string(data), secret), "%s is in %s", secret, path)
	}
}

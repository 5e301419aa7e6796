//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// twoHalvesScript prints numbered lines from its driver and from an actor, and waits for a file half-way.
const twoHalvesScript = `
import os, time, ray
ray.init(log_to_driver=False, runtime_env={"env_vars": {"OF_INIT": "init-hunter2"}})
out = os.environ["HELIOSTAT_OUTPUT_DIR"]

@ray.remote(num_cpus=0.5)
class Printer:
    def count(self, start, stop):
        for i in range(start, stop):
            print(f"line {i:094}", flush=True)
    def write(self):
        os.makedirs(out, exist_ok=True)
        open(out + "/from-worker", "w").write("worker")

@ray.remote(num_cpus=0.5, max_retries=0)
def broken():
    raise KeyError(os.environ["API_KEY"])

printer = Printer.remote()
def half(start, stop):
    ray.get(printer.count.remote(start, stop))
    for i in range(start * 20, stop * 20):
        print(f"line {i:094}")
    print("the key is", os.environ["API_KEY"], flush=True)

half(0, 500)
open("/tmp/half-way", "w").close()
while not os.path.exists("/tmp/go-on"):
    time.sleep(0.2)
half(500, 3000)
ray.get(printer.write.remote())
open(out + "/a b#?%é", "w").write("odd")
open(out + "/empty", "w").close()
open("/tmp/linked", "w").write("linked")
os.symlink("/tmp/linked", out + "/link")
os.symlink(".", out + "/loop")
ray.get(broken.remote())
`

// pulled is one record, which is made by the recorder's code from outside its pod.
type pulled struct {
	t      *testing.T
	name   string
	store  *historystore.Store
	source historypull.Source
	state  *history.RayState
}

func (p *pulled) at() historystore.Attempt {
	return historystore.Attempt{Key: history.Key{Namespace: "team", ID: p.name}, Number: 1}
}

// pull starts afresh each time, as a recorder does that has been restarted.
func (p *pulled) pull(depth historypull.Depth) historypull.Result {
	require.NoError(p.t, p.store.Put(p.t.Context(), history.Record{Summary: history.Summary{Key: p.at().Key}}))
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()

	began := time.Now()
	result, err := historypull.New(p.store, historypull.Budgets{}).Attempt(p.at(), p.state).Pull(ctx, p.source, depth)
	require.NoError(p.t, err)
	p.state = result.State
	p.t.Logf("%s took %v: %+v, using %+v", p.name, time.Since(began), result.State, result.Used)
	return result
}

func (p *pulled) files(role history.FileRole) map[string]string {
	files, err := historystore.GetList[history.File](p.t.Context(), p.store, p.at(), history.Files)
	require.NoError(p.t, err)
	texts := map[string]string{}
	for _, file := range files.Items {
		if file.Role == role {
			var text strings.Builder
			require.NoError(p.t, p.store.CopyFile(p.t.Context(), &text, p.at(), file, 0, file.Size))
			texts[file.Name] += text.String()
		}
	}
	return texts
}

// countLines says how many numbered lines follow each other from 0.
func countLines(texts map[string]string) (count int) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "line ") {
				continue
			}
			if line != fmt.Sprintf("line %094d\n", count) {
				return count
			}
			count++
		}
	}
	return count
}

func TestHistoryIsPulledByAgentsAndByTheHead(t *testing.T) {
	alice := onboardTeam(t, "{}")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "train.py"), []byte(twoHalvesScript), 0o644))
	alice.runsRay(0, "create cluster c --wait --env=RAY_ROTATION_MAX_BYTES=100000 --env=RAY_ROTATION_BACKUP_COUNT=5 "+
		smallSecureCluster+",dashboard-agent-listen-port=52000")
	alice.runsRay(0, "job submit -c c --name=train --working-dir=. --output=out --no-wait --env=API_KEY=api-hunter2 "+
		"-- python train.py")
	headPod := alice.Pods(head)[0]
	alice.Eventually(func(t *assert.CollectT) {
		_, err := alice.exec(headPod, "", "test", "-e", "/tmp/half-way")
		assert.NoError(t, err)
	})

	var job rayv1.RayJob
	require.NoError(t, alice.Get("train", &job))
	cluster := &rayv1.RayCluster{}
	require.NoError(t, alice.Get("c", cluster))
	token := desired.TokenIn(alice.Secret(desired.Builder{Cluster: cluster}.HeadPosture(&headPod).TokenSecret))
	source := historypull.Source{
		Head:       ray.Client{HTTP: ray.DirectHTTP()},
		Submission: job.Status.JobID,
		OutputDir:  rayspec.OutputInLogs(&job),
	}
	source.Head.Dashboard = ray.Dashboard{URL: "http://" + headPod.Status.PodIP + ":8265", Token: token}
	withoutAgents := source
	for _, pod := range alice.Pods(all) {
		described := historypull.PodOf(&cluster.Spec, &pod)
		source.Pods = append(source.Pods, described)
		described.AgentPort = 0
		withoutAgents.Pods = append(withoutAgents.Pods, described)
	}
	shared := source
	shared.Shared = true
	var filesOfHead atomic.Int32
	source.Head.Measure = func(call ray.Call) {
		if strings.HasPrefix(call.Path, "/api/v0/logs") && !strings.Contains(call.Path, "link") {
			filesOfHead.Add(1)
		}
	}

	directory := t.TempDir()
	store, err := historystore.OpenURL(t.Context(), "file://"+directory)
	require.NoError(t, err)
	records := []*pulled{
		{t: t, name: "by-agents", store: store, source: source},
		{t: t, name: "by-head", store: store, source: withoutAgents},
		{t: t, name: "shared", store: store, source: shared},
	}
	for _, record := range records {
		used := record.pull(historypull.Heavy).Used
		assert.Equal(t, 10000, countLines(record.files(history.DriverLog)), record.name)
		if !record.source.Shared && assert.NotNil(t, used) {
			assert.Greater(t, used.MemoryGiB, 0.5)
		}
	}

	_, err = alice.exec(headPod, "", "touch", "/tmp/go-on")
	require.NoError(t, err)
	alice.AwaitEnd("train")
	workerPod := alice.Pods(worker)[0]
	listing, _ := alice.exec(workerPod, "", "sh", "-c", "cd /tmp/ray/session_latest/logs; wc -c worker* raylet*")
	t.Log(listing)

	for _, record := range records {
		assert.Empty(t, record.pull(historypull.Last).State.Cuts, record.name)
		assert.Equal(t, 60000, countLines(record.files(history.DriverLog)), record.name)
		assert.Equal(t, 3000, countLines(record.files(history.WorkerLog)), record.name)
		assert.Equal(t, record.source.Shared, record.files(history.SystemLog)["raylet.out"] == "", record.name)
		want := map[string]string{"a b#?%é": "odd", "empty": "", "link": "linked", "from-worker": "worker"}
		assert.Equal(t, want, record.files(history.Output), record.name)

		failures, err := historystore.GetList[history.Task](t.Context(), store, record.at(), history.FailedTasks)
		if assert.NoError(t, err) && assert.Len(t, failures.Items, 1, record.name) {
			assert.Equal(t, workerPod.Name, failures.Items[0].Pod)
			assert.Contains(t, failures.Items[0].Error, "KeyError")
		}
	}
	assert.Zero(t, filesOfHead.Load(), "the agents have served all else")

	objects, err := filepath.Glob(filepath.Join(directory, "records/team/*/1/*"))
	require.NoError(t, err)
	for _, path := range objects {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		before, _, found := strings.Cut(string(data), "hunter2")
		assert.False(t, found, "%s has a secret value after %q", path, before[max(len(before)-300, 0):])
	}
}

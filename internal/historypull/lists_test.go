package historypull

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

func (r *rig) addTasks(count int, state string, more fake.Record) {
	for range count {
		number := len(r.cluster.Records["tasks"])
		task := fake.Record{"task_id": fmt.Sprintf("%08x", number), "name": "step", "job_id": "02000000"}
		task["state"] = state
		task["node_id"] = "bb"
		task["start_time_ms"] = 1000 + number
		task["end_time_ms"] = 2000 + number
		for key, value := range more {
			task[key] = value
		}
		r.cluster.Records["tasks"] = append(r.cluster.Records["tasks"], task)
	}
}

func (r *rig) replay() {
	r.cluster.Records = fake.Replay(0).Records
	r.source.Pods = []Pod{{Name: "head", Head: true}, {Name: "monitored", IP: "10.244.0.4", Gone: true}}
	r.source.Submission = ""
}

func TestListsOfRealRayAreStored(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.replay()
		result := r.pull(Heavy)

		assert.Equal(t, "2.54.0", result.State.Version)
		assert.Len(t, stored[history.Job](r, history.Jobs).Items, len(r.cluster.Records["jobs"]))
		tasks := stored[history.Task](r, history.Tasks)
		assert.Len(t, tasks.Items, len(r.cluster.Records["tasks"]))
		assert.False(t, slices.ContainsFunc(tasks.Items, func(task history.Task) bool { return task.Error != "" }))

		failures := stored[history.Task](r, history.FailedTasks).Items
		assert.Len(t, failures, result.State.Tasks["FAILED"])
		assert.True(t, slices.IsSortedFunc(failures, func(a, b history.Task) int { return b.End.Compare(a.End) }))
		assert.True(t, slices.ContainsFunc(failures, func(task history.Task) bool {
			return task.ErrorType == ray.TaskOutOfMemory && task.Pod == "monitored" && strings.Contains(task.Error, "memory")
		}))

		actors := stored[history.Actor](r, history.Actors).Items
		assert.NotEmpty(t, actors[0].Error)
		assert.Empty(t, actors[len(actors)-1].Error, "it was told to end")
		r.assertNowhere("hunter2secret")
	})
}

func TestAJobOnASharedClusterGetsOnlyItsOwn(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.source.Shared = true
		r.cluster.Records["jobs"] = append(r.cluster.Records["jobs"], jobRecord("other", "03000000"))
		r.addTasks(2, "FAILED", nil)
		r.addTasks(3, "FAILED", fake.Record{"job_id": "03000000"})
		r.cluster.Records["actors"] = []fake.Record{
			{"actor_id": "1", "job_id": "02000000"},
			{"actor_id": "2", "job_id": "03000000"},
		}
		for name, text := range map[string]string{
			driverLog:                        "own",
			"job-driver-other.log":           "other's",
			"worker-a-02000000-1.out":        "own",
			"worker-b-03000000-2.out":        "other's",
			"worker-c-ffffffff-3.out":        ":job_id:02000000\nown",
			"worker-d-ffffffff-4.out":        ":job_id:03000000\nother's",
			"runtime_env_setup-02000000.log": "own",
			"runtime_env_setup-03000000.log": "other's",
			"raylet.out":                     "other's",
		} {
			write(r.head, name, text)
		}

		assert.Nil(t, r.pull(Last).Used)
		assert.Len(t, stored[history.Job](r, history.Jobs).Items, 1)
		assert.Len(t, stored[history.Actor](r, history.Actors).Items, 1)
		assert.Len(t, stored[history.Task](r, history.Tasks).Items, 2)
		assert.Len(t, stored[history.Task](r, history.FailedTasks).Items, 2)
		assert.Len(t, stored[history.File](r, history.Files).Items, 4)
		r.assertNowhere("other")
	})
}

func TestAGoodAnswerOutlastsWorseOnes(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.addTasks(3, "FINISHED", nil)
		r.addTasks(1, "FAILED", nil)
		r.pull(Heavy)
		good := stored[history.Task](r, history.Tasks)

		r.refuse("/tasks")
		_, err := r.try(Heavy)
		require.ErrorContains(t, err, "broken")
		assert.Contains(t, r.cut("tasks"), "broken")

		r.intercept = nil
		r.restart()
		r.cluster.Records["tasks"] = r.cluster.Records["tasks"][:1]
		r.cluster.Records["tasks"][0]["state"] = "RUNNING"
		r.pull(Heavy)
		assert.Empty(t, r.state.Cuts)

		r.cluster.Session = "session_2"
		r.addTasks(9, "RUNNING", nil)
		_, err = r.try(Last)
		require.ErrorIs(t, err, ErrNewSession)
		assert.Contains(t, r.cut("last snapshot"), "restarted")

		assert.Equal(t, good, stored[history.Task](r, history.Tasks))
		assert.Len(t, stored[history.Task](r, history.FailedTasks).Items, 1)
		assert.Equal(t, map[string]int{"FINISHED": 3, "FAILED": 1}, r.state.Tasks)
	})
}

func TestALongListIsCutAndReadSeldom(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const wholeList = "/tasks?detail=1&limit=10000\n"
		r.addTasks(1, "FAILED", fake.Record{"error_type": "OUT_OF_MEMORY"})
		r.addTasks(maxFailedTasks, "FAILED", fake.Record{"error_type": "TASK_CANCELLED"})
		r.addTasks(ray.MaxRecords, "FINISHED", nil)
		r.pull(Heavy)

		assert.Contains(t, r.cut("tasks"), "10000 of 11001")
		assert.Contains(t, r.cut("failed tasks"), "1000 of 1001")
		failures := stored[history.Task](r, history.FailedTasks).Items
		assert.Equal(t, "OUT_OF_MEMORY", failures[len(failures)-1].ErrorType, "its consequences have not crowded it out")

		time.Sleep(2 * time.Minute)
		r.addTasks(1, "FAILED", fake.Record{"name": "latest"})
		r.pull(Heavy)
		assert.Zero(t, r.timesAsked(wholeList))
		assert.Equal(t, "latest", stored[history.Task](r, history.FailedTasks).Items[0].Name)
		assert.Equal(t, "latest", stored[history.Task](r, history.Tasks).Items[0].Name)

		r.pull(Last)
		assert.Equal(t, 1, r.timesAsked(wholeList))
	})
}

func TestALastSnapshotWaitsForLateTasks(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job["status"] = "FAILED"
		r.addTasks(1, "FAILED", nil)
		reported := time.Now().Add(time.Second)
		r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			isEarly := strings.HasSuffix(request.URL.Path, "/tasks") && time.Now().Before(reported)
			if isEarly {
				(&fake.Cluster{}).Head().ServeHTTP(w, request)
			}
			return isEarly
		}

		r.pull(Last)
		assert.Len(t, stored[history.Task](r, history.FailedTasks).Items, 1)
	})
}

func TestAQuietClusterCostsFewRequestsAndNoWrites(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job["status"] = "SUCCEEDED"
		r.addTasks(50, "FINISHED", nil)
		write(r.head, driverLog, "done\n")
		for i := range 40 {
			write(r.worker, fmt.Sprintf("worker-a-02000000-%d.out", i), "hello\n")
		}
		pullForMinutes := func(minutes int) (requests int) {
			for range minutes {
				add(r.head, "raylet.out", "state dump\n")
				r.pull(Heavy)
				requests += len(r.asked)
				time.Sleep(time.Minute)
			}
			return requests
		}
		pullForMinutes(8)
		before := r.onDisk("*")
		state := *r.state

		// Each pull asks the head five things and lists two directories of each pod. Each log gets one look in four.
		assert.LessOrEqual(t, pullForMinutes(4), 4*9+40)
		r.pull(Cheap)
		assert.Len(t, r.asked, 4)

		state.Pulled = r.state.Pulled
		assert.Equal(t, state, *r.state)
		for path, info := range r.onDisk("*") {
			assert.True(t, os.SameFile(before[path], info) && before[path].ModTime().Equal(info.ModTime()), path)
		}
	})
}

func TestUsageIsTheLoadOnLiveNodes(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.cluster.Records["nodes"] = append(r.cluster.Records["nodes"], fake.Record{"node_id": "cc", "state": "DEAD"})
		assert.Equal(t, &rayv1.ResourceAmounts{CPU: 2, GPU: 0.5, MemoryGiB: 2}, r.pull(Cheap).Used)
	})
}

func TestOddValuesDoNotSpoilAList(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.addTasks(1, strings.Repeat("S", 1<<20), fake.Record{"end_time_ms": 1e17, "attempt_number": "x", "name": []int{1}})
		r.pull(Heavy)
		tasks := stored[history.Task](r, history.Tasks).Items
		require.Len(t, tasks, 1)
		assert.Len(t, tasks[0].State, maxID)
		assert.Zero(t, tasks[0].End)
	})
}

func TestANodesPodIsFound(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	pods := indexPods([]Pod{
		{Name: "head", Head: true, IP: "127.0.0.2", Created: noon},
		{Name: "first", IP: "127.0.0.3", Created: noon, Gone: true},
		{Name: "second", IP: "127.0.0.3", Created: noon.Add(time.Hour)},
	})
	early := noon.Add(time.Minute)
	for want, node := range map[string]ray.NodeRecord{
		"head":   {Address: "dev-head-svc.team.svc.cluster.local", Head: true, Start: early},
		"first":  {Address: "127.0.0.3", State: dead, Start: early},
		"second": {Address: "second.dev-workers.team.svc.cluster.local", Start: noon.Add(2 * time.Hour)},
		"":       {Address: "127.0.0.9"},
	} {
		assert.Equal(t, want, pods.nameOf(node))
	}
}

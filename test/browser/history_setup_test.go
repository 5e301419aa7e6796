//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// recorded is a console whose namespace has the sample runs. The history's server, its tickets and RBAC are real.
type recorded struct {
	*console
	fakehistory.Samples
	past   *fakehistory.History
	isDown atomic.Bool
}

func newRecorded(t *testing.T) *recorded {
	r := &recorded{console: newConsole(t), past: fakehistory.New(t)}
	r.Samples = r.past.AddSamples(r.Namespace, time.Now())

	service := types.NamespacedName{Namespace: r.Namespace, Name: "recorder"}
	tickets := historyserver.NewTickets(kubernetes.NewForConfigOrDie(adminREST), service)
	require.NoError(t, tickets.Issue(t.Context(), r.Namespace))

	recorder := historyserver.New(r.past.Store, tickets)
	r.serveService(service.Namespace, service.Name, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.isDown.Load() {
			http.Error(w, "no endpoints available", http.StatusServiceUnavailable)
			return
		}
		recorder.ServeHTTP(w, request)
	}))
	return r
}

func runPage(key history.Key) string {
	return "#/history/" + key.Namespace + "/" + key.ID
}

// openWith is open for a user who may list clusters and reach the recorder, and has some other rights.
func (r *recorded) openWith(fragment string, rules ...rbacv1.PolicyRule) *Tab {
	rules = append(rules,
		rbacv1.PolicyRule{APIGroups: []string{"ray.io"}, Resources: []string{"rayclusters"}, Verbs: []string{"list"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"services/proxy"}, Verbs: []string{"get"}},
	)
	tab := r.browse(r.serveShared() + "/" + fragment)
	tab.SignIn(r.userWith("victor", rules...))
	return tab
}

// newRun makes the record of a job that ran for an hour, in one attempt. The caller stores it.
func (r *recorded) newRun(name string, start time.Time) history.Record {
	end := start.Add(time.Hour)
	return history.Record{
		Summary: history.Summary{
			Key:          history.Key{Namespace: r.Namespace, ID: history.IDOf(name, "0123abcd")},
			Kind:         rayv1.KindRayJob,
			Name:         name,
			Outcome:      history.Succeeded,
			AttemptCount: 1,
			Start:        start,
			End:          end,
			Updated:      end,
			Closed:       true,
		},
		Attempts: []history.Attempt{
			{Number: 1, Cluster: name, Outcome: history.Succeeded, Start: start, End: end, Ray: &history.RayState{Pulled: end}},
		},
	}
}

// addRunWithLog stores a run whose driver printed a text.
func (r *recorded) addRunWithLog(log string) history.Key {
	run := r.newRun("talker", time.Now().Add(-time.Hour))
	r.past.Put(run)
	r.past.AddFile(run.Key, 1, history.File{Role: history.DriverLog, Name: "driver.log"}, log)
	return run.Key
}

// addLargeRun stores a run of 1,000 pods and 10,000 tasks. The last pod failed, and so did every tenth task.
func (r *recorded) addLargeRun() history.Key {
	run := r.newRun("sweep", time.Now().Add(-2*time.Hour))
	run.Attempts[0].Ray.Tasks = map[string]int{"FINISHED": 9000, "FAILED": 1000}
	for i := range 1000 {
		created := run.Start.Add(time.Duration(i) * time.Second)
		name := fmt.Sprintf("sweep-gpu-worker-%03d", i)
		run.Pods = append(run.Pods,
			history.Pod{Name: name, Attempt: 1, Role: "worker", Created: created, Ready: created.Add(time.Minute), End: run.End})

		held := rayv1.ResourceAmounts{CPU: float64(4 * i), GPU: float64(i), MemoryGiB: float64(16 * i)}
		used := rayv1.ResourceAmounts{CPU: held.CPU / 2, GPU: held.GPU * 0.9}
		run.Usage = append(run.Usage, history.Sample{Time: created, Held: held, Used: &used})
	}
	run.Pods[999].Reason = "Evicted"
	r.past.Put(run)

	var tasks, failed []history.Task
	for i := range 10000 {
		start := run.Start.Add(time.Duration(i) * time.Second / 3)
		task := history.Task{ID: fmt.Sprint(i), Name: fmt.Sprintf("trial_%04d", i), State: "FINISHED", Start: start, End: start}
		if i%10 == 0 {
			task.State = "FAILED"
		}
		tasks = append(tasks, task)
		if task.State == "FAILED" {
			task.Error = fmt.Sprintf("Traceback (most recent call last):\n  File \"sweep.py\", line 9\nValueError: seed %d", i)
			failed = append(failed, task)
		}
	}
	fakehistory.PutItems(r.past, run.Key, 1, history.Tasks, tasks...)
	fakehistory.PutItems(r.past, run.Key, 1, history.FailedTasks, failed...)

	logs := make([]history.File, len(run.Pods))
	for i, pod := range run.Pods {
		logs[i] = history.File{Number: i + 1, Role: history.SystemLog, Pod: pod.Name, Name: "raylet.out"}
	}
	fakehistory.PutItems(r.past, run.Key, 1, history.Files, logs...)
	return run.Key
}

// fitsItsScreen tells whether the page needs no scrolling sideways.
func (tab *Tab) fitsItsScreen() bool {
	return tab.Evaluate("return document.documentElement.scrollWidth <= document.documentElement.clientWidth") == true
}

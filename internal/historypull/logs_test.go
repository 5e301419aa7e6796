package historypull

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/test/fake"
)

// byEachRoute runs a test with the agents, and again with the head alone.
func byEachRoute(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	t.Run("agent", func(t *testing.T) {
		withRig(t, test)
	})
	t.Run("head", func(t *testing.T) {
		withRig(t, func(t *testing.T, r *rig) {
			r.refuse(":52365")
			test(t, r)
		})
	})
}

func assertSameText(t *testing.T, want, got string) {
	t.Helper()
	end := got[max(len(got)-80, 0):]
	assert.True(t, want == got, "%d bytes were wanted, and there are %d that end in %q", len(want), len(got), end)
}

func TestALogIsResumedExactly(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		var whole string
		for i, more := range []string{"a", "bc\n", numberedLines(0, 80_000), "", "\xff\x00 no end", "\n"} {
			whole += more
			write(r.head, driverLog, whole)
			if i%2 == 1 {
				r.restart()
			}
			time.Sleep(time.Minute)
			r.pull(Cheap)
			assertSameText(t, whole, r.driverLog())
		}
		assert.Empty(t, r.state.Cuts)
	})
}

func TestACrashBeforeTheListIsStoredDoublesNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		list := filepath.Join(r.directory, "records/team/train-1/1/files.json")
		write(r.head, driverLog, "one\n")
		r.pull(Cheap)
		before, err := os.ReadFile(list)
		require.NoError(t, err)

		add(r.head, driverLog, "two\n")
		r.pull(Cheap)
		require.NoError(t, os.WriteFile(list, before, 0o600))
		r.restart()
		add(r.head, driverLog, "three\n")
		r.pull(Cheap)
		assert.Equal(t, "one\ntwo\nthree\n", r.driverLog())
	})
}

func TestRotatedTruncatedAndMovedLogsAreFollowed(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		const rotated, truncated, moved = "raylet.out", "worker-a-02000000-1.out", "worker-b-02000000-2.err"
		for _, name := range []string{rotated, truncated, moved} {
			write(r.worker, name, "first\n")
		}
		r.pull(Heavy)

		write(r.worker, rotated+".2", "first\nsecond\n")
		write(r.worker, rotated+".1", "third\n")
		write(r.worker, rotated, "fourth, which is longer\n")
		write(r.worker, truncated, "new\n")
		delete(r.worker, moved)
		write(r.worker, "old/"+moved, "first\nlast\n")
		for range 2 {
			r.restart()
			r.pull(Heavy)
		}

		assert.Equal(t, "first\nsecond\nthird\nfourth, which is longer\n", r.files(history.SystemLog)["worker:"+rotated])
		want := map[string]string{"worker:" + truncated: "first\nnew\n", "worker:" + moved: "first\nlast\n"}
		assert.Equal(t, want, r.files(history.WorkerLog))
		assert.Len(t, r.state.Cuts, 1)
		assert.Contains(t, r.cut("part of "+truncated+" of worker"), "truncated")
	})
}

func TestALogThatWasRotatedAwayGoesOnWithWhatIsLeft(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		write(r.head, driverLog, "first\n")
		r.pull(Cheap)
		write(r.head, driverLog+".1", "third\n")
		write(r.head, driverLog, "fourth\n")
		r.pull(Cheap)

		assert.Equal(t, "first\nthird\nfourth\n", r.driverLog())
		assert.Contains(t, r.cut("part of "+driverLog), "rotated away")
	})
}

func TestPastTheBudgetALogKeepsBothEnds(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		r.budgets.LogBytes = 400 << 10
		write(r.worker, "worker-a-02000000-1.out", "small\n")
		lines := 0
		for _, more := range []int{1000, 50_000, 10, 3000, 3000} {
			add(r.head, driverLog, numberedLines(lines, more))
			add(r.worker, "worker-b-02000000-2.out", numberedLines(lines, more))
			lines += more
			time.Sleep(time.Minute)
			r.pull(Heavy)

			for _, text := range []string{r.driverLog(), r.files(history.WorkerLog)["worker:worker-b-02000000-2.out"]} {
				assert.True(t, strings.HasPrefix(text, numberedLines(0, 500)))
				assert.True(t, strings.HasSuffix(text, numberedLines(lines-500, 500)))
			}
			assert.LessOrEqual(t, r.fileBytes(), r.budgets.LogBytes)
		}

		assert.Equal(t, 1, strings.Count(r.driverLog(), "bytes were not recorded"))
		assert.Equal(t, "small\n", r.files(history.WorkerLog)["worker:worker-a-02000000-1.out"])
		assert.Contains(t, r.cut(driverLog), "the budget of 400 KiB for logs leaves this one 300 KiB")
	})
}

func TestWorkersLogsCannotCrowdOutADrivers(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.budgets = Budgets{LogBytes: 400 << 10, LogFiles: 8}
		for i := range 20 {
			write(r.worker, fmt.Sprintf("worker-a-02000000-%d.out", i), numberedLines(0, 5000))
		}
		r.pull(Heavy)
		write(r.head, driverLog, numberedLines(0, 9000))
		r.pull(Heavy)

		assertSameText(t, numberedLines(0, 9000), r.driverLog())
		assert.Len(t, r.files(history.WorkerLog), 6)
		assert.LessOrEqual(t, r.fileBytes(), r.budgets.LogBytes)
		assert.Contains(t, r.cut("log files"), "8 files")
	})
}

func TestSecretValuesAreMaskedAcrossReads(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		r.source.Secrets = []mask.Variable{{Name: "GIVEN", Value: "given-hunter2"}}
		r.job["runtime_env"] = fake.Record{"env_vars": fake.Record{"REPORTED": "reported-hunter2"}}
		r.job["entrypoint"] = "train --key given-hunter2"
		r.addTasks(1, "FAILED", fake.Record{"error_message": "KeyError: reported-hunter2"})
		write(r.head, "runtime_env_agent.log", `Creating runtime env: {\"env_vars\": {\"OF_TASK\": \"hunter2\"}}`+"\nCreated\n")

		// One value straddles two pieces, and one two pulls.
		filler := strings.Repeat("x", pieceSize-8)
		write(r.head, driverLog, filler+"given-hunter2, reported-hun")
		r.pull(Heavy)
		assertSameText(t, filler+"***, ", r.driverLog())

		r.restart()
		add(r.head, driverLog, "ter2 and given-hunte")
		r.pull(Last)
		assertSameText(t, filler+"***, *** and ***", r.driverLog())

		r.source.Secrets = nil
		add(r.head, driverLog, "r2, given-hunter2\n")
		r.pull(Last)
		assertSameText(t, filler+"***, *** and ******, ***\n", r.driverLog())
		assert.Contains(t, r.files(history.SystemLog)["head:runtime_env_agent.log"], "env_vars [hidden]\nCreated\n")
		r.assertNowhere("hunte")
	})
}

func TestNoLogIsStoredWhileItsSecretValuesAreUnknown(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.source.Submission = ""
		r.job["runtime_env"] = fake.Record{"env_vars": fake.Record{"KEY": "hunter2secret"}}
		r.pull(Heavy)
		write(r.head, driverLog, "hunter2secret\n")
		r.restart()
		r.refuse("/api/jobs/")
		_, err := r.try(Last)
		require.Error(t, err)
		assert.Empty(t, r.files(history.DriverLog))

		r.intercept = nil
		write(r.worker, "worker-a-03000000-1.out", "the value of a job that is not listed yet\n")
		r.pull(Heavy)
		assert.Equal(t, "***\n", r.driverLog())
		assert.Empty(t, r.files(history.WorkerLog))
	})
}

func TestAPodThatHangsHoldsUpNoOther(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.job["driver_node_id"] = "bb"
		r.source.OutputDir = "out"
		write(r.head, "raylet.out", "alive\n")
		write(r.head, "out/result", "49")
		r.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
			hangs := strings.HasPrefix(request.Host, workerIP) || request.URL.Query().Get("node_id") == "bb"
			if hangs {
				<-request.Context().Done()
			}
			return hangs
		}

		began := time.Now()
		r.pull(Last)
		assert.Less(t, time.Since(began), 25*time.Second, "on the virtual clock")
		assert.Equal(t, map[string]string{"head:raylet.out": "alive\n"}, r.files(history.SystemLog))
		assert.Equal(t, map[string]string{"head:result": "49"}, r.files(history.Output))
		assert.Contains(t, r.cut("logs of worker"), "stopped answering")
		assert.Contains(t, r.cut("output"), "those on worker")

		r.intercept = nil
		r.pull(Last)
		assert.Empty(t, r.state.Cuts)
	})
}

func TestWorkersLogsAreTakenAfterTheHeadHasGone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		write(r.head, driverLog, "one\n")
		r.pull(Cheap)
		write(r.worker, "raylet.out", "the GCS is gone\n")
		r.restart()
		r.source.Head.URL = ""
		r.source.Pods[0].Gone = true

		_, err := r.try(Last)
		require.Error(t, err)
		assert.Zero(t, r.timesAsked(headIP))
		assert.Equal(t, "one\n", r.driverLog())
		assert.Equal(t, map[string]string{"worker:raylet.out": "the GCS is gone\n"}, r.files(history.SystemLog))
		assert.Contains(t, r.cut("end of "+driverLog), "has gone")
	})
}

// slowBody gives a piece every four seconds.
type slowBody struct{ io.ReadCloser }

func (b *slowBody) Read(into []byte) (int, error) {
	count, err := b.ReadCloser.Read(into)
	time.Sleep(time.Duration(count) * 4 * time.Second / pieceSize)
	return count, err
}

type slowTransport struct{ http.RoundTripper }

func (s slowTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = &slowBody{ReadCloser: response.Body}
	}
	return response, err
}

func TestALastSnapshotThatIsShortOfTimeKeepsTheEnd(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.source.Head.HTTP.Transport = slowTransport{RoundTripper: r.source.Head.HTTP.Transport}
		write(r.head, driverLog, strings.Repeat("0123456\n", 10*pieceSize/8)+"Traceback\n")
		r.pull(Last)

		assert.True(t, strings.HasSuffix(r.driverLog(), "0123456\nTraceback\n"))
		assert.Contains(t, r.cut(driverLog), "no time")
	})
}

func TestOnlyTheClustersOwnPodsAreCalled(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const elsewhere = "127.0.0.9"
		r.cluster.Records["nodes"][1]["node_ip"] = elsewhere
		r.job["driver_node_id"] = "bb"
		write(r.worker, driverLog, "by the head\n")
		r.cluster.Records["jobs"] = append(r.cluster.Records["jobs"], jobRecord("/../../../api/stop", "03000000"))
		r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			isAgent := request.Host != dashboard
			if isAgent {
				http.Redirect(w, request, "http://"+elsewhere+"/", http.StatusFound)
			}
			return isAgent
		}

		r.pull(Last)
		assert.Zero(t, r.timesAsked(elsewhere))
		assert.Zero(t, r.timesAsked("stop"))
		assert.Equal(t, map[string]string{":" + driverLog: "by the head\n"}, r.files(history.DriverLog))
	})
}

func TestAFalseSizeCostsNoMoreThanTheBudget(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.budgets.LogBytes = 1 << 20
		r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			var from, to int64
			if _, err := fmt.Sscanf(request.Header.Get("Range"), "bytes=%d-%d", &from, &to); err != nil {
				return false
			}
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/999999999999999", from, to))
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(make([]byte, 2<<20))
			return true
		}

		r.pull(Cheap)
		assert.Positive(t, r.fileBytes())
		assert.LessOrEqual(t, r.fileBytes(), r.budgets.LogBytes)
	})
}

package historystore

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
)

const mebibyte = 1 << 20

// putWithLog stores a run as the recorder does: open, then its log, and then as it ends.
func putWithLog(t *testing.T, store *Store, run history.Summary, logSize int64) {
	t.Helper()
	open := run
	open.Closed = false
	require.NoError(t, store.Put(t.Context(), history.Record{Summary: open}))
	piece := Piece{To: logSize, Data: make([]byte, logSize)}
	require.NoError(t, store.Append(t.Context(), Attempt{Key: run.Key, Number: 1}, &history.File{Number: 1}, piece))
	require.NoError(t, store.Put(t.Context(), history.Record{Summary: run}))
}

func TestOldRecordsExpireAndLeaveNothing(t *testing.T) {
	directory := t.TempDir()
	store := openAt(t, directory)
	longRunning := endedRun("team", "service", 100)
	longRunning.Closed = false
	for _, run := range []history.Summary{endedRun("team", "old", 25), endedRun("team", "old-2", 23), longRunning} {
		putWithLog(t, store, run, 10)
	}

	deleted, err := store.Expire(t.Context(), Limits{MaxAge: 24 * time.Hour}, midnight)
	require.NoError(t, err)
	assert.Equal(t, 1, deleted)
	assert.Equal(t, []string{"old-2", "service"}, listedIDs(openAt(t, directory), "team", history.Query{}))
	assert.NoDirExists(t, filepath.Join(directory, "records/team/old"))
	assert.FileExists(t, filepath.Join(directory, "records/team/old-2/record.json"))
}

func TestTheLargestNamespaceMakesRoom(t *testing.T) {
	directory := t.TempDir()
	store := openAt(t, directory)
	putWithLog(t, store, endedRun("quiet", "oldest", 90), mebibyte)
	for i, name := range []string{"third", "second", "first"} {
		putWithLog(t, store, endedRun("noisy", name, i), mebibyte)
	}
	running := endedRun("noisy", "running", 99)
	running.Closed = false
	putWithLog(t, store, running, mebibyte)

	store = openAt(t, directory)
	deleted, err := store.Expire(t.Context(), Limits{MaxSize: 3.5 * mebibyte}, midnight)
	require.NoError(t, err)
	assert.Equal(t, 2, deleted)
	assert.Equal(t, []string{"oldest"}, listedIDs(store, "quiet", history.Query{}))
	assert.Equal(t, []string{"third", "running"}, listedIDs(store, "noisy", history.Query{}))
	assert.InDelta(t, 3*mebibyte, store.Totals().Size, 10<<10)
}

func TestOneNamespacesOpenRecordsPushOutNoOtherOnes(t *testing.T) {
	store := openAt(t, t.TempDir())
	putWithLog(t, store, endedRun("quiet", "old", 90), mebibyte)
	running := endedRun("noisy", "running", 1)
	running.Closed = false
	putWithLog(t, store, running, 4*mebibyte)

	deleted, err := store.Expire(t.Context(), Limits{MaxSize: 3 * mebibyte}, midnight)
	require.NoError(t, err)
	assert.Zero(t, deleted)
}

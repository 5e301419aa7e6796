package historystore

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
)

var midnight = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func openAt(t *testing.T, directory string) *Store {
	t.Helper()
	store, err := OpenURL(t.Context(), "file://"+directory)
	require.NoError(t, err)
	return store
}

// endedRun started an hour before it ended.
func endedRun(namespace, name string, hoursAgo int) history.Summary {
	end := midnight.Add(-time.Duration(hoursAgo) * time.Hour)
	return history.Summary{
		Key:     history.Key{Namespace: namespace, ID: name},
		Kind:    "RayJob",
		Name:    name,
		Outcome: history.Succeeded,
		Start:   end.Add(-time.Hour),
		End:     end,
		Closed:  true,
	}
}

func listedIDs(store *Store, namespace string, query history.Query) []string {
	ids := []string{}
	for _, run := range store.List(namespace, query).Items {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestRecordsAreListedAndReadAfterARestart(t *testing.T) {
	directory := t.TempDir()
	store := openAt(t, directory)
	failed := endedRun("team", "nightly-1", 5)
	failed.Outcome = history.Failed
	failed.Cause = "OutOfMemory"
	failed.Owner = "alice"
	failed.Parent = &history.Parent{Kind: "RayCronJob", Name: "nightly"}
	running := endedRun("team", "shared", 1)
	running.Kind = "RayCluster"
	running.Outcome = history.Running
	running.End = time.Time{}
	for _, run := range []history.Summary{failed, running, endedRun("team", "old", 50), endedRun("other", "theirs", 5)} {
		require.NoError(t, store.Put(t.Context(), history.Record{Summary: run, Pods: []history.Pod{{Name: "head"}}}))
	}

	store = openAt(t, directory)
	for want, query := range map[string]history.Query{
		"[shared nightly-1 old]": {},
		"[nightly-1 old]":        {Kind: "RayJob"},
		"[shared old]":           {Outcomes: []history.Outcome{history.Running, history.Succeeded}},
		"[shared nightly-1]":     {Since: midnight.Add(-10 * time.Hour)},
		"[old]":                  {Until: midnight.Add(-10 * time.Hour)},
		"[nightly-1]":            {Search: "MEMORY night", Name: "nightly", Owner: "alice"},
		"[shared]":               {Limit: 1},
		"[]":                     {Offset: 7},
	} {
		assert.Equal(t, want, fmt.Sprint(listedIDs(store, "team", query)))
	}

	record, err := store.Get(t.Context(), failed.Key)
	require.NoError(t, err)
	assert.Equal(t, "head", record.Pods[0].Name)
	assert.Equal(t, history.Format, record.Format)
	_, err = store.Get(t.Context(), history.Key{Namespace: "team", ID: "../other/theirs"})
	assert.ErrorIs(t, err, ErrNotFound)
}

func TestNoSummaryIsSkippedBetweenPages(t *testing.T) {
	directory := t.TempDir()
	for namespace, count := range map[string]int{"team": 1010, "team-a": 5} {
		require.NoError(t, os.MkdirAll(filepath.Join(directory, "summaries", namespace), 0o700))
		for i := range count {
			summary := fmt.Sprintf(`{"format": 1, "namespace": %q, "id": "run-%d"}`, namespace, i)
			path := filepath.Join(directory, "summaries", namespace, fmt.Sprintf("run-%d.json", i))
			require.NoError(t, os.WriteFile(path, []byte(summary), 0o600))
		}
	}
	assert.Equal(t, 1015, openAt(t, directory).Totals().Records)
}

func TestDamagedAndNewerRecordsSpoilNoOthers(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, openAt(t, directory).Put(t.Context(), history.Record{Summary: endedRun("team", "good", 1)}))
	for name, content := range map[string]string{"torn": `{"form`, "newer": `{"format": 2, "namespace": "team", "id": "newer"}`} {
		require.NoError(t, os.WriteFile(filepath.Join(directory, "summaries/team", name+".json"), []byte(content), 0o600))
	}

	store := openAt(t, directory)
	assert.Equal(t, []string{"good", "newer"}, listedIDs(store, "team", history.Query{}))
	newer := endedRun("team", "newer", 1)
	_, err := store.Get(t.Context(), newer.Key)
	assert.ErrorIs(t, err, ErrNewerFormat)
	assert.ErrorIs(t, store.Put(t.Context(), history.Record{Summary: newer}), ErrNewerFormat)
}

func TestBadURLsNameTheirCure(t *testing.T) {
	for address, want := range map[string]string{
		"/history":               "write file:///DIRECTORY, s3://BUCKET",
		"ftp://host":             `the scheme "ftp" is unknown`,
		"file://history":         "three slashes",
		"file:///history?a=b":    "no parameters",
		"s3://key:hunter2@store": "must not hold credentials",
		"s3://key:hunter2%@x":    "not a URL",
	} {
		_, err := OpenURL(t.Context(), address)
		require.ErrorContains(t, err, want, address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

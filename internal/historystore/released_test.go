package historystore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
)

// Each directory of testdata is what a recorder of one format stored on real Ray, with most of the logs taken out.
// Mend the code, and never those files.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	formats, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.Len(t, formats, history.Format)

	for _, format := range formats {
		directory := t.TempDir()
		require.NoError(t, os.CopyFS(directory, os.DirFS(format)))
		store, err := OpenURL(t.Context(), "file://"+directory)
		require.NoError(t, err)

		runs := store.List(store.Namespaces()[0], history.Query{}).Items
		require.Len(t, runs, 2)
		for _, run := range runs {
			stored := storedFiles{t: t, store: store, directory: directory}
			stored.equal(summaryPath(run.Key), run)
			stored.checkRecord(run.Key)
		}
	}
}

type storedFiles struct {
	t         *testing.T
	store     *Store
	directory string
}

// equal fails if reading has lost or changed a field. A field that a later release adds must be left out when empty.
func (s storedFiles) equal(path string, read any) {
	want, err := os.ReadFile(filepath.Join(s.directory, path))
	require.NoError(s.t, err)
	got, err := json.Marshal(read)
	require.NoError(s.t, err)
	assert.JSONEq(s.t, string(want), string(got), path)
}

func (s storedFiles) checkRecord(key history.Key) {
	var record history.Record
	require.NoError(s.t, s.store.readPart(s.t.Context(), key, recordPath(key), &record))
	s.equal(recordPath(key), record)
	objects, err := s.store.Objects(s.t.Context(), key)
	require.NoError(s.t, err)
	s.equal(objectsPath(key), objects)

	at := Attempt{Key: key, Number: 1}
	if record.Attempts[0].Ray == nil {
		return
	}
	checkList[history.Job](s, at, history.Jobs)
	checkList[history.Node](s, at, history.Nodes)
	checkList[history.Task](s, at, history.Tasks)
	checkList[history.Task](s, at, history.FailedTasks)
	for _, file := range checkList[history.File](s, at, history.Files) {
		var text strings.Builder
		require.NoError(s.t, s.store.CopyFile(s.t.Context(), &text, at, file, 0, file.Size))
		assert.Len(s.t, text.String(), int(file.Size), file.Name)
	}
}

func checkList[T any](s storedFiles, at Attempt, name history.ListName) []T {
	list, err := GetList[T](s.t.Context(), s.store, at, name)
	require.NoError(s.t, err)
	require.NotEmpty(s.t, list.Items, name)
	s.equal(at.listPath(name), list)
	return list.Items
}

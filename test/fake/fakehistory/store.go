package fakehistory

import (
	"encoding/json"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

// pieceSize is how much of a file the recorder stores at a time.
const pieceSize = 1 << 20

// Put stores a record.
func (h *History) Put(record history.Record) {
	require.NoError(h.t, h.Store.Put(h.t.Context(), record))
}

// PutItems stores one of an attempt's lists.
func PutItems[T any](h *History, key history.Key, attempt int, name history.ListName, items ...T) {
	at := historystore.Attempt{Key: key, Number: attempt}
	require.NoError(h.t, historystore.PutList(h.t.Context(), h.Store, at, name, history.List[T]{Items: items, Total: len(items)}))
}

// AddFile stores a file under the attempt's next number, and gives it as the routes list it.
func (h *History) AddFile(key history.Key, attempt int, file history.File, content string) history.File {
	ctx := h.t.Context()
	at := historystore.Attempt{Key: key, Number: attempt}
	files, err := historystore.GetList[history.File](ctx, h.Store, at, history.Files)
	require.NoError(h.t, err)

	file.Number = len(files.Items) + 1
	for data := range slices.Chunk([]byte(content), pieceSize) {
		piece := historystore.Piece{From: file.Size, To: file.Size + int64(len(data)), Data: data}
		require.NoError(h.t, h.Store.Append(ctx, at, &file, piece))
	}
	PutItems(h, key, attempt, history.Files, append(files.Items, file)...)

	file.Chunks = nil
	return file
}

func (h *History) putObjects(key history.Key, objects ...any) {
	var stored history.Objects
	for _, object := range objects {
		text, err := json.Marshal(object)
		require.NoError(h.t, err)
		stored.Items = append(stored.Items, text)
	}
	require.NoError(h.t, h.Store.PutObjects(h.t.Context(), key, stored))
}

package historystore

import (
	"fmt"

	"github.com/heliostat/heliostat/internal/history"
)

const (
	summariesPrefix = "summaries/"
	recordsPrefix   = "records/"
)

// Attempt names one attempt of a record.
type Attempt struct {
	history.Key
	Number int
}

func summaryPath(key history.Key) string {
	return summariesPrefix + key.Namespace + "/" + key.ID + ".json"
}

func folderOf(key history.Key) string { return recordsPrefix + key.Namespace + "/" + key.ID + "/" }

func recordPath(key history.Key) string { return folderOf(key) + "record.json" }

func objectsPath(key history.Key) string { return folderOf(key) + "objects.json" }

func (a Attempt) folder() string { return fmt.Sprintf("%s%d/", folderOf(a.Key), a.Number) }

func (a Attempt) listPath(name history.ListName) string { return a.folder() + string(name) + ".json" }

func (a Attempt) chunkPath(file int, chunk history.Chunk) string {
	return fmt.Sprintf("%sfile-%d-from-%d", a.folder(), file, chunk.From)
}

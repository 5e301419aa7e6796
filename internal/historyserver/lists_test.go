package historyserver_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/history"
)

func TestAListIsPagedAndSearched(t *testing.T) {
	r := newRig(t)
	attempt := pathOf(r.Failed) + "/attempts/2/"

	for query, want := range map[string]struct{ items, total int }{
		"tasks":                              {100, 242},
		"tasks?limit=0":                      {242, 242},
		"tasks?offset=240":                   {2, 242},
		"tasks?offset=9223372036854775807":   {0, 242},
		"tasks?search=Failed+SHARD&limit=1":  {1, 2},
		"tasks?search=failed+load_batch":     {0, 0},
		"failed-tasks?search=or+unavailable": {2, 2},
		"jobs?search=train.py":               {1, 1},
		"nodes?search=dead":                  {1, 1},
		"actors?search=parameter":            {1, 1},
		"files?search=checkpoints":           {1, 1},
	} {
		page := list[json.RawMessage](r, attempt+query)
		assert.NotNil(t, page.Items, query)
		assert.Len(t, page.Items, want.items, query)
		assert.Equal(t, want.total, page.Total, query)
	}
}

func TestAllFilesAreListedWithoutTheirChunks(t *testing.T) {
	r := newRig(t)
	for range 101 {
		r.AddFile(r.NeverStarted, 1, history.File{Role: history.WorkerLog}, "a line\n")
	}

	files := list[history.File](r, pathOf(r.NeverStarted)+"/attempts/1/files")
	require.Len(t, files.Items, 101)
	assert.Equal(t, history.File{Number: 101, Role: history.WorkerLog, Size: 7}, files.Items[100])
}

func TestWhatIsNotStoredYetIsEmpty(t *testing.T) {
	r := newRig(t)
	key := history.Key{Namespace: "ml", ID: "new-12345678"}
	r.Put(history.Record{Summary: history.Summary{Key: key}})

	assert.NotContains(t, r.get(pathOf(key)).Body.String(), "null")
	assert.JSONEq(t, `{"items": []}`, r.get(pathOf(key)+"/objects").Body.String())
	assert.JSONEq(t, `{"items": [], "total": 0}`, r.get(pathOf(key)+"/attempts/1/tasks").Body.String())
}

func TestARefusalNamesWhatIsWrong(t *testing.T) {
	r := newRig(t)
	theirs := r.AddSamples("other", morning).Failed
	ours := pathOf(r.Succeeded) + "/attempts/"
	log := ours + "1/files/1"

	for path, want := range map[string]struct {
		code int32
		says string
	}{
		"/history/ml/?limit=-1":                            {400, "limit must be"},
		"/history/ml/?offset=99999999999999999999":         {400, "offset must be"},
		"/history/ml/?since=yesterday":                     {400, "since is not a valid time"},
		"/history/ml/?outcome=failed":                      {400, "outcome must be one of [Running"},
		"/history/ml/?kind=Pod":                            {400, "kind must be RayJob or RayCluster"},
		"/history/ml/?search=%zz":                          {400, "the query is not valid"},
		"/history/ml/?search=" + strings.Repeat("a", 1001): {400, "search is too long"},
		"/history/ml/gone-12345678":                        {404, "it may have expired"},
		"/history/ml/..%2Fother%2F" + theirs.ID:            {404, "has no run"},
		ours + "0/tasks":                                   {400, "the attempt must be"},
		ours + "1/..%2Frecord":                             {404, "ask for one of [jobs"},
		ours + "1/files/report.html":                       {400, "goes by its number"},
		ours + "1/files/3":                                 {404, "has no file 3"},
		log + "?tail=1&offset=1":                           {400, "offset or tail"},
		log + "?length=all":                                {400, "length must be"},
		log + "/search":                                    {400, "text must be"},
		log + "/search?text=a&limit=1001":                  {400, "limit must be from 1 to 1000"},
		log + "/other":                                     {404, "no such route"},
	} {
		answer := r.get(path)
		var status metav1.Status
		require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &status), path)
		assert.Equal(t, "Status", status.Kind)
		assert.Equal(t, want.code, status.Code, path)
		assert.EqualValues(t, want.code, answer.Code, path)
		assert.Contains(t, status.Message, want.says)
	}
}

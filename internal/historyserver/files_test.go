package historyserver_test

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historystore"
)

func (r *rig) addLog(content string) (path string) {
	file := r.AddFile(r.NeverStarted, 1, history.File{Role: history.DriverLog}, content)
	return fmt.Sprintf("%s/attempts/1/files/%d", pathOf(r.NeverStarted), file.Number)
}

func TestPartsOfAFile(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		content, query, want string
		offset               int
	}{
		{"a\nb\nc\n", "", "a\nb\nc\n", 0},
		{"a\nb\nc\n", "offset=2&length=3", "b\nc", 2},
		{"a\nb\nc\n", "offset=4&length=9223372036854775807", "c\n", 4},
		{"a\nb\nc\n", "offset=9223372036854775807", "", 6},
		{"a\nb\nc\n", "length=0", "", 0},
		{"a\nb\nc\n", "tail=2", "b\nc\n", 2},
		{"a\nb\nc\n", "tail=0", "", 6},
		{"a\nb\nc\n", "tail=9", "a\nb\nc\n", 0},
		{"a\nb\nc\n", "tail=2&length=3", "\nc\n", 3},
		{"a\nb\nc", "tail=1", "c", 4},
		{"\n\n\n", "tail=2", "\n\n", 1},
		{"", "tail=1", "", 0},
	} {
		answer := r.get(r.addLog(c.content) + "?" + c.query)
		assert.Equal(t, c.want, answer.Body.String(), "%+v", c)
		assert.Equal(t, strconv.Itoa(len(c.want)), answer.Header().Get("Content-Length"), "%+v", c)
		assert.Equal(t, strconv.Itoa(c.offset), answer.Header().Get(historyapi.OffsetHeader), "%+v", c)
		assert.Equal(t, strconv.Itoa(len(c.content)), answer.Header().Get(historyapi.SizeHeader), "%+v", c)
	}
}

func TestTailsAndSearchesCrossChunks(t *testing.T) {
	r := newRig(t)
	var log strings.Builder
	for line := 1; line <= 150_000; line++ {
		fmt.Fprintf(&log, "step %010d\n", line) // 16 bytes, so that lines end where blocks do
	}
	path := r.addLog(log.String())

	for _, lines := range []int{1, 16_383, 16_384, 16_385, 100_000, 150_000} {
		tail := r.get(fmt.Sprintf("%s?tail=%d", path, lines)).Body.String()
		assert.Len(t, tail, 16*lines)
		assert.True(t, strings.HasSuffix(log.String(), tail))
	}

	found := list[historyapi.Match](r, path+"/search?text=STEP+000014&limit=1")
	assert.Equal(t, 10_000, found.Total)
	assert.Equal(t, []historyapi.Match{{Line: 140_000, Offset: 16 * 139_999, Text: "step 0000140000"}}, found.Items)
}

func TestABrowserRendersNoFile(t *testing.T) {
	r := newRig(t)
	headers := r.get(r.addLog("<html><script></script>")).Header()
	assert.Equal(t, "application/octet-stream", headers.Get("Content-Type"))
	assert.Equal(t, "attachment", headers.Get("Content-Disposition"))
	assert.Equal(t, "nosniff", headers.Get("X-Content-Type-Options"))
	assert.Contains(t, headers.Get("Content-Security-Policy"), "sandbox")
}

func TestALostChunkIsNotTakenForTheFilesEnd(t *testing.T) {
	r := newRig(t)
	path := r.addLog(strings.Repeat("x", 2<<20))
	at := historystore.Attempt{Key: r.NeverStarted, Number: 1}
	require.NoError(t, r.Store.DeleteChunk(t.Context(), at, 1, history.Chunk{From: 1 << 20}))

	answer := r.get(path)
	assert.Equal(t, strconv.Itoa(2<<20), answer.Header().Get("Content-Length"))
	assert.Equal(t, 1<<20, answer.Body.Len())
	assert.Equal(t, 404, r.get(path+"?offset=2000000").Code)
	assert.Equal(t, 404, r.get(path+"/search?text=x").Code)
}

// stalledCaller reads nothing until it is released.
type stalledCaller struct {
	*httptest.ResponseRecorder
	released <-chan struct{}
}

func (c stalledCaller) Write(data []byte) (int, error) {
	<-c.released
	return len(data), nil
}

func TestOneNamespacesStalledDownloadsHoldUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		theirs := pathOf(r.AddSamples("other", morning).Failed) + "/attempts/1/files/1"
		require.NoError(t, r.tickets.Issue(t.Context(), "other"))
		ours := r.addLog("a line\n")

		released := make(chan struct{})
		for range 50 {
			request := r.request(r.ticket("ml", historyapi.RecordsSecret), ours)
			go r.handler.ServeHTTP(stalledCaller{ResponseRecorder: httptest.NewRecorder(), released: released}, request)
		}
		synctest.Wait()

		assert.Equal(t, 200, r.getWith(r.ticket("other", historyapi.RecordsSecret), theirs).Code)
		assert.Equal(t, 200, r.get("/history/ml/").Code)
		refusal := r.get(ours)
		assert.Equal(t, 429, refusal.Code)
		assert.Equal(t, "1", refusal.Header().Get("Retry-After"))

		close(released)
		assert.Equal(t, 200, r.get(ours).Code)
	})
}

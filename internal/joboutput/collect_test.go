package joboutput

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

const dir = "heliostat-output/uid"

// logsWith is a log directory whose job has written some files. Another job has too.
func logsWith(files map[string]string) fstest.MapFS {
	logs := fstest.MapFS{"heliostat-output/other/theirs": {Data: []byte("x")}}
	for name, contents := range files {
		logs[dir+"/"+name] = &fstest.MapFile{Data: []byte(contents)}
	}
	return logs
}

// headWith has the job "id", which has ended.
func headWith(nodes fake.LogDirs) http.Handler {
	jobs := &fake.Jobs{Startup: time.Nanosecond}
	jobs.Submit("id")
	return nodes.InFrontOf(fake.Head(jobs, &fake.Serve{}))
}

func collectFrom(t testing.TB, head http.Handler) (Archive, error) {
	client := ray.Client{HTTP: fake.InMemory(head), Dashboard: ray.Dashboard{URL: "http://127.0.0.1"}}
	return Collect(t.Context(), Source{Ray: client, JobID: "id", Dir: dir})
}

// answering has a head answer the requests for one path in another way.
func answering(head http.Handler, path string, code int, body string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", head)
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) })
	return mux
}

func contentsOf(t *testing.T, archive Archive) map[string]string {
	files, err := Open(archive.Data)
	require.NoError(t, err)
	contents := map[string]string{}
	for _, file := range files {
		entry, err := file.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(entry)
		require.NoError(t, err)
		contents[file.Name] = string(data)
	}
	return contents
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestFilesComeBackExactlyAndAlwaysMakeTheSameArchive(t *testing.T) {
	files := map[string]string{
		"many-lines":         strings.Repeat("line\r\n", 3000),
		"model.bin":          noise(200_000),
		"empty":              "",
		"sub/worker-1.out":   "taken for a log",
		"a b+c&d=%41#?é\n.x": "odd",
	}
	logs := logsWith(files)
	logs[dir+"/hollow"] = &fstest.MapFile{Mode: fs.ModeDir}

	archive, err := collectFrom(t, headWith(fake.LogDirs{fake.DriverNode: logs}))
	require.NoError(t, err)
	again, err := collectFrom(t, headWith(fake.LogDirs{fake.DriverNode: logs}))
	require.NoError(t, err)

	assert.Equal(t, 5, archive.Files)
	assert.EqualValues(t, 18_000+200_000+15+3, archive.Bytes)
	assert.Empty(t, archive.Gaps)
	assert.True(t, bytes.Equal(archive.Data, again.Data))
	files["sub/"] = ""
	files["hollow/"] = ""
	assert.Equal(t, files, contentsOf(t, archive))
}

func TestOtherNodesAddTheirFilesAndWhatIsLeftOutIsSaid(t *testing.T) {
	drivers := logsWith(map[string]string{"same": "driver", "parts/0": "0", "file": "f"})
	drivers[dir+"/broken"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("nowhere")}
	archive, err := collectFrom(t, headWith(fake.LogDirs{
		fake.DriverNode: drivers,
		"0worker":       logsWith(map[string]string{"same": "worker", "parts/1": "1", "file/below": "b"}),
		"idle":          logsWith(nil),
		"dying":         nil,
	}))
	require.NoError(t, err)

	want := map[string]string{"same": "driver", "file": "f", "parts/": "", "parts/0": "0", "parts/1": "1"}
	assert.Equal(t, want, contentsOf(t, archive))
	assert.Equal(t, `the output lacks any files on 1 node that could not be read, and 3 files (such as "file/") whose `+
		`name another node had used, and 1 unreadable file (such as "broken")`, archive.Gaps)
}

func TestLostDriverIsNeverTakenForAnEmptyOutput(t *testing.T) {
	_, err := collectFrom(t, headWith(fake.LogDirs{"head": logsWith(nil)}))
	assert.ErrorIs(t, err, ErrLost)

	_, err = collectFrom(t, fake.Head(&fake.Jobs{}, &fake.Serve{}))
	assert.ErrorIs(t, err, ErrLost, "a new head lacks the job")

	archive, err := collectFrom(t, headWith(fake.LogDirs{"head": logsWith(map[string]string{"a": "a"})}))
	require.NoError(t, err)
	assert.Contains(t, archive.Gaps, "the driver's files")
}

func TestEachLimitMakesAnOutputTooLarge(t *testing.T) {
	many := func(prefix string, count int) fstest.MapFS {
		files := map[string]string{}
		for i := range count {
			files[fmt.Sprint(prefix, i)] = "x"
		}
		return logsWith(files)
	}
	for want, nodes := range map[string]fake.LogDirs{
		"more than 8 MiB when zipped": {fake.DriverNode: logsWith(map[string]string{"a": noise(codestore.MaxSize + 1)})},
		"more than 1000 files":        {fake.DriverNode: many("a", MaxEntries+1)},
		"1000 files and directories":  {fake.DriverNode: many("a", MaxEntries), "worker": many("b", 1)},
	} {
		_, err := collectFrom(t, headWith(nodes))
		assert.ErrorIs(t, err, ErrTooLarge, want)
		assert.ErrorContains(t, err, want)
	}

	nearlyFull := newArchiver()
	nearlyFull.Bytes = MaxBytes
	err := nearlyFull.addFile("a", func(to io.Writer) error {
		_, err := to.Write([]byte{0})
		return err
	})
	assert.ErrorIs(t, err, errTooManyBytes)
}

func TestBadAnswerIsNeverSavedAsAFile(t *testing.T) {
	const listing = `{"result": true, "data": {"result": {"internal": ["%s"]}}}`
	head := headWith(fake.LogDirs{fake.DriverNode: logsWith(map[string]string{"a": "a"})})
	for want, bad := range map[string]http.Handler{
		"answered 500":                       answering(head, "/api/v0/logs/file", 500, "Server got itself in trouble"),
		"an error in place of a file":        answering(head, "/api/v0/logs/file", 200, "half[get_logs] Fetch log error: gone"),
		"use Ray 2.54 or later":              answering(head, "/api/v0/logs", 500, "StatusCode.UNAUTHENTICATED"),
		"cannot list":                        answering(head, "/api/v0/logs", 200, `{"result": false}`),
		`uid/../x", which is not in the`:     answering(head, "/api/v0/logs", 200, fmt.Sprintf(listing, dir+"/../x")),
		`"/etc/passwd", which is not in the`: answering(head, "/api/v0/logs", 200, fmt.Sprintf(listing, "/etc/passwd")),
	} {
		_, err := collectFrom(t, bad)
		assert.ErrorContains(t, err, want)
	}
}

func TestOpenRefusesABombAndNamesThatClimb(t *testing.T) {
	for want, headers := range map[string][]zip.FileHeader{
		"more than 128 MiB":      {{Name: "a", UncompressedSize64: MaxBytes}, {Name: "b", UncompressedSize64: 1}},
		"would unpack":           {{Name: "a", UncompressedSize64: 1}, {Name: "b", UncompressedSize64: 1<<64 - 1}},
		`"../a" is not`:          {{Name: "../a"}},
		`"/a" is not`:            {{Name: "/a"}},
		"more than 1000 entries": make([]zip.FileHeader, MaxEntries+1),
	} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for i := range headers {
			_, err := archive.CreateRaw(&headers[i])
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())

		_, err := Open(data.Bytes())
		assert.ErrorContains(t, err, want)
	}
}

// BenchmarkCollect reads the largest output that can be saved. The fake head's copies of it count too.
func BenchmarkCollect(b *testing.B) {
	const roomForHeaders = 16 << 10
	head := headWith(fake.LogDirs{fake.DriverNode: logsWith(map[string]string{"a": noise(codestore.MaxSize - roomForHeaders)})})
	b.ReportAllocs()
	for b.Loop() {
		_, err := collectFrom(b, head)
		require.NoError(b, err)
	}
}

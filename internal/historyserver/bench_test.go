package historyserver_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gocloud.dev/blob/fileblob"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// These benchmarks read a store on disk with the real client, over loopback, through a fake of Kubernetes' proxy.

// onDisk fills a directory without waiting for the disk after each write, as the recorder would.
func onDisk(b *testing.B) (stored *fakehistory.History, address string) {
	directory := b.TempDir()
	bucket, err := fileblob.OpenBucket(directory, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	require.NoError(b, err)
	store, err := historystore.Open(b.Context(), bucket)
	require.NoError(b, err)
	return fakehistory.Of(b, store), "file://" + directory
}

// newClient has no ticket yet, like that of a new command or of a request to the API server.
func newClient(b *testing.B, connection *rest.Config) *historyclient.Client {
	client, err := historyclient.New(connection)
	require.NoError(b, err)
	return client
}

func BenchmarkTenThousandRecords(b *testing.B) {
	stored, address := onDisk(b)
	sample, _ := stored.Store.Summary(stored.AddSamples("samples", morning).Failed)
	// Lists and opening read only summaries, and a record that is not closed is quicker to store.
	record := history.Record{Summary: sample}
	record.Closed = false
	for i := range 10_000 {
		record.Name = fmt.Sprintf("train-%d", i)
		record.Key = history.Key{Namespace: "ml", ID: history.IDOf(record.Name, record.UID)}
		record.Start = morning.Add(-time.Duration(i) * time.Minute)
		stored.Put(record)
	}
	connection := stored.Start()

	listing := func(query history.Query, total int) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				runs, err := newClient(b, connection).List(b.Context(), "ml", query)
				require.NoError(b, err)
				require.Equal(b, total, runs.Total)
			}
		}
	}
	b.Run("list", listing(history.Query{Limit: 100}, 10_000))
	b.Run("search", listing(history.Query{Search: "outofmemory train-77", Limit: 100}, 111))
	b.Run("list-all", listing(history.Query{}, 10_000))
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			store, err := historystore.OpenURL(b.Context(), address)
			require.NoError(b, err)
			require.Equal(b, 10_003, store.Totals().Records)
		}
	})
}

// BenchmarkFirstView reads, one after another, the record, the first page of each list and the end of the driver's log.
// All 10,000 tasks have failed, so that two lists are long.
func BenchmarkFirstView(b *testing.B) {
	stored, _ := onDisk(b)
	key := stored.AddSamples("ml", morning).Failed
	failed, err := historystore.GetList[history.Task](b.Context(), stored.Store, historystore.Attempt{Key: key, Number: 2}, history.FailedTasks)
	require.NoError(b, err)
	tasks := slices.Repeat(failed.Items[:1], 10_000)
	fakehistory.PutItems(stored, key, 2, history.Tasks, tasks...)
	fakehistory.PutItems(stored, key, 2, history.FailedTasks, tasks...)
	log := stored.AddFile(key, 2, history.File{Role: history.DriverLog}, logOfSize(64<<20))
	connection := stored.Start()

	for b.Loop() {
		_, err := newClient(b, connection).Get(b.Context(), key)
		require.NoError(b, err)
		for _, name := range history.ListNames {
			page, err := historyclient.Items[any](b.Context(), newClient(b, connection), key, 2, name, historyclient.Page{Limit: 100})
			require.NoError(b, err)
			require.NotEmpty(b, page.Items)
		}
		require.Positive(b, download(b, newClient(b, connection), key, log, historyclient.Part{TailLines: 1000}))
	}
}

// BenchmarkLargestFile has a log of the default budget's size. B/op counts both the server and the client.
func BenchmarkLargestFile(b *testing.B) {
	stored, _ := onDisk(b)
	key := stored.AddSamples("ml", morning).Failed
	log := stored.AddFile(key, 2, history.File{Role: history.DriverLog}, logOfSize(256<<20))
	client := newClient(b, stored.Start())
	runtime.GC()

	b.Run("download", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			require.Equal(b, log.Size, download(b, client, key, log, historyclient.Part{}))
		}
	})
	b.Run("search", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			found, err := client.Search(b.Context(), key, 2, log, "traceback", 100)
			require.NoError(b, err)
			require.Len(b, found.Items, 100)
		}
	})
}

func logOfSize(size int) string {
	log := fakehistory.FailedLog(1)
	return strings.Repeat(log, size/len(log)+1)[:size]
}

func download(b *testing.B, client *historyclient.Client, key history.Key, file history.File, part historyclient.Part) int64 {
	body, err := client.Open(b.Context(), key, 2, file, part)
	require.NoError(b, err)
	defer body.Close()
	size, err := io.Copy(io.Discard, body)
	require.NoError(b, err)
	return size
}
